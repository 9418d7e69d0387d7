"""How the files beside this one were made. It runs on release 0.2.0 (commit 8d950f2) alone.

The files stand for what users have on their disks, so they are never made again.
"""

import json
import time
from pathlib import Path

import numpy as np
from fastapi.testclient import TestClient

from ritornello.evaluation.judge.training import train_judge
from ritornello.evaluation.listening import ListeningTest
from ritornello.midi import piece_to_bytes
from ritornello.models import family_class
from ritornello.models.options import Lesson
from ritornello.music.bars import Meter
from ritornello.music.grid import for_scoring
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece
from ritornello.studio.app import create_app
from ritornello.studio.library import Library

HERE = Path(__file__).parent
SIZES = {"width": 8, "layers": 2, "mix_width": 12, "key_width": 6, "time_width": 4}
LESSONS = {
    "theme": {
        "steps": 120,
        "preset": "small",
        "settings": SIZES | {"touch_width": 5, "learning_rate": 0.02, "window_notes": 48},
    },
    "biaxial": {
        "steps": 40,
        "settings": {"time_sizes": 8, "pitch_sizes": 8, "learning_rate": 0.05, "window": 16},
    },
    "esn": {"settings": {"units": 4, "ridge": 1.0}},
    "esn-thesis": {"preset": "thesis", "settings": {"units": 12, "washout": 4}},
}


def song(seed, leap=2):
    """Sixteen bars, A A' B A, of a random walk over random chords."""
    rng, beats = np.random.default_rng(seed), 3 + seed % 2

    def strain():
        start = np.flatnonzero(rng.random(16 * beats) < np.tile([1, 0.1, 0.5, 0.2], 4 * beats)) / 4
        degree = np.abs(np.cumsum(rng.integers(-leap, leap + 1, len(start))) % 28 - 14)
        pitch = 62 + 12 * (degree // 7) + np.take([0, 2, 4, 5, 7, 9, 11], degree % 7)
        notes = Notes(pitch, start, np.append(start[1:], 4 * beats), 60 + 2 * degree)
        for line in beats * np.arange(4):
            root = rng.choice([38, 43, 45])
            notes += Notes([root], line, line + 1, 64, hand=1, track=1)
            notes += Notes([root + 7, root + 16], line + 1, line + beats, 48, hand=1, track=1)
        return notes

    a, b = strain(), strain()
    strains = [a, a.replace(pitch=a.pitch + 5), b, a]
    notes = sum((s.shifted(4 * beats * n) for n, s in enumerate(strains)), Notes())
    return Piece(notes, (Meter(0, beats, 4),), title=f"private song {seed}")


def results(response):
    return [
        line["result"] for line in map(json.loads, response.text.splitlines()) if "result" in line
    ]


def make_library(model, songs):
    app = create_app(Library(HERE / "library"), model)
    with TestClient(app, "http://127.0.0.1:8765/api") as client:
        [take] = results(client.post("/compose", json={"bars": 4, "seed": 1}))
        client.patch(f"/pieces/{take['id']}", json={"name": "Étude", "starred": True})
        file = client.post("/pieces?name=song.mid", content=piece_to_bytes(songs[0])).json()
        results(client.post(f"/pieces/{file['id']}/extend", json={"bars": 2, "seed": 1}))
        [dropped] = results(client.post("/compose", json={"bars": 2, "seed": 2}))
        client.delete(f"/pieces/{dropped['id']}")
        folder = client.post(
            "/folders",
            data={"names": json.dumps([f"Songs/{n}.mid" for n in range(2)])},
            files=[("files", ("blob", piece_to_bytes(piece))) for piece in songs[:2]],
        )
        folder = (results(folder) or [folder.json()])[0]["id"]
        client.post("/lesson", json={"folder": folder, "name": "Mine", "family": "esn"})
        while client.get("/lesson").json()["state"] == "learning":
            time.sleep(0.2)
        [test] = results(client.post("/tests", json={"folder": folder, "clips": 2}))
        for clip in client.get(f"/tests/{test['id']}/sitting?listener=A").json()["order"]:
            guess = {"listener": "A", "clip": clip, "says_human": True}
            client.post(f"/tests/{test['id']}/answers", json=guess)


if __name__ == "__main__":
    songs, unseen, models = [song(seed) for seed in range(6)], for_scoring(song(7)), {}
    rows = [
        np.column_stack([n.pitch, n.start, n.end, n.velocity, n.hand, n.track]).tolist()
        for n in (songs[1].notes, unseen.notes)
    ]
    figures = dict(zip(("learned", "unseen"), rows, strict=True))
    for name, lesson in LESSONS.items():
        models[name] = model = family_class(name.split("-")[0]).learn(Lesson(songs, **lesson))
        if name == "theme":  # a weight that stayed at zero could be misplaced unseen
            for weights in model.weights.values():
                unused = weights == 0
                weights[unused] = np.random.default_rng(0).uniform(0.02, 0.2, unused.sum())
        model.save(HERE / f"{name}.safetensors")
        if name == "esn-thesis":
            figures[name] = model.compose(bars=2, seed=0).notes.pitch.tolist()
        else:
            figures[name] = model.note_bits([unseen])[0].astype(float).round(4).tolist()

    judge = train_judge(*([song(s, leap) for s in range(24)] for leap in (2, 7)), steps=12)
    judge.save(HERE / "judge.safetensors")
    rating = judge.rate(unseen)
    figures["judge"] = {"score": rating.score, "evidence": rating.evidence.tolist()}

    test = ListeningTest.build(HERE / "listening", models["theme"], songs, clips=4, seed=0)
    for listener in ("clara", "Clara"):
        for n, clip in enumerate(test.order(listener)):
            test.answer(listener, clip, says_human=n > listener.islower())
    figures["listening"] = {who: test.answers(who) for who in ("clara", "Clara")}
    figures["results"] = test.results().to_dict()
    (HERE / "figures.json").write_text(json.dumps(figures))
    make_library(models["theme"], songs)

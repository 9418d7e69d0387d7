"""The studio's routes and its library, with no browser."""

import errno
import io
import json
import multiprocessing
import os
import socket
import time
from pathlib import Path
from threading import Event
from xml.etree import ElementTree

import pytest
import soundfile
from fastapi.testclient import TestClient
from studio_music import MARKUP, folder_files, melody, study

import ritornello as rt
from ritornello.ahead import Ahead
from ritornello.midi import bytes_to_piece, piece_to_bytes
from ritornello.music.notes import Notes
from ritornello.music.piece import Pedal, Piece
from ritornello.progress import Update
from ritornello.studio import app, learner
from ritornello.studio.drawing import piece_to_json
from ritornello.studio.folders import folder_corpus
from ritornello.studio.library import Library, new_id
from ritornello.studio.server import listen


@pytest.fixture(scope="module")
def model():
    return rt.load()


@pytest.fixture
def open_studio(tmp_path, model, monkeypatch):
    monkeypatch.setattr(app, "_warm_up", lambda *_: None)
    return lambda: TestClient(
        app.create_app(Library(tmp_path / "library"), model), "http://127.0.0.1:8765/api"
    )


@pytest.fixture
def client(open_studio):
    with open_studio() as opened:
        yield opened


def lines(response, kind="result"):
    assert response.status_code == 200, response.text
    return [line[kind] for line in map(json.loads, response.text.splitlines()) if kind in line]


def upload(client, data, name="song.mid"):
    return client.post("/pieces", params={"name": name}, content=data)


def upload_folder(client, files):
    parts = [("files", ("blob", data)) for data in files.values()]
    return client.post("/folders", data={"names": json.dumps(list(files))}, files=parts).json()


def rows(piece, keep=lambda start, hand: True):
    notes = piece["notes"]
    columns = zip(notes["start"], notes["hand"], notes["pitch"], notes["end"], strict=True)
    return [row for row in columns if keep(*row[:2])]


def lesson_end(client):
    for _ in range(2400):
        status = client.get("/lesson").json()
        if status["state"] not in ("learning", "stopping"):
            return status
        time.sleep(0.05)
    raise AssertionError("the lesson never ended")


def test_takes_obey_their_settings_and_can_be_made_again(client):
    asked = {"bars": 4, "key": "G minor", "meter": "3/4", "tempo": 90, "form": "AB"}
    assert client.post("/compose/ahead", json=asked).status_code == 200
    first, second = lines(client.post("/compose?takes=2", json=asked))
    assert [first[name] for name in ("bars", "key", "meter", "tempo")] == [4, "G minor", "3/4", 90]
    assert [section["label"] for section in first["sections"]] == ["A", "B"]
    assert second["settings"]["seed"] == first["settings"]["seed"] + 1
    for take in (first, second):
        [again] = lines(client.post("/compose", json=asked | {"seed": take["settings"]["seed"]}))
        assert again["notes"] == take["notes"]


def test_the_judges_choice_is_made_again_by_its_seed_alone(client):
    [best] = lines(client.post("/compose", json={"bars": 8, "best_of": 2, "seed": 4}))
    asked = {name: best["settings"].get(name) for name in ("bars", "best_of", "seed")}
    assert asked["best_of"] is None and asked["seed"] in (4, 5)
    assert lines(client.post("/compose", json=asked))[0]["notes"] == best["notes"]


def test_a_take_composed_ahead_for_other_settings_is_not_used(client):
    client.post("/compose/ahead", json={"bars": 2})
    [piece] = lines(client.post("/compose", json={"bars": 3}))
    assert piece["bars"] == 3
    assert len(client.get("/pieces").json()) == 1


def test_bad_settings_get_plain_words(client):
    assert "is not a key" in lines(client.post("/compose", json={"key": "H"}), "error")[0]
    assert "2000" in client.post("/compose", json={"bars": 2001}).json()["error"]
    assert 'no option "colour"' in client.post("/compose", json={"colour": "red"}).json()["error"]
    assert "Takes" in client.post("/compose?takes=99", json={}).json()["error"]
    assert client.post("/compose", json={"model": "../x"}).status_code == 404


def test_dropped_work_ends_at_its_next_report():
    may_go, ended = Event(), Event()
    work = Ahead(lambda progress: (may_go.wait(), progress(Update("Composing", 0, 1))))
    work.future.add_done_callback(lambda _: ended.set())
    work.drop()
    may_go.set()
    assert ended.wait(10) and work.future.cancelled()


def test_edits_change_only_what_was_asked(client):
    old = upload(client, study()).json()
    path = f"/pieces/{old['id']}"
    asked = {"from_bar": 3, "to_bar": 4, "hand": "left", "seed": 1}
    [new] = lines(client.post(f"{path}/rewrite", json=asked))
    spared = lambda start, hand: hand == 0 or not 8 <= start < 16  # noqa: E731
    assert rows(new, spared) == rows(old, spared)
    assert (new["parent"], new["changed_bars"]) == (old["id"], [3, 4])

    [longer] = lines(client.post(f"{path}/extend", json={"bars": 2, "seed": 1}))
    assert rows(longer, lambda start, hand: start < 32) == rows(old)
    assert (longer["bars"], longer["changed_bars"]) == (10, [9, 10])
    assert client.get(path).json() == old
    [error] = lines(client.post(f"{path}/rewrite", json={"from_bar": 7, "to_bar": 9}), "error")
    assert "from 1 to 8" in error


@pytest.mark.parametrize(("data", "track"), [(melody(), None), (study(4), None), (study(4), 1)])
def test_harmonizing_keeps_the_melody(client, data, track):
    old = upload(client, data).json()
    asked = {"tracks": track and str(track), "top_line": True, "seed": 1}
    [new] = lines(client.post(f"/pieces/{old['id']}/harmonize", json=asked))
    tune = {(start, pitch) for start, _, pitch, _ in rows(old) if pitch > 70}
    assert tune < {(start, pitch) for start, _, pitch, _ in rows(new)}


def test_downloads_and_the_score(client):
    path = f"/pieces/{upload(client, study(2)).json()['id']}"
    client.patch(path, json={"name": 'Été/"1"\r\nX: y'})
    midi = client.get(f"{path}/download/mid")
    assert midi.content == study(2)
    assert midi.headers["content-disposition"].endswith("''%C3%89t%C3%A9%201%20X%20y.mid")
    assert soundfile.info(io.BytesIO(client.get(f"{path}/download/wav").content)).duration >= 4
    score = ElementTree.fromstring(client.get(f"{path}/download/musicxml").content)
    assert len(score.findall("part/measure")) == 2
    first, second = client.get(f"{path}/score").json()["bars"]
    assert (first["start"], second["start"]) == (0, 2)
    assert 0 < first["box"][0] < second["box"][0] < 1
    assert "default-src 'none'" in client.get(f"{path}/score/0").headers["content-security-policy"]
    assert client.get(f"{path}/score/1").status_code == 404


def test_the_pedal_holds_only_its_own_track():
    notes = Notes([48, 60, 62], [0, 0, 3], [1, 1, 4], track=[1, 0, 1])
    assert piece_to_json(Piece(notes, pedals=(Pedal(0.5, 2, 1),)))["notes"]["off"] == [1, 0.5, 2]


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"hello", "not MIDI"), (bytes(2**24 + 1), "16 MB")],
    ids=["empty", "text", "large"],
)
def test_a_bad_upload_loses_nothing(client, data, cause):
    upload(client, study())
    assert cause in upload(client, data).json()["error"]
    assert len(client.get("/pieces").json()) == 1


BOOK = b"X:1\nT:Up\nM:3/4\nL:1/4\nK:G\nD|GAB|cde|\n\nX:2\nT:Down/Out\nM:2/4\nL:1/4\nK:C\ncB|AG|\n"


def test_a_book_offers_its_tunes_and_teaches_them_all(client, tmp_path):
    assert upload(client, BOOK, "book.abc").json() == {"tunes": ["1 Up", "2 Down/Out"]}
    tune = client.post("/pieces", params={"name": "book.abc", "tune": "1 Up"}, content=BOOK).json()
    assert (tune["name"], tune["meter"], tune["first_bar"], tune["bars"]) == ("Up", "3/4", 0, 2)
    score = client.get(f"/pieces/{tune['id']}/download/musicxml").content
    again = upload(client, score, "up.musicxml").json()
    assert (again["name"], again["notes"]["pitch"]) == ("up", [62, 67, 69, 71, 72, 74, 76])
    folder = upload_folder(client, {"tunes/book.abc": BOOK, "tunes/a.mid": study()})
    corpus = folder_corpus(Library(tmp_path / "library").folders, folder["id"], lambda _: None)
    assert [len(piece.notes) for piece in corpus.pieces] == [7, 4, 72]
    assert corpus.styles == (("book",), ("book",), ())


def test_the_roll_the_score_and_an_edit_count_the_same_bars(client):
    quarters = bytes_to_piece(study(16)).replace(meters=(rt.Meter(0, 1, 4),))
    old = upload(client, piece_to_bytes(quarters)).json()
    assert (old["bars"], old["meter"]) == (16, "4/4")
    assert "4/4" in old["remarks"][-1]
    assert len(client.get(f"/pieces/{old['id']}/score").json()["bars"]) == 16
    asked = {"from_bar": 3, "to_bar": 4, "seed": 1}
    with pytest.warns(rt.RitornelloWarning, match="4/4"):
        [new] = lines(client.post(f"/pieces/{old['id']}/rewrite", json=asked))
    spared = lambda start, hand: not 8 <= start < 16  # noqa: E731
    assert rows(new) != rows(old) and rows(new, spared) == rows(old, spared)


def test_names_never_choose_a_path(client, tmp_path):
    assert upload(client, study(), "../../escape.mid").json()["name"] == "escape"
    folder = upload_folder(client, {"../../escape.mid": study(), f"/{MARKUP}.mid": study(4)})
    assert [file["name"] for file in folder["read"]] == ["../../escape.mid", f"/{MARKUP}.mid"]
    names = {path.name for path in tmp_path.rglob("*") if path.is_file()}
    assert names == {"library.json", "entry.json", "piece.mid", "sketch.svg", "music.zip"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "navigate"},
    ],
)
def test_other_sites_are_refused(client, headers):
    assert client.get("/pieces", headers=headers).status_code == 403
    assert client.post("/pieces?name=a", content=study(), headers=headers).status_code == 403
    assert client.get("/pieces", headers={"Origin": "http://127.0.0.1:8765"}).json() == []


def test_it_listens_on_loopback_and_refuses_a_port_in_use(run):
    with listen(0) as taken:
        host, port = taken.getsockname()
        assert (taken.family, host) == (socket.AF_INET, "127.0.0.1")
        result = run("studio", "--no-browser", "--port", port, "--library", "library")
    assert result.code == 1 and "in use" in result.err


def test_two_studios_share_a_library(open_studio):
    one, other = open_studio(), open_studio()
    first, second = upload(one, study()).json()["id"], upload(other, melody()).json()["id"]
    other.patch(f"/pieces/{first}", json={"starred": True})
    listed = [(piece["id"], piece["starred"]) for piece in one.get("/pieces").json()]
    assert listed == [(second, False), (first, True)]
    other.delete(f"/pieces/{first}")
    assert "deleted" in one.get(f"/pieces/{first}").json()["error"]
    assert one.post(f"/pieces/{first}/restore").json()["starred"]
    assert other.get(f"/pieces/{first}/download/mid").content == study()


@pytest.mark.parametrize("room", range(3))
def test_a_full_disk_at_any_write_loses_nothing(client, tmp_path, monkeypatch, room):
    old = upload(client, study()).json()
    before, writes = sorted(tmp_path.rglob("*")), iter(range(room))

    def fsync(file):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    assert "No space left" in upload(client, melody()).json()["error"]
    renamed = client.patch(f"/pieces/{old['id']}", json={"name": "x"})
    assert "No space left" in renamed.json()["error"]
    assert sorted(tmp_path.rglob("*")) == before
    assert client.get(f"/pieces/{old['id']}").json() == old


def test_what_a_kill_or_damage_leaves_hides_nothing_else(client, tmp_path):
    good, bad = (upload(client, study()).json()["id"] for _ in range(2))
    shelf = Library(tmp_path / "library").pieces
    (shelf.folder(bad) / "entry.json").write_text("{")
    unfinished = shelf.folder(new_id())
    unfinished.mkdir()
    shelf.tidy()
    assert unfinished.exists()  # another studio may be writing it
    os.utime(unfinished, (0, 0))
    shelf.tidy()
    assert not unfinished.exists() and (shelf.folder(bad) / "piece.mid").exists()
    with pytest.warns(rt.RitornelloWarning, match="damaged"):
        assert [entry.id for entry in shelf.newest_first()] == [good]
    os.utime(shelf.trash / unfinished.name, (0, 0))
    shelf.tidy()
    assert not any(shelf.trash.iterdir())


@pytest.mark.parametrize(("text", "cause"), [('{"format": 99}', "newer"), ("[", "damaged")])
def test_a_library_of_another_format_is_refused(tmp_path, text, cause):
    Path(tmp_path, "library.json").write_text(text)
    with pytest.raises(rt.RitornelloError, match=cause):
        Library(tmp_path)


def test_a_folder_says_what_was_skipped_and_keeps_its_styles(client, tmp_path):
    folder = upload_folder(client, folder_files())
    causes = {Path(file["name"]).name: file["cause"] for file in folder["skipped"]}
    assert "not MIDI" in causes["broken.mid"] and "not a MIDI" in causes["notes.txt"]
    assert "same notes as Etudes/fast/one.mid" in causes["twin.mid"]
    corpus = folder_corpus(Library(tmp_path / "library").folders, folder["id"], lambda _: None)
    assert corpus.styles == (("fast",), ("fast",), ("slow",))
    assert corpus.pieces[0].notes == bytes_to_piece(study(32)).notes
    assert upload_folder(client, {"a.mid": b"x"})["read"] == []
    assert [entry["name"] for entry in client.get("/folders").json()] == ["Etudes"]


def test_one_lesson_at_a_time_and_a_cancelled_one_leaves_nothing(client, tmp_path):
    asked = {"folder": upload_folder(client, folder_files())["id"], "name": "Mine"}
    assert client.post("/lesson", json=asked).json()["state"] == "learning"
    assert "Another style" in client.post("/lesson", json=asked).json()["error"]
    assert client.post("/lesson/cancel").json()["state"] == "cancelled"
    assert not list(tmp_path.glob("library/styles/*"))


def test_a_theme_lesson_goes_on_from_the_studios_model(tmp_path, model, monkeypatch):
    """The lesson is run in this process, and ends as soon as it asks to train."""
    starts, (ours, theirs) = [], multiprocessing.Pipe()

    def train(corpus, *, model, **options):
        starts.append(model)
        raise rt.RitornelloError("Enough.")

    def lesson(library, asked, start):
        learner.learn(library.root, new_id(), asked, start, theirs)
        raise rt.RitornelloError("Done.")

    for name, stand_in in {"os.nice": int, "signal.signal": lambda *_: None}.items():
        monkeypatch.setattr(name, stand_in, raising=False)
    monkeypatch.setattr(rt, "train", train, raising=False)
    monkeypatch.setattr("ritornello.studio.teaching._Lesson", lesson)
    monkeypatch.setattr(app, "_warm_up", lambda *_: None)
    studio = app.create_app(Library(tmp_path / "library"), model, Path("mine"))
    client = TestClient(studio, "http://127.0.0.1:8765/api")
    folder = upload_folder(client, {"a.mid": study()})["id"]
    for family in ("theme", "esn"):
        client.post("/lesson", json={"folder": folder, "name": "Mine", "family": family})
    assert ours.poll() and starts == [Path("mine"), None]


def test_a_lesson_that_fails_says_why(client, tmp_path):
    folder = upload_folder(client, folder_files())["id"]
    (tmp_path / "library" / "folders" / folder / "music.zip").write_bytes(b"")
    client.post("/lesson", json={"folder": folder, "name": "Mine"})
    status = lesson_end(client)
    assert status["state"] == "failed" and "Add it again" in status["error"]


def test_the_truth_is_sent_only_after_the_last_guess(client):
    folder = upload_folder(client, folder_files())["id"]
    [test] = lines(client.post("/tests", json={"folder": folder, "clips": 2}))
    path = f"/tests/{test['id']}"
    first, last = client.get(f"{path}/sitting?listener=Ann").json()["order"]
    guess = {"listener": "Ann", "says_human": True}
    assert client.post(f"{path}/answers", json=guess | {"clip": first}).json() == {
        "order": [first, last],
        "answers": {first: True},
    }
    done = client.post(f"{path}/answers", json=guess | {"clip": last}).json()
    assert sorted(clip["is_composed"] for clip in done["truth"].values()) == [False, True]
    assert done["yours"]["correct"]["count"] == 1
    assert set(client.get(f"{path}/sitting?listener=Bob").json()) == {"order", "answers"}
    assert set(client.get("/tests").json()[0]) == {
        "id",
        "name",
        "made",
        "starred",
        "model",
        "clips",
    }

"""The front end, over a family that learns at once. The real ones have their own suite."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from midi_bytes import line, midi, track
from studio_music import study

import ritornello as rt
from ritornello import cache as model_cache
from ritornello.cli import player
from ritornello.midi import bytes_to_piece
from ritornello.models.drafts import Draft
from ritornello.models.storage import Card, write_model
from ritornello.progress import Update


class Parrot(rt.Model):
    """Plays pitches that it was taught, one to a bar."""

    family = "theme"
    honours = frozenset({"key", "meter", "close"})
    stopped = "budget"

    @classmethod
    def learn(cls, lesson):
        cls.lessons.append(lesson)
        lesson.progress(Update("Learning", 1, 1))
        pitches = [pitch for piece in lesson.pieces for pitch in piece.notes.pitch.tolist()]
        history = [[0, 0.0, None, 9.0], [10, 1.0, 2.0, 2.5]]
        training = {"seed": lesson.seed, "seconds": 1, "steps": 10, "stopped": cls.stopped}
        training["history"] = history
        model = cls(Card("theme", {"pitches": pitches}, {"pieces": len(lesson.pieces)}, training))
        if lesson.on_best:
            lesson.on_best(model)
        return model

    def adapt(self, lesson):
        model = self.learn(lesson)
        model.card.settings["pitches"] += self.card.settings["pitches"]
        return model

    @classmethod
    def from_arrays(cls, card, arrays):
        arrays["weights"]
        return cls(card)

    def to_arrays(self):
        return {"weights": np.zeros(1)}

    def note_bits(self, pieces):
        return [np.full(len(piece.notes), 2.0) for piece in pieces]

    def _compose(self, request):
        start, known = 4 * np.arange(request.bars), self.card.settings["pitches"]
        takes = (np.random.default_rng(seed).choice(known, request.bars) for seed in request.seeds)
        return [rt.Piece(rt.Notes(pitches, start, start + 4)) for pitches in takes]

    def _continue(self, opening, parts, request):
        end = opening.bars.lines[-1]
        return [Draft.of_hands(take.notes.shifted(end)) for take in self._compose(request)]


@pytest.fixture(autouse=True)
def lessons(monkeypatch, tmp_path):
    """What the parrot was taught. The working folder has music/a.mid and a model, m."""
    for module in ("api", "cli.compose", "models.loading"):
        monkeypatch.setattr(f"ritornello.{module}.family_class", lambda family: Parrot)
    monkeypatch.setattr(Parrot, "lessons", [], raising=False)
    (tmp_path / "music").mkdir()
    (tmp_path / "music" / "a.mid").write_bytes(midi(track(line(*range(60, 68)))))
    rt.train(tmp_path / "music").save(tmp_path / "m")
    Parrot.lessons.clear()
    return Parrot.lessons


def pitches(path):
    return rt.read(path).notes.pitch.tolist()


def test_takes_are_numbered_and_each_seed_makes_its_take_again(run):
    result = run("compose", "-m", "m", "--count", 2, "--seed", 5, "-o", "p.mid", "-o", "new/p.csv")
    assert result.code == 0
    assert "seed 6" in result.out
    assert Path("new/p-2.csv").exists()
    run("compose", "-m", "m", "--seed", rt.read("p-2.mid").origin["seed"], "-o", "again.mid")
    assert pitches("again.mid") == pitches("p-2.mid") != pitches("p-1.mid")


def test_free_names_and_force(run):
    assert "Wrote piece.mid" in run("compose", "-m", "m").out
    assert "Wrote piece2.mid" in run("compose", "-m", "m").out
    assert "--force" in run("compose", "-m", "m", "-o", "piece.mid").err
    assert run("compose", "-m", "m", "-o", "piece.mid", "--bars", 3, "--force").code == 0
    assert len(pitches("piece.mid")) == 3


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("compose music -o p.doc", "End it with"),
        ("compose music -o music/a.mid --force", "is an input"),
        ("compose music -o m/p.mid", "Cannot write"),
        ("compose music --key H", "not a key"),
        ("compose music --count 0", "count is 0"),
        ("train music -o n -m m --from-scratch", "one or the other"),
        ("compose music --soundfont m", "only sound"),
        ("compose -m m --minutes 2", "for learning"),
        ("compose music --form AB", "cannot honour"),
        ("compose -m music/a.mid", "not a model"),
        ("compose nowhere", "no file or folder"),
        ("extend music/a.mid -m m -o music/../music/a.mid --force", "is an input"),
        ("infill music/a.mid -m m --from-bar 1 --to-bar 1", "cannot infill"),
        ("harmonize music/a.mid -m m", "cannot harmonize"),
        ("convert music/a.mid", "Add -o"),
        ("train music -o m", "--force"),
        ("train music -o p.mid", "not music"),
        ("train music -o n --set units", "NAME=VALUE"),
        ("train music -o m -m m --force", "is an input"),
        ("train music -o n --minutes 0", "minutes is 0"),
        ("train music -o n --plot p.txt", ".png"),
        ("evaluate music -m m --samples 0 --chart p.png", "--samples 0"),
    ],
)
def test_a_refusal_is_one_line_and_comes_before_any_work(run, lessons, tmp_path, command, cause):
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    result = run(*command.split())
    assert (result.code, result.out, len(result.err.splitlines())) == (1, "", 1)
    assert cause in result.err
    assert not lessons
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_a_style_is_remembered_until_the_music_or_options_change(run, lessons):
    assert "Learned" in run("compose", "music", "--minutes", 1, "--seed", 1).err
    assert "Remembered" in run("compose", "music", "--minutes", 1, "--seed", 1).err
    assert pitches("piece.mid") == pitches("piece2.mid")
    run("compose", "music", "--minutes", 2)
    Path("music/a.mid").write_bytes(midi(track(line(50))))
    run("compose", "music", "--minutes", 1, "-o", "new.mid")
    run("compose", "music")
    assert [lesson.steps for lesson in lessons] == [None, None, None, 0]
    assert set(pitches("new.mid")) == {50}


def test_a_damaged_or_unusable_cache_costs_only_a_warning(run, cache, monkeypatch):
    command = ("compose", "music", "--minutes", 1)
    run(*command)
    (kept,) = cache.rglob("*.safetensors")
    kept.write_bytes(b"damaged")
    assert "learned again" in run(*command).err
    assert "Remembered" in run(*command).err
    monkeypatch.setenv("RITORNELLO_CACHE", "m")
    result = run(*command)
    assert (result.code, "not be remembered" in result.err) == (0, True)


def test_the_cache_is_bounded_and_keeps_no_interrupted_run(run, cache, monkeypatch):
    monkeypatch.setattr(model_cache, "MODELS_KEPT", 2)
    for minutes in (1, 2, 3):
        run("compose", "music", "--minutes", minutes)
    kept = set(cache.rglob("*.safetensors"))
    monkeypatch.setattr(Parrot, "stopped", "interrupted")
    assert run("compose", "music", "--minutes", 4).code == 0
    assert len(kept) == 2
    assert set(cache.rglob("*.safetensors")) == kept


def test_the_cache_deletes_none_of_the_users_own_models(run, cache, monkeypatch):
    monkeypatch.setattr(model_cache, "MODELS_KEPT", 1)
    own = [cache / "models" / f"{name}.safetensors" for name in ("mine", "remembered-1", "a" * 32)]
    for path in own:
        rt.load("m").save(path)
    assert run("compose", "music", "--minutes", 1).code == 0
    assert all(path.exists() for path in own)


def test_python_replaces_a_file_only_by_force(run):
    piece, model = rt.read("music/a.mid"), rt.load("m")
    for replace in (
        lambda **force: model.save("song.mid", **force),
        lambda **force: rt.write(piece, "song.mid", **force),
        lambda **force: rt.train("music", checkpoint="song.mid", **force),
    ):
        Path("song.mid").write_text("mine")
        with pytest.raises(rt.RitornelloError, match="force=True"):
            replace()
        assert Path("song.mid").read_text() == "mine"
        replace(force=True)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_permissions(run, mode):
    Path("p.mid").touch()
    Path("p.mid").chmod(mode)
    assert run("compose", "-m", "m", "-o", "p.mid", "--force").code == 0
    assert Path("p.mid").stat().st_mode & 0o777 == mode


def test_a_new_model_file_has_the_permissions_of_any_other(run):
    Path("other").touch()
    rt.load("m").save("new.safetensors")
    assert Path("new.safetensors").stat().st_mode == Path("other").stat().st_mode


def test_a_closed_pipe_costs_no_file(run, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert run("compose", "-m", "m", "-o", "a.csv", "-o", "a.mid").code == 0
    assert len(pitches("a.mid")) == 32


def test_learning_goes_on_from_a_given_model(run):
    Path("music/a.mid").write_bytes(midi(track(line(50))))
    assert run("train", "music", "-o", "n", "-m", "m").code == 0
    assert rt.load("n").card.settings["pitches"] == [50, *range(60, 68)]
    run("compose", "music", "-o", "alone.mid")
    run("compose", "music", "-m", "m", "--minutes", 1, "--bars", 500, "-o", "after.mid")
    assert {50} == set(pitches("alone.mid")) < set(pitches("after.mid"))


def test_convert_saves_a_model_again(run):
    rt.load("m").save("old.safetensors")
    assert "--force" in run("convert", "old.safetensors", "-o", "old.safetensors").err
    assert run("convert", "old.safetensors", "-o", "new.safetensors").code == 0
    assert rt.load("new.safetensors").card == rt.load("m").card


def test_a_tune_of_a_book_goes_wherever_midi_goes(run):
    Path("book.abc").write_text("X:1\nL:1/4\nK:C\nCDEF|\n\nX:2\nL:1/4\nK:C\nGABc|\n")
    assert "2 tunes" in run("convert", "book.abc", "-o", "a.mid").err
    assert run("extend", "book.abc#2", "-m", "m", "--bars", 1).code == 0
    assert pitches("book-2-extended.mid")[:4] == [67, 69, 71, 72]


def test_learning_gets_true_bars_and_says_so_in_one_line(run, lessons):
    for shift in range(2):
        piece = bytes_to_piece(study(16, shift)).replace(meters=(rt.Meter(0, 1, 4),))
        rt.write(piece, f"music/wrong{shift}.mid")
    assert run("train", "music", "-o", "n").err.count("bar lines") == 1
    assert [piece.bars.count for piece in lessons[0].pieces] == [2, 16, 16]


def test_an_edit_records_only_itself(run):
    model = rt.load("m")
    old = model.compose(bars=2, key="G major", seed=1)
    old = old.replace(origin={**old.origin, "longest_passage": "stale", "judge_score": 0.9})
    new = model.extend(old, bars=1, seed=2)
    assert new.origin == {"family": "theme", "key": "G major", "bars": 1, "seed": 2}


def test_train_passes_its_options_on_and_writes_what_is_asked(run, lessons):
    result = run(
        *("train", "music", "-o", "n", "--reverse", "--steps", 9, "--json", "--valid", "music"),
        *(
            "--set",
            "sizes=8,4",
            "--set",
            "leak-rate=0.5",
            "--set",
            "recall=False",
            "--set",
            "f=tanh",
        ),
        *("--plot", "loss.png", "--samples", "on-the-way"),
    )
    (lesson,) = lessons
    assert lesson.settings == {"sizes": [8, 4], "leak_rate": 0.5, "recall": False, "f": "tanh"}
    assert lesson.steps == 9
    assert lesson.pieces[0].notes.pitch[0] == lesson.valid[0].notes.pitch[0] == 67
    assert json.loads(result.out)["trained_on"] == {"pieces": 1, "reversed": True}
    assert rt.load("n").card.trained_on["reversed"]
    assert Path("loss.png").read_bytes().startswith(b"\x89PNG")
    assert rt.read("on-the-way/step-000010.mid").bars.count == 16


def test_interrupted_training_saves_and_says_so(run, monkeypatch):
    monkeypatch.setattr(Parrot, "stopped", "interrupted")
    result = run("train", "music", "-o", "n")
    assert (result.code, "interrupted" in result.out) == (130, True)
    assert rt.load("n").family == "theme"


def test_only_the_first_of_several_processes_writes_and_prints(run, monkeypatch):
    monkeypatch.setenv("RANK", "1")
    Path("music/bad.mid").touch()
    result = run("train", "music", "-o", "n")
    assert (result.code, result.out, result.err, Path("n").exists()) == (0, "", "", False)


def test_extend_keeps_the_opening(run):
    assert run("extend", "music/a.mid", "-m", "m", "--bars", 3, "--open").code == 0
    extended = rt.read("a-extended.mid")
    assert extended.notes[:8] == rt.read("music/a.mid").notes
    assert (extended.bars.count, extended.origin["close"]) == (5, False)


def test_inspect_reports_music_and_models(run):
    Path("music/bad\x1b[2J.mid").write_text("<html>")
    report = json.loads(run("inspect", "music", "--json", "--chart", "c.png").out)
    assert (report["notes"], report["lengths"]["1/4"], report["pitches"]["60"]) == (8, 8, 1)
    assert "not MIDI" in report["skipped"][0]["cause"]
    assert Path("c.png").read_bytes().startswith(b"\x89PNG")
    assert "bad?[2J.mid. It is not MIDI" in run("inspect", "music").out
    assert "Family: theme" in run("inspect", "m").out


def test_evaluate_prints_json_alone_and_warns_on_the_side(run):
    Path("music/bad.mid").touch()
    result = run("evaluate", "music", "-m", "m", "--samples", 0, "--json", "--per-note")
    figures = json.loads(result.out)
    assert figures["bits_per_note"] == figures["bits_per_note_first_time"] == 2
    assert figures["pieces"][0]["per_note"]["bits"] == [2] * 8
    assert "Warning: Skipped" in result.err
    text = run("evaluate", "music", "-m", "m", "--samples", 2, "--per-piece", "--per-note").out
    assert "2.000" in text
    assert "Stuck run" in text


@pytest.mark.parametrize(
    ("card", "cause"),
    [
        (Card("judge", {}), "no model that"),
        (Card("theme", {}), "damaged"),
        (Card([], 1), "damaged"),
    ],
)
def test_a_file_that_is_no_composer_is_refused(tmp_path, card, cause):
    write_model(tmp_path / "x", card, {})
    with pytest.raises(rt.RitornelloError, match=cause):
        rt.load(tmp_path / "x")


def test_play_hands_a_wav_to_the_player(run, monkeypatch):
    copy = "import shutil, sys; shutil.copy(sys.argv[1], 'heard')"
    monkeypatch.setattr(player, "_PLAYERS", [["no-such-player"], [sys.executable, "-c", copy]])
    assert run("convert", "music/a.mid", "--play").code == 0
    assert Path("heard").read_bytes().startswith(b"RIFF")
    monkeypatch.setattr(player, "_PLAYERS", [])
    assert "no sound player" in run("convert", "music/a.mid", "--play").err


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], {"numpy"}), (["convert", "music/a.mid", "-o", "練習.mid"], {"matplotlib"})],
)
def test_plain_commands_load_little_and_need_no_utf8_console(
    tmp_path, monkeypatch, arguments, unwanted
):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    command = [sys.executable, "-X", "importtime", "-m", "ritornello", *arguments]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = {row.rpartition("|")[2].strip() for row in result.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"torch", "numba", "scipy", *unwanted}

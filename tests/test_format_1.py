"""What release 0.2.0 stored opens whole. `format_1/make.py` says how these files were made."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from ritornello.evaluation.judge import load_judge
from ritornello.evaluation.listening import ListeningTest
from ritornello.models.loading import load_model
from ritornello.models.storage import read_model
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece
from ritornello.studio.folders import folder_corpus
from ritornello.studio.library import Library
from ritornello.studio.pieces import Pieces

FROZEN = Path(__file__).parent / "format_1"
FIGURES = json.loads((FROZEN / "figures.json").read_text())
LEARNED, UNSEEN = (Piece(Notes.from_rows(FIGURES[name])) for name in ("learned", "unseen"))


def opened_and_saved_again(name, folder, load=load_model):
    first = load(FROZEN / f"{name}.safetensors")
    first.save(folder / "again.safetensors")
    return first, load(folder / "again.safetensors")


@pytest.mark.parametrize("family", ["theme", "biaxial", "esn"])
def test_a_model_gives_every_note_the_bits_that_it_did(family, tmp_path):
    stored, _ = read_model(FROZEN / f"{family}.safetensors")
    assert stored.format == 1
    for model in opened_and_saved_again(family, tmp_path):
        assert model.note_bits([UNSEEN])[0] == pytest.approx(FIGURES[family], abs=0.02)
        assert model.card.training == stored.training
        assert model.compose(bars=2, seed=0).bars.count == 2


def test_a_thesis_model_composes_what_it_did(tmp_path):
    for model in opened_and_saved_again("esn-thesis", tmp_path):
        assert model.compose(bars=2, seed=0).notes.pitch.tolist() == FIGURES["esn-thesis"]


@pytest.mark.parametrize("name", ["esn", "esn-thesis", "theme"])
def test_saved_again_a_model_knows_its_music_but_no_longer_holds_it(name, tmp_path):
    _, model = opened_and_saved_again(name, tmp_path)
    assert model.passages.longest(LEARNED).onsets > 80
    assert model.passages.longest(UNSEEN).onsets == 0
    _, arrays = read_model(tmp_path / "again.safetensors")
    assert not [name for name in arrays if name.endswith(("names", "codes"))]


def test_a_judge_gives_the_score_that_it_did(tmp_path):
    for judge in opened_and_saved_again("judge", tmp_path, load_judge):
        rating = judge.rate(UNSEEN)
        assert rating.score == pytest.approx(FIGURES["judge"]["score"], abs=1e-4)
        assert np.allclose(rating.evidence, FIGURES["judge"]["evidence"], atol=1e-3)


def test_a_listening_test_keeps_its_clips_and_every_answer(tmp_path):
    """Two listeners, whose names differ only in case, each finished it."""
    test = ListeningTest.open(shutil.copytree(FROZEN / "listening", tmp_path / "test"))
    assert sorted(clip.is_composed for clip in test.clips.values()) == [False, False, True, True]
    assert {who: test.answers(who) for who in FIGURES["listening"]} == FIGURES["listening"]
    results = json.loads(json.dumps(test.results().to_dict()))
    assert results["listeners"] == 2
    for name in ("fooled", "believed", "correct"):
        for figure, value in FIGURES["results"][name].items():
            assert results[name][figure] == pytest.approx(value)


def test_a_migration_that_is_cut_short_is_done_again_and_mends_a_broken_history(
    tmp_path, monkeypatch
):
    """The file was deleted, which left its edit with no way back."""
    root = shutil.copytree(FROZEN / "library", tmp_path / "library")
    _, file, edit = sorted((root / "pieces").iterdir())
    file.rename(root / "trash" / "pieces" / file.name)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("ritornello.studio.library.write_whole", lambda *_: 1 / 0)
        Library(root)
    library = Library(root)
    assert [entry.id for entry in Pieces(library.pieces).history(file.name)] == [
        file.name,
        edit.name,
    ]
    assert (len(library.pieces), len(library.pieces.discarded())) == (2, 1)


def test_a_studio_library_keeps_all_that_it_held(tmp_path):
    library = Library(shutil.copytree(FROZEN / "library", tmp_path / "library"))
    pieces = Pieces(library.pieces)
    song, take = pieces.listed()
    assert (take["name"], take["starred"], take["settings"]["seed"]) == ("Étude", True, 1)
    file, edit = pieces.history(song["id"])
    assert (edit.kind, edit.parent, file.kind) == ("edit", file.id, "file")
    assert song["version"] == edit.id
    [(deleted, _)] = library.pieces.discarded()
    library.pieces.restore(deleted.id)
    kept = {
        version.id: pieces.file(piece["id"], version.id, "piece.mid")
        for piece in pieces.listed()
        for version in pieces.history(piece["id"])
    }
    frozen = (FROZEN / "library").rglob("piece.mid")
    assert kept == {path.parent.name: path.read_bytes() for path in frozen}
    assert pieces.opened(song["id"])["music"]["bars"] == 18
    assert not (library.root / "pieces").exists()
    [style], [folder], [test] = (
        shelf.newest_first() for shelf in (library.styles, library.folders, library.tests)
    )
    model = load_model(library.styles.folder(style.id) / "model.safetensors")
    assert (style.name, model.family, model.card.trained_on["pieces"]) == ("Mine", "esn", 2)
    assert len(folder_corpus(library.folders, folder.id, lambda _: None).pieces) == 2
    assert ListeningTest.open(library.tests.folder(test.id)).results().correct.total == 2

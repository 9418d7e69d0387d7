import json

import numpy as np
import pytest
from players import Parrot, song

from ritornello.corpus import read_corpus
from ritornello.errors import RitornelloError
from ritornello.evaluation import evaluate
from ritornello.evaluation.charts import save_report_chart
from ritornello.evaluation.overlap import measure_overlaps, notes_to_features
from ritornello.evaluation.report import measure_report, opening
from ritornello.midi import read_midi
from ritornello.music.notes import Notes
from ritornello.music.passages import PassageIndex
from ritornello.music.piece import Piece

REAL = [song(seed) for seed in range(12)]


def test_features_by_hand():
    features = notes_to_features(Notes([60, 72, 67], [0, 1, 3], [1, 3, 4]))
    assert features["pitch count"] == 3
    assert features["pitch range"] == 12
    assert features["mean interval"] == 8.5
    assert features["mean time between notes"] == 1.5
    assert features["pitch classes"][[0, 7]] == pytest.approx([2 / 3, 1 / 3])
    assert features["pitch class transitions"][[0, 7]] == pytest.approx([0.5, 0.5])
    assert features["note lengths"][[1, 2]] == pytest.approx([1 / 3, 2 / 3])


def test_only_the_changed_feature_loses_its_overlap():
    others = [song(seed) for seed in range(20, 32)]
    clipped = [p.replace(notes=p.notes.replace(end=p.notes.start + 0.25)) for p in others]
    alike, unlike = measure_overlaps(others, REAL), measure_overlaps(clipped, REAL)
    assert unlike["note lengths"].composed < 0.05 < alike["note lengths"].composed
    assert unlike["pitch classes"] == alike["pitch classes"]
    assert measure_overlaps(others[:2], REAL) == {}


def test_loops_and_copies_are_reported():
    loop = Piece(Notes(60, np.arange(64.0), np.arange(64.0) + 1))
    training = PassageIndex.of(REAL[:1], ["first"])
    report = measure_report([loop, loop, REAL[0]], REAL[1:], training=training)
    assert not report.figures["stuck_run"].like_real
    assert report.shares["stuck"][1:] == (pytest.approx(2 / 3), 0)
    assert report.longest_passage.source == "first"
    assert report.longest_passage.bars == (1, 16)
    assert ("Pieces stuck for over 8 bars", "67%", "0%") in report.rows()


def test_evaluate_gives_plain_json_and_a_chart(tmp_path):
    evaluation = evaluate(Parrot(), read_corpus(REAL), samples=4, bars=8, seed=3)
    figures = json.loads(json.dumps(evaluation.to_dict(), allow_nan=False))
    assert figures["bits_per_note"] == figures["bits_per_note_first_time"] == 2
    assert [piece.origin["seed"] for piece in evaluation.samples] == [3, 4, 5, 6]
    assert len(figures["report"]["overlap_by_feature"]) == 9
    save_report_chart(evaluation.report, tmp_path / "report.png")
    assert (tmp_path / "report.png").read_bytes().startswith(b"\x89PNG")


def test_no_samples_means_no_report():
    assert evaluate(Parrot(), read_corpus(REAL), samples=0).to_dict()["report"] is None
    with pytest.raises(RitornelloError, match="samples is -1"):
        evaluate(Parrot(), read_corpus(REAL), samples=-1)


def test_silence_can_be_reported():
    report = measure_report([Piece(Notes())] * 3, REAL, training=PassageIndex.of(REAL))
    assert json.dumps(report.to_dict(), allow_nan=False)
    assert report.figures["shared_passage"].composed == (0, 0, 0)


def test_mozart_modulates_but_comes_home(data_folder):
    piece = read_midi(data_folder / "corpus/piano-midi-de/Mozart/mz_545_1.mid")
    report = measure_report([piece], [piece])
    assert opening(piece).bars.count == 64
    assert report.shares["ends_on_tonic"].real == 1
    assert all(figure.like_real for figure in report.figures.values())

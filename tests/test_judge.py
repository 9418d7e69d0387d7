import json
from dataclasses import replace

import numpy as np
import pytest
from players import Parrot, song

import ritornello as rt
from ritornello.errors import RitornelloError
from ritornello.evaluation.excerpts import compose_like, first_bars, list_cuts, pair_cuts
from ritornello.evaluation.judge import compose_best, judge_pieces, load_judge
from ritornello.evaluation.judge.calibration import (
    Calibration,
    area_under_curve,
    calibration_error,
)
from ritornello.evaluation.judge.features import cut_excerpts, note_features
from ritornello.evaluation.judge.model import Rating, weigh
from ritornello.evaluation.judge.torch_backend import TorchNetwork
from ritornello.evaluation.judge.training import train_judge
from ritornello.models.storage import write_model
from ritornello.models.training.learner import load_weights
from ritornello.music.bars import Meter
from ritornello.music.copy_guard import CopyGuard
from ritornello.music.notes import Notes
from ritornello.music.passages import PassageIndex
from ritornello.music.piece import Pedal, Piece, Tempo
from ritornello.render import write

REAL = [song(seed) for seed in range(24)]
WILD = [song(seed, wild=True) for seed in range(24, 48)]


@pytest.fixture(scope="module")
def judge():
    return train_judge(REAL, WILD, steps=12, device="cpu")


def test_excerpts_skip_the_pickup_and_silence_and_reach_the_end():
    piece = song(0, bars=20)
    late = piece.replace(notes=piece.notes.shifted(1), meters=(Meter(0, 1, 4), Meter(1, 4, 4)))
    assert first_bars(late) == [1, 9, 13]
    assert first_bars(piece.replace(notes=piece.notes.shifted(32))) == [8, 16, 20]
    assert first_bars(song(0, bars=7)) == []


def test_pairs_match_in_meter_and_place():
    real = list_cuts([song(0, bars=40), song(1, bars=24, beats=3)])
    composed = list_cuts([song(2, bars=24), song(3, bars=16, beats=3), song(4, beats=5)])
    pairs = pair_cuts(real, composed, np.random.default_rng(0))
    assert len(pairs) == len({ours for ours, _ in pairs}) == 5
    assert all((a.meter, a.place) == (b.meter, b.place) for a, b in pairs)


def test_pieces_are_composed_in_the_real_meters_each_from_its_own_seed():
    pieces = compose_like(Parrot(), [song(0, beats=3), song(1)], 10, bars=8, seed=5)
    assert {str(piece.meters[0]) for piece in pieces} == {"3/4", "4/4"}
    assert [piece.origin["seed"] for piece in pieces] == list(range(5, 15))


def test_an_excerpt_is_heard_the_same_in_any_company(judge):
    excerpts = [cut_excerpts(piece, [4])[0] for piece in (REAL[0], WILD[0], REAL[1])]
    alone = np.vstack([weigh(judge.network, [rows]) for rows in excerpts])
    assert weigh(judge.network, excerpts) == pytest.approx(alone, abs=1e-5)


def test_numpy_and_pytorch_weigh_alike_even_with_an_empty_bar():
    judge, network, notes = load_judge(), TorchNetwork().eval(), REAL[0].notes
    load_weights(network, judge.weights)
    excerpts = cut_excerpts(Piece(notes[notes.start // 4 != 7]), [0, 4])
    assert weigh(judge.network, excerpts) == pytest.approx(weigh(network, excerpts), abs=1e-5)


def test_only_the_register_tells_the_key():
    moved = REAL[0].replace(notes=REAL[0].notes.replace(pitch=REAL[0].notes.pitch + 5))
    low, high = (note_features(cut_excerpts(piece, [0])) for piece in (REAL[0], moved))
    assert np.array_equal(low.amounts, high.amounts)
    assert np.array_equal(low.categories[:, 1:], high.categories[:, 1:])


def test_the_habits_of_a_file_are_not_heard(judge):
    notes = REAL[0].notes
    nudge = np.random.default_rng(0).uniform(0, 0.1, len(notes))
    played = REAL[0].replace(
        notes=notes.replace(start=notes.start + nudge, velocity=30 + 600 * nudge, hand=0, track=1),
        tempos=(Tempo(0, 47),),
        pedals=(Pedal(0, 9),),
    )
    assert judge.rate(played).score == judge.rate(REAL[0]).score


def test_the_split_keeps_pieces_whole_and_sides_even(judge):
    assert judge.card.trained_on == {
        "valid_excerpts_a_side": 6,
        "test_excerpts_a_side": 6,
        "train_excerpts_a_side": 36,
    }
    with pytest.raises(RitornelloError, match="too little music"):
        train_judge(REAL[:2], WILD)


def test_area_under_curve_counts_ties_as_half():
    assert area_under_curve(np.array([1.0, 3.0]), np.array([1.0, 2.0])) == 0.625


def test_calibration_recovers_known_odds():
    # Evidence is +-0.5, plus a part of variance 0.25 per piece and of 0.75 per excerpt.
    random = np.random.default_rng(0)
    real, composed = (
        mean + random.normal(0, 0.5, (1500, 1)) + random.normal(0, 0.75**0.5, (1500, 8))
        for mean in (0.5, -0.5)
    )
    fitted = Calibration.fit(list(real), list(composed))
    assert fitted == pytest.approx((1, 0, 0.25), abs=0.1)
    scores = [fitted.probability(side.mean(axis=1), 8) for side in (real, composed)]
    assert calibration_error(*scores) < 0.03 < calibration_error(*(score**2 for score in scores))


def test_verdicts(judge):
    short, long = judge_pieces(
        [REAL[0].excerpt(0, 28), REAL[1]], against=PassageIndex.of(REAL), judge=judge
    )
    assert (short.score, short.passage.source) == (None, "song 0")
    assert "too short" in short.remark
    assert 0 < long.score < 1
    assert set(long.weakest_bars) < set(range(1, 17))
    assert json.loads(json.dumps(long.to_dict()))["passage"]["source_bars"] == [1, 16]


def test_a_judge_can_learn_to_find_the_bad_bar():
    judge = train_judge(REAL, WILD, steps=80, find_bars=True, device="cpu")
    good, bad = song(60).notes, song(61, wild=True).notes
    marred = [Piece(good[good.start // 4 != n] + bad[bad.start // 4 == n]) for n in (2, 9, 13)]
    assert [v.weakest_bars[0] for v in judge_pieces(marred, judge=judge)] == [3, 10, 14]


def test_a_judge_survives_its_file_and_a_damaged_one_is_refused(judge, tmp_path):
    path = tmp_path / "judge.safetensors"
    judge.save(path)
    assert load_judge(path).rate(REAL[0]).score == judge.rate(REAL[0]).score
    write_model(path, judge.card, {"position": np.zeros(3)})
    with pytest.raises(RitornelloError, match="damaged"):
        load_judge(path)
    write_model(path, replace(judge.card, family="theme"), judge.weights)
    with pytest.raises(RitornelloError, match="not a judge"):
        load_judge(path)


class ByTitle:
    def rate(self, piece):
        return Rating(float(piece.title), np.zeros(len(piece.bars)))


def test_best_of_keeps_the_favourite_but_never_a_loop_or_a_copy():
    loop = Piece(Notes(60, np.arange(64.0), np.arange(64.0) + 1))
    takes = [loop, REAL[0], WILD[0], WILD[1], WILD[2], loop]
    scores = ["0.99", "0.98", "0.1", "0.3", "0.6", "0.9"]
    model = Parrot({seed: takes[seed].replace(title=scores[seed]) for seed in range(6)})
    model.passages = CopyGuard.of(REAL)
    best = compose_best(model, 2, 3, judge=ByTitle(), seed=0)
    assert [(p.origin["seed"], p.origin["judge_score"]) for p in best] == [(2, 0.1), (4, 0.6)]


@pytest.mark.parametrize(
    ("best_of", "bars", "cause"), [(0, 8, "best-of is 0"), (2, 7, "too short")]
)
def test_best_of_refuses_what_it_cannot_do(best_of, bars, cause):
    with pytest.raises(RitornelloError, match=cause):
        compose_best(Parrot(), 1, best_of, bars=bars)


def test_the_command_names_scores_sources_and_short_pieces(run, tmp_path):
    higher = REAL[0].replace(notes=REAL[0].notes.replace(pitch=REAL[0].notes.pitch + 3))
    for name, piece in (("known", REAL[0]), ("higher", higher), ("short", song(1, bars=3))):
        write(piece, tmp_path / f"{name}.mid")
    songs = [tmp_path / "higher.mid", tmp_path / "short.mid", "--against", tmp_path / "known.mid"]
    said = run("judge", *songs)
    assert said.code == 0
    assert all(words in said.out for words in ("Weakest bars", "too short", "as in bars 1-16 of"))
    copy, short = json.loads(run("judge", *songs, "--json").out)["pieces"]
    assert copy["copies"] and copy["passage"]["source"].endswith("known.mid")
    assert 0 < copy["score"] < 1 and short["score"] is None


def test_the_source_of_a_copy_is_found_in_any_part_of_a_large_folder(monkeypatch):
    monkeypatch.setattr("ritornello.evaluation.sources._AT_ONCE", 2)
    known = rt.read_music([piece.replace(title=f"No. {n}") for n, piece in enumerate(REAL[:5])])
    verdicts = rt.judge([REAL[4], REAL[1]], against=known)
    assert [verdict.passage.source for verdict in verdicts] == [known.names[4], known.names[1]]
    assert [v.passage for v in verdicts] == [
        PassageIndex.of(known.pieces, known.names).longest(REAL[n]) for n in (4, 1)
    ]

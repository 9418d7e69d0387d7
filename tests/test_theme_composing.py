"""What the bundled model promises of every piece, whatever the seed."""

from dataclasses import replace

import numpy as np
import pytest

import ritornello as rt
from ritornello.models.options import Lesson
from ritornello.models.theme.plan.forms import draw_form, parse_form
from ritornello.models.theme.plan.library import TRAIT
from ritornello.models.theme.plan.planner import draw_source
from ritornello.models.theme.styles import parse_blend
from ritornello.music import measures
from ritornello.music.copy_guard import CopyGuard
from ritornello.music.grid import one_per_key


@pytest.fixture(scope="module")
def model():
    return rt.load()


@pytest.mark.parametrize(
    ("form", "bars", "expected"),
    [
        ("AABA", 32, "A8 A8 B8 A8"),
        ("a b a'", 32, "A8 B16 A'8"),
        ("AABB", 22, "A4 A4 B4 B4 Coda6"),
        ("ABA", 7, "A2 B2 A3"),
    ],
)
def test_a_form_shares_out_the_bars(form, bars, expected):
    assert " ".join(f"{part.label}{part.bars}" for part in parse_form(form, bars)) == expected


def test_every_length_gets_a_form_that_fills_it_and_returns():
    for bars in [*range(1, 130), 500, 2000]:
        parts = draw_form(bars, np.random.default_rng(bars))
        assert sum(part.bars for part in parts) == bars
        assert parts[0].theme == parts[-1].theme and (bars < 8 or len(parts) >= 3)


def test_a_blend_is_read_as_shares():
    assert parse_blend("Bach=3, rag time", ["x", "rag-time", "bach"]).tolist() == [0, 0.25, 0.75]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"style": "polka"}, "Choose from .*mozart"),
        ({"style": "bach=-1"}, "bach=0.7"),
        ({"form": "ABACABA", "bars": 8}, "at least 14 bars"),
        ({"form": "sonata!"}, "like AABA"),
        ({"key": "H minor"}, "G minor"),
        ({"meter": "4/3"}, "6/8"),
    ],
)
def test_an_impossible_wish_is_told_what_would_work(model, options, message):
    with pytest.raises(rt.RitornelloError, match=message):
        model.compose(**options)


@pytest.mark.parametrize(
    ("bars", "meter", "key"),
    [(1, "4/4", "C"), (2, "3/16", "F# minor"), (8, "7/8", "Eb"), (13, "6/8", "G minor")],
)
def test_a_piece_closes_on_its_tonic_at_the_bar_asked_for(model, bars, meter, key):
    for piece in model.compose_many(3, bars=bars, meter=meter, key=key, tempo=90, seed=0):
        assert piece.end == bars * rt.Meter.parse(meter).quarters
        assert measures.ends_on_tonic(piece, rt.Key.parse(key))
        assert one_per_key(piece.notes) == piece.notes
        assert piece.tempos[0].bpm == 90 and (bars < 8 or piece.tempos[-1].bpm < 80)


def test_minor_plans_are_drawn_as_often_as_their_weight(model):
    library, rng = model.library, np.random.default_rng(0)
    is_minor = library.traits[:, TRAIT.minor] == 1
    weights = np.where(is_minor, 0.5 / is_minor.sum(), 0.5 / (~is_minor).sum())
    drawn = [draw_source(library, weights, 8, rng) for _ in range(600)]
    assert is_minor[drawn].mean() == pytest.approx(0.5, abs=0.06)


def test_an_easy_piece_keeps_to_small_chords_on_eighths(model):
    for piece in model.compose_many(3, bars=8, difficulty="easy", seed=0):
        assert measures.hand_spans(piece).max(initial=0) <= 7
        assert not (piece.notes.start % 0.5).any()


def test_a_passage_of_the_training_music_is_rewritten(model):
    options = {"bars": 16, "seed": 3, "style": "mozart"}
    first = model.compose(**options)
    wary = type(model)(model.card, model.weights, model.library, CopyGuard.of([first]))
    assert wary.passages.longest(wary.compose(**options)).onsets == 0
    wary.guarded = False
    assert wary.passages.longest(wary.compose(**options)).onsets > 14


def test_adapting_names_subfolders_and_never_loses_ground(model, tmp_path):
    pieces = model.compose_many(3, bars=8, seed=0)
    lesson = Lesson(pieces[:2], [("My Tunes",), ("hymns",)], pieces[2:], steps=2)
    adapted = model.adapt(replace(lesson, settings={"learning_rate": 0.5, "window_notes": 16}))
    before, after = (rt.evaluate(m, pieces[2:], samples=0).bits_per_note for m in (model, adapted))
    assert after <= before + 1e-3
    adapted.save(tmp_path / "mine.safetensors")
    adapted = rt.load(tmp_path / "mine.safetensors")
    assert {"my-tunes", "hymns", "mozart"} <= set(adapted.styles)
    assert adapted.compose(bars=4, style="My Tunes", seed=0).bars.count == 4
    assert adapted.passages.longest(pieces[0]).onsets > 14

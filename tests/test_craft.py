import json
import math
from types import SimpleNamespace

import numpy as np
import pytest
from players import Parrot, song

from ritornello.corpus import read_corpus
from ritornello.evaluation import evaluate
from ritornello.evaluation.craft import measure_craft
from ritornello.evaluation.histograms import BINS, counts_to_shares, divergences, piece_to_counts
from ritornello.evaluation.kinds import kind_of, options_like
from ritornello.evaluation.likeness import ZERO, measure_likeness
from ritornello.music.bars import Meter
from ritornello.music.charts import parse_chart
from ritornello.music.craft import textures, triads, tunes, voices
from ritornello.music.keys import Key
from ritornello.music.notes import LEFT, Notes
from ritornello.music.piece import KeyChange, Piece, Track

RUNNING = [(pitch, 0.5) for pitch in (67, 71, 74, 72, 69, 66)]
HOME, AWAY = [(71, 0.5), (69, 0.5), (66, 0.5), (67, 1), (62, 0.5)], [(69, 1.5), (69, 1.5)]


def jig(*closes, upbeat=()):
    """Eight bars for each close, in G major."""
    rows = [*upbeat, *(note for close in closes for note in RUNNING * 7 + close)]
    pitches, lengths = np.array(rows).T
    ends = np.cumsum(lengths) + (-lengths[: len(upbeat)].sum()) % 3
    return Piece(
        Notes(pitches, ends - lengths, ends),
        meters=(Meter(0, 6, 8),),
        keys=(KeyChange(0, Key(1)),),
        tracks=(Track("Fiddle", 40),),
        origin={"key": "G major"},
    )


def hymn(*chords):
    rows = [(p, t, t + 1, 72, 0, v) for t, chord in enumerate(chords) for v, p in enumerate(chord)]
    singers = ("Soprano", "Alto", "Tenor", "Bass")
    return Piece(
        Notes.from_rows(rows), tracks=tuple(Track(s, 52, n) for n, s in enumerate(singers))
    )


def struck(*chords, hand=0):
    return Notes.from_rows((p, t, t + 1, 72, hand) for t, chord in enumerate(chords) for p in chord)


def band(*bars):
    drums = Notes.from_rows(
        (drum, 4 * n + at, 4 * n + at + 0.1) for n, bar in enumerate(bars) for drum, at in bar
    )
    tune = Notes(72 + np.arange(len(bars)), 4 * np.arange(len(bars)), 4 * np.arange(len(bars)) + 3)
    tracks = (Track("Flute", 73), Track("Bass", 33, 1), Track("Drums", 0, 9, True))
    return Piece(tune + drums.replace(track=1), drums=drums.replace(track=2), tracks=tracks)


@pytest.mark.parametrize("upbeat", [(), [(62, 0.5)]])
def test_inner_sections_rest_on_a_long_note_of_the_tonic_chord(upbeat):
    piece = jig(HOME, AWAY, RUNNING, HOME, upbeat=upbeat)
    assert tunes.sections_at_rest(piece).tolist() == [True, False, False]


def test_one_double_stop_is_not_one_line():
    piece = jig(HOME)
    assert tunes.is_single_line(piece)
    assert not tunes.is_single_line(piece.replace(notes=piece.notes + Notes(55, [0], [1])))


def test_a_left_hand_by_hand():
    piece = Piece(struck([36, 48], [55, 60, 64], [43], [55, 60, 64], [55, 60], hand=LEFT))
    assert textures.stride(piece) == 2 / 4
    assert textures.thickness(piece) == 11 / 5
    assert textures.repeated_share(piece) == 2 / 11
    assert math.isnan(textures.stride(jig(HOME)))


def test_groove_looks_two_bars_back_and_tells_the_drums_apart():
    a, b = [(36, 0), (38, 2)], [(36, 0), (42, 2.01)]
    assert textures.drum_groove(band(a, b, a, b)) == pytest.approx((1 / 3 + 1 + 1) / 3)
    assert textures.bass_groove(band(a, b, a, b)) == 1


def test_part_writing_by_hand():
    c, d = (72, 64, 55, 48), (74, 65, 57, 50)
    piece = hymn(c, c, d, (71, 67, 62, 43), (84, 67, 60, 48))
    assert voices.whole_chords(piece).tolist() == [True, True, True, True, False]
    assert voices.parallels(piece).tolist() == [0, 2, 0, 0]  # an octave and a fifth over the bass
    assert voices.out_of_range(piece).tolist() == [True, False, False, False]


def test_the_best_fitting_triad_is_checked_against_each_chord():
    chart = parse_chart("C Am7 Bdim G5 Dsus4 F N.C.", Meter(0, 1, 4))
    chords = [[52, 60, 67], [45, 60, 64, 67], [47, 62, 65], [43, 62], [50, 67, 69], [50, 65, 69]]
    piece = Piece(struck(*chords), meters=(chart.meter,), chord_symbols=chart.symbols())
    assert triads.chords_played(piece).tolist() == [True] * 5 + [False]


def test_the_rule_knows_only_three_chords():
    melody = Piece(
        struck(*([pitch] for pitch in (60, 64, 65, 69, 62, 65, 62, 71, 60, 60))),
        meters=(Meter(0, 2, 4),),
        chord_symbols=parse_chart("C F Dm G C", Meter(0, 2, 4)).symbols(),
    )
    assert triads.chords_matched_by_rule(melody).tolist() == [True, True, False, True, True]


def test_each_kind_gets_its_own_figures_and_its_own_request():
    model = SimpleNamespace(styles=("jig", "hymn"), honours={"parts", "style"})
    chorale, beat = hymn((72, 64, 55, 48), (71, 62, 55, 43)), band(*[[(36, 0), (38, 2)]] * 3)
    for piece, kind, names, asked in [
        (
            jig(HOME, HOME),
            "tune",
            "same_kind at_rest one_line",
            {"parts": "Violin", "style": "jig"},
        ),
        (chorale, "choir", "parallels same_kind whole_chords", {"parts": "choir", "style": "hymn"}),
        (beat, "band", "drum_groove bass_groove same_kind", {"parts": "band"}),
    ]:
        craft = measure_craft([piece], [piece])
        assert kind_of(piece) == craft.kind == kind
        assert [*craft.figures, *craft.shares] == [*names.split(), "out_of_range"]
        assert options_like([piece], model) == asked
    assert options_like([chorale], Parrot()) == {}


def test_likeness_runs_from_the_zero_to_the_taught_pieces():
    jigs = [jig(HOME, AWAY), jig(AWAY, HOME), jig(HOME, HOME)]
    assert measure_likeness(jigs[:1], jigs[1:], jigs[:1]).value == pytest.approx(1)
    on_piano = measure_likeness([jigs[0].replace(tracks=(Track(),))], jigs)
    assert on_piano.least_alike[0] == "instruments"
    assert measure_likeness([song(0)], jigs).value < 0.3 < 0.7 < on_piano.value < 0.9
    assert measure_likeness(jigs, jigs[:2]) is None


def test_divergence_is_one_bit_for_nothing_in_common():
    pieces = jig(HOME), hymn((72, 64, 55, 48))
    tune, chord = (counts_to_shares(piece_to_counts(piece)[None]) for piece in pieces)
    assert not divergences(tune, tune).any()
    assert dict(zip(BINS, divergences(tune, chord), strict=True))["struck together"] == 1
    assert np.load(ZERO)["counts"].shape == (48, sum(BINS.values()))


def test_evaluate_gives_craft_and_likeness_as_json():
    music = read_corpus([jig(HOME, HOME), jig(AWAY, HOME), jig(HOME, AWAY)])
    figures = evaluate(Parrot(), music, samples=2, bars=16).to_dict()
    figures = json.loads(json.dumps(figures, allow_nan=False))
    assert figures["craft"]["shares"]["at_rest"]["real"] == pytest.approx(2 / 3)
    assert figures["craft"]["shares"]["one_line"] == {"composed": 0, "real": 1}
    assert figures["likeness"]["value"] < 0.5

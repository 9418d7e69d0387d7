"""The chords that a tune is given are those that a guitarist or an organist would accept."""

import numpy as np
import pytest

from ritornello.models.theme.encoding.chords import table_to_symbols
from ritornello.models.theme.encoding.events import sounding_events
from ritornello.models.theme.encoding.tables import SETTING
from ritornello.models.theme.plan.analysis import frame_of, planned_stream
from ritornello.models.theme.plan.beats import Beats
from ritornello.models.theme.plan.chord_network import chord_chances
from ritornello.models.theme.plan.chord_numbers import START, number_of
from ritornello.models.theme.plan.harmonizing import chords_under
from ritornello.models.theme.plan.progressions import Progressions
from ritornello.music.bars import Meter
from ritornello.music.chords import Chord, ChordSymbol, symbols_at
from ritornello.music.craft.triads import symbols_matched
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece


def tune(text, meter=(4, 4)):
    """Letters from middle C upward, each a quarter note, and one more for each dash."""
    start = [n for n, sign in enumerate(text.replace(" ", "")) if sign != "-"]
    pitch = [60 + "C.D.EF.G.A.Bc.d.e".index(sign) for sign in text if sign not in " -"]
    end = [*start[1:], len(text.replace(" ", ""))]
    return Piece(Notes(pitch, start, end), meters=(Meter(0, *meter),))


TWINKLE = tune("CCGG AAG- FFEE DDC- GGFF EED- GGFF EED- CCGG AAG- FFEE DDC-")
JOY = tune("EEFG GFED CCDE EDD- EEFG GFED CCDE DCC-")


def stream_of(piece):
    stream = planned_stream(frame_of(piece), piece.parts[0], 0)
    return stream._replace(events=sounding_events(stream.events))


def chords_of(piece, seed=0, liked=((0, ""), (5, ""), (7, "")), is_hymn=False, **more):
    moves = np.array([[START, START, number_of(*chord), 0, 0] for chord in liked * 20], np.uint8)
    habits, rng = Progressions(moves, np.ones(len(moves))), np.random.default_rng(seed)
    table = chords_under(stream_of(piece), habits, rng, is_hymn=is_hymn, **more)
    return table_to_symbols(table, piece.key)


def under(symbols, times):
    return [symbols[n].chord for n in symbols_at(symbols, times)]


@pytest.mark.parametrize("seed", range(4))
def test_a_song_gets_plain_chords_on_strong_beats_and_the_same_when_it_returns(seed):
    symbols = chords_of(TWINKLE, seed)
    triads = [str(chord.triad) for chord in under(symbols, np.arange(0, 48, 2))]
    assert all(symbol.start % 2 == 0 for symbol in symbols)
    assert (triads[0], triads[2], triads[-2:]) == ("C", "F", ["G", "C"])
    assert triads[:6] == triads[16:22]


@pytest.mark.parametrize("seed", range(4))
def test_a_hymn_holds_each_note_and_closes_each_line(seed):
    chords = under(chords_of(JOY, seed, is_hymn=True), JOY.notes.start)
    sung, bass = JOY.notes.pitch % 12, np.array([chord.bass for chord in chords])
    assert all(note in chord.pitch_classes for note, chord in zip(sung, chords, strict=True))
    assert all(chord.bass in chord.pitch_classes[:2] for chord in chords)
    assert [str(chords[n].triad) for n in (14, -1)] == ["G", "C"] and bass[-1] == 0
    above = (sung - bass) % 12
    assert not (np.isin(above[1:], (0, 7)) & (np.diff(above) == 0) & (np.diff(sung) != 0)).any()
    assert np.mean(np.diff(bass) != 0) > 0.6


def test_seeds_differ_and_each_repeats():
    assert chords_of(JOY, 1) == chords_of(JOY, 1)
    assert len({chords_of(JOY, seed) for seed in range(6)}) > 1


def test_habits_and_styles_colour_the_chords():
    def sevenths(**asked):
        return sum(len(symbol.chord.steps) > 3 for symbol in chords_of(JOY, **asked))

    assert sevenths(liked=((0, "maj7"), (9, "m7"), (2, "m7"), (7, "7"))) > sevenths()
    assert any(chords_of(JOY, n, styles=["game"]) != chords_of(JOY, n) for n in range(4))


def test_the_network_needs_no_key():
    stream = stream_of(JOY)
    mistaken = stream._replace(setting=stream.setting.copy())
    mistaken.setting[SETTING.tonic] += 5
    right, wrong = (
        chord_chances(s, Beats.of(s), ["published"])[0].reshape(32, 12, -1)
        for s in (stream, mistaken)
    )
    assert np.allclose(right, np.roll(wrong, 5, axis=1), atol=1e-4)


@pytest.mark.parametrize("seed", range(12))
def test_any_tune_in_any_meter_gets_chords_in_order(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.choice([0.25, 1 / 3, 0.5, 1, 3, 9], (1, 2, 30)[seed % 3])
    end = lengths.cumsum() + rng.choice([0, 0.5, 3, 17])
    meter = Meter(0, *((2, 2), (3, 4), (6, 8), (5, 4), (7, 8), (1, 4))[seed // 2])
    piece = Piece(Notes(rng.integers(55, 80, len(end)), end - lengths, end), meters=(meter,))
    for is_hymn in (False, True):
        starts = [symbol.start for symbol in chords_of(piece, is_hymn=is_hymn)]
        assert starts and starts == sorted(set(starts)) and starts[-1] < end[-1]


def test_symbols_are_matched_by_the_triad_that_lasts_longest():
    def symbols(*pairs):
        return [ChordSymbol(start, Chord.parse(name)) for start, name in pairs]

    published = symbols((0, "C"), (4, "Am7"), (8, "G7"), (12, "C6"))
    ours = symbols((3, "C"), (5, "Am"), (8, "G"), (10, "D"), (12, "Cm"))
    bars = tune("C--- C--- C--- C---").bars
    assert symbols_matched(ours, published, bars).tolist() == [False, True, True, False]

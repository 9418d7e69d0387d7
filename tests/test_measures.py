import numpy as np
import pytest

from ritornello.music import measures
from ritornello.music.keys import Key
from ritornello.music.notes import LEFT, RIGHT, Notes
from ritornello.music.piece import Piece


def chords(*bars):
    """One chord to a bar of 4/4."""
    rows = [(pitch, 4 * bar, 4 * bar + 4) for bar, chord in enumerate(bars) for pitch in chord]
    return Piece(Notes.from_rows(rows))


C, F, G = (48, 64, 67), (53, 65, 69), (55, 62, 71)


@pytest.mark.parametrize(
    ("bars", "run"),
    [([C], 0), ([C, C], 0), ([C, F, C, F], 0), ([C] * 12, 10), ([G, *[C, F] * 5, G], 6)],
)
def test_stuck_run(bars, run):
    assert measures.stuck_run(chords(*bars)) == run


def test_a_long_silence_is_stuck():
    assert measures.stuck_run(chords(C, *[()] * 12, C)) == 10


def test_only_a_bar_four_or_more_back_is_brought_back():
    assert measures.returning_share(chords(C, F, G, C)) == 0
    assert measures.returning_share(chords(C, F, G, (40,), C)) == pytest.approx(0.2)


def test_scale_clashes_and_spreads():
    assert measures.in_scale_share(chords(C, G)) == 1
    assert measures.in_scale_share(chords(range(60, 72))) == pytest.approx(7 / 12)
    assert measures.semitone_share(chords((48, 64, 71))) == pytest.approx(1 / 3)
    assert measures.register_spread(chords((58, 62), (70,))) == 5
    assert measures.velocity_spread(Piece(Notes([60, 62], 0, 1, [60, 80]))) == 10


def test_hand_spans_keep_the_hands_apart():
    notes = Notes([36, 48, 60, 67, 90], [0, 0, 0, 0, 1], 2, hand=[LEFT, LEFT, RIGHT, RIGHT, RIGHT])
    assert measures.hand_spans(Piece(notes)).tolist() == [7, 12]


@pytest.mark.parametrize("shift", range(12))
def test_key_and_ending_in_every_key(shift):
    def moved(*bars):
        return chords(*(np.add(chord, shift) for chord in bars))

    assert measures.is_in_key(moved(C, F, G, C), Key.of(shift))
    assert measures.ends_on_tonic(moved(C, F, G, C))
    for ending in (G, (52, 60, 67), (48, 64, 70)):
        assert not measures.ends_on_tonic(moved(C, F, C, ending), Key.of(shift))


def test_an_empty_piece_can_be_measured():
    empty = Piece(Notes())
    assert not any(
        measure(empty)
        for measure in (
            measures.stuck_run,
            measures.returning_share,
            measures.in_scale_share,
            measures.semitone_share,
            measures.register_spread,
            measures.velocity_spread,
            measures.ends_on_tonic,
        )
    )
    assert not len(measures.hand_spans(empty))

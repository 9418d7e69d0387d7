import numpy as np
import pytest

from ritornello.analysis import hands
from ritornello.music.notes import LEFT, RIGHT, Notes
from ritornello.music.piece import Track


def hands_of(names, pitches):
    """One note in each track, lowest first."""
    notes = Notes(pitches, 0, 1, track=range(len(pitches)))
    return hands.assign_hands(notes, [Track(name) for name in names]).hand.tolist()


@pytest.mark.parametrize(
    "names",
    [("Piano right", "Piano left"), ("upper:", "lower:"), ("R.H.", "L.H."), ("pianoRH", "pianoLH")],
)
def test_names_outweigh_pitch(names):
    assert hands_of(names, [50, 70]) == [RIGHT, LEFT]


def test_of_two_unnamed_parts_the_higher_is_the_right_hand():
    assert hands_of(["Bright piano", ""], [70, 80]) == [LEFT, RIGHT]


@pytest.mark.parametrize("title", ["Wake Up", "Left Alone", "Unchained Melody"])
def test_a_title_is_not_taken_for_a_hand(title):
    chord = Notes([36, 48, 72, 76], 0, 1)
    assert hands.assign_hands(chord, [Track(title)]).hand.tolist() == [LEFT, LEFT, RIGHT, RIGHT]
    assert set(hands.assign_hands(chord, [Track("Piano left")]).hand) == {LEFT}


def test_a_voice_is_the_right_hand():
    assert hands_of(["Voice", "Piano left", "Piano right"], [45, 50, 70]) == [RIGHT, LEFT, RIGHT]


def test_a_single_line_stays_in_one_hand():
    line = Notes([72, 55, 48, 76], [0, 1, 2, 3], [1, 2, 3, 4])
    assert set(hands.estimate_hands(line)) == {RIGHT}
    assert set(hands.estimate_hands(line.replace(pitch=line.pitch - 24))) == {LEFT}


def test_an_alberti_bass_above_middle_c_is_the_left_hand(monkeypatch):
    eighths, halves = np.arange(64) / 2, np.arange(16) * 2
    notes = Notes([60, 67, 64, 67] * 16, eighths, eighths + 0.5, hand=LEFT) + Notes(
        [76, 79, 84, 77] * 4, halves, halves + 2
    )
    assert hands.estimate_hands(notes).tolist() == notes.hand.tolist()
    monkeypatch.setattr(hands, "_NOTES_AT_ONCE", 7)
    assert hands.estimate_hands(notes).tolist() == notes.hand.tolist()

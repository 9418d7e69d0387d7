import numpy as np
import pytest

from ritornello.models import rolls
from ritornello.music.bars import Meter
from ritornello.music.grid import for_scoring
from ritornello.music.notes import LOWEST_KEY, Notes
from ritornello.music.piece import Piece


def random_notes(seed):
    rng = np.random.default_rng(seed)
    start = rng.uniform(0, 12, 60)
    notes = Notes(rng.integers(58, 66, 60), start, start + rng.exponential(1, 60))
    return for_scoring(Piece(notes)).notes


def test_a_restruck_key_differs_from_a_held_one():
    roll = rolls.notes_to_roll(Notes.from_rows([(60, 0, 0.5), (60, 0.5, 0.75)]))
    assert roll[:, 60 - LOWEST_KEY].tolist() == [[1, 1], [1, 0], [1, 1], [0, 0]]
    assert roll.sum() == 5


@pytest.mark.parametrize("seed", range(10))
def test_notes_survive_the_roll(seed):
    notes = random_notes(seed)
    assert rolls.roll_to_notes(rolls.notes_to_roll(notes)) == notes


def test_a_window_is_a_slice_of_the_whole_roll():
    notes = random_notes(0)
    whole = rolls.notes_to_roll(notes)
    assert np.array_equal(rolls.notes_to_roll(notes, 30, first=11), whole[11:30])
    assert np.array_equal(rolls.notes_to_roll(notes, 5, first=-2)[2:], whole[:5])


def test_a_key_held_from_before_is_no_new_note():
    roll = rolls.notes_to_roll(Notes.from_rows([(60, 0, 2), (64, 1, 2)]), first=4)
    assert rolls.roll_to_notes(roll) == Notes.from_rows([(64, 0, 1)])


def test_steps_in_bar_follow_a_pickup_and_a_change_of_meter():
    meters = (Meter(0, 1, 4), Meter(1, 2, 4), Meter(3, 6, 8))
    place, bar, beat = rolls.steps_in_bar(meters, 26).T
    assert place.tolist() == [*range(4, 8), *range(8), *range(12), 0, 1]
    assert (bar[0], beat[0], bar[-1], beat[-1]) == (8, 4, 12, 6)


def test_a_note_pays_for_its_own_cells_and_the_silence_before_it():
    notes = Notes.from_rows([(60, 0, 0.5), (64, 1, 1.25)])
    bits = np.zeros((rolls.step_count(notes), 88))
    bits[:3, 60 - LOWEST_KEY] = 1, 2, 4  # strike, hold, release
    bits[3, 0], bits[5, 64 - LOWEST_KEY] = 8, 16
    assert rolls.key_bits_to_note_bits(notes, bits).tolist() == [7, 24]


@pytest.mark.parametrize("seed", range(5))
def test_sharing_out_bits_keeps_their_sum(seed):
    notes = random_notes(seed)
    bits = np.random.default_rng(seed).random((rolls.step_count(notes), 88))
    assert rolls.key_bits_to_note_bits(notes, bits).sum() == pytest.approx(bits.sum())

"""Music as a roll of sixteenth notes, for the families that predict it a step at a time.

A roll is boolean, [steps, 88, 2]. Each key's pair is (played, struck): [1, 1] is a new note,
[1, 0] a held one and [0, 0] silence.
"""

from collections.abc import Sequence

import numpy as np

from ritornello.music.bars import Bars, Meter
from ritornello.music.grid import SCORING_STEPS_PER_QUARTER, quarters_to_steps
from ritornello.music.notes import KEY_COUNT, LOWEST_KEY, Bools, Floats, Ints, Notes

STEPS_PER_QUARTER = SCORING_STEPS_PER_QUARTER
PLAYED, STRUCK = 0, 1


def to_steps(quarters: float) -> int:
    return int(quarters_to_steps(np.array(quarters), STEPS_PER_QUARTER))


def step_count(notes: Notes) -> int:
    """The steps that settle every note: the last is the silent one that shows the last release."""
    return to_steps(notes.end.max(initial=0)) + 1


def held_cells(start: Ints, end: Ints) -> tuple[Ints, Ints]:
    """For every step from each note's `start` up to its `end`: the note's index, and the step."""
    length = np.maximum(end - start, 0)
    note = np.repeat(np.arange(len(start)), length)
    return note, np.arange(len(note)) - (np.cumsum(length) - length - start)[note]


def notes_to_roll(notes: Notes, stop: int | None = None, *, first: int = 0) -> Bools:
    """Steps `first` up to `stop` (by default `step_count`) of notes from `grid.for_scoring`.

    Steps outside the music, also before step 0, are silent.
    """
    steps = (step_count(notes) if stop is None else stop) - first
    start, end, key = _cells(notes)
    start, end = start - first, end - first
    roll = np.zeros((steps, KEY_COUNT, 2), dtype=bool)
    note, step = held_cells(np.maximum(start, 0), np.minimum(end, steps))
    roll[step, key[note], PLAYED] = True
    roll[step, key[note], STRUCK] = step == start[note]
    return roll


def roll_to_notes(roll: Bools) -> Notes:
    """Undo `notes_to_roll`. A key that is held from before the roll begins is left out."""
    played = roll[..., PLAYED].T  # [keys, steps]
    before = np.pad(played, ((0, 0), (1, 0)), constant_values=True)[:, :-1]
    struck = played & (roll[..., STRUCK].T | ~before)
    over = np.flatnonzero(np.pad(struck | ~played, ((0, 0), (0, 1)), constant_values=True))
    key, start = np.nonzero(struck)
    row = key * (len(roll) + 1)
    end = over[np.searchsorted(over, row + start, side="right")] - row
    return Notes(key + LOWEST_KEY, start / STEPS_PER_QUARTER, end / STEPS_PER_QUARTER)


def steps_in_bar(meters: Sequence[Meter], steps: int) -> Ints:
    """[steps, 3]: each step's distance from its downbeat, its bar's length and its beat's length.

    All three are in steps. The last meter goes on for as long as is asked.
    """
    times = np.arange(steps) / STEPS_PER_QUARTER
    bars = Bars.covering(meters, steps / STEPS_PER_QUARTER)
    sizes = np.array([(meter.quarters, meter.beat) for meter in bars.meters])
    sizes = np.maximum(quarters_to_steps(sizes, STEPS_PER_QUARTER), 1)[bars.index(times)]
    place = quarters_to_steps(bars.position(times), STEPS_PER_QUARTER) % sizes[:, 0]
    return np.column_stack([place, sizes])


def key_bits_to_note_bits(notes: Notes, key_bits: Floats) -> Floats:
    """Share out the cost of each cell [step_count, 88] among the notes, keeping the sum.

    A note pays for its strike, for being held and for its release. Any other silent cell says
    that the next note (by start, then pitch) had not yet come, so that note pays for it.
    """
    start, end, key = _cells(notes)
    owner = np.searchsorted(start * KEY_COUNT + key, np.arange(key_bits.size))
    owner = np.minimum(owner, len(notes) - 1).reshape(key_bits.shape)
    owner[end, key] = np.arange(len(notes))
    note, step = held_cells(start, end)
    owner[step, key[note]] = note
    return np.bincount(owner.ravel(), key_bits.ravel(), minlength=len(notes)).astype(float)


def _cells(notes: Notes) -> tuple[Ints, Ints, Ints]:
    """Each note's first step, the step after its last, and its key."""
    return (
        quarters_to_steps(notes.start, STEPS_PER_QUARTER),
        quarters_to_steps(notes.end, STEPS_PER_QUARTER),
        notes.pitch.astype(np.int64) - LOWEST_KEY,
    )

"""Music as a roll of sixteenth notes, for the families that predict it a step at a time.

A roll is boolean, [steps, 88, 2]. Each key's pair is (played, struck): [1, 1] is a new note,
[1, 0] a held one and [0, 0] silence.
"""

from collections.abc import Sequence

import numpy as np

from ritornello.analysis.hands import estimate_hands
from ritornello.music.bars import Bars, Meter
from ritornello.music.grid import SCORING_STEPS_PER_QUARTER, quarters_to_steps
from ritornello.music.keys import HARMONIC_MINOR_SCALE, MAJOR_SCALE, Key
from ritornello.music.measures import piece_key
from ritornello.music.notes import (
    DEFAULT_VELOCITY,
    KEY_COUNT,
    LEFT,
    LOWEST_KEY,
    Bools,
    Floats,
    Ints,
    Notes,
)
from ritornello.music.piece import KeyChange, Piece, Tempo

STEPS_PER_QUARTER = SCORING_STEPS_PER_QUARTER
PLAYED, STRUCK = 0, 1
PITCHES = LOWEST_KEY + np.arange(KEY_COUNT)


def to_steps(quarters: float) -> int:
    return int(quarters_to_steps(np.array(quarters), STEPS_PER_QUARTER))


def step_count(notes: Notes) -> int:
    """The steps that settle every note: the last is the silent one that shows the last release."""
    return to_steps(float(notes.end.max(initial=0))) + 1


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


def lines_after(opening: Piece, bars: int) -> Floats:
    """The `bars + 1` bar lines of a continuation."""
    written, longest = opening.bars, max(meter.quarters for meter in opening.meters)
    lines = Bars.covering(opening.meters, written.lines[-1] + (bars + 1) * longest).lines
    return lines[len(written) : len(written) + bars + 1]


def key_leaning(key: Key) -> Floats:
    """[88]: what to add to each key's log probability to keep a sampler in `key`."""
    degree = (PITCHES - key.tonic) % 12
    if not key.minor:
        return np.where(np.isin(degree, MAJOR_SCALE), 0, -2.5)
    # A freely used natural seventh would slide into the relative major.
    return np.select([np.isin(degree, HARMONIC_MINOR_SCALE), degree == 10], [0, -1.5], -2.5)


def final_chord(before: Notes, key: Key, start: float, end: float) -> Notes:
    """The tonic chord, with its outer notes near where the music `before` has arrived."""
    last = before.pitch[-12:] if len(before) else np.array([48, 72])

    def tonic_near(pitch: float) -> int:
        return key.tonic + 12 * round((pitch - key.tonic) / 12)

    bass = tonic_near(int(last.min().clip(36, 54)))
    top = max(tonic_near(min(int(last.max()), 90)), bass + 24)
    return Notes([bass, bass + 12, top - 8 - key.minor, top - 5, top], start, end)


def performed(notes: Notes, meters: Sequence[Meter]) -> Notes:
    """Give sampled notes hands, and a touch: accents on the beat, and swells over four bars."""
    bars = Bars.covering(meters, float(notes.end.max(initial=0)))
    bar, place = bars.index(notes.start), bars.position(notes.start)
    quarters, beat = np.array([(meter.quarters, meter.beat) for meter in bars.meters])[bar].T
    hand = estimate_hands(notes)
    touch = (
        4 * (place == 0)
        + 5 * (place % beat == 0)
        - 10 * (hand == LEFT)
        + 0.25 * (notes.pitch - 66)
        - 8 * np.cos((bar - bars.has_pickup + place / quarters) * np.pi / 2)
    )
    return notes.replace(velocity=np.round(DEFAULT_VELOCITY + touch), hand=hand, track=hand)


def composed_piece(notes: Notes, meter: Meter, tempo: float, key: Key | None = None) -> Piece:
    """Sampled notes as a piece to play. Without `key`, the signature is the one that fits best."""
    piece = Piece(performed(notes, (meter,)), (meter,), (Tempo(0.0, tempo),))
    return piece.replace(keys=(KeyChange(0.0, key or piece_key(piece)),))


def _cells(notes: Notes) -> tuple[Ints, Ints, Ints]:
    """Each note's first step, the step after its last, and its key."""
    return (
        quarters_to_steps(notes.start, STEPS_PER_QUARTER),
        quarters_to_steps(notes.end, STEPS_PER_QUARTER),
        notes.pitch.astype(np.int64) - LOWEST_KEY,
    )

"""Figures that describe one piece. docs/measures.md defines each."""

import numpy as np

from ritornello.music.grid import SCORING_STEPS_PER_QUARTER, quantize, quarters_to_steps
from ritornello.music.keys import MAJOR_SCALE, Key, estimate_key
from ritornello.music.notes import LEFT, RIGHT, Floats, Ints
from ritornello.music.piece import Piece

LONGEST_LOOP = 8
RETURN_DISTANCE, RETURN_SHARE = 4, 0.6
KEY_BARS = 8

_SCALES = np.array([np.isin((np.arange(12) - tonic) % 12, MAJOR_SCALE) for tonic in range(12)])


def stuck_run(piece: Piece) -> int:
    """The most bars in a row with the pitches of the bar L earlier, less L, for any L up to 8."""
    pitches = np.zeros((len(piece.bars), 128), dtype=bool)
    pitches[_bar_of_notes(piece), piece.notes.pitch] = True
    longest = 0
    for lag in range(1, LONGEST_LOOP + 1):
        breaks = np.flatnonzero(np.r_[True, (pitches[lag:] != pitches[:-lag]).any(axis=1), True])
        longest = max(longest, int(np.diff(breaks).max()) - 1 - lag)
    return longest


def returning_share(piece: Piece) -> float:
    """The share of bars that have 60% of their starts and pitches in common with a bar at least
    4 bars earlier. Every pair of bars is compared: cut a very long piece first."""
    bar = _bar_of_notes(piece)
    position = piece.notes.start - piece.bars.downbeats[bar]
    events = quarters_to_steps(position, SCORING_STEPS_PER_QUARTER) * 128 + piece.notes.pitch
    kinds, kind = np.unique(events, return_inverse=True)
    holds = np.zeros((len(piece.bars), len(kinds)), dtype=np.float32)
    holds[bar, kind] = 1
    common, sizes = holds @ holds.T, holds.sum(axis=1)
    share = common / np.maximum(sizes[:, None] + sizes - common, 1)
    return float(np.tril(share >= RETURN_SHARE, -RETURN_DISTANCE).any(axis=1).mean())


def in_scale_share(piece: Piece) -> float:
    """The share of notes in the best-fitting major scale, averaged over each two bars."""
    counts = np.zeros((len(piece.bars) // 2 + 1, 12))
    np.add.at(counts, (_bar_of_notes(piece) // 2, piece.notes.pitch % 12), 1)
    counts = counts[counts.any(axis=1)]
    return _mean((counts @ _SCALES.T).max(axis=1) / counts.sum(axis=1))


def semitone_share(piece: Piece) -> float:
    """Of the pairs of keys held together, each sixteenth, those a semitone apart in pitch class."""
    notes = quantize(piece.notes, SCORING_STEPS_PER_QUARTER)
    times, edge = np.unique(np.append(notes.start, notes.end), return_inverse=True)
    changes = np.zeros((len(times), 11, 12), dtype=np.int16)  # [time, octave, pitch class]
    octave, pitch_class = np.divmod(np.tile(notes.pitch, 2), 12)
    np.add.at(changes, (edge, octave, pitch_class), np.repeat([1, -1], len(notes)))
    held = (changes.cumsum(axis=0, dtype=np.int16)[:-1] > 0).sum(axis=1)  # [stretch, pitch class]
    keys, lasting = held.sum(axis=1), np.diff(times)
    clashes = (held * np.roll(held, 1, axis=1)).sum(axis=1) @ lasting
    return float(clashes / max(keys * (keys - 1) / 2 @ lasting, 1e-9))


def register_spread(piece: Piece) -> float:
    """The standard deviation of the bars' mean pitch, in semitones."""
    bar = _bar_of_notes(piece)
    counts = np.bincount(bar)
    return _spread(np.bincount(bar, piece.notes.pitch)[counts > 0] / counts[counts > 0])


def velocity_spread(piece: Piece) -> float:
    return _spread(piece.notes.velocity)


def hand_spans(piece: Piece) -> Ints:
    """The semitones from lowest to highest of each chord that one hand strikes."""
    spans = []
    for hand in (RIGHT, LEFT):
        notes = piece.notes[piece.notes.hand == hand]
        _, first, size = np.unique(
            quarters_to_steps(notes.start, 24), return_index=True, return_counts=True
        )
        reach = np.maximum.reduceat(notes.pitch, first) - np.minimum.reduceat(notes.pitch, first)
        spans.append(reach[size > 1])
    return np.concatenate(spans)


def piece_key(piece: Piece) -> Key:
    """The best Krumhansl-Kessler fit over the first and last 8 bars."""
    bar = _bar_of_notes(piece)
    opening = KEY_BARS + piece.bars.has_pickup
    return estimate_key(piece.notes[(bar < opening) | (bar >= len(piece.bars) - KEY_BARS)])


def is_in_key(piece: Piece, key: Key) -> bool:
    """Whether `piece_key` is this key, however the two are spelled."""
    return piece_key(piece).triad == key.triad


def last_chord(piece: Piece) -> Ints:
    """The pitches that are held when the last note is struck, from the lowest up."""
    notes = quantize(piece.notes, SCORING_STEPS_PER_QUARTER)
    return np.unique(notes.pitch[notes.end > notes.start.max(initial=0)])


def ends_on_tonic(piece: Piece, key: Key | None = None) -> bool:
    """Whether the last chord has only notes of the key's triad, with the tonic lowest.

    The key is `piece_key` unless one is given.
    """
    key = piece_key(piece) if key is None else key
    chord = last_chord(piece) % 12
    return bool(len(chord) and chord[0] == key.tonic and np.isin(chord, key.triad).all())


def _bar_of_notes(piece: Piece) -> Ints:
    """Each note's bar index. A note played a hair early belongs to the bar that it aims at."""
    steps = quarters_to_steps(piece.notes.start, 24)
    return piece.bars.index(steps / 24)


def _mean(values: Floats) -> float:
    return float(values.mean()) if len(values) else 0.0


def _spread(values: Floats | Ints) -> float:
    return float(values.std()) if len(values) else 0.0

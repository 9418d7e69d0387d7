"""The rules of part writing: whole chords, no parallel fifths or octaves, every part in range."""

from collections.abc import Sequence

import numpy as np

from ritornello.music.chords import Chord
from ritornello.music.chroma import Beats
from ritornello.music.craft.textures import STEPS_PER_QUARTER
from ritornello.music.grid import quantize
from ritornello.music.notes import Bools, Floats, Ints, Notes
from ritornello.music.piece import Piece

REST = -1
_AFTER = 0.5 / STEPS_PER_QUARTER
_WHOLE_CHORDS = [
    Chord.of(root, suffix).classes
    for suffix in ("", "m", "dim", "aug", "7", "m7", "maj7", "m7b5", "dim7")
    for root in range(12)
]


def pitches_at(lines: Sequence[Notes], times: Floats) -> Ints:
    """[line, time]: the note that each line last struck, or `REST` if that is over."""
    pitches = np.full((len(lines), len(times)), REST)
    for row, line in zip(pitches, lines, strict=True):
        last = np.searchsorted(line.start, times + _AFTER) - 1
        is_held = (last >= 0) & (line.end[last] > times + _AFTER)
        row[is_held] = line.pitch[last[is_held]]
    return pitches


def whole_chords(piece: Piece) -> Bools:
    """For each beat that sounds, whether it begins with just a whole triad or seventh chord."""
    notes, beats = quantize(piece.notes, STEPS_PER_QUARTER), Beats.of(piece.bars).edges[:-1]
    changes = np.zeros((len(beats) + 1, 12), dtype=int)
    for times, change in ((notes.start, 1), (notes.end, -1)):
        np.add.at(changes, (np.searchsorted(beats + _AFTER, times), notes.pitch % 12), change)
    masks = (changes.cumsum(axis=0)[:-1] > 0) @ (1 << np.arange(12))
    return np.isin(masks[masks > 0], _WHOLE_CHORDS)


def parallels(piece: Piece) -> Ints:
    """For each move from one onset to the next, the pairs of lines in parallel fifths or octaves.

    Both lines go the same way. Unisons count as octaves, and twelfths as fifths.
    """
    lines = [quantize(part.notes, STEPS_PER_QUARTER) for part in piece.parts if part.is_line]
    if len(lines) < 2:
        return np.zeros(0, dtype=int)
    pitches = pitches_at(lines, np.unique(np.concatenate([line.start for line in lines])))
    moves = np.diff(pitches) * ((pitches[:, 1:] != REST) & (pitches[:, :-1] != REST))
    upper, lower = np.triu_indices(len(lines), 1)
    is_perfect = np.isin(abs(pitches[upper] - pitches[lower])[:, 1:] % 12, (0, 7))
    is_parallel = (moves[upper] == moves[lower]) & (moves[upper] != 0)
    counts: Ints = (is_perfect & is_parallel).sum(axis=0)
    return counts


def out_of_range(piece: Piece) -> Bools:
    """For each pitched part, whether any of its notes is outside its instrument's range."""
    return np.array(
        [
            part.low < part.instrument.low or part.high > part.instrument.high
            for part in piece.parts
            if part.role != "drums"
        ],
        dtype=bool,
    )

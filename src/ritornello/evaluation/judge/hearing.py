"""What the judge hears: starts, pitches and lengths in sixteenths, and how the notes relate.

Loudness, tempo, pedal, hands and tracks never reach it, and no feature names a pitch class, so
neither a file's habits nor the choice of key can give a piece away.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ritornello.evaluation.excerpts import EXCERPT_BARS
from ritornello.music.grid import SCORING_STEPS_PER_QUARTER, for_scoring, quarters_to_steps
from ritornello.music.notes import Floats, Ints
from ritornello.music.piece import Piece

CLASSES = 64
"""Each of a note's `CATEGORIES` takes a value below this."""
CATEGORIES = 16
AMOUNTS = 66
# The columns that depend on no later onset.
PAST_CATEGORIES = [*range(11), *range(12, CATEGORIES)]
PAST_AMOUNTS = [*range(24), *range(48, AMOUNTS, 2)]

_ECHO_BARS = (1, 2, 4)
_NEIGHBOURS = range(-4, 5)
_SPAN = 1 << 20  # more steps than any excerpt has


class Heard(NamedTuple):
    """The notes of some excerpts, end to end."""

    bar: Ints  # [notes]: the excerpt's number times 8, plus the bar within it
    notes: Ints  # [excerpts, 8]: how many each bar has
    categories: Ints  # [notes, CATEGORIES]
    amounts: Floats  # [notes, AMOUNTS]


def cut_excerpts(piece: Piece, first_bars: Sequence[int]) -> list[Ints]:
    """Per excerpt, a row for each note: bar, step in the bar, beat, start, end and pitch."""
    notes, bars = for_scoring(piece).notes, piece.bars
    lines, start, end, beats = (
        quarters_to_steps(quarters, SCORING_STEPS_PER_QUARTER)
        for quarters in (
            bars.lines,
            notes.start,
            notes.end,
            np.array([m.beat for m in bars.meters]),
        )
    )
    bar = np.minimum(np.searchsorted(lines, start, side="right"), len(bars)) - 1
    beat = np.maximum(beats[bar], 1)
    rows = np.column_stack([bar, start - lines[bar], beat, start, end, notes.pitch])
    excerpts = []
    for first in first_bars:
        begin, stop = lines[first], lines[first + EXCERPT_BARS]
        inside = rows[slice(*np.searchsorted(start, [begin, stop]))]
        inside = inside - [first, 0, 0, begin, begin, 0]
        inside[:, 4] = np.minimum(inside[:, 4], stop - begin)
        excerpts.append(inside.astype(np.int32))
    return excerpts


def hear(excerpts: Sequence[Ints]) -> Heard:
    """Describe each note. No feature looks beyond its own excerpt."""
    owner = np.repeat(np.arange(len(excerpts)), [len(rows) for rows in excerpts])
    bar, place, beat, start, end, pitch = np.concatenate(excerpts).astype(np.int64).T
    start, end = start + owner * _SPAN, end + owner * _SPAN
    times, first, onset, size = np.unique(
        start, return_index=True, return_inverse=True, return_counts=True
    )
    rank = np.arange(len(pitch)) - first[onset]
    bass, top = pitch[first], pitch[first + size - 1]
    follows = np.diff(owner[first], prepend=-1) == 0

    def move(of_onsets: Ints) -> Ints:
        moves: Ints = np.diff(of_onsets, prepend=0) * follows
        return moves[onset]

    held = np.zeros((len(times) + 1, 12), dtype=np.int32)  # [onset, pitch class]
    np.add.at(held, (onset, pitch % 12), 1)
    np.add.at(held, (np.searchsorted(times, end), pitch % 12), -1)
    held = held.cumsum(axis=0)[:-1]

    # Bars are numbered with room between excerpts, so that looking back finds nothing there.
    moment = (owner * 2 * EXCERPT_BARS + bar) * _SPAN + place
    step = np.where(rank > 0, np.diff(pitch, prepend=0), move(bass))
    echoes = []
    for lag in _ECHO_BARS:
        then = moment - lag * _SPAN
        same_note, _ = _find(moment * 128 + pitch, then * 128 + pitch)
        same_time, twin = _find(moment * 128 + rank, then * 128 + rank)
        same_length = (end - start)[twin] == end - start
        likeness = np.minimum(np.abs(step[twin] - step), 3)
        echoes.append(
            (1 + same_note + 2 * same_length + 4 * likeness) * same_time + 32 * (bar < lag)
        )

    categories = [
        pitch // 4,
        end - start,
        place,
        np.minimum(beat, 7) * 8 + place % beat,
        move(times),
        step + 32,
        move(top) + 32,
        np.minimum(rank, 7) * 8 + np.minimum(size[onset] - 1 - rank, 7),
        pitch - bass[onset],
        top[onset] - pitch,
        held.sum(axis=1)[onset] - size[onset],
        (end - np.roll(times, -1)[onset] + 16) * np.roll(follows, -1)[onset],
        bar,
        *echoes,
    ]

    bar = owner * EXCERPT_BARS + bar
    in_bar = np.bincount(bar * 12 + pitch % 12, minlength=len(excerpts) * EXCERPT_BARS * 12)
    in_excerpt = in_bar.reshape(-1, EXCERPT_BARS, 12).sum(axis=1)
    before = np.roll(held, 1, axis=0) * follows[:, None]
    upward = (pitch[:, None] + np.arange(12)) % 12  # pitch classes, counted from the note's own
    amounts = [
        (held > 0)[onset[:, None], upward],
        (before > 0)[onset[:, None], upward],
        root_shares(in_bar.reshape(-1, 12))[bar[:, None], upward],
        root_shares(in_excerpt)[owner[:, None], upward],
        _nearness(start, pitch),
    ]
    return Heard(
        bar,
        in_bar.reshape(-1, EXCERPT_BARS, 12).sum(axis=2),
        np.column_stack(categories).clip(0, CLASSES - 1),
        np.concatenate(amounts, axis=1, dtype=np.float32),
    )


def _find(ordered: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """Whether each wanted value occurs (as 1 or 0), and where."""
    index = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    return (ordered[index] == wanted).astype(np.int64), index


def root_shares(counts: Ints) -> Floats:
    shares: Floats = 2 * np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
    return shares


def _nearness(start: Ints, pitch: Ints) -> Floats:
    """How lately, and how soon, each key within a third is struck: the voice leading."""
    strikes = pitch << 40 | start
    order = np.argsort(strikes)
    padded = np.r_[-(1 << 60), strikes[order], 1 << 60]
    waits = []
    for offset in _NEIGHBOURS:
        here = padded[1:-1] + (offset << 40)
        waits.append(here - padded[np.searchsorted(padded, here) - 1])
        waits.append(padded[np.searchsorted(padded, here, side="right")] - here)
    nearness = np.empty((len(pitch), len(waits)), dtype=np.float32)
    nearness[order] = np.exp(np.minimum(waits, 256).T / -6)
    return nearness

"""The judge's inputs: starts, pitches and lengths in sixteenths, and how the notes relate.

Loudness, tempo, pedal, hands and tracks never reach it, and no feature names a pitch class, so
neither a file's habits nor the choice of key can give a piece away.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ritornello.evaluation.excerpts import EXCERPT_BARS
from ritornello.models.fields import Fields
from ritornello.music.grid import SCORING_STEPS_PER_QUARTER, for_scoring, quarters_to_steps
from ritornello.music.notes import Floats, Ints
from ritornello.music.piece import Piece

CLASSES = 64
"""Each of a note's `CATEGORIES` takes a value below this."""
_ECHO_BARS = (1, 2, 4)
_NEIGHBOURS = range(-4, 5)

EXCERPT = Fields(bar=1, place=1, beat=1, start=1, end=1, pitch=1)
"""An excerpt's row for a note, in steps. `place` is in the bar, and `beat` is a beat's length."""
CATEGORIES = Fields(
    register=1,
    length=1,
    place=1,
    place_in_beat=1,
    gap=1,
    step=1,
    top_step=1,
    rank=1,
    above_bass=1,
    below_top=1,
    held_over=1,
    overhang=1,
    bar=1,
    echoes=len(_ECHO_BARS),
)
AMOUNTS = Fields(sounding=12, sounded=12, in_bar=12, in_excerpt=12, nearness=2 * len(_NEIGHBOURS))
"""Pitch classes are counted from the note's own. `nearness` is backward and forward in turn."""

_SPAN = 1 << 20  # more steps than any excerpt has


class NoteFeatures(NamedTuple):
    """The notes of some excerpts, end to end."""

    bar: Ints  # [notes]: the excerpt's number times 8, plus the bar within it
    notes: Ints  # [excerpts, 8]: how many each bar has
    categories: Ints  # [notes, CATEGORIES]
    amounts: Floats  # [notes, AMOUNTS]


def cut_excerpts(piece: Piece, first_bars: Sequence[int]) -> list[Ints]:
    """Per excerpt, an `EXCERPT` row for each note."""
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
    place = start - lines[bar]
    rows = stacked(
        EXCERPT, bar=bar, place=place, beat=beat, start=start, end=end, pitch=notes.pitch
    )
    excerpts: list[Ints] = []
    for first in first_bars:
        begin, stop = lines[first], lines[first + EXCERPT_BARS]
        inside = rows[slice(*np.searchsorted(start, [begin, stop]))].astype(np.int32)
        inside[:, EXCERPT.end] = np.minimum(inside[:, EXCERPT.end], stop)
        inside[:, [EXCERPT.bar, EXCERPT.start, EXCERPT.end]] -= np.array([first, begin, begin])
        excerpts.append(inside)
    return excerpts


def stacked(table: Fields, **columns: NDArray[Any]) -> NDArray[Any]:
    """A row per note, laid out as `table`, from the column or columns of each field."""
    return np.column_stack([columns[name] for name in table])


def note_features(excerpts: Sequence[Ints]) -> NoteFeatures:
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

    changes = np.zeros((len(times) + 1, 12), dtype=np.int32)  # [onset, pitch class]
    np.add.at(changes, (onset, pitch % 12), 1)
    np.add.at(changes, (np.searchsorted(times, end), pitch % 12), -1)
    held = changes.cumsum(axis=0)[:-1]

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

    categories = stacked(
        CATEGORIES,
        register=pitch // 4,
        length=end - start,
        place=place,
        place_in_beat=np.minimum(beat, 7) * 8 + place % beat,
        gap=move(times),
        step=step + 32,
        top_step=move(top) + 32,
        rank=np.minimum(rank, 7) * 8 + np.minimum(size[onset] - 1 - rank, 7),
        above_bass=pitch - bass[onset],
        below_top=top[onset] - pitch,
        held_over=held.sum(axis=1)[onset] - size[onset],
        overhang=(end - np.roll(times, -1)[onset] + 16) * np.roll(follows, -1)[onset],
        bar=bar,
        echoes=np.column_stack(echoes),
    )

    bar = owner * EXCERPT_BARS + bar
    in_bar = np.bincount(bar * 12 + pitch % 12, minlength=len(excerpts) * EXCERPT_BARS * 12)
    in_excerpt = in_bar.reshape(-1, EXCERPT_BARS, 12).sum(axis=1)
    before = np.roll(held, 1, axis=0) * follows[:, None]
    upward = (pitch[:, None] + np.arange(12)) % 12
    amounts = stacked(
        AMOUNTS,
        sounding=(held > 0)[onset[:, None], upward],
        sounded=(before > 0)[onset[:, None], upward],
        in_bar=root_shares(in_bar.reshape(-1, 12))[bar[:, None], upward],
        in_excerpt=root_shares(in_excerpt)[owner[:, None], upward],
        nearness=_nearness(start, pitch),
    )
    return NoteFeatures(
        bar,
        in_bar.reshape(-1, EXCERPT_BARS, 12).sum(axis=2),
        categories.clip(0, CLASSES - 1),
        amounts.astype(np.float32),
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

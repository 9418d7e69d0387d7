"""Reading the plan out of real music."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from ritornello.models.kernels import kernel
from ritornello.models.theme.encoding.events import (
    Stream,
    bar_of,
    bar_table,
    events_to_notes,
    notes_to_events,
    steadied,
    with_rests,
)
from ritornello.models.theme.encoding.tables import (
    BAR,
    COUNTS,
    EVENT,
    HIDDEN,
    NEAR,
    SHIFT_REACH,
    Table,
    bpm_to_pace,
)
from ritornello.models.theme.features.recall import (
    REACH,
)
from ritornello.music.bars import Bars
from ritornello.music.harmony import CHORD_MEMBERS, half_bars, sounding
from ritornello.music.keys import key_fits
from ritornello.music.notes import LEFT, LOWEST_KEY, RIGHT, Floats, Ints, Notes
from ritornello.music.piece import Piece

_ECHO_EDGES = (0.3, 0.45, 0.6, 0.8, 0.97)  # the share of notes in common
_CHORD_TEMPLATES = CHORD_MEMBERS / np.sqrt(CHORD_MEMBERS.sum(axis=1, keepdims=True))
_CHORD_TEMPLATES[36:] *= 0.96  # a diminished seventh only where nothing plainer fits


def planned_stream(piece: Piece, notes: Notes, *, is_whole: bool = True) -> Stream:
    """`notes` in the bars of `piece`, with the plan that they follow.

    The last bass note points to the tonic only if the piece `is_whole`.
    """
    events, bars = notes_to_events(steadied(notes)), bar_table(piece.bars)
    bar = bar_of(events, bars)
    plan = bars[:-2]
    _texture(events, bar, plan)
    _echoes(events, bar, plan)
    tonic, minor = _harmony(events_to_notes(events), piece.bars, plan, is_whole)
    mark_edges(plan, bar[0], bar[-1])
    setting = np.array([0, tonic, minor, bpm_to_pace(piece.usual_bpm(notes))], np.int32)
    return Stream(with_rests(events), bars, setting)


def mark_edges(plan: Table, first: int, last: int) -> None:
    plan[:, BAR.from_start] = np.clip(np.arange(len(plan)) - first, 0, NEAR)
    plan[:, BAR.to_end] = np.clip(last - np.arange(len(plan)), 0, NEAR)


def count_class(counts: ArrayLike) -> Ints:
    return np.searchsorted(np.sqrt(COUNTS[1:] * COUNTS[:-1]), counts)


def _texture(events: Table, bar: Table, plan: Table) -> None:
    def mean(values: Ints, where: Ints) -> Floats:
        counts = np.bincount(bar[where], minlength=len(plan))
        sums = np.bincount(bar[where], values[where], len(plan))
        return np.where(counts, np.round(sums / np.maximum(counts, 1)), HIDDEN)

    onsets = np.flatnonzero(np.diff(events[EVENT.time], prepend=-1))
    right, left = (
        np.flatnonzero(events[EVENT.hand] == RIGHT),
        np.flatnonzero(events[EVENT.hand] == LEFT),
    )
    for column, which in ((BAR.right_notes, right), (BAR.left_notes, left), (BAR.onsets, onsets)):
        plan[:, column] = count_class(np.bincount(bar[which], minlength=len(plan)))
    plan[:, BAR.top] = mean(
        events[EVENT.key], right[np.diff(events[EVENT.time, right], prepend=-1) != 0]
    )
    plan[:, BAR.bottom] = mean(
        events[EVENT.key], left[np.diff(events[EVENT.time, left], append=-1) != 0]
    )
    plan[:, BAR.level] = mean(events[EVENT.loudness], np.flatnonzero(events[EVENT.loudness] >= 0))


def _echoes(events: Table, bar: Table, plan: Table) -> None:
    place = events[EVENT.time] - plan[bar, BAR.downbeat]
    order = np.argsort(place, kind="stable")
    before = np.full(len(bar), -1, np.int32)
    before[order[1:]] = np.where(np.diff(place[order]) == 0, order[:-1], -1)
    sizes = np.bincount(bar, minlength=len(plan))
    share = _closest_bars(events[EVENT.key].copy(), bar, before, sizes, plan)
    plan[:, BAR.echo] = np.searchsorted(_ECHO_EDGES, share)
    plan[plan[:, BAR.echo] == 0, BAR.echo_lag : BAR.echo_shift + 1] = 0, SHIFT_REACH


@kernel
def _closest_bars(keys: Table, bar: Table, before: Table, sizes: Ints, plan: Table) -> Floats:
    """Point each bar at the earlier one most like it. `before` links notes at one bar place."""
    shares, best = np.zeros(len(plan)), np.zeros(len(plan))
    common = np.zeros((len(plan), 2 * SHIFT_REACH + 1), np.int32)
    counted_for = np.zeros((len(plan), 2 * SHIFT_REACH + 1), np.int32)
    for i in range(len(keys)):
        here, j = bar[i], before[i]
        while j >= max(i - REACH, 0):
            there, shift = bar[j], keys[i] - keys[j] + SHIFT_REACH
            if there != here and 0 <= shift <= 2 * SHIFT_REACH:
                if counted_for[there, shift] != here:
                    counted_for[there, shift], common[there, shift] = here, 0
                common[there, shift] += 1
                share = 2 * common[there, shift] / (sizes[here] + sizes[there])
                # Of nearly equal echoes, prefer the same pitch and the lag of the bar before.
                goes_on = here - there == plan[here - 1, BAR.echo_lag]
                worth = share * (1 if shift == SHIFT_REACH else 0.85) + 0.05 * goes_on
                if worth > best[here]:
                    best[here], shares[here] = worth, share
                    plan[here, BAR.echo_lag], plan[here, BAR.echo_shift] = here - there, shift
            j = before[j]
    return shares


def _harmony(notes: Notes, bars: Bars, plan: Table, is_whole: bool) -> tuple[int, bool]:
    """Fill in chords and local keys, and return the piece's tonic and mode."""
    keys = sounding(notes.replace(pitch=notes.pitch - LOWEST_KEY), half_bars(bars))
    halves, bass = keys.sum(axis=1), (keys.reshape(len(keys), -1) > 0).argmax(axis=1) % 12
    by_bar, heard = halves[::2] + halves[1::2], halves.any(axis=1)

    fits = key_fits(by_bar[:NEAR].sum(axis=0) + is_whole * by_bar[-NEAR:].sum(axis=0))
    fits += key_fits(by_bar.sum(axis=0))
    fits[bass[np.flatnonzero(heard).max(initial=0)] :: 12] += 0.3 * is_whole
    home = int(fits.argmax())
    minor, tonic = divmod(home, 12)

    padded = np.pad(np.sqrt(by_bar), ((2, 2), (0, 0)))
    local = key_fits(sliding_window_view(padded, 5, axis=0) @ np.array([1, 2, 3, 2, 1]))
    local[:, home] += 0.1
    plan[:, BAR.local_key] = _above(local.argmax(axis=1), tonic)

    # The other half of the bar settles what a thin half leaves open.
    weights = (halves + 0.15 * np.repeat(by_bar, 2, axis=0)) ** 0.75
    chords = weights @ _CHORD_TEMPLATES.T / (np.linalg.norm(weights, axis=1, keepdims=True) + 1e-9)
    chords += 0.05 * (np.arange(len(_CHORD_TEMPLATES)) % 12 == bass[:, None])
    chord = np.where(heard, _above(chords.argmax(axis=1), tonic), HIDDEN)
    plan[:, BAR.chord], plan[:, BAR.late_chord] = chord[::2], chord[1::2]
    plan[:, BAR.bass] = np.where(heard, (bass - tonic) % 12, HIDDEN)[::2]
    return tonic, bool(minor)


def _above(chords: Ints, tonic: int) -> Ints:
    """Count the roots of chords or keys from the tonic."""
    return chords // 12 * 12 + (chords - tonic) % 12

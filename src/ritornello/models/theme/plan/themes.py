"""How well some bars of a real plan would serve as a section of a new piece."""

import numpy as np

from ritornello.models.theme.encoding.tables import COUNTS, DRUMS
from ritornello.models.theme.plan.library import FRAME, PART_TRAIT, ROW
from ritornello.music.notes import LOWEST_KEY, Ints

_BUSIEST_DRUMS = 20  # strokes in a bar
_USUAL_EVENNESS = 0.6


def steadiness(rows: Ints) -> float:
    """From 0 to 1: everyone plays, the accompaniment keeps a pattern, and the tune has a motif.

    `rows` are [part, bar, ROW], and the first part leads.
    """
    onsets, bars = COUNTS[rows[..., ROW.onsets]], np.arange(rows.shape[1])
    repeats = (rows[..., ROW.rhythm_lag] > 0) | (rows[..., ROW.echo] > 1)
    keeps = (rows[..., ROW.rhythm_lag] > 0) & (rows[..., ROW.rhythm_lag] <= bars)
    notes = np.log(COUNTS[rows[..., ROW.right_notes]] + COUNTS[rows[..., ROW.left_notes]] + 1)
    evenness = np.exp(-3 * notes[:, : max(len(bars) - 1, 1)].std(axis=1))
    if len(rows) == 1:  # a tune is none the better for never drawing breath
        evenness[:] = _USUAL_EVENNESS
    under = slice(min(len(rows) - 1, 1), None)
    return float(
        0.2 * np.mean(onsets[0] > 1)
        + 0.15 * np.mean(onsets > 0)
        + 0.25 * keeps[under].mean()
        + 0.25 * evenness[under].mean()
        + 0.15 * min(2 * repeats[0].mean(), 1)
    )


def tunefulness(rows: Ints) -> float:
    """From 0 to 1: a lead's rows are neither a drone, nor a riff, nor passagework."""
    onsets, leaps, tops = COUNTS[rows[:, ROW.onsets]], rows[:, ROW.right_leap], rows[:, ROW.top]
    moves = (leaps < 0) | ((leaps >= 1) & (leaps <= 5))
    sings = (tops < 0) | (tops >= 62 - LOWEST_KEY)
    return float(
        0.6 * np.mean((onsets >= 1) & (onsets <= 10) & moves & sings)
        + 0.2 * np.mean(onsets >= 3)
        + 0.2 * (len(set(onsets.tolist())) > 1)
        - 0.4 * np.mean(onsets[:-1] + onsets[1:] <= 3 if len(onsets) > 1 else 0)
    )


def as_theme(frames: Ints, rows: Ints, parts: Ints, bars: int) -> float:
    """The worth of the first `bars` as a theme, which sets out from home and comes to rest."""
    openings = np.flatnonzero(frames[: bars + 1, FRAME.upbeat] >= 0)
    is_whole, theme = bars in openings or len(frames) == bars, frames[:bars]
    closes = (theme[-1, FRAME.cadence] > 0) * (1 + (theme[-1, FRAME.goal] == 0))
    # A solo is judged as its tune and what goes under it.
    order = np.argsort(-parts[:, PART_TRAIT.is_split], kind="stable")
    order = order[(order > 0) | (not parts[:, PART_TRAIT.is_split].any())]
    strokes = COUNTS[rows[parts[:, PART_TRAIT.role] == DRUMS, :bars, ROW.right_notes]]
    return float(
        5 * tunefulness(rows[order[0], :bars])
        - 4 * (strokes > _BUSIEST_DRUMS).sum() / bars
        + 2 * np.mean(theme[:, FRAME.local_key] % 12 == 0)
        + 2 * is_whole
        + np.mean(openings % 2 == 0)
        + 0.5 * closes
        + 12 * steadiness(rows[order, :bars])
        + 2 * (len(frames) >= 2 * bars)
    )

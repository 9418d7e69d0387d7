"""Cutting a part into the passages that are drafted, or repeated, one at a time."""

from itertools import pairwise

import numpy as np

from ritornello.models.theme.encoding.tables import (
    BAR,
    DRUMS,
    PHRASE,
    SETTING,
    SHIFT_REACH,
    SOLO,
    TUNE,
    Stream,
)
from ritornello.models.theme.generation.sampler import Passage
from ritornello.models.theme.plan.entries import anchors_of
from ritornello.models.theme.plan.lending import LITERAL, PERIOD

FIGURE_DRAFTS = 5


def passages_of(stream: Stream, start: int, end: int, *, picks_groove: bool) -> list[Passage]:
    """A passage for each phrase, and for each stretch that repeats an earlier one note for note.

    With `picks_groove`, a bar in which the drums begin a new one is the best of a few.
    """
    bars, starts = stream.bars[:-1], stream.phrases[1:-1, PHRASE.start]
    lines, numbers = bars[:, BAR.line], np.arange(len(bars))
    is_literal = (bars[:, BAR.echo] == LITERAL) & (bars[:, BAR.echo_shift] == SHIFT_REACH)
    by_bar = is_literal * (lines - lines[(numbers - bars[:, BAR.echo_lag]).clip(0, numbers)])
    lags = np.repeat(by_bar, np.diff(stream.bars[:, BAR.line]))[:end]
    anchors, upbeats = anchors_of(stream)
    leads = stream.setting[SETTING.role] in (SOLO, TUNE)
    if not (leads or (len(upbeats) and upbeats[0] and bars[max(anchors[0] - 1, 0), BAR.onsets])):
        upbeats = np.zeros_like(upbeats)
    for bar, upbeat in zip(anchors, upbeats, strict=True):
        opening = lines[bar] - upbeat
        lags[opening : lines[bar]] = by_bar[bar] * (
            opening - by_bar[bar] in starts or by_bar[bar] == by_bar[bar - 1]
        )
    openings = (lines[anchors] - upbeats) if len(anchors) else lines[::PERIOD]
    openings = openings[openings < end]
    edges = np.union1d(np.flatnonzero(np.diff(lags)) + 1, openings[lags[openings] == 0])
    is_new = (bars[:, BAR.echo] == 0) & (picks_groove and stream.setting[SETTING.role] == DRUMS)
    grooves = lines[is_new & (lines < end)]
    edges = np.union1d(edges, np.append(grooves, grooves + bars[-1, BAR.length]))
    passages = []
    for first, stop in pairwise([start, *edges[(edges > start) & (edges < end)].tolist(), end]):
        step = int(lags[first]) or stop - first
        passages += [
            Passage(
                at, min(at + step, stop), int(lags[first]), FIGURE_DRAFTS if at in grooves else 1
            )
            for at in range(first, stop, step)
        ]
    return passages

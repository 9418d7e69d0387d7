"""Chords for a given tune: the progression model, weighed by how each chord suits its notes."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ritornello.models.theme.encoding.events import bar_of
from ritornello.models.theme.encoding.grid import SLOTS_PER_QUARTER, Table
from ritornello.models.theme.encoding.tables import BAR, EVENT, HIDDEN, SETTING, Stream
from ritornello.models.theme.plan.entries import anchors_of
from ritornello.models.theme.plan.harmony import as_timeline, spans_at
from ritornello.models.theme.plan.lending import LITERAL
from ritornello.models.theme.plan.progressions import Progressions
from ritornello.music.chords import Chord
from ritornello.music.notes import Floats

# The chance that a chord holds on: over a bar line, in mid-bar, and in a hymn.
STAYS = {"line": 0.45, "middle": 0.9, "hymn": 0.2}
OUTSIDE, HYMN_OUTSIDE, SEVENTH, INVERTED = 3.0, 12.0, 0.5, 1.0  # prices in nats
HEAT = 0.25


def chords_under(
    tune: Stream, progressions: Progressions, rng: np.random.Generator, *, is_hymn: bool
) -> Table:
    """One for each half bar; in a hymn, one for each note on a beat.

    A return has the same again.
    """
    bars, events = tune.bars[:-2], tune.events
    times, ends = events[EVENT.time], events[EVENT.time] + events[EVENT.length]
    bar = bar_of(events, tune.bars)
    on_beat = (times - bars[bar, BAR.downbeat]) % bars[bar, BAR.beat] == 0
    if is_hymn:
        starts = np.union1d(times[on_beat], times[0])
    else:
        lines = bars[:, BAR.line]
        middles = lines + (bars[:, BAR.length] // bars[:, BAR.beat] + 1) // 2 * bars[:, BAR.beat]
        starts = np.union1d(lines, middles[middles < tune.bars[1:-1, BAR.line]])
        opening = anchors_of(tune)[0][:1].sum()
        starts = starts[(starts >= lines[min(opening, bar[-1])]) & (starts <= times[-1])]
    edges = np.append(starts, ends.max())
    heard = np.zeros((len(starts), 12))
    first, last = (np.searchsorted(edges, at, "right") - 1 for at in (times, ends - 1))
    for reach in range(int((last - first).max()) + 1):
        notes = np.flatnonzero(
            (first + reach <= last) & (first + reach >= 0) & (first + reach < len(starts))
        )
        span = first[notes] + reach
        lasting = np.minimum(ends[notes], edges[span + 1]) - np.maximum(times[notes], edges[span])
        stress = np.where(
            times[notes] <= edges[span], 3 if is_hymn else 1.6, np.where(on_beat[notes], 1.2, 0.7)
        )
        degree = (events[EVENT.key, notes] - tune.setting[SETTING.tonic]) % 12
        np.add.at(heard, (span, degree), lasting * stress)
    heard /= np.maximum(heard.sum(axis=1, keepdims=True), SLOTS_PER_QUARTER / 2)

    of_span = bars[np.searchsorted(bars[:, BAR.line], starts, "right") - 1]
    numbers = np.searchsorted(bars[:, BAR.line], starts, "right") - 1
    returns = (
        (of_span[:, BAR.echo] == LITERAL)
        & (of_span[:, BAR.echo_shift] % 12 == 0)
        & (of_span[:, BAR.echo_lag] >= 4)
    )
    then = (
        starts
        - of_span[:, BAR.line]
        + bars[(numbers - of_span[:, BAR.echo_lag]).clip(0, numbers), BAR.line]
    )
    index = {start: n for n, start in enumerate(starts.tolist())}
    spans = []
    for n, span in enumerate(spans_at(starts, tune)):
        stay = STAYS[
            "hymn" if is_hymn else "line" if starts[n] == of_span[n, BAR.line] else "middle"
        ]
        source = index.get(then[n], HIDDEN) if returns[n] and n < len(starts) - 2 else HIDDEN
        fit = partial(_suiting, heard[n], is_hymn)
        spans.append(span._replace(fit=fit, stay=stay, same_as=source))
    return as_timeline(starts.tolist(), progressions.draw(spans, rng, HEAT))


def _suiting(heard: Floats, is_hymn: bool, chords: Sequence[Chord]) -> Floats:
    masks, roots, basses = np.array([(chord.classes, chord.root, chord.bass) for chord in chords]).T
    outside = (1 - (masks[:, None] >> np.arange(12) & 1)) @ heard
    prices = (HYMN_OUTSIDE if is_hymn else OUTSIDE) * outside + SEVENTH * (
        np.bitwise_count(masks) > 3
    )
    odds: Floats = np.exp(-prices - INVERTED * (roots != basses) * (not is_hymn))
    return odds

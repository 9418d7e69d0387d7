"""Writing takes note by note, several at once, and rewriting any phrase that has a fault."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ritornello.models.theme import choices, network, steps
from ritornello.models.theme import layout as at
from ritornello.models.theme.choices import Rules
from ritornello.models.theme.encoding import Score
from ritornello.models.theme.layout import Bytes, Table
from ritornello.models.theme.memory import fresh_memory
from ritornello.models.theme.planning import COUNT_COLUMNS, ECHOES, NO_ECHO
from ritornello.models.theme.playing import Player
from ritornello.models.theme.views import Views, empty_views, views_of
from ritornello.progress import Progress, Update

TOGETHER = 32
PRIMING_NOTES = 192  # the network hears this many earlier notes; recall reaches much further
PHRASE_BARS = 8
TRIES = 12
_FREED_AFTER = 3  # tries; then the plan itself may be at fault, and only harmony and register stay


@dataclass(frozen=True)
class Job:
    """Continue `score.events` from the line of `first_bar` to that of `stop_bar`."""

    score: Score
    ahead: Table
    first_bar: int
    stop_bar: int
    style: Bytes
    rules: Rules
    temperature: float
    rng: np.random.Generator
    has_fault: Callable[[Table, int, int], bool]
    """Given the new events so far, whether the bars from one index up to another must go."""
    watch: Callable[[Views], None] | None = None
    """Is shown each step's views, in which only what could have been drawn is allowed."""


class _Take:
    """One job under way. `views` and `states` are its own rows of the whole group's."""

    def __init__(self, player: Player, job: Job) -> None:
        self.job, self.rules = job, job.rules
        events, bars, setting = job.score
        slots = int(bars[job.stop_bar, at.LINE] - events[at.TIME, -1])
        room = (2 * job.rules.fingers + 1) * slots + job.ahead.shape[1] + 2
        self.memory = fresh_memory(events, bars.copy(), job.ahead, setting, room)
        self.i = self.known = events.shape[1] - 1  # the last known event is the first step
        heard = min(self.i, PRIMING_NOTES)
        views = empty_views(1, max(heard, 1))
        steps.skim(self.memory, self.i - heard)
        states: list[Any] = [
            np.zeros((2, 1, 1, player.sizes.width), np.float32)
        ] * player.sizes.layers
        if heard:
            steps.walk(self.memory, self.i - heard, self.i, views_of(views, 0))
            network.listen(player, views, job.style[None, None], states)
        self.views = Views(*(array[0, -1:].copy() for array in views))
        self.states = np.array(states)[:, :, 0, 0]  # [layer, hidden or cell, width]
        # The last two bars are a phrase of their own, so that a cadence is cheap to try again.
        edges = {
            *range(job.first_bar, job.stop_bar, PHRASE_BARS),
            max(job.stop_bar - 2, job.first_bar),
        }
        self.phrases = list(pairwise([*sorted(edges), job.stop_bar]))
        self._begin_phrase()

    @property
    def new_events(self) -> Table:
        return self.memory.events[: at.EVENT_ROWS, self.known + 1 : self.i]

    def _changing(self) -> list[Any]:
        m = self.memory
        return [
            m.events[:, self.i],
            m.marks,
            m.keys,
            m.classes,
            m.trail,
            m.matches,
            m.best_shift,
            self.states,
            *self.views,
        ]

    def _begin_phrase(self) -> None:
        self.saved = self.i, [array.copy() for array in self._changing()]
        self.tries, self.heat = 1, self.job.temperature
        self.phrase_end = int(self.memory.bars[self.phrases[0][1], at.LINE])

    def end_phrase(self) -> None:
        first, stop = self.phrases[0]
        if self.tries < TRIES and self.job.has_fault(self.new_events, first, stop):
            self.i, arrays = self.saved
            for array, saved in zip(self._changing(), arrays, strict=True):
                array[...] = saved
            if self.tries >= _FREED_AFTER:
                plan = self.memory.bars[first : min(stop, self.job.stop_bar - 1)]
                plan[:, ECHOES], plan[:, COUNT_COLUMNS] = NO_ECHO, at.HIDDEN
                self.heat *= 1.03
            self.tries += 1
        else:
            del self.phrases[0]
            if self.phrases:
                self._begin_phrase()

    @property
    def is_at_phrase_end(self) -> bool:
        return bool(self.phrases) and self.memory.events[at.TIME, self.i] >= self.phrase_end


def sample(player: Player, jobs: Sequence[Job], progress: Progress) -> list[Table]:
    """The new events of each job, given ones among them."""
    results: list[Table] = []
    total = sum(job.stop_bar - job.first_bar for job in jobs)
    done = 0

    def report(bars: int) -> None:
        nonlocal done
        done += bars
        progress(Update("Composing", done, total))

    # The products are too small to share, and threads that wait spin on a busy machine.
    with threadpool_limits(1, "blas"):
        for first in range(0, len(jobs), TOGETHER):
            takes = [_Take(player, job) for job in jobs[first : first + TOGETHER]]
            while live := [take for take in takes if take.phrases]:
                _until_one_ends(player, live, report)
            results += [take.new_events.copy() for take in takes]
    return results


def _until_one_ends(player: Player, takes: list[_Take], report: Callable[[int], None]) -> None:
    views = Views(*map(np.stack, zip(*(take.views for take in takes), strict=True)))
    states = np.stack([take.states for take in takes], axis=2)[:, :, None].copy()
    style = np.array([[take.job.style] for take in takes])
    for n, take in enumerate(takes):
        take.views, take.states = views_of(views, n), states[:, :, 0, n]
    while all(take.phrases for take in takes):
        _step(player, takes, views, style, states)
        for take in takes:
            while take.is_at_phrase_end:
                (first, stop), left = take.phrases[0], len(take.phrases)
                take.end_phrase()
                report((stop - first) * (left - len(take.phrases)))


def _step(player: Player, takes: list[_Take], views: Views, style: Bytes, states: Any) -> None:
    """One event of every take."""
    chances = [take.job.rng.random(5) for take in takes]
    for take in takes:
        steps.before_key(take.memory, take.i, take.views, 0, 0)
    layers = list(states)
    x = network.listen(player, views, style, layers)
    states[...] = layers

    logits, is_open, gaps = network.key_logits(player, x, views), [], []
    for n, take in enumerate(takes):
        allowed = take.views.key_allowed[0]
        is_open.append(
            choices.choose_key(
                take.memory, take.i, logits[n, 0], allowed, take.rules, take.heat, chances[n][0]
            )
        )
        gaps.append(steps.before_length(take.memory, take.i, take.views, 0))

    logits, x = network.length_logits(player, x, views)
    for n, take in enumerate(takes):
        if is_open[n]:
            allowed = take.views.length_allowed[0]
            choices.choose_length(
                take.memory, take.i, logits[n, 0], allowed, take.heat, chances[n][1]
            )
            steps.before_touch(take.memory, take.i, take.views, 0)

    hands, loudness = map(np.ascontiguousarray, network.touch_logits(player, x, views))
    for n, take in enumerate(takes):
        if is_open[n]:
            choices.choose_touch(
                take.memory, take.i, hands[n, 0], loudness[n, 0], take.rules, chances[n][2:]
            )
        steps.before_gap(take.memory, take.i, gaps[n], take.views, 0)

    logits = network.gap_logits(player, x, views)
    for n, take in enumerate(takes):
        allowed = take.views.gap_allowed[0]
        choices.choose_gap(
            take.memory, take.i, logits[n, 0], allowed, take.rules, take.heat, chances[n][4]
        )
        take.i += 1
        if take.job.watch:
            take.job.watch(take.views)

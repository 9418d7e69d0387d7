"""Writing takes note by note, several at once, and rewriting any phrase that has a fault."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ritornello.models.theme.encoding import tables as at
from ritornello.models.theme.encoding.events import Stream
from ritornello.models.theme.encoding.tables import (
    BAR,
    EVENT,
    Bytes,
    Table,
)
from ritornello.models.theme.features import steps
from ritornello.models.theme.features.inputs import Inputs, empty_inputs, inputs_of
from ritornello.models.theme.features.recall import (
    fresh_memory,
)
from ritornello.models.theme.generation import choices
from ritornello.models.theme.generation.choices import Rules
from ritornello.models.theme.network import layers
from ritornello.models.theme.network.numpy_backend import NumpyNetwork
from ritornello.models.theme.plan.planner import COUNT_COLUMNS, ECHOES, NO_ECHO
from ritornello.progress import Progress, Update

TOGETHER = 32
PRIMING_NOTES = 192  # the network hears this many earlier notes; recall reaches much further
PHRASE_BARS = 8
TRIES = 12
_FREED_AFTER = 3  # tries; then the plan itself may be at fault, and only harmony and register stay


@dataclass(frozen=True)
class Job:
    """Continue `stream.events` from the line of `first_bar` to that of `stop_bar`."""

    stream: Stream
    ahead: Table
    first_bar: int
    stop_bar: int
    style: Bytes
    rules: Rules
    temperature: float
    rng: np.random.Generator
    has_fault: Callable[[Table, int, int], bool]
    """Given the new events so far, whether the bars from one index up to another must go."""
    watch: Callable[[Inputs], None] | None = None
    """Is shown each step's inputs, in which only what could have been drawn is allowed."""


class _Take:
    """One job under way. `inputs` and `states` are its own rows of the whole group's."""

    def __init__(self, network: NumpyNetwork, job: Job) -> None:
        self.job, self.rules = job, job.rules
        events, bars, setting = job.stream
        slots = int(bars[job.stop_bar, BAR.line] - events[EVENT.time, -1])
        room = (2 * job.rules.fingers + 1) * slots + job.ahead.shape[1] + 2
        self.memory = fresh_memory(events, bars.copy(), job.ahead, setting, room)
        self.i = self.known = events.shape[1] - 1  # the last known event is the first step
        heard = min(self.i, PRIMING_NOTES)
        inputs = empty_inputs(1, max(heard, 1))
        steps.skim(self.memory, self.i - heard)
        states: list[Any] = [
            np.zeros((2, 1, 1, network.sizes.width), np.float32)
        ] * network.sizes.layers
        if heard:
            steps.walk(self.memory, self.i - heard, self.i, inputs_of(inputs, 0))
            layers.listen(network, inputs, job.style[None, None], states)
        self.inputs = Inputs(*(array[0, -1:].copy() for array in inputs))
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
        return self.memory.events[: len(EVENT), self.known + 1 : self.i]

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
            *self.inputs,
        ]

    def _begin_phrase(self) -> None:
        self.saved = self.i, [array.copy() for array in self._changing()]
        self.tries, self.heat = 1, self.job.temperature
        self.phrase_end = int(self.memory.bars[self.phrases[0][1], BAR.line])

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
        return bool(self.phrases) and self.memory.events[EVENT.time, self.i] >= self.phrase_end


def sample(network: NumpyNetwork, jobs: Sequence[Job], progress: Progress) -> list[Table]:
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
            takes = [_Take(network, job) for job in jobs[first : first + TOGETHER]]
            while live := [take for take in takes if take.phrases]:
                _until_one_ends(network, live, report)
            results += [take.new_events.copy() for take in takes]
    return results


def _until_one_ends(
    network: NumpyNetwork, takes: list[_Take], report: Callable[[int], None]
) -> None:
    inputs = Inputs(*map(np.stack, zip(*(take.inputs for take in takes), strict=True)))
    states = np.stack([take.states for take in takes], axis=2)[:, :, None].copy()
    style = np.array([[take.job.style] for take in takes])
    for n, take in enumerate(takes):
        take.inputs, take.states = inputs_of(inputs, n), states[:, :, 0, n]
    while all(take.phrases for take in takes):
        _step(network, takes, inputs, style, states)
        for take in takes:
            while take.is_at_phrase_end:
                (first, stop), left = take.phrases[0], len(take.phrases)
                take.end_phrase()
                report((stop - first) * (left - len(take.phrases)))


def _step(
    network: NumpyNetwork, takes: list[_Take], inputs: Inputs, style: Bytes, states: Any
) -> None:
    """One event of every take."""
    chances = [take.job.rng.random(5) for take in takes]
    for take in takes:
        steps.before_key(take.memory, take.i, take.inputs, 0, 0)
    carried = list(states)
    x = layers.listen(network, inputs, style, carried)
    states[...] = carried

    logits, is_open, gaps = layers.key_logits(network, x, inputs), [], []
    for n, take in enumerate(takes):
        allowed = take.inputs.key_allowed[0]
        is_open.append(
            choices.choose_key(
                take.memory, take.i, logits[n, 0], allowed, take.rules, take.heat, chances[n][0]
            )
        )
        gaps.append(steps.before_length(take.memory, take.i, take.inputs, 0))

    logits, x = layers.length_logits(network, x, inputs)
    for n, take in enumerate(takes):
        if is_open[n]:
            allowed = take.inputs.length_allowed[0]
            choices.choose_length(
                take.memory, take.i, logits[n, 0], allowed, take.heat, chances[n][1]
            )
            steps.before_touch(take.memory, take.i, take.inputs, 0)

    hands, loudness = map(np.ascontiguousarray, layers.touch_logits(network, x, inputs))
    for n, take in enumerate(takes):
        if is_open[n]:
            choices.choose_touch(
                take.memory, take.i, hands[n, 0], loudness[n, 0], take.rules, chances[n][2:]
            )
        steps.before_gap(take.memory, take.i, gaps[n], take.inputs, 0)

    logits = layers.gap_logits(network, x, inputs)
    for n, take in enumerate(takes):
        allowed = take.inputs.gap_allowed[0]
        choices.choose_gap(
            take.memory, take.i, logits[n, 0], allowed, take.rules, take.heat, chances[n][4]
        )
        take.i += 1
        if take.job.watch:
            take.job.watch(take.inputs)

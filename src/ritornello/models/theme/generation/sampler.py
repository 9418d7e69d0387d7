"""Writing parts note by note, several at once. A passage with a fault is drafted again."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ritornello.models.kernels import Singles
from ritornello.models.theme.encoding.events import sounding_events, with_rests
from ritornello.models.theme.encoding.grid import WAIT, Bytes, Table
from ritornello.models.theme.encoding.tables import (
    BAR,
    COUNTED,
    ECHOES,
    EVENT,
    HIDDEN,
    NO_ECHO,
    NO_EVENTS,
    Stream,
)
from ritornello.models.theme.features import steps
from ritornello.models.theme.features.inputs import Inputs, empty_inputs, inputs_of
from ritornello.models.theme.features.memory import fresh_memory
from ritornello.models.theme.generation import choices
from ritornello.models.theme.generation.rules import GUIDE, Rules
from ritornello.models.theme.generation.steering import fresh_steering
from ritornello.models.theme.network import layers
from ritornello.models.theme.network.answers import CHOICE
from ritornello.models.theme.network.numpy_backend import NumpyNetwork

TOGETHER = 32
PRIMING_NOTES = 192  # the network hears this many earlier notes; recall reaches much further
TRIES = 8
_FREED_AFTER = 4  # tries; then the plan itself may be at fault, and only harmony and register stay


class Passage(NamedTuple):
    """The slots from `start` up to `end`.

    With a `lag`, they repeat those that many slots earlier. Otherwise, of at least so many
    `drafts`, the one with the least wrong is kept.
    """

    start: int
    end: int
    lag: int = 0
    drafts: int = 1


@dataclass(frozen=True)
class Job:
    """Continue the stream's events through these passages, around the given notes `ahead`."""

    stream: Stream
    ahead: Table
    passages: Sequence[Passage]
    guide: Table
    rules: Rules
    style: Bytes
    profile: Bytes
    temperature: float
    rng: np.random.Generator
    faults: Callable[[Table, Passage], float]
    """Given the events so far, how much is wrong with their last passage: from 1 up, it is
    redrafted."""
    share: float = 1.0  # of its piece
    watch: Callable[[Inputs, Table, bool], None] | None = None
    """Is shown each step's inputs, in which only what could have been drawn is allowed; its event
    and the next; and whether its note was drawn."""


type Writer[Result] = Generator[Job, Table, Result]
"""Asks for one part after another, is sent each one's events, and makes something of them."""


class _Take:
    """One job under way. `inputs` and `states` are its own rows of the whole group's."""

    def __init__(self, network: NumpyNetwork, job: Job) -> None:
        self.network, self.job, self.passages = network, job, list(job.passages)
        stream, sizes = job.stream, network.sizes
        slots = self.passages[-1].end - int(stream.events[EVENT.time, -1]) + WAIT
        room = (2 * job.rules.fingers + 1) * slots + job.ahead.shape[1] + 2
        self.memory = fresh_memory(stream, job.ahead, room)._replace(bars=stream.bars.copy())
        self.inputs, self.steering = empty_inputs(1), fresh_steering(job.profile)
        self.states = np.zeros((sizes.layers, 2, sizes.width), np.float32)
        self.i = max(stream.events.shape[1] - 1 - PRIMING_NOTES, 0)
        steps.skim(self.memory, self.i)
        self._hear(stream.events.shape[1] - 1)
        self._begin_passage()

    def _hear(self, stop: int) -> None:
        """Take in known events up to `stop`, which is known too and becomes the next step."""
        while (count := min(stop - self.i, PRIMING_NOTES)) > 0:
            inputs = empty_inputs(1, count)
            for rows, last in zip(inputs, self.inputs, strict=True):
                rows[0, -1] = last[0]
            steps.walk_in_python(self.memory, self.i, self.i + count, inputs_of(inputs, 0))
            states = list(self.states[:, :, None, None].copy())
            layers.listen(self.network, inputs, self.job.style[None, None], states)
            self.states[...] = np.array(states)[:, :, 0, 0]
            for rows, last in zip(inputs, self.inputs, strict=True):
                last[0] = rows[0, -1]
            self.i += count

    @property
    def events(self) -> Table:
        """Those that are complete."""
        stop = self.i + bool(self.memory.events[EVENT.length, self.i])
        return self.memory.events[: len(EVENT), :stop]

    def _put(self, notes: Table, passage: Passage) -> None:
        """Make these sounding events the passage's, in place of the step that has been begun."""
        events = self.memory.events
        is_kept = events[EVENT.length, self.i] and events[EVENT.time, self.i] <= passage.start
        first = self.i + bool(is_kept)
        origin = np.zeros((len(EVENT), 1), np.int32)
        origin[EVENT.time] = events[EVENT.time, first - 1]
        new = with_rests(notes - origin, passage.end - int(origin[EVENT.time, 0]))[:, 1:] + origin
        if not new.size:  # a short silence, which a rest at its end stands for
            new = with_rests(NO_EVENTS)
            new[EVENT.time] = passage.end - 1
        events[: len(EVENT), first : first + new.shape[1]] = new
        last = first + new.shape[1] - 1
        if all(later.lag for later in self.passages[1:]):
            self.i = last  # nothing more is to be drawn, so the network need not hear it
        self._hear(last)

    def _changing(self) -> list[Any]:
        m = self.memory
        return [
            m.events[:, self.i],
            *m[m._fields.index("marks") : -1],
            self.states,
            self.steering,
            *self.inputs,
        ]

    def _begin_passage(self) -> None:
        while self.passages and (passage := self.passages[0]).lag:
            notes = _between(self.events, passage.start - passage.lag, passage.end - passage.lag)
            notes[EVENT.time] += passage.lag
            notes[EVENT.given] = 0
            self._put(notes, passage)
            del self.passages[0]
        if self.passages:
            self.rules = self.job.rules._replace(first=self.passages[0].start)
            self.saved = self.i, [array.copy() for array in self._changing()]
            self.drafts: list[tuple[float, Table]] = []
            self.heat = self.job.temperature

    def end_passage(self) -> None:
        passage, drafts = self.passages[0], self.drafts
        drafts.append((self.job.faults(self.events, passage), _between(self.events, *passage[:2])))
        least, best = min(drafts, key=lambda draft: draft[0])
        is_done = len(drafts) >= (passage.drafts if least < 1 else TRIES)
        if not is_done or best is not drafts[-1][1]:
            self.i, arrays = self.saved
            for array, saved in zip(self._changing(), arrays, strict=True):
                array[...] = saved
        if is_done:
            if best is not drafts[-1][1]:
                self._put(best, passage)
            del self.passages[0]
            self._begin_passage()
        elif len(drafts) >= _FREED_AFTER and least >= 1:
            bars = self.memory.bars
            rows = slice(*np.searchsorted(bars[:, BAR.line], passage[:2]))
            bars[rows, ECHOES], bars[rows, COUNTED] = NO_ECHO, HIDDEN
            self.job.guide[slice(*passage[:2]), GUIDE.like : GUIDE.keeps_figure + 1] = 0
            self.heat *= 1.05

    @property
    def is_at_passage_end(self) -> bool:
        return (
            bool(self.passages) and self.memory.events[EVENT.time, self.i] >= self.passages[0].end
        )


def _between(events: Table, start: int, end: int) -> Table:
    return sounding_events(events[:, slice(*np.searchsorted(events[EVENT.time], [start, end]))])


def write[Result](
    network: NumpyNetwork, writers: Iterable[Writer[Result]], report: Callable[[float], None]
) -> list[Result]:
    """What each writer makes. `report` is told of every further share of a piece that is done."""
    results: list[Result] = []
    waiting = iter(writers)
    # The products are too small to share, and threads that wait spin on a busy machine.
    with threadpool_limits(1, "blas"):
        while group := list(islice(waiting, TOGETHER)):
            done: dict[int, Result] = {}
            takes: dict[int, _Take] = {}
            while len(done) < len(group):
                for n in set(range(len(group))) - done.keys():
                    while n not in done and not (n in takes and takes[n].passages):
                        try:
                            job = (
                                group[n].send(takes[n].events.copy())
                                if n in takes
                                else next(group[n])
                            )
                            takes[n] = _Take(network, job)
                        except StopIteration as end:
                            done[n] = end.value
                            takes.pop(n, None)
                if takes:
                    _until_one_ends(network, list(takes.values()), report)
            results += [done[n] for n in range(len(group))]
    return results


def _until_one_ends(
    network: NumpyNetwork, takes: list[_Take], report: Callable[[float], None]
) -> None:
    inputs = Inputs(*map(np.stack, zip(*(take.inputs for take in takes), strict=True)))
    states = np.stack([take.states for take in takes], axis=2)[:, :, None].copy()
    style = np.array([[take.job.style] for take in takes])
    for n, take in enumerate(takes):
        take.inputs, take.states = inputs_of(inputs, n), states[:, :, 0, n]
    while all(take.passages for take in takes):
        _step(network, takes, inputs, style, states)
        for take in takes:
            while take.is_at_passage_end:
                left = len(take.passages)
                take.end_passage()
                report(take.job.share * (left - len(take.passages)) / len(take.job.passages))


def _step(
    network: NumpyNetwork, takes: list[_Take], inputs: Inputs, style: Bytes, states: Any
) -> None:
    """One event of every take."""
    chances = [take.job.rng.random(len(CHOICE)) for take in takes]
    for take in takes:
        steps.before_key(take.memory, take.i, take.inputs, 0, 0)
    carried = list(states)
    x = layers.listen(network, inputs, style, carried)
    states[...] = carried

    def chosen(choose: Callable[..., Any], n: int, logits: Singles, choice: int) -> Any:
        take = takes[n]
        known = take.memory, take.i, logits[n, 0], take.inputs, take.job.guide, take.rules
        return choose(*known, take.steering, take.heat, chances[n][choice])

    logits = layers.key_logits(network, x, inputs)
    is_open = [chosen(choices.choose_key, n, logits, CHOICE.key) for n in range(len(takes))]
    gaps = [steps.before_length(take.memory, take.i, take.inputs, 0) for take in takes]
    logits, x = layers.length_logits(network, x, inputs)
    for n, take in enumerate(takes):
        if is_open[n]:
            chosen(choices.choose_length, n, logits, CHOICE.length)
            steps.before_touch(take.memory, take.i, take.inputs, 0)
    hands, loudness = map(np.ascontiguousarray, layers.touch_logits(network, x, inputs))
    for n, take in enumerate(takes):
        if is_open[n]:
            odds = hands[n, 0], loudness[n, 0]
            choices.choose_touch(
                take.memory, take.i, *odds, take.job.guide, take.rules, chances[n][CHOICE.hand :]
            )
        steps.before_gap(take.memory, take.i, gaps[n], take.inputs, 0)
    logits = layers.gap_logits(network, x, inputs)
    for n, take in enumerate(takes):
        chosen(choices.choose_gap, n, logits, CHOICE.gap)
        take.i += 1
        if take.job.watch:
            take.job.watch(take.inputs, take.memory.events[:, take.i - 1 : take.i + 1], is_open[n])

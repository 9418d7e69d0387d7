"""Training examples: stretches of real pieces, each set as one of the model's tasks."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ritornello.models.base import Arrays
from ritornello.models.theme.encoding import tables as at
from ritornello.models.theme.encoding.events import (
    Stream,
    as_solo,
    as_song,
    bar_of,
    bare_stream,
    is_sung,
)
from ritornello.models.theme.encoding.tables import (
    BAR,
    EVENT,
    HIDDEN,
    REST,
    SETTING,
    VOICE,
    Bytes,
    Table,
)
from ritornello.models.theme.features.inputs import empty_inputs, inputs_of
from ritornello.models.theme.features.recall import (
    REACH,
    Memory,
    fresh_memory,
)
from ritornello.models.theme.features.steps import skim, walk
from ritornello.models.theme.plan.analysis import planned_stream
from ritornello.music.grid import for_scoring
from ritornello.music.notes import Floats, Ints
from ritornello.music.piece import Piece

CHOICES = 5  # key, length, gap, hand, loudness

BARE_SHARE = 0.3  # shown as bits per note sees it
SONG_SHARE, TOP_LINE_SHARE = 0.5, 0.1  # of the rest, with the melody given: songs, piano pieces
GAP_SHARE = 0.2  # of the rest, with the bars that follow given
NO_PLAN_SHARE = 0.1
# Parts of the plan, and how often each is hidden; as often again, it is hidden in some bars.
_HIDDEN_PARTS = (
    ([BAR.chord, BAR.late_chord, BAR.bass], 0.3),
    ([BAR.bass], 0.2),
    ([BAR.right_notes, BAR.left_notes, BAR.onsets], 0.1),
    ([BAR.onsets], 0.2),
    ([BAR.top, BAR.bottom], 0.15),
    ([BAR.echo, BAR.echo_lag, BAR.echo_shift], 0.1),
    ([BAR.local_key], 0.1),
    ([BAR.level], 0.1),
)


class Example:
    """One piece in each of its forms, encoded when first needed."""

    def __init__(self, piece: Piece, styles: Bytes) -> None:
        self.piece, self.styles = piece, styles
        self.is_song = bool(is_sung(piece).any())

    @cached_property
    def bare(self) -> Stream:
        return bare_stream(for_scoring(self.piece))

    @cached_property
    def solo(self) -> Stream:
        return planned_stream(self.piece, as_solo(self.piece))

    @cached_property
    def song(self) -> Stream:
        return planned_stream(self.piece, as_song(self.piece))


def memory_of(stream: Stream) -> Memory:
    ahead = stream.events[:, stream.events[EVENT.given] == 1]
    return fresh_memory(stream.events, stream.bars, ahead, stream.setting)


def answers_of(stream: Stream) -> Ints:
    """The right choices [event, choice], or -1 where there is nothing to choose."""
    events = stream.events
    last_gap = at.WAIT if stream.bars[-3, BAR.to_end] == 0 else -1  # only a plan knows of the end
    gaps = np.append(np.diff(events[EVENT.time]), last_gap)
    length = at.LENGTH_CLASS[events[EVENT.length]]
    answers = np.column_stack(
        [events[EVENT.key], length, gaps, events[EVENT.hand], events[EVENT.loudness]]
    )
    answers[events[EVENT.given] == 1] |= [0, -1, 0, -1, -1]
    answers[events[EVENT.key] == REST] |= [-1, -1, 0, -1, -1]
    return answers


def with_given(stream: Stream) -> Stream:
    """Mark as given the notes of each bar's `BAR.given_hands`."""
    events = stream.events.copy()
    hands = stream.bars[bar_of(events, stream.bars), BAR.given_hands]
    events[EVENT.given] = hands >> np.maximum(events[EVENT.hand], 0) & (events[EVENT.key] != REST)
    return stream._replace(events=events)


def draw_batch(
    examples: Sequence[Example], shares: Floats, windows: int, steps: int, rng: np.random.Generator
) -> Arrays:
    """`windows` stretches of `steps` events, from pieces chosen by their `shares`."""
    inputs = empty_inputs(windows, steps)
    answers = np.full((windows, steps, CHOICES), -1)
    styles = np.zeros((windows, 1, len(examples[0].styles)), np.uint8)
    for n, chosen in enumerate(rng.choice(len(examples), windows, p=shares)):
        example = examples[chosen]
        is_bare = rng.random() < BARE_SHARE
        is_song = rng.random() < (SONG_SHARE if example.is_song else TOP_LINE_SHARE)
        stream = example.bare if is_bare else example.song if is_song else example.solo
        count = stream.events.shape[1]
        # Openings and endings are few, so they are drawn more than their share.
        latest = max(count - steps, 0)
        start = min(max(int(rng.integers(-steps // 3, latest + steps // 3 + 1)), 0), latest)
        heard = min(start, REACH)
        stop = heard + min(steps, count - start)
        events = stream.events[:, start - heard : start + steps + 32]
        stream = _transposed(Stream(events.copy(), stream.bars.copy(), stream.setting.copy()), rng)
        if not is_bare:
            _hide(stream, rng)
            _give(stream, bar_of(events[:, [heard, stop - 1]], stream.bars), is_song, rng)
            stream = with_given(stream)
            styles[n, 0] = example.styles * (rng.random(len(example.styles)) > 0.25)
        memory = memory_of(stream)
        skim(memory, heard)
        walk(memory, heard, stop, inputs_of(inputs, n))
        answers[n, : stop - heard] = answers_of(stream)[heard:stop]
    return inputs._asdict() | {"answers": answers, "style": styles}


def _transposed(stream: Stream, rng: np.random.Generator) -> Stream:
    events, bars, setting = stream
    sounding = events[EVENT.key] != REST
    low, high = events[EVENT.key].min(), events[EVENT.key, sounding].max(initial=0)
    shift = int(np.clip(rng.integers(-5, 7) * (rng.random() > 0.1), -low, REST - 1 - high))
    events[EVENT.key, sounding] += shift
    register = bars[:, BAR.top : BAR.bottom + 1]
    register[register >= 0] = np.clip(register[register >= 0] + shift, 0, REST - 1)
    if setting[SETTING.tonic] >= 0:
        setting[SETTING.tonic] = (setting[SETTING.tonic] + shift) % 12
    return stream


def _hide(stream: Stream, rng: np.random.Generator) -> None:
    bars = stream.bars
    if rng.random() < NO_PLAN_SHARE:
        bars[:, at.PLAN] = HIDDEN
    for (columns, share), draw in zip(_HIDDEN_PARTS, rng.random(len(_HIDDEN_PARTS)), strict=True):
        if draw < 2 * share:
            rows = np.flatnonzero(rng.random(len(bars)) < (1 if draw < share else 0.4))
            bars[rows[:, None], columns] = HIDDEN
    if rng.random() < 0.15:
        stream.setting[SETTING.pace] = HIDDEN


def _give(stream: Stream, window: Table, is_song: bool, rng: np.random.Generator) -> None:
    """Set the task of `harmonize`, or now and then of `infill`: for both hands, or for one."""
    given, (first, last) = stream.bars[:-2, BAR.given_hands], window
    if is_song:
        given[:] = 1 << VOICE
    elif rng.random() < GAP_SHARE:
        given[:] = rng.choice([0, 0, 1, 2])
        for start in range(first + int(rng.integers(2, 6)), last + 2, int(rng.integers(5, 10))):
            given[start : start + int(rng.integers(1, 3))] = at.CLOSED

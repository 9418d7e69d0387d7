"""Training examples: stretches of real pieces, each set as one of the model's tasks."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ritornello.models.base import Arrays
from ritornello.models.theme import layout as at
from ritornello.models.theme.analysis import planned_score
from ritornello.models.theme.encoding import Score, as_solo, as_song, bar_of, bare_score, is_sung
from ritornello.models.theme.layout import HIDDEN, REST, VOICE, Bytes, Table
from ritornello.models.theme.memory import REACH, Memory, fresh_memory
from ritornello.models.theme.steps import skim, walk
from ritornello.models.theme.views import empty_views, views_of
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
    ([at.CHORD, at.LATE_CHORD, at.BASS], 0.3),
    ([at.BASS], 0.2),
    ([at.RIGHT_NOTES, at.LEFT_NOTES, at.ONSETS], 0.1),
    ([at.ONSETS], 0.2),
    ([at.TOP, at.BOTTOM], 0.15),
    ([at.ECHO, at.ECHO_LAG, at.ECHO_SHIFT], 0.1),
    ([at.LOCAL_KEY], 0.1),
    ([at.LEVEL], 0.1),
)


class Example:
    """One piece in each of its forms, encoded when first needed."""

    def __init__(self, piece: Piece, styles: Bytes) -> None:
        self.piece, self.styles = piece, styles
        self.is_song = bool(is_sung(piece).any())

    @cached_property
    def bare(self) -> Score:
        return bare_score(for_scoring(self.piece))

    @cached_property
    def solo(self) -> Score:
        return planned_score(self.piece, as_solo(self.piece))

    @cached_property
    def song(self) -> Score:
        return planned_score(self.piece, as_song(self.piece))


def memory_of(score: Score) -> Memory:
    ahead = score.events[:, score.events[at.GIVEN] == 1]
    return fresh_memory(score.events, score.bars, ahead, score.setting)


def answers_of(score: Score) -> Ints:
    """The right choices [event, choice], or -1 where there is nothing to choose."""
    events = score.events
    last_gap = at.WAIT if score.bars[-3, at.TO_END] == 0 else -1  # only a plan knows of the end
    gaps = np.append(np.diff(events[at.TIME]), last_gap)
    length = at.LENGTH_CLASS[events[at.LENGTH]]
    answers = np.column_stack([events[at.KEY], length, gaps, events[at.HAND], events[at.LOUDNESS]])
    answers[events[at.GIVEN] == 1] |= [0, -1, 0, -1, -1]
    answers[events[at.KEY] == REST] |= [-1, -1, 0, -1, -1]
    return answers


def with_given(score: Score) -> Score:
    """Mark as given the notes of each bar's `GIVEN_HANDS`."""
    events = score.events.copy()
    hands = score.bars[bar_of(events, score.bars), at.GIVEN_HANDS]
    events[at.GIVEN] = hands >> np.maximum(events[at.HAND], 0) & (events[at.KEY] != REST)
    return score._replace(events=events)


def draw_batch(
    examples: Sequence[Example], shares: Floats, windows: int, steps: int, rng: np.random.Generator
) -> Arrays:
    """`windows` stretches of `steps` events, from pieces chosen by their `shares`."""
    views = empty_views(windows, steps)
    answers = np.full((windows, steps, CHOICES), -1)
    styles = np.zeros((windows, 1, len(examples[0].styles)), np.uint8)
    for n, chosen in enumerate(rng.choice(len(examples), windows, p=shares)):
        example = examples[chosen]
        is_bare = rng.random() < BARE_SHARE
        is_song = rng.random() < (SONG_SHARE if example.is_song else TOP_LINE_SHARE)
        score = example.bare if is_bare else example.song if is_song else example.solo
        count = score.events.shape[1]
        # Openings and endings are few, so they are drawn more than their share.
        latest = max(count - steps, 0)
        start = min(max(int(rng.integers(-steps // 3, latest + steps // 3 + 1)), 0), latest)
        heard = min(start, REACH)
        stop = heard + min(steps, count - start)
        events = score.events[:, start - heard : start + steps + 32]
        score = _transposed(Score(events.copy(), score.bars.copy(), score.setting.copy()), rng)
        if not is_bare:
            _hide(score, rng)
            _give(score, bar_of(events[:, [heard, stop - 1]], score.bars), is_song, rng)
            score = with_given(score)
            styles[n, 0] = example.styles * (rng.random(len(example.styles)) > 0.25)
        memory = memory_of(score)
        skim(memory, heard)
        walk(memory, heard, stop, views_of(views, n))
        answers[n, : stop - heard] = answers_of(score)[heard:stop]
    return views._asdict() | {"answers": answers, "style": styles}


def _transposed(score: Score, rng: np.random.Generator) -> Score:
    events, bars, setting = score
    sounding = events[at.KEY] != REST
    low, high = events[at.KEY].min(), events[at.KEY, sounding].max(initial=0)
    shift = int(np.clip(rng.integers(-5, 7) * (rng.random() > 0.1), -low, REST - 1 - high))
    events[at.KEY, sounding] += shift
    register = bars[:, at.TOP : at.BOTTOM + 1]
    register[register >= 0] = np.clip(register[register >= 0] + shift, 0, REST - 1)
    if setting[at.TONIC] >= 0:
        setting[at.TONIC] = (setting[at.TONIC] + shift) % 12
    return score


def _hide(score: Score, rng: np.random.Generator) -> None:
    bars = score.bars
    if rng.random() < NO_PLAN_SHARE:
        bars[:, at.PLAN] = HIDDEN
    for (columns, share), draw in zip(_HIDDEN_PARTS, rng.random(len(_HIDDEN_PARTS)), strict=True):
        if draw < 2 * share:
            rows = np.flatnonzero(rng.random(len(bars)) < (1 if draw < share else 0.4))
            bars[rows[:, None], columns] = HIDDEN
    if rng.random() < 0.15:
        score.setting[at.PACE] = HIDDEN


def _give(score: Score, window: Table, is_song: bool, rng: np.random.Generator) -> None:
    """Set the task of `harmonize`, or now and then of `infill`: for both hands, or for one."""
    given, (first, last) = score.bars[:-2, at.GIVEN_HANDS], window
    if is_song:
        given[:] = 1 << VOICE
    elif rng.random() < GAP_SHARE:
        given[:] = rng.choice([0, 0, 1, 2])
        for start in range(first + int(rng.integers(2, 6)), last + 2, int(rng.integers(5, 10))):
            given[start : start + int(rng.integers(1, 3))] = at.CLOSED

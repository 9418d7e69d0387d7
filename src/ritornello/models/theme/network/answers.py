"""The choices that a stream makes, which the network is asked to foresee."""

import numpy as np

from ritornello.models.fields import Fields
from ritornello.models.theme.encoding.events import bar_of
from ritornello.models.theme.encoding.grid import LENGTH_CLASS, REST, WAIT, Table
from ritornello.models.theme.encoding.tables import BAR, DRUMS, EVENT, SETTING, Stream, cells
from ritornello.music.instruments import FAMILIES
from ritornello.music.notes import Ints

CHOICE = Fields(key=1, length=1, gap=1, hand=1, loudness=1)
_WITH_HANDS = [FAMILIES.index(name) for name in ("keyboard", "organ", "harp")]


def has_hands(setting: Table) -> bool:
    return setting[SETTING.family] in _WITH_HANDS and not setting[SETTING.is_line]


def answers_of(stream: Stream) -> Ints:
    """The right choices [event, choice], or -1 where there is nothing to choose."""
    events = stream.events
    last_gap = WAIT if stream.bars[-3, BAR.to_end] == 0 else -1  # only a plan knows of the end
    gaps = np.append(np.diff(events[EVENT.time]), last_gap)
    key, length, hand, loudness = events[[EVENT.key, EVENT.length, EVENT.hand, EVENT.loudness]]
    answers = np.column_stack([key, LENGTH_CLASS[length], gaps, hand, loudness])
    answers[cells(events[EVENT.given] == 1, [CHOICE.length, CHOICE.hand, CHOICE.loudness])] = -1
    answers[cells(key == REST, np.arange(len(CHOICE)) != CHOICE.gap)] = -1
    if stream.setting[SETTING.role] == DRUMS:
        answers[:, CHOICE.length] = -1
    if not has_hands(stream.setting):
        answers[:, CHOICE.hand] = -1
    return answers


def with_given(stream: Stream) -> Stream:
    """Mark as given the notes of each bar's given hands."""
    events = stream.events.copy()
    hands = stream.bars[bar_of(events, stream.bars), BAR.given_hands]
    events[EVENT.given] = hands >> np.maximum(events[EVENT.hand], 0) & (events[EVENT.key] != REST)
    return stream._replace(events=events)

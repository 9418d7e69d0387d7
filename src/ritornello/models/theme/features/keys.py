"""What is known of each key before one is chosen.

Every fact is stated from the candidate's own point of view, so one set of weights serves all keys.
"""

import numpy as np

from ritornello.models.kernels import allocating, inner
from ritornello.models.theme.encoding.grid import KEYS, REST, Bytes
from ritornello.models.theme.encoding.tables import BAR, CLOSED, EVENT, SETTING
from ritornello.models.theme.features.inputs import FULL, KEY_FACTS, byte
from ritornello.models.theme.features.memory import HEARD, MARK, PER_KEY, SEARCHES, Memory, first_at
from ritornello.models.theme.features.recall import (
    STEADY_LAGS,
    best_by_note,
    propose_keys,
    steady_source,
)

_NEIGHBOURS = np.array([-12, -7, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 7, 12])
_CLOSE_BY = np.array([-12, -2, -1, 1, 2, 12])
NEARNESS = (FULL * np.exp(-np.arange(KEYS + 32) / 6)).astype(np.uint8)
RECENCY = (FULL * np.exp(-np.arange(512)[:, None] / [10, 100])).astype(np.uint8)
LOOK_AHEAD = 16  # given notes


@inner
def allow_keys(memory: Memory, i: int, now: int, allowed: Bytes) -> int:
    """Mark the keys that event `i` could have at time `now`, and count them."""
    events, ahead, given = memory.events, memory.ahead, memory.marks[MARK.next_given]
    ceiling = events[EVENT.key, i - 1] if i and events[EVENT.time, i - 1] == now else REST
    if memory.bars[memory.marks[MARK.bar], BAR.given_hands] == CLOSED:
        ceiling = 0
    due = (
        ahead[EVENT.key, given]
        if given < ahead.shape[1] and ahead[EVENT.time, given] == now
        else -1
    )
    floor = max(due + 1, memory.setting[SETTING.low])
    if memory.setting[SETTING.high] >= 0:
        ceiling = min(ceiling, memory.setting[SETTING.high] + 1)
    count = 0
    for key in range(KEYS):
        allowed[key] = key == due or (
            floor <= key < ceiling and memory.keys[PER_KEY.released, key] <= now
        )
        count += allowed[key]
    return count


@allocating
def recalled_keys(memory: Memory, i: int, facts: Bytes, allowed: Bytes) -> None:
    events, now = memory.events, memory.events[EVENT.time, i]
    for search in range(SEARCHES):
        j, strength = best_by_note(memory, i, search, HEARD.gap)
        if strength:
            key = (
                events[EVENT.key, j]
                if search < 2
                else events[EVENT.key, i - 1] + events[HEARD.step, j]
            )
            if 0 < key < REST:
                facts[key, KEY_FACTS.by_note + search] = strength
                if search >= 4:  # a step of the scale may be a semitone wider or narrower
                    facts[key - 1, KEY_FACTS.by_note + search] = strength // 2
                    facts[key + 1, KEY_FACTS.by_note + search] = strength // 2
    evidence = np.zeros((KEYS, 4), np.float32)
    propose_keys(memory, i, evidence)
    for column in range(4):
        above = 0  # a chord is chosen from the top, so a proposal waits for those above it
        for key in range(REST - 1, -1, -1):
            strength = byte(evidence[key, column])
            facts[key, KEY_FACTS.by_time + column], facts[key, KEY_FACTS.waiting + column] = (
                strength,
                above,
            )
            above = max(above, strength * allowed[key])
    for key in range(1, REST):
        facts[key, KEY_FACTS.proposed_below] = facts[key - 1, KEY_FACTS.by_time + 2]
        facts[key, KEY_FACTS.proposed_above] = facts[key + 1, KEY_FACTS.by_time + 2]
    for which in range(STEADY_LAGS):
        then, shift = steady_source(memory, now, which)
        j, strength = first_at(events, i, then), FULL
        while j < i and events[EVENT.time, j] == then:
            key = events[EVENT.key, j] + shift
            if 0 <= key < REST and allowed[key] and events[EVENT.key, j] != REST:
                facts[key, KEY_FACTS.steady + which], strength = strength, FULL // 2
            j += 1


@allocating
def surroundings(memory: Memory, i: int, facts: Bytes, anchors: Bytes) -> None:
    events, keys, marks, ahead = memory.events, memory.keys, memory.marks, memory.ahead
    now, plan, given = events[EVENT.time, i], memory.bars[marks[MARK.bar]], marks[MARK.next_given]
    anchors[0] = events[EVENT.key, i - 1] if i else REST
    anchors[1] = events[EVENT.key, marks[MARK.last_onset]] if i else REST
    anchors[2] = events[EVENT.key, marks[MARK.onset] - 1] if marks[MARK.onset] else REST
    next_given = ahead[EVENT.key, given] if given < ahead.shape[1] else -1
    landmarks = np.array(
        [anchors[0], anchors[1], anchors[2], plan[BAR.top], plan[BAR.bottom], next_given]
    )
    for key in range(REST):
        since, released = (
            min(now - keys[PER_KEY.struck, key], 511),
            now - keys[PER_KEY.released, key],
        )
        facts[key, KEY_FACTS.height] = 2 * key
        facts[key, KEY_FACTS.just_released] = FULL * (released == 0)
        facts[key, KEY_FACTS.struck_lately] = RECENCY[since, 0]
        facts[key, KEY_FACTS.struck_lately + 1] = RECENCY[since, 1]
        facts[key, KEY_FACTS.usage] = (
            FULL * keys[PER_KEY.strikes, key] / (keys[PER_KEY.strikes, key] + 2 + i / 40)
        )
        if since and released < 24:
            for n in range(len(_NEIGHBOURS)):
                if 0 <= key + _NEIGHBOURS[n] < REST:
                    facts[key + _NEIGHBOURS[n], KEY_FACTS.neighbours + n] = RECENCY[
                        2 * max(released, 0), 0
                    ]
        if released < 0:
            for n in range(len(_CLOSE_BY)):
                if 0 <= key + _CLOSE_BY[n] < REST:
                    facts[key + _CLOSE_BY[n], KEY_FACTS.held_close + n] = FULL
    for n in range(len(landmarks)):
        if 0 <= landmarks[n] < REST:
            for key in range(REST):
                facts[key, KEY_FACTS.landmarks + 2 * n + (key > landmarks[n])] = NEARNESS[
                    abs(key - landmarks[n])
                ]
    for n in range(2):
        limit = memory.setting[SETTING.low + n]
        for key in range(REST if limit >= 0 else 0):
            facts[key, KEY_FACTS.near_limit + n] = NEARNESS[abs(key - limit)]
    for j in range(min(given + LOOK_AHEAD, ahead.shape[1]) - 1, given - 1, -1):
        facts[ahead[EVENT.key, j], KEY_FACTS.given_ahead] = RECENCY[
            min(3 * (ahead[EVENT.time, j] - now), 511), 1
        ]

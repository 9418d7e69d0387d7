"""What is known of each key, and of each pitch class, before a key is chosen.

Every fact is stated from the candidate's own point of view, so one set of weights serves all keys.
"""

import numpy as np

from ritornello.models.kernels import kernel
from ritornello.models.theme.layout import (
    BAR_LENGTH,
    BASS,
    BEAT,
    BOTTOM,
    CHORD,
    CLOSED,
    DOWNBEAT,
    GIVEN_HANDS,
    KEY,
    KEYS,
    LATE_CHORD,
    LENGTH,
    LOCAL_KEY,
    REST,
    TIME,
    TONIC,
    TOP,
    Bytes,
)
from ritornello.models.theme.memory import (
    BAR,
    GAP,
    LAST_ONSET,
    NEXT_GIVEN,
    ONSET,
    RELEASED,
    SEARCHES,
    STEP,
    STRIKES,
    STRUCK,
    Memory,
    best_by_note,
    propose_keys,
)
from ritornello.models.theme.views import (
    BY_NOTE,
    BY_TIME,
    FULL,
    PROPOSALS,
    STEADY,
    STEADY_LAGS,
    byte,
    first_at,
    steady_source,
)
from ritornello.music.harmony import CHORD_MEMBERS
from ritornello.music.keys import MAJOR_SCALE

_OWN = PROPOSALS + 6
_NEIGHBOURS = np.array([-12, -7, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 7, 12])
_CLOSE_BY = np.array([-12, -2, -1, 1, 2, 12])
_IN_MAJOR = np.isin(np.arange(12), MAJOR_SCALE)
_NEARNESS = (FULL * np.exp(-np.arange(KEYS + 32) / 6)).astype(np.uint8)
_RECENCY = (FULL * np.exp(-np.arange(512)[:, None] / [10, 100])).astype(np.uint8)
_LOOK_AHEAD = 16  # given notes


@kernel
def allow_keys(memory: Memory, i: int, now: int, allowed: Bytes) -> int:
    """Mark the keys that event `i` could have at time `now`, and count them."""
    events, ahead, given = memory.events, memory.ahead, memory.marks[NEXT_GIVEN]
    ceiling = events[KEY, i - 1] if i and events[TIME, i - 1] == now else REST
    if memory.bars[memory.marks[BAR], GIVEN_HANDS] == CLOSED:
        ceiling = 0
    due = ahead[KEY, given] if given < ahead.shape[1] and ahead[TIME, given] == now else -1
    count = 0
    for key in range(KEYS):
        allowed[key] = key == due or (due < key < ceiling and memory.keys[RELEASED, key] <= now)
        count += allowed[key]
    return count


@kernel
def recalled_keys(memory: Memory, i: int, facts: Bytes, allowed: Bytes) -> None:
    events, now = memory.events, memory.events[TIME, i]
    for search in range(SEARCHES):
        j, strength = best_by_note(memory, i, search, GAP)
        if strength:
            key = events[KEY, j] if search < 2 else events[KEY, i - 1] + events[STEP, j]
            if 0 < key < REST:
                facts[key, BY_NOTE + search] = strength
                if search >= 4:  # a step of the scale may be a semitone wider or narrower
                    facts[key - 1, BY_NOTE + search] = strength // 2
                    facts[key + 1, BY_NOTE + search] = strength // 2
    evidence = np.zeros((KEYS, 4), np.float32)
    propose_keys(memory, i, evidence)
    for column in range(4):
        above = 0  # a chord is chosen from the top, so a proposal waits for those above it
        for key in range(REST - 1, -1, -1):
            strength = byte(evidence[key, column])
            facts[key, BY_TIME + column], facts[key, PROPOSALS + column] = strength, above
            above = max(above, strength * allowed[key])
    for key in range(1, REST):
        facts[key, PROPOSALS + 4] = facts[key - 1, BY_TIME + 2]
        facts[key, PROPOSALS + 5] = facts[key + 1, BY_TIME + 2]
    for which in range(STEADY_LAGS):
        then, shift = steady_source(memory, now, which)
        j, strength = first_at(events, i, then), FULL
        while j < i and events[TIME, j] == then:
            key = events[KEY, j] + shift
            if 0 <= key < REST and allowed[key] and events[KEY, j] != REST:
                facts[key, STEADY + which], strength = strength, FULL // 2
            j += 1


@kernel
def surroundings(memory: Memory, i: int, facts: Bytes, anchors: Bytes) -> None:
    events, keys, marks, ahead = memory.events, memory.keys, memory.marks, memory.ahead
    now, plan, given = events[TIME, i], memory.bars[marks[BAR]], marks[NEXT_GIVEN]
    anchors[0] = events[KEY, i - 1] if i else REST
    anchors[1] = events[KEY, marks[LAST_ONSET]] if i else REST
    anchors[2] = events[KEY, marks[ONSET] - 1] if marks[ONSET] else REST
    next_given = ahead[KEY, given] if given < ahead.shape[1] else -1
    landmarks = np.array([anchors[0], anchors[1], anchors[2], plan[TOP], plan[BOTTOM], next_given])
    for key in range(REST):
        since, released = min(now - keys[STRUCK, key], 511), now - keys[RELEASED, key]
        facts[key, _OWN] = 2 * key
        facts[key, _OWN + 1] = FULL * (released == 0)
        facts[key, _OWN + 2] = _RECENCY[since, 0]
        facts[key, _OWN + 3] = _RECENCY[since, 1]
        facts[key, _OWN + 4] = FULL * keys[STRIKES, key] / (keys[STRIKES, key] + 2 + i / 40)
        if since and released < 24:
            for n in range(len(_NEIGHBOURS)):
                if 0 <= key + _NEIGHBOURS[n] < REST:
                    facts[key + _NEIGHBOURS[n], _OWN + 18 + n] = _RECENCY[2 * max(released, 0), 0]
        if released < 0:
            for n in range(len(_CLOSE_BY)):
                if 0 <= key + _CLOSE_BY[n] < REST:
                    facts[key + _CLOSE_BY[n], _OWN + 33 + n] = FULL
    for n in range(len(landmarks)):
        if 0 <= landmarks[n] < REST:
            for key in range(REST):
                facts[key, _OWN + 5 + 2 * n + (key > landmarks[n])] = _NEARNESS[
                    abs(key - landmarks[n])
                ]
    for j in range(min(given + _LOOK_AHEAD, ahead.shape[1]) - 1, given - 1, -1):
        facts[ahead[KEY, j], _OWN + 17] = _RECENCY[min(3 * (ahead[TIME, j] - now), 511), 1]


@kernel
def harmony(memory: Memory, i: int, facts: Bytes) -> None:
    """Fill `facts` [pitch class, fact]: what sounds, has sounded, will sound and is planned."""
    ahead, given, now = memory.ahead, memory.marks[NEXT_GIVEN], memory.events[TIME, i]
    shares = np.zeros((6, 12), np.float32)
    for key in range(REST):
        if memory.keys[RELEASED, key] > now:
            shares[0, key % 12] += 0.6 if memory.keys[STRUCK, key] == now else 0.4
    for m in range(3):
        total = 0.2
        for c in range(12):
            total = max(total, memory.classes[m, c])
        for c in range(12):
            shares[1 + m, c] = memory.classes[m, c] / total
    for j in range(given, min(given + _LOOK_AHEAD, ahead.shape[1])):
        away = min(ahead[TIME, j] - now, 511)
        for m in range(2):
            weight = _RECENCY[away, m] / FULL * min(ahead[LENGTH, j] + 4, 20) / (20 + 20 * m)
            shares[4 + m, ahead[KEY, j] % 12] += weight
    for c in range(12):
        for n in range(4):
            share = byte(shares[(0, 1, 2, 4)[n], c])
            for step in range(12):
                facts[(c + 12 - step) % 12, 12 * n + step] = share
        facts[c, 48], facts[c, 49] = byte(shares[3, c]), byte(shares[5, c])
        facts[(c + 1) % 12, 50] = facts[(c + 11) % 12, 51] = byte(shares[3, c])

    tonic, bar = memory.setting[TONIC], memory.marks[BAR]
    if tonic < 0:
        return
    plan = memory.bars[bar]
    late = now - plan[DOWNBEAT] >= first_half(plan[BAR_LENGTH], plan[BEAT])
    chord = plan[LATE_CHORD if late else CHORD]
    following = memory.bars[bar + 1, CHORD] if late else plan[LATE_CHORD]
    for degree in range(12):
        row = facts[(tonic + degree) % 12]
        row[52 + degree] = FULL
        if chord >= 0:
            row[64], row[65] = FULL * CHORD_MEMBERS[chord, degree], FULL * (chord % 12 == degree)
            row[66] = FULL - row[64]
        if following >= 0:
            row[67] = FULL * CHORD_MEMBERS[following, degree]
        if plan[LOCAL_KEY] >= 0:
            above = (degree - plan[LOCAL_KEY]) % 12
            row[68] = FULL * _IN_MAJOR[(above + (9 if plan[LOCAL_KEY] >= 12 else 0)) % 12]
            row[69], row[70] = FULL * (above == 0), FULL * (above == 11)
        row[71] = FULL * (plan[BASS] == degree and not late)


@kernel
def first_half(bar_length: int, beat: int) -> int:
    """The slots under a bar's first chord: half of its beats, rounded up."""
    return (bar_length // beat + 1) // 2 * beat

"""Drawing each choice of a step from what is possible, and what two hands can play."""

import math
from typing import NamedTuple

import numpy as np

from ritornello.models.kernels import Singles, kernel
from ritornello.models.theme.encoding.tables import (
    BAR,
    EVENT,
    GAPS,
    HIDDEN,
    KEYS,
    LENGTHS,
    REST,
    SETTING,
    SIXTEENTH,
    VOICE,
    WAIT,
    Bytes,
)
from ritornello.models.theme.features.inputs import copy
from ritornello.models.theme.features.keys import allow_keys
from ritornello.models.theme.features.recall import (
    MARK,
    Memory,
)
from ritornello.music.harmony import CHORD_MEMBERS
from ritornello.music.notes import LEFT, RIGHT, Floats

RARE = 0.004
"""A choice less likely than this share of the likeliest is left out: one slip derails a phrase."""
_RECENT_NOTES = 12
_LOWEST_CEILING = 42  # the E flat above middle C: under a low melody there is too little room


class Rules(NamedTuple):
    span: int = 12  # semitones in one hand's chord
    fingers: int = 5
    grid: int = 1  # notes start on multiples of this many slots
    first: int = 0  # no new note before this slot
    last_chord: int = 2**31 - 1  # from this slot on, only the tonic triad


@kernel
def draw(logits: Singles, allowed: Bytes, temperature: float, chance: float) -> int:
    """One of the `allowed`, which is narrowed to those that had a chance."""
    top, total = -1e30, 0.0
    weights = np.zeros(len(logits))
    for c in range(len(logits)):
        if allowed[c]:
            top = max(top, logits[c])
    for c in range(len(logits)):
        odds = (logits[c] - top) / temperature
        allowed[c] = allowed[c] != 0 and odds > math.log(RARE)
        if allowed[c]:
            weights[c] = math.exp(odds)
            total += weights[c]
    chosen, left = 0, chance * total
    for c in range(len(logits)):
        if weights[c] and left >= 0:
            chosen, left = c, left - weights[c]
    return chosen


@kernel
def free_hands(memory: Memory, i: int, now: int, key: int, rules: Rules) -> int:
    """A bit for each hand that could add `key` to what it strikes at `now`."""
    events = memory.events
    hands: int = 0b11 & ~memory.bars[memory.marks[MARK.bar], BAR.given_hands]
    right = left = 0
    for j in range(memory.marks[MARK.onset], i):
        if events[EVENT.time, j] == now and events[EVENT.hand, j] in (RIGHT, LEFT):
            right, left = (
                right + (events[EVENT.hand, j] == RIGHT),
                left + (events[EVENT.hand, j] == LEFT),
            )
            if events[EVENT.key, j] - key > rules.span:
                hands &= ~(1 << events[EVENT.hand, j])
    if (
        left or right >= rules.fingers
    ):  # a chord is chosen from the top, and hands do not cross in it
        hands &= ~(1 << RIGHT)
    return hands & ~(1 << LEFT) if left >= rules.fingers else hands


@kernel
def playable_keys(memory: Memory, i: int, now: int, rules: Rules) -> Bytes:
    allowed = np.empty(KEYS, np.uint8)
    allow_keys(memory, i, now, allowed)
    ahead, given, sung = memory.ahead, memory.marks[MARK.next_given], memory.marks[MARK.last_voice]
    due = (
        ahead[EVENT.key, given]
        if given < ahead.shape[1] and ahead[EVENT.time, given] == now
        else -1
    )
    ceiling = REST
    if due >= 0 and ahead[EVENT.hand, given] == VOICE:
        ceiling = max(due, _LOWEST_CEILING)
    elif sung and memory.events[EVENT.time, sung] + memory.events[EVENT.length, sung] > now:
        ceiling = max(memory.events[EVENT.key, sung], _LOWEST_CEILING)
    triad = CHORD_MEMBERS[12 * memory.setting[SETTING.minor]]
    for key in range(REST):
        if allowed[key] and key != due:
            in_chord = now < rules.last_chord or triad[(key - memory.setting[SETTING.tonic]) % 12]
            fits = in_chord and key < ceiling and now >= rules.first and now % rules.grid == 0
            allowed[key] = fits and free_hands(memory, i, now, key, rules) != 0
    return allowed


@kernel
def choose_key(
    memory: Memory,
    i: int,
    logits: Singles,
    allowed: Bytes,
    rules: Rules,
    heat: float,
    chance: float,
) -> bool:
    """Set the key of event `i`, and say whether the rest of it is still to be chosen."""
    events, ahead, given = memory.events, memory.ahead, memory.marks[MARK.next_given]
    if events[EVENT.length, i]:
        return False
    copy(allowed, 0, playable_keys(memory, i, events[EVENT.time, i], rules))
    events[EVENT.key, i] = draw(logits, allowed, heat, chance)
    if given < ahead.shape[1] and (ahead[EVENT.time, given], ahead[EVENT.key, given]) == (
        events[EVENT.time, i],
        events[EVENT.key, i],
    ):
        for row in range(EVENT.width):
            events[row, i] = ahead[row, given]
        return False
    return True


@kernel
def choose_length(
    memory: Memory, i: int, logits: Singles, allowed: Bytes, heat: float, chance: float
) -> None:
    events, ahead = memory.events, memory.ahead
    now, has_triplets = events[EVENT.time, i], False
    for j in range(max(i - _RECENT_NOTES, 0), i + 1):
        has_triplets |= events[EVENT.time, j] % 6 in (2, 4)
    for c in range(5, len(LENGTHS)):  # from an eighth up, an end just off the beat is only clutter
        end = now + LENGTHS[c]
        allowed[c] = end % SIXTEENTH == 0 or (has_triplets and end % 4 == 0)
    length = LENGTHS[draw(logits, allowed, heat, chance)]
    for j in range(memory.marks[MARK.next_given], ahead.shape[1]):
        away = ahead[EVENT.time, j] - now
        if away >= length:
            break
        if ahead[EVENT.key, j] == events[EVENT.key, i]:  # the key must be free for the given note
            length = away
    events[EVENT.length, i] = length


@kernel
def choose_touch(
    memory: Memory, i: int, hands: Singles, loudness: Singles, rules: Rules, chances: Floats
) -> None:
    events = memory.events
    free = free_hands(memory, i, events[EVENT.time, i], events[EVENT.key, i], rules)
    hand = draw(hands, np.array([free & 1, free >> 1], np.uint8), 0.7, chances[0])
    events[EVENT.hand, i] = hand
    events[EVENT.loudness, i] = draw(
        loudness[hand], np.ones(loudness.shape[1], np.uint8), 1.0, chances[1]
    )


@kernel
def is_between_sixteenths(slot: int) -> bool:
    """Whether a time is neither a sixteenth nor a triplet eighth."""
    return slot % SIXTEENTH != 0 and slot % 4 != 0


@kernel
def choose_gap(
    memory: Memory,
    i: int,
    logits: Singles,
    allowed: Bytes,
    rules: Rules,
    heat: float,
    chance: float,
) -> int:
    """Begin event `i + 1`, and return its time."""
    events, ahead, given = memory.events, memory.ahead, memory.marks[MARK.next_given]
    now = events[EVENT.time, i]
    due = ahead[EVENT.time, given] if given < ahead.shape[1] else -1
    for gap in range(GAPS - 1):
        then = now + gap
        # One slip of a 32nd would otherwise carry on, with every later note just off the beat.
        strays = gap >= SIXTEENTH and is_between_sixteenths(now) and is_between_sixteenths(then)
        if then != due and (then < rules.first or then % rules.grid or strays):
            allowed[gap] = 0
    allowed[0] = playable_keys(memory, i + 1, now, rules).max()
    gap = draw(logits, allowed, heat, chance)
    events[EVENT.time, i + 1], events[EVENT.given, i + 1], events[EVENT.length, i + 1] = (
        now + gap,
        0,
        0,
    )
    if gap == WAIT:
        events[EVENT.key, i + 1], events[EVENT.length, i + 1] = REST, SIXTEENTH
        events[EVENT.hand, i + 1] = events[EVENT.loudness, i + 1] = HIDDEN
    return int(now + gap)

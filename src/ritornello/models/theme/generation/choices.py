"""Drawing each choice of a step from what is possible, what can be played, and what is asked."""

import math

import numpy as np

from ritornello.models.kernels import Singles, allocating, inner, kernel
from ritornello.models.theme.encoding.grid import (
    GAPS,
    KEYS,
    LENGTH_CLASS,
    LENGTH_COUNT,
    LENGTHS,
    LOUDNESS_LEVELS,
    REST,
    SIXTEENTH,
    WAIT,
    Bytes,
    Table,
)
from ritornello.models.theme.encoding.tables import BAR, DRUMS, EVENT, HIDDEN, SETTING
from ritornello.models.theme.features.inputs import CLASS_FACTS, KEY_FACTS, Inputs
from ritornello.models.theme.features.keys import allow_keys
from ritornello.models.theme.features.memory import MARK, Memory, first_at, wide
from ritornello.models.theme.generation.melody import add_line_prices, is_in, longest_bearable
from ritornello.models.theme.generation.rules import (
    ANY_TONE,
    GUIDE,
    MAY_STRIKE,
    MUST_STRIKE,
    NEVER_STRIKE,
    Rules,
)
from ritornello.models.theme.generation.steering import steer
from ritornello.models.theme.plan.profiles import PROFILE, TIME_CLASS, step_class
from ritornello.music.notes import LEFT, LOWEST_KEY, RIGHT, Floats

RARE = 0.004
"""A choice less likely than this share of the likeliest is left out: one slip derails a phrase."""
_RECENT_NOTES = 12
# The narrowest interval that is still clear below each key.
CLEAR = np.array([5, 3, 2])[np.digitize(np.arange(KEYS) + LOWEST_KEY, [47, 56])]
_UNCHORDAL_BELOW, _MUDDY, _LEFT_HANGING = 5.0, 6.0, 3.0
_FOREIGN, _LEANING = 4.0, 0.3  # outside the scale; and there, a semitone under a note of the chord
_LENGTH_CLASSES, _GAP_CLASSES = (
    TIME_CLASS[LENGTHS].astype(np.int32),
    TIME_CLASS[:GAPS].astype(np.int32),
)
# What it costs, in nats, to break a rule. Where every key breaks one, the cheapest gives way.
_OFF_TONE, _PARALLEL, _CROSSING, _FORBIDDEN = 30.0, 20.0, 10.0, 100.0


@allocating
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


@inner
def _log_mass(logits: Singles, allowed: Bytes) -> float:
    total = 1e-30
    for c in range(len(logits)):
        total += math.exp(min(np.float64(logits[c]), 80.0)) if allowed[c] else 0
    return math.log(total)


@inner
def free_hands(memory: Memory, i: int, now: int, key: int, guide: Table, rules: Rules) -> int:
    """A bit for each hand that could add `key` to what it strikes at `now`."""
    events, reach = memory.events, guide[now, GUIDE.reach]
    hands: int = (0b11 if rules.has_hands else 0b01) & ~memory.bars[
        memory.marks[MARK.bar], BAR.given_hands
    ]
    right, left = int(reach > 0), 0
    for j in range(memory.marks[MARK.onset], i):
        hand = events[EVENT.hand, j]
        if events[EVENT.time, j] == now and hand >= 0:
            right, left = right + (hand == RIGHT), left + (hand == LEFT)
            if events[EVENT.key, j] - key > rules.span:
                hands &= ~(1 << hand)
    # A chord is chosen from the top, and hands do not cross in it.
    if left or right >= rules.fingers or key < reach:
        hands &= ~(1 << RIGHT)
    return hands & ~(1 << LEFT) if left >= rules.fingers else hands


@allocating
def key_prices(memory: Memory, i: int, now: int, guide: Table, rules: Rules) -> Singles:
    """What the rules charge for each key as event `i` at time `now`."""
    allowed, prices = np.empty(KEYS, np.uint8), np.zeros(KEYS, np.float32)
    allow_keys(memory, i, now, allowed)
    ahead, given, row = memory.ahead, memory.marks[MARK.next_given], guide[now]
    is_due = given < ahead.shape[1] and ahead[EVENT.time, given] == now
    is_top = memory.events[EVENT.time, i - 1] != now or memory.events[EVENT.key, i - 1] == REST
    tones = (
        row[GUIDE.top_tones] if is_top and row[GUIDE.top_tones] != ANY_TONE else row[GUIDE.tones]
    )
    above = memory.events[EVENT.key, i - 1]
    unchordal = (
        0.1 * row[GUIDE.unchordal]
        if is_top
        else _UNCHORDAL_BELOW * (not rules.has_hands or row[GUIDE.reach] > 0) + 1.0
    )
    # One key alone is a main note, which the network's habits must not outbid.
    astray = _CROSSING * (3 if row[GUIDE.floor] == row[GUIDE.ceiling] else 1)
    may_lean = is_top and row[GUIDE.chord] != ANY_TONE
    is_open = now >= rules.first and row[GUIDE.onset] != NEVER_STRIKE
    for key in range(KEYS):
        if is_due and key == ahead[EVENT.key, given]:
            continue
        is_in_range = memory.setting[SETTING.low] <= key <= memory.setting[SETTING.high]
        is_playable = is_open and free_hands(memory, i, now, key, guide, rules) != 0
        prices[key] = (
            _FORBIDDEN * (4 * (not is_in_range) + 2 * (not allowed[key]))
            + _FORBIDDEN * ((not is_playable) + (not rules.scale >> key % 12 & 1))
            + _OFF_TONE * (not tones >> key % 12 & 1)
            + unchordal * (not row[GUIDE.chord] >> key % 12 & 1)
            + (_LEANING if may_lean and is_in(row[GUIDE.chord], key + 1) else _FOREIGN)
            * (not is_in(row[GUIDE.scale], key))
            + _MUDDY
            * (not is_top and above - key < CLEAR[above] and memory.setting[SETTING.role] != DRUMS)
            + astray * (not row[GUIDE.floor] <= key <= row[GUIDE.ceiling])
        )
    return prices


@kernel
def choose_key(
    memory: Memory,
    i: int,
    logits: Singles,
    inputs: Inputs,
    guide: Table,
    rules: Rules,
    steering: Singles,
    heat: float,
    chance: float,
) -> bool:
    """Set the key of event `i`, and say whether the rest of it is still to be chosen."""
    events, ahead, given = memory.events, memory.ahead, memory.marks[MARK.next_given]
    if events[EVENT.length, i]:
        return False
    now, allowed = wide(events[EVENT.time, i]), inputs.key_allowed[0]
    odds, bar = key_prices(memory, i, now, guide, rules), memory.bars[memory.marks[MARK.bar]]
    if rules.leap:
        add_line_prices(memory, i, now, guide, rules, odds)
    is_chordal = guide[now, GUIDE.tones] != ANY_TONE or (now - bar[BAR.line]) % bar[BAR.beat] == 0
    for key in range(KEYS):
        allowed[key] = key < REST
        if rules.leads_voices and inputs.keys[0, key, KEY_FACTS.parallel_perfect]:
            odds[key] += _PARALLEL
        if rules.doubling and is_chordal:
            odds[key] += rules.doubling * (not inputs.classes[0, key % 12, CLASS_FACTS.is_missing])
        odds[key] = logits[key] - odds[key]
    before, is_drum = wide(events[EVENT.key, i - 1]), memory.setting[SETTING.role] == DRUMS
    if is_drum or before != REST:
        steps = np.empty(KEYS, np.int32)
        for key in range(KEYS):
            steps[key] = step_class(key, before, events[EVENT.time, i - 1] == now, is_drum)
        steer(odds, allowed, steps, steering, PROFILE.span.steps)
    events[EVENT.key, i] = draw(odds, allowed, heat, chance)
    is_due = given < ahead.shape[1] and ahead[EVENT.time, given] == now
    if is_due and ahead[EVENT.key, given] == events[EVENT.key, i]:
        for row in range(EVENT.width):
            events[row, i] = ahead[row, given]
        return False
    return True


@kernel
def choose_length(
    memory: Memory,
    i: int,
    logits: Singles,
    inputs: Inputs,
    guide: Table,
    rules: Rules,
    steering: Singles,
    heat: float,
    chance: float,
) -> None:
    events, ahead, allowed = memory.events, memory.ahead, inputs.length_allowed[0]
    now, has_triplets = events[EVENT.time, i], False
    if memory.setting[SETTING.role] == DRUMS:
        events[EVENT.length, i] = 1
        return
    for j in range(max(i - _RECENT_NOTES, 0), i + 1):
        has_triplets |= events[EVENT.time, j] % 6 in (2, 4)
    limit, beat = guide[now, GUIDE.limit], memory.bars[memory.marks[MARK.bar], BAR.beat]
    if rules.leap:
        limit = min(
            limit,
            max(longest_bearable(guide, now, wide(events[EVENT.key, i]), wide(beat)), rules.grid),
        )
    for j in range(memory.marks[MARK.next_given], ahead.shape[1]):
        away = ahead[EVENT.time, j] - now
        if away >= limit:
            break
        if away and (
            ahead[EVENT.key, j] == events[EVENT.key, i] or memory.setting[SETTING.is_line]
        ):
            limit = away  # the key must be free for the given note
    longest = max(LENGTH_CLASS[limit] - (LENGTHS[LENGTH_CLASS[limit]] > limit), 0)
    hold = min(guide[now, GUIDE.hold], LENGTHS[longest])
    for c in range(LENGTH_COUNT):
        end = now + LENGTHS[c]
        # From an eighth up, an end just off the beat is only clutter.
        is_neat = LENGTHS[c] < 6 or end % SIXTEENTH == 0 or (has_triplets and end % 4 == 0)
        fits = is_neat and LENGTHS[c] % rules.grid == 0 and LENGTHS[c] >= hold
        allowed[c] = c == longest or (fits and c < longest)
    steer(logits, allowed, _LENGTH_CLASSES.copy(), steering, PROFILE.span.lengths)
    events[EVENT.length, i] = LENGTHS[draw(logits, allowed, heat, chance)]


@kernel
def choose_touch(
    memory: Memory,
    i: int,
    hands: Singles,
    loudness: Singles,
    guide: Table,
    rules: Rules,
    chances: Floats,
) -> None:
    events = memory.events
    now, key = wide(events[EVENT.time, i]), wide(events[EVENT.key, i])
    free = free_hands(memory, i, now, key, guide, rules)
    hand = (
        draw(hands, np.array([free & 1, free >> 1], np.uint8), 0.7, chances[0])
        if free
        else int(rules.has_hands)
    )
    events[EVENT.hand, i] = hand
    events[EVENT.loudness, i] = draw(
        loudness[hand], np.ones(LOUDNESS_LEVELS, np.uint8), 0.8, chances[1]
    )


@inner
def is_between_sixteenths(slot: int) -> bool:
    """Whether a time is neither a sixteenth nor a triplet eighth."""
    return slot % SIXTEENTH != 0 and slot % 4 != 0


@inner
def _notes_at(events: Table, count: int, time: int) -> int:
    first, stop = first_at(events, count, time), first_at(events, count, time + 1)
    return stop - first - int(stop > first and events[EVENT.key, first] == REST)


@kernel
def choose_gap(
    memory: Memory,
    i: int,
    logits: Singles,
    inputs: Inputs,
    guide: Table,
    rules: Rules,
    steering: Singles,
    heat: float,
    chance: float,
) -> None:
    """Begin event `i + 1`."""
    events, ahead, given = memory.events, memory.ahead, memory.marks[MARK.next_given]
    now, allowed = wide(events[EVENT.time, i]), inputs.gap_allowed[0]
    due = ahead[EVENT.time, given] if given < ahead.shape[1] else -1
    is_silent, is_forced = events[EVENT.key, i] == REST, False
    if guide[now, GUIDE.keeps_figure] and not is_silent and due != now:
        model = _notes_at(events, i + 1, now - guide[now, GUIDE.like])
        is_forced = model > _notes_at(events, i + 1, now)
        allowed[0] &= is_forced or not model
    if allowed[0] and due != now:
        cheapest = _FORBIDDEN
        for price in key_prices(memory, i + 1, now, guide, rules):
            cheapest = min(cheapest, price)
        allowed[0] = cheapest < (_FORBIDDEN if is_silent else _CROSSING)
    is_forced &= allowed[0] != 0
    bar = memory.bars[memory.marks[MARK.bar]]
    to_beat = (bar[BAR.line] - now) % bar[BAR.beat] if rules.is_square and not is_silent else 0
    moving_on = _log_mass(logits[1:], allowed[1:])
    for gap in range(is_forced, GAPS):
        then = now + gap
        onset = guide[then, GUIDE.onset] if then >= rules.first else NEVER_STRIKE
        if onset == MAY_STRIKE and guide[then, GUIDE.like] and (gap or is_silent):
            did = _notes_at(events, i + 1, then - guide[then, GUIDE.like])
            onset = MUST_STRIKE if did else NEVER_STRIKE
        if gap and gap == to_beat and guide[then, GUIDE.onset] != NEVER_STRIKE:
            onset = MUST_STRIKE
        # One slip of a 32nd would otherwise carry on, with every later note just off the beat.
        strays = gap >= SIXTEENTH and is_between_sixteenths(now) and is_between_sixteenths(then)
        if is_forced or (
            gap < WAIT
            and then != due
            and (onset == NEVER_STRIKE or (strays and onset != MUST_STRIKE))
        ):
            allowed[gap] = 0
        elif then == due or (onset == MUST_STRIKE and (gap or is_silent)):
            allowed[gap], is_forced = 1, True
    # Whether a chord is complete does not depend on when the rules let the next one come.
    logits[0] += _log_mass(logits[1:], allowed[1:]) - moving_on
    if rules.leap and not is_silent and not is_in(guide[now, GUIDE.chord], events[EVENT.key, i]):
        for gap in range(bar[BAR.beat] + 1, GAPS):
            logits[gap] -= _LEFT_HANGING
    if not is_silent:
        steer(logits, allowed, _GAP_CLASSES.copy(), steering, PROFILE.span.gaps)
    gap = draw(logits, allowed, heat, chance)
    events[EVENT.time, i + 1] = now + gap
    events[EVENT.given, i + 1] = events[EVENT.length, i + 1] = 0
    if gap == WAIT:
        events[EVENT.key, i + 1], events[EVENT.length, i + 1] = REST, SIXTEENTH
        events[EVENT.hand, i + 1] = events[EVENT.loudness, i + 1] = HIDDEN

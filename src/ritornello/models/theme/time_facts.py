"""What is known of each length that a note could have, and each gap that could follow it."""

from ritornello.models.kernels import Singles, kernel
from ritornello.models.theme.key_facts import allow_keys
from ritornello.models.theme.layout import (
    BAR_LENGTH,
    BEAT,
    CLOSED,
    DOWNBEAT,
    ECHO,
    ECHO_LAG,
    GAPS,
    GIVEN_HANDS,
    KEY,
    LENGTH,
    LENGTH_CLASS,
    LENGTH_COUNT,
    LENGTHS,
    LINE,
    LONGEST,
    REST,
    SIXTEENTH,
    SIXTEENTHS_ONLY,
    TIME,
    WAIT,
    Bytes,
)
from ritornello.models.theme.memory import (
    BAR,
    EXACT,
    GAP,
    LAST_EVENT,
    NEXT_GIVEN,
    ONSET,
    RELEASED,
    SEARCHES,
    Memory,
    best_by_note,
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

ON_LINE, ON_BEAT, ON_EIGHTH, ON_SIXTEENTH, ON_TRIPLET, PAST_LINE, RELEASE, ON_GIVEN, OWN = range(
    PROPOSALS, PROPOSALS + 9
)


@kernel
def metrical(memory: Memory, now: int, slots: int, facts: Bytes) -> int:
    """Say where the time `slots` from `now` falls in its bar, and return that bar."""
    bar: int = memory.marks[BAR]
    bars, time = memory.bars, now + slots
    while bar + 1 < len(bars) and bars[bar + 1, LINE] <= time:
        bar += 1
    place = time - bars[bar, DOWNBEAT]
    facts[ON_LINE] = FULL * (place % bars[bar, BAR_LENGTH] == 0)
    facts[ON_BEAT] = FULL * (place % bars[bar, BEAT] == 0)
    facts[ON_EIGHTH] = FULL * (place % 6 == 0)
    facts[ON_SIXTEENTH] = FULL * (place % 3 == 0)
    facts[ON_TRIPLET] = FULL * (place % 4 == 0)
    facts[PAST_LINE] = FULL * (time > bars[memory.marks[BAR] + 1, LINE])
    return bar


@kernel
def length_facts(memory: Memory, i: int, evidence: Singles, facts: Bytes, allowed: Bytes) -> None:
    events, keys, ahead = memory.events, memory.keys, memory.ahead
    now, key = events[TIME, i], events[KEY, i]
    for c in range(LENGTH_COUNT):
        allowed[c] = LENGTHS[c] % SIXTEENTH == 0 or not memory.setting[SIXTEENTHS_ONLY]
        if allowed[c]:
            metrical(memory, now, LENGTHS[c], facts[c])
            for column in range(4):
                facts[c, BY_TIME + column] = byte(evidence[LENGTHS[c], column])
    for search in range(SEARCHES):
        j, strength = best_by_note(memory, i, search, EXACT + search // 2 if search < 6 else GAP)
        if strength:
            facts[LENGTH_CLASS[events[LENGTH, j]], BY_NOTE + search] = strength
    for which in range(STEADY_LAGS):
        then, shift = steady_source(memory, now, which)
        j, nearest, distance = first_at(events, i, then), -1, REST
        while j < i and events[TIME, j] == then:
            if abs(events[KEY, j] + shift - key) < distance:
                nearest, distance = j, abs(events[KEY, j] + shift - key)
            j += 1
        if nearest >= 0:
            facts[LENGTH_CLASS[events[LENGTH, nearest]], STEADY + which] = (
                4 * FULL // (4 + distance)
            )
    for other in range(REST):
        if 0 < keys[RELEASED, other] - now <= LONGEST:
            facts[LENGTH_CLASS[keys[RELEASED, other] - now], RELEASE] = FULL
        if -6 < keys[RELEASED, other] - now <= 0 and abs(other - key) < 8:  # the same voice, likely
            c = LENGTH_CLASS[events[LENGTH, keys[LAST_EVENT, other]]]
            facts[c, OWN] = max(facts[c, OWN], FULL - 24 * abs(other - key))
    for j in range(memory.marks[NEXT_GIVEN], ahead.shape[1]):
        if ahead[TIME, j] - now > WAIT:
            break
        if ahead[TIME, j] > now:
            facts[LENGTH_CLASS[ahead[TIME, j] - now], ON_GIVEN] = FULL
    if i:
        facts[LENGTH_CLASS[events[LENGTH, i - 1]], OWN + 1 + (events[GAP, i] == 0)] = FULL
        if keys[LAST_EVENT, key]:
            facts[LENGTH_CLASS[events[LENGTH, keys[LAST_EVENT, key]]], OWN + 3] = FULL
        facts[LENGTH_CLASS[events[GAP, memory.marks[ONSET]]], OWN + 4] = FULL


@kernel
def gap_facts(
    memory: Memory, i: int, evidence: Singles, facts: Bytes, allowed: Bytes, spare: Bytes
) -> None:
    """Facts about the gap from event `i` to the next. `spare` has a byte for each key."""
    events, ahead, bars, marks = memory.events, memory.ahead, memory.bars, memory.marks
    now, given = events[TIME, i], marks[NEXT_GIVEN]
    due = ahead[TIME, given] - now if given < ahead.shape[1] else 2 * WAIT
    last_release = 0
    for key in range(REST):
        left = memory.keys[RELEASED, key] - now
        last_release = max(last_release, left)
        if 0 < left <= WAIT:
            facts[left, RELEASE] = min(facts[left, RELEASE] + FULL // 2, FULL)
    for gap in range(GAPS):
        allowed[gap] = gap <= due and (gap % SIXTEENTH == 0 or not memory.setting[SIXTEENTHS_ONLY])
        if allowed[gap]:
            bar = metrical(memory, now, gap, facts[gap])
            allowed[gap] = bars[bar, GIVEN_HANDS] != CLOSED or gap in (due, WAIT)
            facts[gap, ON_GIVEN] = FULL * (gap == due)
            facts[gap, OWN] = FULL * (gap > last_release)
            for column in range(4):
                facts[gap, BY_TIME + column] = byte(evidence[gap, column])
    allowed[0] = allow_keys(memory, i + 1, now, spare) > 0
    facts[min(events[LENGTH, i], WAIT), OWN + 1] = FULL
    facts[events[GAP, marks[ONSET]], OWN + 2] = FULL
    for search in range(SEARCHES):
        j, strength = best_by_note(memory, i + 1, search, -1)
        if strength:
            facts[events[GAP, j], BY_NOTE + search] = strength
    for which in range(STEADY_LAGS):
        then, shift = steady_source(memory, now, which)
        j, strength = first_at(events, i + 1, then), FULL
        while j <= i and events[TIME, j] - then < WAIT and strength > 40:
            gap = events[TIME, j] - then
            if not facts[gap, STEADY + which] and (gap or events[KEY, j] + shift < events[KEY, i]):
                facts[gap, STEADY + which], strength = strength, strength // 2
            j += 1
    following = marks[BAR] + 1  # the bar to come may echo another one than this
    if bars[following, ECHO] > 0 and 0 < bars[following, ECHO_LAG] <= following:
        then = bars[following - bars[following, ECHO_LAG], DOWNBEAT]
        j = first_at(events, i + 1, then)
        if j <= i and 0 < events[TIME, j] - then + bars[following, LINE] - now < WAIT:
            facts[events[TIME, j] - then + bars[following, LINE] - now, OWN + 3] = FULL

"""What is known of each length that a note could have, and each gap that could follow it."""

from ritornello.models.kernels import Singles, inner
from ritornello.models.theme.encoding.grid import (
    GAPS,
    LENGTH_CLASS,
    LENGTH_COUNT,
    LENGTHS,
    LONGEST,
    REST,
    SIXTEENTH,
    WAIT,
    Bytes,
)
from ritornello.models.theme.encoding.tables import BAR, CLOSED, EVENT, SETTING
from ritornello.models.theme.features.inputs import (
    FULL,
    GAP_FACTS,
    LENGTH_FACTS,
    TIME_FACTS,
    byte,
    copy,
)
from ritornello.models.theme.features.keys import allow_keys
from ritornello.models.theme.features.memory import HEARD, MARK, PER_KEY, SEARCHES, Memory, first_at
from ritornello.models.theme.features.recall import STEADY_LAGS, best_by_note, steady_source


@inner
def metrical(memory: Memory, now: int, slots: int, facts: Bytes) -> int:
    """Say where the time `slots` from `now` falls and what happens there, and return its bar."""
    bar: int = memory.marks[MARK.bar]
    bars, time = memory.bars, now + slots
    while bar + 1 < len(bars) and bars[bar + 1, BAR.line] <= time:
        bar += 1
    place = time - bars[bar, BAR.downbeat]
    facts[TIME_FACTS.on_line] = FULL * (place % bars[bar, BAR.length] == 0)
    facts[TIME_FACTS.on_beat] = FULL * (place % bars[bar, BAR.beat] == 0)
    facts[TIME_FACTS.on_eighth] = FULL * (place % 6 == 0)
    facts[TIME_FACTS.on_sixteenth] = FULL * (place % 3 == 0)
    facts[TIME_FACTS.on_triplet] = FULL * (place % 4 == 0)
    facts[TIME_FACTS.past_line] = FULL * (time > bars[memory.marks[MARK.bar] + 1, BAR.line])
    copy(facts, TIME_FACTS.others_strike, memory.outlook[slots])
    return bar


@inner
def length_facts(memory: Memory, i: int, evidence: Singles, facts: Bytes, allowed: Bytes) -> None:
    events, keys, ahead = memory.events, memory.keys, memory.ahead
    now, key = events[EVENT.time, i], events[EVENT.key, i]
    for c in range(LENGTH_COUNT):
        allowed[c] = LENGTHS[c] % SIXTEENTH == 0 or not memory.setting[SETTING.sixteenths_only]
        if allowed[c]:
            metrical(memory, now, LENGTHS[c], facts[c])
            for column in range(4):
                facts[c, TIME_FACTS.by_time + column] = byte(evidence[LENGTHS[c], column])
    for search in range(SEARCHES):
        j, strength = best_by_note(
            memory, i, search, HEARD.exact + search // 2 if search < 6 else HEARD.gap
        )
        if strength:
            facts[LENGTH_CLASS[events[EVENT.length, j]], TIME_FACTS.by_note + search] = strength
    for which in range(STEADY_LAGS):
        then, shift = steady_source(memory, now, which)
        j, nearest, distance = first_at(events, i, then), -1, REST
        while j < i and events[EVENT.time, j] == then:
            if abs(events[EVENT.key, j] + shift - key) < distance:
                nearest, distance = j, abs(events[EVENT.key, j] + shift - key)
            j += 1
        if nearest >= 0:
            facts[LENGTH_CLASS[events[EVENT.length, nearest]], TIME_FACTS.steady + which] = (
                4 * FULL // (4 + distance)
            )
    for other in range(REST):
        if 0 < keys[PER_KEY.released, other] - now <= LONGEST:
            facts[LENGTH_CLASS[keys[PER_KEY.released, other] - now], TIME_FACTS.on_release] = FULL
        if (
            -6 < keys[PER_KEY.released, other] - now <= 0 and abs(other - key) < 8
        ):  # the same voice, likely
            c = LENGTH_CLASS[events[EVENT.length, keys[PER_KEY.last_event, other]]]
            facts[c, LENGTH_FACTS.as_voice] = max(
                facts[c, LENGTH_FACTS.as_voice], FULL - 24 * abs(other - key)
            )
    for j in range(memory.marks[MARK.next_given], ahead.shape[1]):
        if ahead[EVENT.time, j] - now > WAIT:
            break
        if ahead[EVENT.time, j] > now:
            facts[LENGTH_CLASS[ahead[EVENT.time, j] - now], TIME_FACTS.on_given] = FULL
    if i:
        facts[
            LENGTH_CLASS[events[EVENT.length, i - 1]],
            LENGTH_FACTS.as_last + (events[HEARD.gap, i] == 0),
        ] = FULL
        if keys[PER_KEY.last_event, key]:
            facts[
                LENGTH_CLASS[events[EVENT.length, keys[PER_KEY.last_event, key]]],
                LENGTH_FACTS.as_key,
            ] = FULL
        facts[
            LENGTH_CLASS[events[HEARD.gap, memory.marks[MARK.onset]]], LENGTH_FACTS.as_last_gap
        ] = FULL


@inner
def gap_facts(
    memory: Memory, i: int, evidence: Singles, facts: Bytes, allowed: Bytes, spare: Bytes
) -> None:
    """Facts about the gap from event `i` to the next. `spare` has a byte for each key."""
    events, ahead, bars, marks = memory.events, memory.ahead, memory.bars, memory.marks
    now, given = events[EVENT.time, i], marks[MARK.next_given]
    due = ahead[EVENT.time, given] - now if given < ahead.shape[1] else 2 * WAIT
    last_release = 0
    for key in range(REST):
        left = memory.keys[PER_KEY.released, key] - now
        last_release = max(last_release, left)
        if 0 < left <= WAIT:
            facts[left, TIME_FACTS.on_release] = min(
                facts[left, TIME_FACTS.on_release] + FULL // 2, FULL
            )
    for gap in range(GAPS):
        allowed[gap] = gap <= due and (
            gap % SIXTEENTH == 0 or not memory.setting[SETTING.sixteenths_only]
        )
        if allowed[gap]:
            bar = metrical(memory, now, gap, facts[gap])
            allowed[gap] = bars[bar, BAR.given_hands] != CLOSED or gap in (due, WAIT)
            if memory.setting[SETTING.is_line] and gap < min(last_release, WAIT):
                allowed[gap] = 0
            facts[gap, TIME_FACTS.on_given] = FULL * (gap == due)
            facts[gap, GAP_FACTS.silent] = FULL * (gap > last_release)
            for column in range(4):
                facts[gap, TIME_FACTS.by_time + column] = byte(evidence[gap, column])
    is_held = memory.setting[SETTING.is_line] and last_release > 0
    allowed[0] = not is_held and allow_keys(memory, i + 1, now, spare) > 0
    facts[min(events[EVENT.length, i], WAIT), GAP_FACTS.as_length] = FULL
    facts[events[HEARD.gap, marks[MARK.onset]], GAP_FACTS.as_last_gap] = FULL
    for search in range(SEARCHES):
        j, strength = best_by_note(memory, i + 1, search, -1)
        if strength:
            facts[events[HEARD.gap, j], TIME_FACTS.by_note + search] = strength
    for which in range(STEADY_LAGS):
        then, shift = steady_source(memory, now, which)
        j, strength = first_at(events, i + 1, then), FULL
        while j <= i and events[EVENT.time, j] - then < WAIT and strength > 40:
            gap = events[EVENT.time, j] - then
            if not facts[gap, TIME_FACTS.steady + which] and (
                gap or events[EVENT.key, j] + shift < events[EVENT.key, i]
            ):
                facts[gap, TIME_FACTS.steady + which], strength = strength, strength // 2
            j += 1
    following = marks[MARK.bar] + 1  # the bar to come may echo another one than this
    if bars[following, BAR.echo] > 0 and 0 < bars[following, BAR.echo_lag] <= following:
        then = bars[following - bars[following, BAR.echo_lag], BAR.downbeat]
        j = first_at(events, i + 1, then)
        if j <= i and 0 < events[EVENT.time, j] - then + bars[following, BAR.line] - now < WAIT:
            facts[
                events[EVENT.time, j] - then + bars[following, BAR.line] - now, GAP_FACTS.next_echo
            ] = FULL

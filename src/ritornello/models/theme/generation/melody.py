"""How a line moves: what it costs, in nats, to leave the scale, or a dissonance unresolved."""

from ritornello.models.kernels import Singles, inner
from ritornello.models.theme.encoding.grid import KEYS, LONGEST, REST, Table
from ritornello.models.theme.encoding.tables import BAR, EVENT
from ritornello.models.theme.features.memory import MARK, Memory, first_at
from ritornello.models.theme.generation.rules import GUIDE, Rules


@inner
def is_in(mask: int, key: int) -> bool:
    return mask >> key % 12 & 1 == 1


@inner
def add_line_prices(
    memory: Memory, i: int, now: int, guide: Table, rules: Rules, prices: Singles
) -> None:
    """A note outside the chord is brief, and comes and goes by step. Wide leaps are few."""
    events, bar = memory.events, memory.bars[memory.marks[MARK.bar]]
    chord, before, then = (
        guide[now, GUIDE.chord],
        events[EVENT.key, i - 1],
        events[EVENT.time, i - 1],
    )
    is_joined = before != REST and now - then - events[EVENT.length, i - 1] <= bar[BAR.beat]
    is_tense = is_joined and not is_in(guide[then, GUIDE.chord], before)
    is_foreign = is_joined and not is_in(guide[then, GUIDE.scale], before)
    is_falling = i > 1 and events[EVENT.key, i - 2] == before + 1
    model = first_at(events, i, now - guide[now, GUIDE.like])
    will_last = (
        guide[now, GUIDE.like] > 0 and model < i and events[EVENT.length, model] > bar[BAR.beat]
    )
    for key in range(KEYS):
        leap = abs(key - before) if is_joined else 0
        price = (1.5 + 0.5 * (min(leap, 12) - rules.leap)) * (leap > rules.leap)
        price += 4.5 * (leap > 12) + 1.5 * (leap in (6, 10, 11))
        price += rules.repeating * (key == before)
        if is_foreign:
            price += 6.0 * (key != before + 1 and not (is_falling and key == before - 1))
        elif is_tense:
            price += (
                1.5 * (leap == 0 and not is_in(chord, key)) + 2.5 * (leap > 2) + 2.5 * (leap > 4)
            )
        if not is_in(chord, key):
            price += 1.0 * is_tense + 1.5 * (leap > 2) + 1.0 * (leap > 4) + 3.0 * will_last
            price += 1.5 * (not is_joined)
        prices[key] += rules.strictness * price


@inner
def longest_bearable(guide: Table, now: int, key: int, beat: int) -> int:
    """How long a key may sound, so that it clashes with the chords for no more than a beat."""
    for away in range(min(LONGEST, len(guide) - now)):
        if not is_in(guide[now + away, GUIDE.chord], key):
            return away + (beat if is_in(guide[now + away, GUIDE.scale], key) or not away else 0)
    return LONGEST

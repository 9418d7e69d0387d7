"""What the other parts strike, hold and do next, as each candidate key and time sees it."""

import numpy as np

from ritornello.models.kernels import allocating, inner
from ritornello.models.theme.encoding.grid import LONGEST, REST, SIXTEENTH, WAIT, Bytes, Table
from ritornello.models.theme.encoding.tables import (
    BASS,
    CHORD,
    CHORDS,
    DRUMS,
    EVENT,
    INNER,
    OTHER,
    PHRASE,
    SOLO,
    TUNE,
)
from ritornello.models.theme.features.harmony import by_interval
from ritornello.models.theme.features.inputs import (
    CLASS_FACTS,
    ENSEMBLE,
    FULL,
    KEY_FACTS,
    STRIP,
    byte,
    clear,
)
from ritornello.models.theme.features.keys import NEARNESS, RECENCY
from ritornello.models.theme.features.memory import LINKED, MARK, OUTLOOK, Memory, first_at
from ritornello.music.notes import LOWEST_KEY

_KICKS = (35 - LOWEST_KEY, 36 - LOWEST_KEY)
_SNARES = (37 - LOWEST_KEY, 38 - LOWEST_KEY, 39 - LOWEST_KEY, 40 - LOWEST_KEY)


@inner
def look_ahead(memory: Memory, now: int) -> None:
    """Fill the outlook from `now` on."""
    others, outlook, marks = memory.others, memory.outlook, memory.marks
    clear(outlook.reshape(-1))
    for j in range(first_at(others, others.shape[1], now - LONGEST), others.shape[1]):
        wait, role, key = others[OTHER.time, j] - now, others[OTHER.role, j], others[OTHER.key, j]
        if wait > LONGEST:
            break
        end = wait + others[OTHER.length, j]
        if role != DRUMS and 0 < end <= LONGEST:
            outlook[end, OUTLOOK.others_release] = FULL
        if role in (SOLO, TUNE):
            for slot in range(max(wait, 0), min(end, LONGEST + 1)):
                outlook[slot, OUTLOOK.tune_sounds] = FULL
        if wait < 0:
            continue
        row = outlook[wait]
        if role == DRUMS:
            row[OUTLOOK.kick] |= FULL * (key in _KICKS)
            row[OUTLOOK.snare] |= FULL * (key in _SNARES)
        elif others[LINKED.is_top, j]:
            shared, total = memory.together[others[OTHER.part, j]]
            partner = byte((shared / (total + 1)) ** 2)
            row[OUTLOOK.partner_strikes] = max(row[OUTLOOK.partner_strikes], partner)
            row[OUTLOOK.others_strike] += (FULL - row[OUTLOOK.others_strike]) // 2
            row[OUTLOOK.tune_strikes] |= FULL * (role in (SOLO, TUNE))
            row[OUTLOOK.bass_strikes] |= FULL * (role == BASS)
            row[OUTLOOK.chords_strike] |= FULL * (role in (INNER, CHORDS))

    for n in range(marks[MARK.chord] + 1, len(memory.chords)):
        wait = memory.chords[n, CHORD.start] - now
        if wait > LONGEST:
            break
        outlook[wait, OUTLOOK.on_change] = FULL
    phrase = marks[MARK.phrase]
    for on, past, time in (
        (OUTLOOK.on_change, OUTLOOK.past_change, memory.chords[marks[MARK.chord] + 1, CHORD.start]),
        (OUTLOOK.on_arrival, OUTLOOK.past_arrival, memory.phrases[phrase, PHRASE.arrival]),
        (OUTLOOK.on_phrase, OUTLOOK.past_phrase, memory.phrases[phrase + 1, PHRASE.start]),
    ):
        for slot in range(time - now if time > now else LONGEST + 1, LONGEST + 1):
            outlook[slot, on if slot == time - now else past] = FULL


@inner
def ensemble_context(memory: Memory, now: int, out: Bytes) -> None:
    others, outlook = memory.others, memory.outlook
    for j in range(first_at(others, others.shape[1], now - WAIT), others.shape[1]):
        if others[OTHER.time, j] > now + WAIT:
            break
        out[ENSEMBLE.roles + others[OTHER.role, j]] = FULL
    for field, column in (
        (ENSEMBLE.tune, OUTLOOK.tune_strikes),
        (ENSEMBLE.bass, OUTLOOK.bass_strikes),
        (ENSEMBLE.chords, OUTLOOK.chords_strike),
        (ENSEMBLE.kick, OUTLOOK.kick),
        (ENSEMBLE.snare, OUTLOOK.snare),
    ):
        for slot in range(STRIP * SIXTEENTH):
            out[field + slot // SIXTEENTH] |= outlook[slot, column]


@allocating
def against_others(memory: Memory, i: int, keys: Bytes, classes: Bytes) -> None:
    """Fill in what each key and pitch class would make with the pitched notes of the others."""
    others, now = memory.others, memory.events[EVENT.time, i]
    mine = memory.events[EVENT.key, memory.marks[MARK.last_onset]]
    shares = np.zeros((5, 12), np.float32)  # struck, sounding, soon, later, before
    tune = next_tune = lowest = -1
    for j in range(first_at(others, others.shape[1], now - LONGEST), others.shape[1]):
        wait, role, key = others[OTHER.time, j] - now, others[OTHER.role, j], others[OTHER.key, j]
        if wait > WAIT:
            break
        if role == DRUMS:
            continue
        length, leads = others[OTHER.length, j], role in (SOLO, TUNE) and others[LINKED.is_top, j]
        weight = min(length + 4, 20) / 20
        if wait > 0:
            shares[2, key % 12] += weight * RECENCY[wait, 0] / FULL * 1.5
            shares[3, key % 12] += weight * RECENCY[3 * wait, 1] / FULL / 2
            next_tune = j if leads and next_tune < 0 else next_tune
        elif wait + length <= 0:
            shares[4, key % 12] += weight * RECENCY[-wait - length, 0] / FULL
        else:
            shares[0, key % 12] += 0.6 * (wait == 0)
            shares[1, key % 12] += 0.6 * weight + 0.1
            keys[key, KEY_FACTS.other_holds if wait else KEY_FACTS.other_strikes] = FULL
            tune = j if leads else tune
            lowest = j if lowest < 0 or key < others[OTHER.key, lowest] else lowest
            _parallels(mine, key, _move(others, j, now), keys)
    for c in range(12):
        for n in range(3):
            by_interval(classes, CLASS_FACTS.others_struck + 12 * n, c, byte(shares[n, c]))
        classes[c, CLASS_FACTS.others_later] = byte(shares[3, c])
        classes[c, CLASS_FACTS.others_before] = byte(shares[4, c])
    if lowest >= 0:
        _spacing(keys)
    for j, interval, motion in (
        (tune, CLASS_FACTS.above_tune, KEY_FACTS.with_tune),
        (lowest, CLASS_FACTS.above_bass, KEY_FACTS.with_bass),
    ):
        if j >= 0:
            move = _move(others, j, now)
            for c in range(12):
                classes[c, interval + (c - others[OTHER.key, j]) % 12] = FULL
            for key in range(REST if move and mine != REST else 0):
                keys[key, motion + ((key - mine) * move < 0)] = FULL * (key != mine)
    for key in range(REST):
        if tune >= 0:
            above = key - others[OTHER.key, tune]
            keys[key, KEY_FACTS.near_tune + (above > 0)] = NEARNESS[abs(above)]
            keys[key, KEY_FACTS.above_tune] = FULL * (above > 0)
        if next_tune >= 0:
            keys[key, KEY_FACTS.near_next_tune] = NEARNESS[abs(key - others[OTHER.key, next_tune])]


@inner
def _move(others: Table, j: int, now: int) -> int:
    """The step by which another part's line has reached note `j`, if it does so just now."""
    before = others[LINKED.previous, j]
    if before < 0 or others[OTHER.time, j] != now:
        return 0
    return int(others[OTHER.key, j] - others[OTHER.key, before])


@inner
def _parallels(mine: int, key: int, move: int, keys: Bytes) -> None:
    if not move or mine == REST or not 0 < mine + move < REST - 1:
        return
    interval = abs(mine + move - key) % 12
    if interval in (0, 7):
        keys[mine + move, KEY_FACTS.parallel_perfect] = FULL
    elif interval in (3, 4, 8, 9):
        wider = 1 if (interval in (3, 8)) == (mine + move > key) else -1
        keys[mine + move, KEY_FACTS.parallel_imperfect] = FULL
        keys[mine + move + wider, KEY_FACTS.parallel_imperfect] = FULL


@inner
def _spacing(keys: Bytes) -> None:
    """Tell each key of the others' notes below it, and then of those above."""
    for first, step, near, many in (
        (0, 1, KEY_FACTS.other_below, KEY_FACTS.count_below),
        (REST - 1, -1, KEY_FACTS.other_above, KEY_FACTS.count_above),
    ):
        count = distance = 0
        for n in range(REST):
            row, distance = keys[first + step * n], distance + 1
            if count:
                row[near], row[many] = NEARNESS[distance], FULL * count // (count + 1)
                if distance <= 2:
                    row[KEY_FACTS.clashes + distance - 1] = FULL
            if row[KEY_FACTS.other_strikes] or row[KEY_FACTS.other_holds]:
                count, distance = count + 1, 0

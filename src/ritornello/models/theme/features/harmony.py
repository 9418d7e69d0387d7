"""What is known of each pitch class: what sounds, has sounded, will sound and is planned."""

import numpy as np

from ritornello.models.kernels import allocating, inner
from ritornello.models.theme.encoding.grid import REST, Bytes, Table
from ritornello.models.theme.encoding.tables import BAR, CHORD, EVENT, PHRASE, SETTING
from ritornello.models.theme.features.inputs import CLASS_FACTS, FULL, byte
from ritornello.models.theme.features.keys import LOOK_AHEAD, RECENCY
from ritornello.models.theme.features.memory import MARK, PER_KEY, Memory, row_at
from ritornello.music.keys import MODES, Key

_SCALES = np.array([np.isin(np.arange(12), Key.of(0, mode=mode).scale) for mode in MODES])


@allocating
def own_classes(memory: Memory, i: int, facts: Bytes) -> None:
    """Fill `facts` [pitch class, fact]: of this part."""
    ahead, given, now = memory.ahead, memory.marks[MARK.next_given], memory.events[EVENT.time, i]
    shares = np.zeros((6, 12), np.float32)
    for key in range(REST):
        if memory.keys[PER_KEY.released, key] > now:
            shares[0, key % 12] += 0.6 if memory.keys[PER_KEY.struck, key] == now else 0.4
    for m in range(3):
        total = 0.2
        for c in range(12):
            total = max(total, memory.classes[m, c])
        for c in range(12):
            shares[1 + m, c] = memory.classes[m, c] / total
    for j in range(given, min(given + LOOK_AHEAD, ahead.shape[1])):
        away = min(ahead[EVENT.time, j] - now, 511)
        for m in range(2):
            weight = RECENCY[away, m] / FULL * min(ahead[EVENT.length, j] + 4, 20) / (20 + 20 * m)
            shares[4 + m, ahead[EVENT.key, j] % 12] += weight
    for c in range(12):
        for n in range(4):
            share = byte(shares[(0, 1, 2, 4)[n], c])
            by_interval(facts, CLASS_FACTS.sounding + 12 * n, c, share)
        facts[c, CLASS_FACTS.usual], facts[c, CLASS_FACTS.far_ahead] = (
            byte(shares[3, c]),
            byte(shares[5, c]),
        )
        facts[(c + 1) % 12, CLASS_FACTS.usual_below] = facts[
            (c + 11) % 12, CLASS_FACTS.usual_above
        ] = byte(shares[3, c])


@inner
def by_interval(facts: Bytes, field: int, pitch_class: int, value: int) -> None:
    """Tell every pitch class how far above it this one lies."""
    if value:
        for step in range(12):
            facts[(pitch_class + 12 - step) % 12, field + step] = value


@inner
def tonality(memory: Memory, i: int, facts: Bytes) -> None:
    """What the key, the chords and the phrase make of each pitch class."""
    tonic, mode = memory.setting[SETTING.tonic], memory.setting[SETTING.mode]
    if tonic < 0:
        return
    bar, now, chords = memory.marks[MARK.bar], memory.events[EVENT.time, i], memory.chords
    chord, change = chords[memory.marks[MARK.chord]], chords[memory.marks[MARK.chord] + 1]
    middle, local = middle_of(memory.bars, bar), memory.bars[bar, BAR.local_key]
    following = chords[row_at(chords, middle if now < middle else memory.bars[bar + 1, BAR.line])]
    for degree in range(12):
        row = facts[(tonic + degree) % 12]
        row[CLASS_FACTS.degree + degree] = FULL
        row[CLASS_FACTS.in_mode] = FULL * (mode >= 0 and _SCALES[mode, degree])
        goal = memory.phrases[memory.marks[MARK.phrase], PHRASE.goal]
        row[CLASS_FACTS.is_goal] = FULL * (degree == goal)
        if chord[CHORD.root] >= 0:
            is_inside = chord[CHORD.tones] >> degree & 1
            is_taken = row[CLASS_FACTS.sounding] or row[CLASS_FACTS.others_sounding]
            row[CLASS_FACTS.in_chord if is_inside else CLASS_FACTS.outside_chord] = FULL
            row[CLASS_FACTS.is_root] = FULL * (chord[CHORD.root] == degree)
            row[CLASS_FACTS.is_bass] = FULL * (chord[CHORD.bass] == degree)
            row[CLASS_FACTS.above_root + (degree - chord[CHORD.root]) % 12] = FULL
            row[CLASS_FACTS.is_missing] = FULL * (is_inside and not is_taken)
        if following[CHORD.root] >= 0:
            row[CLASS_FACTS.in_next_chord] = FULL * (following[CHORD.tones] >> degree & 1)
        if change[CHORD.root] >= 0:
            away = (change[CHORD.bass] - degree) % 12
            row[CLASS_FACTS.in_change] = FULL * (change[CHORD.tones] >> degree & 1)
            row[CLASS_FACTS.is_change_bass] = FULL * (away == 0)
            row[CLASS_FACTS.under_change_bass] = FULL // away if 0 < away <= 2 else 0
            row[CLASS_FACTS.over_change_bass] = FULL // (12 - away) if away >= 10 else 0
        if local >= 0:
            above = (degree - local) % 12
            row[CLASS_FACTS.in_local_key] = FULL * _SCALES[local // 12, above]
            row[CLASS_FACTS.is_local_tonic] = FULL * (above == 0)
            row[CLASS_FACTS.is_leading_note] = FULL * (above == 11)


@inner
def middle_of(bars: Table, bar: int) -> int:
    """Where a bar's second half begins: after half of its beats, rounded up."""
    beat = bars[bar, BAR.beat]
    return int(bars[bar, BAR.downbeat] + (bars[bar, BAR.length] // beat + 1) // 2 * beat)

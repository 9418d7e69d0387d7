"""Recall from the other parts: doubling one at any interval, or imitating one at any distance.

Each note of the others' top lines has a running score of how well this part's last onsets match
those that lead up to it, in rhythm and in steps of the scale.
"""

from ritornello.models.kernels import inner
from ritornello.models.theme.encoding.grid import LENGTH_CLASS, REST, WAIT, Bytes
from ritornello.models.theme.encoding.tables import DRUMS, EVENT, MOST_OTHERS, OTHER
from ritornello.models.theme.features.inputs import PROPOSALS, byte
from ritornello.models.theme.features.memory import (
    LINKED,
    MARK,
    RING,
    Memory,
    first_at,
    scale_steps,
    wide,
)

_BEHIND, _AHEAD = RING // 2, RING // 4
_FADE, _RHYTHM_ALONE = 0.75, 0.3


@inner
def match_others(memory: Memory, i: int) -> None:
    """Score the others' notes against event `i`, if it opens an onset. Its key is known."""
    events, others, marks, scores = memory.events, memory.others, memory.marks, memory.borrowing
    count, now, last = others.shape[1], events[EVENT.time, i], marks[MARK.last_onset]
    if not count or i != marks[MARK.onset] or events[EVENT.key, i] == REST:
        return
    gap = now - events[EVENT.time, last]
    step = scale_steps(wide(events[EVENT.key, i] - events[EVENT.key, last]))
    here = first_at(others, count, wide(now))
    first, stop = max(here - _BEHIND, 0), min(here + _AHEAD, count)
    for j in range(max(marks[MARK.others_reached], first), stop):
        scores[j % RING] = 0
    marks[MARK.others_reached] = stop
    marks[MARK.borrowed_strength] = marks[MARK.borrowed_strength + 1] = 0
    for part in range(MOST_OTHERS):
        memory.together[part, 0] *= 0.85
        memory.together[part, 1] = 0.85 * memory.together[part, 1] + 1
    for j in range(stop - 1, first - 1, -1):
        before, time = others[LINKED.previous, j], others[OTHER.time, j]
        if before < first or others[OTHER.role, j] == DRUMS:
            continue
        if now - gap < time <= now:
            memory.together[others[OTHER.part, j], 0 if time == now else 1] += 1
        score = _FADE * scores[before % RING]
        if time - others[OTHER.time, before] == gap:
            move = scale_steps(wide(others[OTHER.key, j] - others[OTHER.key, before]))
            score += (1 - _FADE) * (1 if move == step else _RHYTHM_ALONE)
        scores[j % RING], kind = score, int(time != now)
        if byte(score) > marks[MARK.borrowed_strength + kind]:
            marks[MARK.borrowed + kind], marks[MARK.borrowed_strength + kind] = j, byte(score)


@inner
def borrowed_key(memory: Memory, i: int, facts: Bytes) -> None:
    events, others, marks = memory.events, memory.others, memory.marks
    last = marks[MARK.last_onset]
    gap = events[EVENT.time, i] - events[EVENT.time, last]
    for kind in range(2 if i == marks[MARK.onset] and events[EVENT.key, last] != REST else 0):
        j, strength = marks[MARK.borrowed + kind], marks[MARK.borrowed_strength + kind]
        after = others[LINKED.next, j] if strength else -1
        if after >= 0 and others[OTHER.time, after] - others[OTHER.time, j] == gap:
            key = events[EVENT.key, last] + others[OTHER.key, after] - others[OTHER.key, j]
            for near in range(max(key - 1, 0), min(key + 2, REST)):
                facts[near, PROPOSALS.borrowed + kind] = strength if near == key else strength // 2


@inner
def borrowed_time(memory: Memory, is_gap: bool, facts: Bytes) -> None:
    """Propose the length of the note that is followed, or the gap after it."""
    others, marks = memory.others, memory.marks
    for kind in range(2):
        j, strength = marks[MARK.borrowed + kind], marks[MARK.borrowed_strength + kind]
        if strength and not is_gap:
            facts[LENGTH_CLASS[others[OTHER.length, j]], PROPOSALS.borrowed + kind] = strength
        elif strength and others[LINKED.next, j] >= 0:
            gap = others[OTHER.time, others[LINKED.next, j]] - others[OTHER.time, j]
            facts[min(gap, WAIT), PROPOSALS.borrowed + kind] = strength

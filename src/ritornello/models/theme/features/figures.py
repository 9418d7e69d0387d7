"""An earlier figure, moved onto the present chord: which is what an accompaniment is."""

from ritornello.models.kernels import inner
from ritornello.models.theme.encoding.grid import REST, Bytes
from ritornello.models.theme.encoding.tables import CHORD, EVENT, SETTING
from ritornello.models.theme.features.inputs import FULL, KEY_FACTS
from ritornello.models.theme.features.memory import HEARD, MARK, Memory, first_at, row_at, wide
from ritornello.models.theme.features.recall import (
    BY_CONTOUR,
    STEADY_LAGS,
    best_by_note,
    steady_source,
)

_STEADY_SOURCES = (2, 3, STEADY_LAGS - 1)  # a bar ago, two bars ago, and the plan's echo


@inner
def figure_keys(memory: Memory, i: int, facts: Bytes) -> None:
    events, now = memory.events, memory.events[EVENT.time, i]
    if memory.setting[SETTING.tonic] < 0 or memory.chords[memory.marks[MARK.chord], CHORD.root] < 0:
        return
    j, strength = best_by_note(memory, i, BY_CONTOUR, HEARD.gap)
    if strength:
        _propose(memory, j, 0, (FULL + strength) // 2, facts)
    for n in range(len(_STEADY_SOURCES)):
        then, _ = steady_source(memory, now, _STEADY_SOURCES[n])
        j = first_at(events, i, then)
        j += j < i and events[EVENT.key, j] == REST
        j += i - memory.marks[MARK.onset]  # as far down its chord as this note is down its own
        if j < i and events[EVENT.time, j] == then:
            _propose(memory, j, n + 1, FULL, facts)


@inner
def _propose(memory: Memory, j: int, figure: int, strength: int, facts: Bytes) -> None:
    key, tonic = memory.events[EVENT.key, j], memory.setting[SETTING.tonic]
    then = memory.chords[row_at(memory.chords, memory.events[EVENT.time, j])]
    now = memory.chords[memory.marks[MARK.chord]]
    if key == REST or then[CHORD.root] < 0:
        return
    # A note outside its chord may land anywhere; one inside lands on the nearest of the new.
    tones = now[CHORD.tones] if then[CHORD.tones] >> (key - tonic) % 12 & 1 else 0xFFF
    shift = (now[CHORD.root] - then[CHORD.root] + 6) % 12 - 6
    moved = KEY_FACTS.moved + figure
    _nearest(key + shift, tones, tonic, moved, strength, facts)
    if shift:
        _nearest(
            key + shift + (12 if shift < 0 else -12), tones, tonic, moved, strength // 2, facts
        )
    _nearest(wide(key), wide(now[CHORD.tones]), tonic, KEY_FACTS.voiced + figure, strength, facts)


@inner
def _nearest(key: int, tones: int, tonic: int, field: int, strength: int, facts: Bytes) -> None:
    """Mark the keys nearest to `key` that are among `tones`."""
    for distance in range(4):
        is_found = False
        for near in (key - distance, key + distance):
            if 0 <= near < REST and tones >> (near - tonic) % 12 & 1:
                facts[near, field], is_found = strength, True
        if is_found:
            return

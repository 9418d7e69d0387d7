"""What a teacher means by each level: in rhythm, reach and speed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ritornello.models.theme.encoding.grid import SLOTS_PER_QUARTER, Table
from ritornello.models.theme.encoding.tables import (
    BAR,
    COUNTS,
    FINENESS,
    HIDDEN,
    LEAPS,
    SETTING,
    SOLO,
    TUNE,
    Stream,
    cells,
)
from ritornello.models.theme.generation.brief import Brief
from ritornello.models.theme.plan.analysis import count_class
from ritornello.music.bars import Meter
from ritornello.music.chords import Chord
from ritornello.music.keys import Key
from ritornello.music.notes import Floats


class Level(NamedTuple):
    span: int  # semitones in one hand's chord
    fingers: int  # notes in it
    shortest: int  # slots
    seconds: float  # from one onset to the next, at the least
    leap: int  # the widest class of mean leap
    is_diatonic: bool = False


LEVELS = {
    "beginner": Level(7, 1, 6, 0.28, 3, is_diatonic=True),
    "easy": Level(7, 2, 6, 0.2, 4),
    "medium": Level(12, 3, 3, 0.12, 6),
    "hard": Level(14, 5, 1, 0.05, len(LEAPS)),
    None: Level(12, 5, 1, 0, len(LEAPS)),
}
BEGINNERS_TEMPOS = (72, 108)
_PLAIN, _COMPOUND = (1, 3, 6, 12, 24, 48), (1, 3, 6, 18, 36)


def grid_of(brief: Brief, bar: Table) -> int:
    """The slots between the times at which a note may start in a bar of this meter."""
    level = LEVELS[brief.difficulty]
    least = max(level.shortest, level.seconds * brief.bpm / 60 * SLOTS_PER_QUARTER)
    if brief.shortest >= least and bar[BAR.beat] % brief.shortest == 0:
        return brief.shortest
    least = max(least, brief.shortest)
    grids = _COMPOUND if bar[BAR.beat] % 9 == 0 else _PLAIN
    return next((g for g in grids if g >= least and bar[BAR.length] % g == 0), int(bar[BAR.length]))


def ease(stream: Stream, brief: Brief, first: int) -> None:
    """Bring the plan from this bar on within what the grid and the level allow."""
    level, bars = LEVELS[brief.difficulty], stream.bars[first:-2]
    grid = grid_of(brief, stream.bars[-3])
    if grid == 1:
        return
    most = bars[:, [BAR.length]] // grid
    if level.fingers <= 2:  # even the fastest notes that a learner can play cannot go on and on
        is_lead = stream.setting[SETTING.role] in (SOLO, TUNE)
        most = np.maximum(
            most * (3 if is_lead else 2 if level.fingers == 2 else 1) // 4, np.minimum(most, 2)
        )
        if is_lead:  # a learner who has to count a silent bar loses the tune
            bars[
                cells(bars[:, BAR.onsets] == 0, [BAR.onsets, BAR.right_onsets, BAR.right_notes])
            ] = 2
    onsets = [BAR.onsets, BAR.right_onsets, BAR.left_onsets]
    bars[:, onsets] = np.minimum(bars[:, onsets], count_class(most))
    for notes, struck in ((BAR.right_notes, BAR.right_onsets), (BAR.left_notes, BAR.left_onsets)):
        fullest = count_class(COUNTS[bars[:, struck]] * level.fingers)
        bars[:, notes] = np.where(bars[:, struck] < 0, HIDDEN, np.minimum(bars[:, notes], fullest))
    bars[:, [BAR.right_leap, BAR.left_leap]] = bars[:, [BAR.right_leap, BAR.left_leap]].clip(
        max=level.leap
    )
    finest = max(n for n, slots in enumerate(FINENESS) if slots % grid == 0 or not n)
    bars[:, BAR.fineness] = np.minimum(bars[:, BAR.fineness], finest)
    bars[bars[:, BAR.fineness] == FINENESS.index(4), BAR.fineness] -= grid != 4
    bars[:, BAR.offbeat] = HIDDEN


def primary_chords(key: Key, chords: Sequence[Chord]) -> Floats:
    """A learner's: the triads on the first, fourth and fifth degrees, and the dominant seventh."""
    primary = {(0, "m" * key.minor), (5, "m" * key.minor), (7, ""), (7, "7")}
    return np.add([c.bass == c.root and (c.root, c.suffix) in primary for c in chords], 1e-6)


def learners_meters(difficulty: str | None) -> list[Meter]:
    return [
        Meter.parse(text) for text in ("2/4", "3/4", "4/4", "6/8")[: 3 + (difficulty == "easy")]
    ]


def five_finger_position(key: Key, hand: int) -> tuple[int, int]:
    """From the tonic to the fifth: about middle C, and for the left hand an octave lower."""
    tonic = 59 + (key.tonic - 59) % 12 - 12 * hand
    return tonic, tonic + 7

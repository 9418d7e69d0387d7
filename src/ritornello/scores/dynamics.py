"""How loud each written note is, from its part's dynamics, hairpins and accents."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from ritornello.music.bars import EPSILON
from ritornello.music.notes import DEFAULT_VELOCITY
from ritornello.scores.written import Measure, Note

_ACCENT = 14
_HAIRPIN = 14
"""How far a hairpin goes when no dynamic follows it."""
_GOAL_QUARTERS = 2


def set_velocities(measures: Sequence[Measure]) -> None:
    """Give every note its velocity. A repeated passage is as loud each time."""
    marks: defaultdict[int, list[tuple[float, bool, int]]] = defaultdict(list)
    notes: defaultdict[int, list[tuple[float, Note]]] = defaultdict(list)
    starts = accumulate((measure.length for measure in measures), initial=0.0)
    for measure, start in zip(measures, starts, strict=False):
        for mark in measure.marks:
            if mark.kind in ("dynamic", "hairpin"):
                marks[mark.part].append((start + mark.offset, mark.kind == "hairpin", mark.value))
        for note in measure.notes:
            notes[note.part].append((start + note.offset, note))
    for part, timed in notes.items():
        curve = _curve(
            sorted(marks[part], key=lambda m: (round(m[0], 6), m[1] and m[2] != 0, -m[1]))
        )
        levels = np.interp(
            [time + 10 * EPSILON for time, _ in timed],
            [t for t, _ in curve],
            [level for _, level in curve],
        )
        for (_, note), level in zip(timed, levels.tolist(), strict=True):
            note.velocity = min(max(note.velocity or round(level) + _ACCENT * note.accent, 1), 127)


def _curve(marks: list[tuple[float, bool, int]]) -> list[tuple[float, int]]:
    """The corners of the velocity over time."""
    curve = [(0.0, DEFAULT_VELOCITY)]
    slope = 0
    for index, (time, is_hairpin, value) in enumerate(marks):
        time, level = max(time, curve[-1][0]), curve[-1][1]
        if not is_hairpin:
            curve += (
                [(time, value)] if slope * (value - level) > 0 else [(time, level), (time, value)]
            )
        elif value or not slope:
            curve.append((time, level))
        else:
            then, is_another, goal = marks[min(index + 1, len(marks) - 1)]
            reached = (
                not is_another and then - time <= _GOAL_QUARTERS and slope * (goal - level) > 0
            )
            curve.append((time, goal if reached else min(max(level + slope * _HAIRPIN, 24), 122)))
        slope = value if is_hairpin else 0
    return curve

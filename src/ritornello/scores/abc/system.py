"""A tune's voices, set under one another as a score."""

import re
from bisect import bisect_right
from itertools import accumulate, pairwise

from ritornello.music.bars import EPSILON
from ritornello.scores.abc.book import plain_text
from ritornello.scores.abc.voice import Voice
from ritornello.scores.written import Measure, Part, Score

_SHORT_NAMES = {"S": "Soprano", "A": "Alto", "T": "Tenor", "B": "Bass"}
_SHORT_NAMES |= {"RH": "Piano right", "LH": "Piano left"}
_JUMPS = ("fine", "da capo", "dal segno", "to coda")


def voices_to_score(voices: list[Voice], staves: str) -> Score:
    """`staves` is the %%score directive. The voices inside its braces are one keyboard."""
    score = Score([], [])
    is_choir = {"S", "A"} <= (ids := {voice.id for voice in voices}) or {"T", "B"} <= ids
    braced = _braced(staves)
    parts: dict[int | str, int] = {}
    columns = []
    for voice in voices:
        brace, staff = braced.get(voice.id, (voice.id, 1))
        index = parts.setdefault(brace, len(parts))
        if index == len(score.parts):
            short = _SHORT_NAMES.get(voice.id) if is_choir or len(voice.id) > 1 else ""
            called = "" if len(voice.id) < 3 or voice.id in braced else plain_text(voice.id)
            name = voice.name or ("" if voice.id in braced else short) or called
            score.parts.append(Part(name, voice.program))
        columns.append(measures := voice.finish())
        _move_jumps(measures)
        for measure in measures:
            measure.marks = [mark._replace(part=index) for mark in measure.marks]
            for note in measure.notes:
                note.part, note.staff = index, staff
    score.measures, *others = sorted(columns, key=len, reverse=True)
    for measures in others:
        _set_under(score.measures, measures)
    return score


def find_order(score: Score, order: str) -> list[range] | None:
    """The stretches that a header's P: field asks for, after whatever precedes the first part."""
    labelled: dict[int, str] = {}
    for index, measure in enumerate(score.measures):
        labels = (m.value for m in measure.marks if m.kind == "section" and len(m.value) == 1)
        if label := next(labels, ""):
            labelled[index] = label
    if not order or not labelled:
        return None
    spans = {labelled[a]: range(a, b) for a, b in pairwise([*labelled, len(score.measures)])}
    opening = range(next(iter(labelled)))
    if order[0] not in spans and opening:  # the first part often has no label
        spans[order[0]], opening = opening, range(0)
    if missing := sorted(set(order) - spans.keys()):
        score.remarks.append(
            f"Its P: field names no part {missing[0]}, so it is played as written."
        )
        return None
    return [opening, *(spans[label] for label in order)]


def _braced(staves: str) -> dict[str, tuple[int | str, int]]:
    """The brace and the staff of each voice in a brace. Voices in brackets share a staff."""
    found: dict[str, tuple[int | str, int]] = {}
    for brace, inside in enumerate(re.findall(r"\{([^{}]*)\}", staves)):
        groups = re.findall(r"\([^()]*\)|[^\s()|*]+", inside)
        for staff, group in enumerate(groups):
            # A brace of four single voices has two to each staff.
            number = 1 + (staff // 2 if len(groups) == 4 else staff)
            found |= dict.fromkeys(re.findall(r"[^\s()|*]+", group), (brace, number))
    return found


def _move_jumps(measures: list[Measure]) -> None:
    """A jump typed just after a repeat sign or a double bar belongs to the measure before."""
    for before, measure in pairwise(measures):
        if before.double or before.closes:
            for mark in measure.marks[:8]:
                is_late = mark.kind == "sign" and mark.value in _JUMPS and not mark.offset
                if is_late and not measure.double and not measure.closes:
                    measure.marks.remove(mark)
                    before.marks.append(mark._replace(offset=before.length))


def _set_under(system: list[Measure], measures: list[Measure]) -> None:
    """Bar by bar where the bar lines correspond, so that one mistyped length shifts nothing."""
    if len(measures) == len(system):
        for above, measure in zip(system, measures, strict=True):
            above.overlay(measure)
        return
    lines = list(accumulate((measure.length for measure in system[:-1]), initial=0.0))
    start = 0.0
    for measure in measures:
        pieces = [(note.offset, Measure(notes=[note])) for note in measure.notes]
        pieces += [(mark.offset, Measure(marks=[mark])) for mark in measure.marks]
        for offset, piece in pieces:
            index = bisect_right(lines, start + offset + EPSILON) - 1
            system[index].join(piece, start - lines[index])
        start += measure.length
    system[-1].length = max(system[-1].length, start - lines[-1])

"""A score as a MusicXML 4.0 document."""

from collections import defaultdict
from xml.etree.ElementTree import Element, indent, tostring

from ritornello.render.score.elements import add, add_clef, add_mark, add_symbol
from ritornello.render.score.marks import Mark
from ritornello.render.score.notation import Instrument, Score, Staff
from ritornello.render.score.timeline import QUARTER, Bar, Timeline

_PROLOGUE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 Partwise//EN" '
    '"http://www.musicxml.org/dtds/partwise.dtd">\n'
)
_VOICES_PER_STAFF = 4  # notation programs number a second staff's voices from 5


def score_to_musicxml(score: Score) -> bytes:
    root = Element("score-partwise", version="4.0")
    if score.title:
        add(add(root, "work"), "work-title", score.title)
    add(add(add(root, "identification"), "encoding"), "software", "Ritornello")
    listing = add(root, "part-list")
    for number, instrument in enumerate(score.instruments, start=1):
        entry = add(listing, "score-part", id=f"P{number}")
        is_alone = len(score.instruments) == 1
        add(entry, "part-name", instrument.name, print_object="no" if is_alone else "yes")
        add(add(entry, "score-instrument", id=f"I{number}"), "instrument-name", instrument.name)
        add(add(entry, "midi-instrument", id=f"I{number}"), "midi-program", instrument.program + 1)
        _fill_part(add(root, "part", id=f"P{number}"), instrument, score)
    indent(root, " ")
    return (_PROLOGUE + tostring(root, encoding="unicode") + "\n").encode()


def _fill_part(part: Element, instrument: Instrument, score: Score) -> None:
    bars = score.timeline.bars
    marks = [_marks_by_bar(staff, score.timeline) for staff in instrument.staves]
    clefs = [_clef_changes(staff) for staff in instrument.staves]
    for index, bar in enumerate(bars):
        measure = add(part, "measure", number=bar.number)
        if not bar.is_full:
            measure.set("implicit", "yes")
        _add_attributes(measure, score, index, clefs)
        for number, staff in enumerate(instrument.staves):
            if number:
                add(add(measure, "backup"), "duration", bar.end - bar.start)
            _add_staff(measure, staff, number + 1, index, bar, clefs[number], marks[number][index])
        if bar is bars[-1] or score.keys[index + 1].sharps != score.keys[index].sharps:
            style = "light-heavy" if bar is bars[-1] else "light-light"
            add(add(measure, "barline", location="right"), "bar-style", style)


def _clef_changes(staff: Staff) -> dict[int, str]:
    signs = [None, *(clef.sign for clef in staff.clefs.values())]
    return {
        tick: clef.sign
        for (tick, clef), before in zip(staff.clefs.items(), signs, strict=False)
        if clef.sign != before
    }


def _marks_by_bar(staff: Staff, timeline: Timeline) -> dict[int, list[Mark]]:
    """Each bar's marks in order of time, octave signs among them."""
    marks = list(staff.marks)
    for (tick, clef), end in zip(
        staff.clefs.items(), [*staff.clefs, timeline.end][1:], strict=True
    ):
        if clef.octaves:
            shift = "down" if clef.octaves > 0 else "up"  # the way the written notes move
            marks += [Mark(tick, "octave", shift), Mark(end, "octave", "stop")]
    marks.sort(key=lambda mark: mark.tick)
    # What stops at a bar line stops before it.
    ticks = [mark.tick - (mark.text == "stop" and mark.kind != "wedge") for mark in marks]
    by_bar = defaultdict(list)
    for mark, bar in zip(marks, timeline.bar_of(ticks).tolist(), strict=True):
        by_bar[bar].append(mark)
    return by_bar


def _add_attributes(
    measure: Element, score: Score, index: int, clefs: list[dict[int, str]]
) -> None:
    attributes, bars, key = Element("attributes"), score.timeline.bars, score.keys[index]
    if not index:
        add(attributes, "divisions", QUARTER)
    if not index or key.sharps != score.keys[index - 1].sharps:
        signature = add(attributes, "key")
        add(signature, "fifths", key.sharps)
        add(signature, "mode", "minor" if key.minor else "major")
    if not index or bars[index].meter[1:] != bars[index - 1].meter[1:]:
        time = add(attributes, "time")
        add(time, "beats", bars[index].meter.numerator)
        add(time, "beat-type", bars[index].meter.denominator)
    if not index:
        add(attributes, "staves", len(clefs))
    for staff, changes in enumerate(clefs, start=1):
        if bars[index].start in changes:
            add_clef(attributes, changes[bars[index].start], staff)
    if len(attributes):
        measure.append(attributes)


def _add_staff(
    measure: Element,
    staff: Staff,
    number: int,
    index: int,
    bar: Bar,
    clefs: dict[int, str],
    marks: list[Mark],
) -> None:
    """One staff's voices, from the start of the bar to its end."""
    first_voice, lines = _VOICES_PER_STAFF * (number - 1) + 1, staff.bars[index]
    waiting = list(marks)

    def add_marks(now: int, before: int) -> None:
        while waiting and waiting[0].tick < before:
            add_mark(measure, waiting[0], number, waiting.pop(0).tick - now)

    if not lines:
        add_marks(bar.start, bar.end)
        rest = add(measure, "note")
        add(rest, "rest", measure="yes")
        add(rest, "duration", bar.end - bar.start)
        add(rest, "voice", first_voice)
        add(rest, "staff", number)
    for order, (voice, symbols) in enumerate(lines.items()):
        if order:
            add(add(measure, "backup"), "duration", bar.end - bar.start)
        for symbol in symbols:
            if not order and symbol.start > bar.start and symbol.start in clefs:
                add_clef(add(measure, "attributes"), clefs[symbol.start], number)
            add_marks(symbol.start, symbol.end)
            add_symbol(measure, symbol, bar.downbeat, first_voice + voice, number, staff.signed)
    add_marks(bar.end, bar.end + 1)

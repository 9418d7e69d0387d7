"""One part's MusicXML measures."""

from collections import defaultdict
from collections.abc import Collection
from xml.etree.ElementTree import Element

from ritornello.render.score.elements import Setting, add_clef, add_mark, add_symbol
from ritornello.render.score.harmony import add_harmony
from ritornello.render.score.marks import Mark
from ritornello.render.score.notation import Score, Staff, WrittenPart
from ritornello.render.score.tempo import in_plain_text
from ritornello.render.score.timeline import QUARTER, Timeline
from ritornello.render.score.tree import add

_VOICES_PER_STAFF = 4  # notation programs number a second staff's voices from 5


class PartWriter:
    def __init__(
        self, part: WrittenPart, score: Score, as_text: bool, breaks: Collection[int]
    ) -> None:
        self._part, self._bars = part, score.timeline.bars
        self._as_text, self._breaks = as_text, breaks
        self._marks = [_marks_by_bar(staff, score.timeline) for staff in part.staves]
        self._clefs = [staff.clef_changes for staff in part.staves]
        self._rests = long_rests(score)

    def fill(self, element: Element) -> None:
        kit = element.attrib["id"] * self._part.player.instrument.is_drum
        for index, bar in enumerate(self._bars):
            measure = add(element, "measure", number=bar.number)
            if not bar.is_full and (bar.downbeat < bar.start or not self._as_text):
                measure.set("implicit", "yes")
            if index in self._breaks:
                add(measure, "print", new_system="yes")
            self._add_left_barline(measure, index)
            self._add_attributes(measure, index)
            for number in range(len(self._part.staves)):
                if number:
                    add(add(measure, "backup"), "duration", bar.end - bar.start)
                self._add_staff(measure, number, index, kit)
            self._add_right_barline(measure, index)

    def _add_left_barline(self, measure: Element, index: int) -> None:
        bar, barline = self._bars[index], Element("barline", location="left")
        if bar.ending and bar.ending != self._bars[index - 1].ending:
            add(barline, "ending", f"{bar.ending}.", number=bar.ending, type="start")
        if bar.opens:
            add(barline, "bar-style", "heavy-light")
            add(barline, "repeat", direction="forward")
        if len(barline):
            measure.append(barline)

    def _add_right_barline(self, measure: Element, index: int) -> None:
        bar, barline, keys = (
            self._bars[index],
            Element("barline", location="right"),
            self._part.keys,
        )
        if bar.closes or bar is self._bars[-1]:
            add(barline, "bar-style", "light-heavy")
        elif keys[index + 1].sharps != keys[index].sharps:
            add(barline, "bar-style", "light-light")
        if bar.ending == 2 or (bar.ending and bar.closes):
            add(barline, "ending", number=bar.ending, type="stop" if bar.closes else "discontinue")
        if bar.closes:
            add(barline, "repeat", direction="backward")
        if len(barline):
            measure.append(barline)

    def _add_attributes(self, measure: Element, index: int) -> None:
        attributes, bars, keys = Element("attributes"), self._bars, self._part.keys
        instrument = self._part.player.instrument
        if not index:
            add(attributes, "divisions", QUARTER)
        if (not index or keys[index].sharps != keys[index - 1].sharps) and not instrument.is_drum:
            signature = add(attributes, "key")
            add(signature, "fifths", keys[index].sharps)
            add(signature, "mode", keys[index].mode)
        if not index or bars[index].meter[1:] != bars[index - 1].meter[1:]:
            time = add(attributes, "time")
            add(time, "beats", bars[index].meter.numerator)
            add(time, "beat-type", bars[index].meter.denominator)
        if not index:
            add(attributes, "staves", len(self._clefs))
        for staff, changes in enumerate(self._clefs, start=1):
            if bars[index].start in changes:
                add_clef(attributes, changes[bars[index].start], staff)
        if not index and instrument.transposition:
            octaves = int(-instrument.transposition / 12)
            semitones = -instrument.transposition - 12 * octaves
            transpose = add(attributes, "transpose")
            add(transpose, "diatonic", round(semitones * 7 / 12))
            add(transpose, "chromatic", semitones)
            if octaves:
                add(transpose, "octave-change", octaves)
        if index in self._rests:
            add(add(attributes, "measure-style"), "multiple-rest", self._rests[index])
        if len(attributes):
            measure.append(attributes)

    def _add_staff(self, measure: Element, number: int, index: int, kit: str) -> None:
        """One staff's voices, from the start of the bar to its end."""
        staff, bar, clefs = self._part.staves[number], self._bars[index], self._clefs[number]
        first_voice, waiting = _VOICES_PER_STAFF * number + 1, list(self._marks[number][index])
        has_chords = any(
            mark.kind == "chord"
            for near in (index, index + 1)
            for mark in self._marks[number][near]
        )

        def add_marks(now: int, before: int) -> None:
            while waiting and waiting[0].tick < before:
                mark = waiting.pop(0)
                if mark.kind == "tempo" and self._as_text and has_chords and mark.tick == bar.start:
                    # Of all that verovio prints, only rehearsal marks stand over chord symbols.
                    mark = Mark(mark.tick, "heading", in_plain_text(mark))
                if mark.kind == "chord":
                    add_harmony(measure, mark.text, mark.tick - now, as_text=self._as_text)
                else:
                    add_mark(measure, mark, number + 1, mark.tick - now, as_text=self._as_text)

        if not staff.bars[index]:
            add_marks(bar.start, bar.end)
            rest = add(measure, "note")
            add(rest, "rest", measure="yes")
            add(rest, "duration", bar.end - bar.start)
            add(rest, "voice", first_voice)
            add(rest, "staff", number + 1)
        for order, (voice, symbols) in enumerate(staff.bars[index].items()):
            if order:
                add(add(measure, "backup"), "duration", bar.end - bar.start)
            setting = Setting(bar.downbeat, first_voice + voice, number + 1, staff.signed, kit)
            for symbol in symbols:
                if not order and symbol.start > bar.start and symbol.start in clefs:
                    add_clef(add(measure, "attributes"), clefs[symbol.start], number + 1)
                add_marks(symbol.start, symbol.end)
                add_symbol(measure, symbol, setting)
        add_marks(bar.end, bar.end + 1)


def long_rests(score: Score) -> dict[int, int]:
    """In a player's own part: how many silent bars are counted as one, from each bar's index."""
    if not score.is_extract or len(score.parts) > 1:
        return {}
    (part,), bars, rests, first = score.parts, score.timeline.bars, {}, None
    ticks = [
        tick for staff in part.staves for tick in (*staff.clefs, *(m.tick for m in staff.marks))
    ]
    marked = set(score.timeline.bar_of(ticks).tolist())
    for index, bar in enumerate(bars):
        is_played = any(staff.bars[index] for staff in part.staves)
        if is_played or index in marked or bar.ending or bar.opens or bar.closes:
            first = None
        elif first is None or (bar.meter, part.keys[index]) != (
            bars[first].meter,
            part.keys[first],
        ):
            first = index
        else:
            rests[first] = index - first + 1
    return rests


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

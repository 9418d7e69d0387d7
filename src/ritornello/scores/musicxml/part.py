"""One part's measures: notes, attributes and bar lines."""

import math
from xml.etree.ElementTree import Element

from ritornello.errors import RitornelloError
from ritornello.music.keys import MODES, Key
from ritornello.scores.drums import staff_to_drum
from ritornello.scores.musicxml.document import number, text_of
from ritornello.scores.musicxml.marks import (
    FORTE,
    direction_to_marks,
    harmony_to_marks,
    written_length,
)
from ritornello.scores.words import ACCENTS, parse_turns
from ritornello.scores.written import SEMITONES, Mark, Measure, Note, Signature, to_signature

_ACCENTS = ACCENTS | {"accent", "strong-accent"}
_HIGHEST = 1000


class PartReader:
    """Reads measures in order, and remembers what carries over from one to the next."""

    def __init__(self, part: int, entry: Element, remarks: list[str]) -> None:
        self._part, self._remarks = part, remarks
        sounds = entry.findall("midi-instrument")
        self._drums = {
            sound.get("id"): drum - 1
            for sound in sounds
            if 1 <= (drum := round(number(sound.findtext("midi-unpitched")))) <= 128
        }
        self._is_kit = bool(sounds) and all(text_of(s, "midi-channel") == "10" for s in sounds)
        self._name = text_of(entry, "part-name")[:100]
        self._divisions = 1.0
        self._signature: Signature | None = None
        self._transposed: dict[int, int] = {}  # semitones by staff; 0 stands for all
        self._sharpened = 0  # what the transposition adds to the key signature
        self._clefs: dict[int, str] = {}
        self._ending: list[Measure] = []  # those of an ending that is still open
        self._after_final = False
        self._measure = Measure()
        self._time = self._onset = 0.0

    def read(self, element: Element, label: str) -> Measure:
        last, measure = self._measure, Measure()
        self._measure = measure
        self._time = self._onset = 0.0
        follows_final, self._after_final = self._after_final, False
        if self._ending:
            self._ending.append(measure)
        for child in element:
            if child.tag == "note":
                self._note(child)
            elif child.tag in ("backup", "forward"):
                step = self._quarters(child, "duration")
                self._time = max(self._time + (step if child.tag == "forward" else -step), 0.0)
            elif child.tag == "attributes":
                self._attributes(child)
            elif child.tag == "barline":
                self._barline(child)
            elif child.tag in ("direction", "sound"):
                self._mark(direction_to_marks(child, self._time))
                measure.opens |= any(s.get("forward-repeat") == "yes" for s in child.iter("sound"))
            elif child.tag == "harmony":
                time = self._time + self._quarters(child, "offset")
                self._mark(harmony_to_marks(child, time, self._transposed.get(0, 0)))
            measure.length = max(measure.length, self._time)
        measure.signature = self._signature
        is_stated = element.find("attributes/time") is not None
        is_new = measure.signature != last.signature if last.closes else is_stated
        measure.begins_movement = follows_final and (is_new or label in ("0", "1"))
        self._spread_chords()
        return measure

    def _quarters(self, element: Element, path: str) -> float:
        return number(element.findtext(path)) / self._divisions

    def _mark(self, marks: list[Mark]) -> None:
        self._measure.marks += [mark._replace(part=self._part) for mark in marks]

    def _spread_chords(self) -> None:
        """Several symbols over one long note share its length."""
        measure = self._measure
        places: dict[float, list[int]] = {}
        for index, mark in enumerate(measure.marks):
            if mark.kind == "chord":
                places.setdefault(mark.offset, []).append(index)
        times = sorted(places)
        for time, until in zip(times, [*times[1:], measure.length], strict=False):
            for count, index in enumerate(places[time]):
                offset = time + (until - time) * count / len(places[time])
                measure.marks[index] = measure.marks[index]._replace(offset=offset)

    def _note(self, element: Element) -> None:
        fields = {child.tag: child for child in element}
        length = 0.0
        if "grace" not in fields:
            length = max(self._quarters(element, "duration"), 0.0) or written_length(element)
        if "chord" not in fields:
            self._onset = self._time
            self._time += length
        staff = round(number(element.findtext("staff"), 1))
        # Cues and rhythm slashes are not played, and tablature repeats the staff above it.
        is_copy = self._clefs.get(staff) == "TAB" and self._clefs.get(1) != "TAB"
        head = fields.get("pitch", fields.get("unpitched"))
        if head is None or is_copy or "cue" in fields or not (length or "grace" in fields):
            return
        shape = text_of(element, "notehead") if "notehead" in fields else ""
        if shape == "slash" and self._is_rhythm(head, staff):
            self._remarks.append("Its rhythm slashes have no pitch, and are left out.")
            return
        note = Note(self._onset, length, 0, self._part, staff, text_of(element, "voice") or "1")
        note.stacked = "chord" in fields
        note.drum = head.tag == "unpitched" or (
            self._is_kit and self._clefs.get(staff) == "percussion"
        )
        note.pitch = self._drum(element, head, shape) if note.drum else self._pitch(head, staff)
        note.velocity = round(number(element.get("dynamics")) * FORTE)
        if "tie" in fields or "notations" in fields:
            for sign in element.iter():
                note.tied |= sign.tag in ("tie", "tied") and sign.get("type") in (
                    "start",
                    "continue",
                )
                note.accent |= sign.tag in _ACCENTS
            for dynamics in element.iterfind("notations[dynamics]"):
                self._mark(direction_to_marks(dynamics, self._onset))
        self._measure.notes.append(note)

    def _is_rhythm(self, head: Element, staff: int) -> bool:
        """Whether a slash sits on the middle line, where it only shows when to play the chord."""
        place = "".join(
            text_of(head, f"{kind}{name}")
            for kind in ("", "display-")
            for name in ("step", "octave")
        )
        return place == {"G": "B4", "F": "D3"}.get(self._clefs.get(staff, "G"))

    def _pitch(self, head: Element, staff: int) -> int:
        """Octave clefs and 8va lines are already counted in a MusicXML pitch."""
        step, alter = text_of(head, "step").upper(), number(head.findtext("alter"))
        if step not in SEMITONES:
            raise RitornelloError(f"It has a note named {step[:20]!r}, where A to G belongs.")
        if alter % 1:
            self._remarks.append("Its microtones are rounded to semitones.")
        pitch = 12 * round(number(head.findtext("octave"), 4) + 1) + SEMITONES[step]
        pitch += int(math.copysign(math.ceil(abs(alter) - 0.5), alter))
        pitch += self._transposed.get(staff, self._transposed.get(0, 0))
        return min(max(pitch, -1), _HIGHEST)

    def _drum(self, element: Element, head: Element, shape: str) -> int:
        instrument = element.find("instrument")
        id = next(iter(self._drums), None) if instrument is None else instrument.get("id")
        if id in self._drums and (instrument is not None or len(self._drums) == 1):
            return self._drums[id]
        if head.tag == "pitch":
            return self._pitch(head, 0)
        place = text_of(head, "display-step") + text_of(head, "display-octave")
        return staff_to_drum(place, self._name, crossed="x" in shape)

    def _attributes(self, element: Element) -> None:
        self._divisions = number(element.findtext("divisions"), self._divisions)
        if self._divisions < 1e-6:
            raise RitornelloError("It divides a quarter note into no divisions.")
        if (time := element.find("time")) is not None:
            self._signature = _signature(time)
        for clef in element.iterfind("clef"):
            self._clefs[round(number(clef.get("number"), 1))] = text_of(clef, "sign")
        for move in element.iterfind("transpose"):
            semitones = round(number(move.findtext("chromatic")))
            octaves = round(number(move.findtext("octave-change")))
            self._transposed[round(number(move.get("number")))] = semitones + 12 * octaves
            steps = round(number(move.findtext("diatonic"), semitones * 7 / 12))
            self._sharpened = 7 * semitones - 12 * steps
        if (fifths := text_of(element, "key/fifths")) and self._clefs.get(1) != "percussion":
            mode = text_of(element, "key/mode").lower().replace("aeolian", "minor")
            sharps = round(number(fifths)) + self._sharpened
            key = Key.signed(sharps, mode if mode in MODES else "major")
            key = key if abs(key.sharps) <= 7 else Key.of(key.tonic, mode=key.mode)
            # Horns and timpani often have no signature, so a part at concert pitch decides.
            rank = self._part + _HIGHEST * bool(self._sharpened)
            self._measure.marks.append(Mark(self._time, "key", key, rank))

    def _barline(self, element: Element) -> None:
        measure, ending, repeat = self._measure, element.find("ending"), element.find("repeat")
        is_left = element.get("location") == "left"
        self._mark(direction_to_marks(element, 0.0 if is_left else measure.length))
        if not is_left:
            self._after_final = text_of(element, "bar-style") == "light-heavy"
        if ending is not None and ending.get("type") == "start":
            measure.ending = parse_turns(ending.get("number", "")) or parse_turns(ending.text or "")
            self._ending = [measure]
        if repeat is not None and repeat.get("direction") == "forward":
            measure.opens = True
            self._ending = self._ending if measure.ending else []
        elif repeat is not None:
            measure.closes = max(min(round(number(repeat.get("times"), 2)), 10**6), 1)
        if measure.closes or (ending is not None and ending.get("type") != "start"):
            for inside in self._ending:
                inside.ending = self._ending[0].ending
            self._ending = []


def _signature(time: Element) -> Signature | None:
    """3+2/8 is 5/8, and 3/8 with 2/4 is 7/8."""
    pairs = [
        (sum(number(count) for count in (beats.text or "").split("+")), number(unit.text))
        for beats, unit in zip(time.iterfind("beats"), time.iterfind("beat-type"), strict=False)
    ]
    if not pairs or min(unit for _, unit in pairs) < 1:
        return None
    smallest = max(unit for _, unit in pairs)
    return to_signature(sum(beats * smallest / unit for beats, unit in pairs), smallest)

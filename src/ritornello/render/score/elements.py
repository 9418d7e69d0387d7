"""Single MusicXML elements: a note, a direction, a clef."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

from ritornello.render.score.clefs import LOW_TREBLE, PERCUSSION, Clef
from ritornello.render.score.drums import drum_of
from ritornello.render.score.heads import Head
from ritornello.render.score.lines import Symbol
from ritornello.render.score.marks import DYNAMICS, Mark
from ritornello.render.score.spelling import name_of
from ritornello.render.score.tempo import in_plain_text
from ritornello.render.score.tree import add

_ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
_BEAT_UNITS = {0.5: "eighth", 1: "quarter", 2: "half"}
_FORTE_VELOCITY = 90  # MusicXML gives loudness as a percentage of this
_ABOVE = ("tempo", "words", "heading", "section")


class Setting(NamedTuple):
    """Where a symbol stands."""

    downbeat: int
    voice: int
    staff: int
    signed: set[Head]
    kit: str  # the id of the part, if it is a drum kit


def add_clef(attributes: Element, clef: Clef, staff: int) -> None:
    element = add(attributes, "clef", number=staff)
    add(element, "sign", clef.sign)
    if clef != PERCUSSION:
        add(element, "line", clef.line)
    if clef == LOW_TREBLE:
        add(element, "clef-octave-change", -1)


def add_symbol(measure: Element, symbol: Symbol, setting: Setting) -> None:
    """A rest, or a chord's notes after any grace notes that lead to it."""
    downbeat, voice, staff, signed, kit = setting
    graces = [grace for head in symbol.heads if head.start == symbol.start for grace in head.graces]
    for index, grace in enumerate(graces):
        note = add(measure, "note")
        add(note, "grace", slash="yes" if len(graces) == 1 else "no")
        _add_pitch(note, grace, kit)
        if kit:
            add(note, "instrument", id=f"{kit}-{grace.pitch}")
        add(note, "voice", voice)
        add(note, "type", "eighth" if len(graces) == 1 else "16th")
        if grace in signed:
            add(note, "accidental", _ACCIDENTALS[name_of(grace)[1]])
        add(note, "staff", staff)
        beam = "begin" if index == 0 else "end" if grace is graces[-1] else "continue"
        for level in (1, 2) if len(graces) > 1 else ():
            add(note, "beam", beam, number=level)
    heads: list[Head | None] = [*symbol.heads] or [None]
    for head in heads:
        note = add(measure, "note")
        is_first = head is heads[0]
        if not is_first:
            add(note, "chord")
        _fill_note(note, symbol, head, setting)
        add(note, "staff", staff)
        for level, beam in enumerate(symbol.beams if is_first else (), start=1):
            add(note, "beam", beam, number=level)
        _add_notations(note, symbol, head, is_first, downbeat, staff)


def _add_pitch(note: Element, head: Head, kit: str) -> None:
    if kit:
        unpitched, place = add(note, "unpitched"), drum_of(head.pitch).place
        add(unpitched, "display-step", place[0])
        add(unpitched, "display-octave", place[1])
        return
    letter, alter, octave = name_of(head)
    pitch = add(note, "pitch")
    add(pitch, "step", letter)
    if alter:
        add(pitch, "alter", alter)
    add(pitch, "octave", octave)


def _ties(symbol: Symbol, head: Head | None) -> list[str]:
    if head is None:
        return []
    return ["stop"] * (head.start < symbol.start) + ["start"] * (head.end > symbol.end)


def _fill_note(note: Element, symbol: Symbol, head: Head | None, setting: Setting) -> None:
    if head:
        note.set("dynamics", f"{100 * head.velocity / _FORTE_VELOCITY:.1f}")
        _add_pitch(note, head, setting.kit)
    else:
        add(note, "rest")
    if symbol.is_hidden:
        note.set("print-object", "no")
    add(note, "duration", symbol.end - symbol.start)
    for kind in _ties(symbol, head):
        add(note, "tie", type=kind)
    if head and setting.kit:
        add(note, "instrument", id=f"{setting.kit}-{head.pitch}")
    add(note, "voice", setting.voice)
    add(note, "type", symbol.value.name)
    if symbol.value.dots:
        add(note, "dot")
    if head and head in setting.signed and head.start == symbol.start:
        add(note, "accidental", _ACCIDENTALS[name_of(head)[1]])
    if tuplet := symbol.value.tuplet:
        ratio = add(note, "time-modification")
        add(ratio, "actual-notes", tuplet.actual)
        add(ratio, "normal-notes", tuplet.normal)
        add(ratio, "normal-type", tuplet.unit)
    if head and (symbol.stem or setting.kit):
        add(note, "stem", symbol.stem or ("up", "down")[setting.voice > 1])
    if head and setting.kit and (shape := drum_of(head.pitch).shape) != "normal":
        add(note, "notehead", shape)


def _add_notations(
    note: Element, symbol: Symbol, head: Head | None, is_first: bool, downbeat: int, staff: int
) -> None:
    notations = Element("notations")
    for kind in _ties(symbol, head):
        add(notations, "tied", type=kind)
    if is_first and (tuplet := symbol.value.tuplet):
        if symbol.start == downbeat + tuplet.start:
            add(notations, "tuplet", type="start", bracket="yes" if symbol.has_bracket else "no")
        if symbol.end == downbeat + tuplet.end:
            add(notations, "tuplet", type="stop")
    if is_first and symbol.slur:
        add(notations, "slur", type=symbol.slur, number=1)
    if head and head.start == symbol.start:
        if head.finger:
            side = "above" if staff == 1 else "below"
            add(add(notations, "technical"), "fingering", head.finger, placement=side)
        if is_first and head.end == symbol.end and all(h.is_staccato for h in symbol.heads):
            add(add(notations, "articulations"), "staccato")
        if head.is_rolled and len(symbol.heads) > 1:
            add(notations, "arpeggiate")
    if len(notations):
        note.append(notations)


def add_mark(measure: Element, mark: Mark, staff: int, offset: int, *, as_text: bool) -> None:
    """`as_text` is for an engraver, whose own metronome signs need a font of its own."""
    is_above = mark.kind in _ABOVE or mark.text == "down"
    direction = add(measure, "direction", placement="above" if is_above else "below")
    kind = add(direction, "direction-type")
    if offset:
        add(direction, "offset", offset)
    add(direction, "staff", staff)
    match mark.kind:
        case "tempo":
            words = in_plain_text(mark) if as_text else f"{mark.text} "
            add(kind, "words", words, font_weight="bold", font_style="normal")
            if not as_text:
                direction.insert(1, _metronome(mark))
            add(direction, "sound", tempo=f"{mark.per_minute * mark.beat:g}")
        case "words":
            add(kind, "words", mark.text, font_style="italic")
        case "heading":
            indent = "\N{NO-BREAK SPACE}" * len(mark.text)  # it is centred on the bar's start
            add(kind, "rehearsal", indent + mark.text, enclosure="none")
        case "section":
            add(kind, "rehearsal", mark.text)
        case "dynamic":
            add(add(kind, "dynamics"), mark.text)
            add(direction, "sound", dynamics=round(100 * DYNAMICS[mark.text] / _FORTE_VELOCITY))
        case "wedge":
            add(kind, "wedge", type=mark.text)
        case "pedal":
            add(kind, "pedal", type=mark.text, line="yes")
        case "octave":
            add(kind, "octave-shift", type=mark.text, size=8, number=staff)


def _metronome(mark: Mark) -> Element:
    kind = Element("direction-type")
    metronome, is_dotted = add(kind, "metronome"), mark.beat not in _BEAT_UNITS
    add(metronome, "beat-unit", _BEAT_UNITS[mark.beat / 1.5 if is_dotted else mark.beat])
    if is_dotted:
        add(metronome, "beat-unit-dot")
    add(metronome, "per-minute", mark.per_minute)
    return kind

"""Single MusicXML elements: a note, a direction, a clef."""

import re
from xml.etree.ElementTree import Element, SubElement

from ritornello.render.score.heads import Head
from ritornello.render.score.lines import Symbol
from ritornello.render.score.marks import DYNAMICS, Mark
from ritornello.render.score.spelling import name_of

_ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
_BEAT_UNITS = {0.5: "eighth", 1: "quarter", 2: "half"}
_FORTE_VELOCITY = 90  # MusicXML gives loudness as a percentage of this
_NOT_XML = re.compile("[^\x20-\x7e\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def add(parent: Element, tag: str, text: object = None, **attributes: object) -> Element:
    """Append a child. Underscores in the names of attributes stand for hyphens."""
    child = SubElement(
        parent, tag, {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    )
    child.text = None if text is None else _NOT_XML.sub(" ", str(text))
    return child


def add_clef(attributes: Element, sign: str, staff: int) -> None:
    clef = add(attributes, "clef", number=staff)
    add(clef, "sign", sign)
    add(clef, "line", 2 if sign == "G" else 4)


def add_symbol(
    measure: Element, symbol: Symbol, downbeat: int, voice: int, staff: int, signed: set[Head]
) -> None:
    """A rest, or a chord's notes after any grace notes that lead to it."""
    graces = [grace for head in symbol.heads if head.start == symbol.start for grace in head.graces]
    for index, grace in enumerate(graces):
        note = add(measure, "note")
        add(note, "grace", slash="yes" if len(graces) == 1 else "no")
        _add_pitch(note, grace)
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
        _fill_note(note, symbol, head, voice, head in signed)
        add(note, "staff", staff)
        for level, beam in enumerate(symbol.beams if is_first else (), start=1):
            add(note, "beam", beam, number=level)
        _add_notations(note, symbol, head, is_first, downbeat)


def _add_pitch(note: Element, head: Head) -> None:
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


def _fill_note(note: Element, symbol: Symbol, head: Head | None, voice: int, signed: bool) -> None:
    if head:
        note.set("dynamics", f"{100 * head.velocity / _FORTE_VELOCITY:.1f}")
        _add_pitch(note, head)
    else:
        add(note, "rest")
    if symbol.is_hidden:
        note.set("print-object", "no")
    add(note, "duration", symbol.end - symbol.start)
    for kind in _ties(symbol, head):
        add(note, "tie", type=kind)
    add(note, "voice", voice)
    add(note, "type", symbol.value.name)
    if symbol.value.dots:
        add(note, "dot")
    if head and signed and head.start == symbol.start:
        add(note, "accidental", _ACCIDENTALS[name_of(head)[1]])
    if tuplet := symbol.value.tuplet:
        ratio = add(note, "time-modification")
        add(ratio, "actual-notes", tuplet.actual)
        add(ratio, "normal-notes", tuplet.normal)
    if head and symbol.stem:
        add(note, "stem", symbol.stem)


def _add_notations(
    note: Element, symbol: Symbol, head: Head | None, is_first: bool, downbeat: int
) -> None:
    notations = Element("notations")
    for kind in _ties(symbol, head):
        add(notations, "tied", type=kind)
    if is_first and (tuplet := symbol.value.tuplet):
        if symbol.start == downbeat + tuplet.start:
            add(notations, "tuplet", type="start", bracket="yes" if symbol.has_bracket else "no")
        if symbol.end == downbeat + tuplet.end:
            add(notations, "tuplet", type="stop")
    if head and head.start == symbol.start:
        if is_first and head.end == symbol.end and all(h.is_staccato for h in symbol.heads):
            add(add(notations, "articulations"), "staccato")
        if head.is_rolled and len(symbol.heads) > 1:
            add(notations, "arpeggiate")
    if len(notations):
        note.append(notations)


def add_mark(measure: Element, mark: Mark, staff: int, offset: int) -> None:
    is_above = mark.kind in ("tempo", "words", "section") or mark.text == "down"
    direction = add(measure, "direction", placement="above" if is_above else "below")
    kind = add(direction, "direction-type")
    if offset:
        add(direction, "offset", offset)
    add(direction, "staff", staff)
    match mark.kind:
        case "tempo":
            metronome = add(kind, "metronome")
            is_dotted = mark.beat not in _BEAT_UNITS
            add(metronome, "beat-unit", _BEAT_UNITS[mark.beat / 1.5 if is_dotted else mark.beat])
            if is_dotted:
                add(metronome, "beat-unit-dot")
            add(metronome, "per-minute", mark.text)
            add(direction, "sound", tempo=f"{int(mark.text) * mark.beat:g}")
        case "words":
            add(kind, "words", mark.text, font_weight="bold", font_style="normal")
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

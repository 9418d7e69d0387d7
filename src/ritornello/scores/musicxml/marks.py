"""Directions and chord symbols."""

import re
from typing import cast
from xml.etree.ElementTree import Element

from ritornello.music.chords import Chord, ChordSymbol, classes_to_mask
from ritornello.music.keys import MAJOR_SCALE, parse_name
from ritornello.scores.musicxml.document import number, text_of
from ritornello.scores.words import VELOCITIES, words_to_marks
from ritornello.scores.written import SEMITONES, Mark, one_line

FORTE = 0.9
"""The velocity for each percent of a `dynamics` attribute."""

_TYPES = "maxima long breve whole half quarter eighth 16th 32nd 64th 128th 256th 512th 1024th"
_QUARTERS = {name: 32 / 2**halved for halved, name in enumerate(_TYPES.split())}
_HAIRPINS = {"crescendo": 1, "diminuendo": -1, "stop": 0}
_PEDALS = {"start": True, "change": True, "resume": True, "stop": False, "discontinue": False}
_JUMPS = {"segno": "segno", "coda": "coda", "tocoda": "to coda", "fine": "fine"}
_JUMPS |= {"dacapo": "da capo", "dalsegno": "dal segno"}
_SUFFIXES = {
    **{"major": "", "minor": "m", "augmented": "aug", "diminished": "dim", "power": "5"},
    **{"dominant": "7", "dominant-seventh": "7", "major-seventh": "maj7", "minor-seventh": "m7"},
    **{"diminished-seventh": "dim7", "augmented-seventh": "aug7", "half-diminished": "m7b5"},
    **{"major-minor": "mMaj7", "minor-major": "mMaj7", "major-sixth": "6", "minor-sixth": "m6"},
    **{
        "dominant-ninth": "9",
        "major-ninth": "maj9",
        "minor-ninth": "m9",
        "augmented-ninth": "aug9",
    },
    **{"dominant-11th": "11", "major-11th": "maj11", "minor-11th": "m11"},
    **{"dominant-13th": "13", "major-13th": "maj13", "minor-13th": "m13"},
    **{"suspended-second": "sus2", "suspended-fourth": "sus4", "pedal": "5(no5)"},
    **{"Neapolitan": "", "Italian": "7(no5)", "French": "7b5", "German": "7", "Tristan": "m7b5"},
}


def written_length(note: Element) -> float:
    """A note's length by its type and dots, for where it states no duration."""
    return cast(
        float, _QUARTERS.get(text_of(note, "type"), 0.0) * (2 - 0.5 ** len(note.findall("dot")))
    )


def direction_to_marks(element: Element, time: float) -> list[Mark]:
    """What a <sound> says outweighs what is printed beside it."""
    printed: list[Mark] = []
    sounded: list[Mark] = []
    for child in element.iter():
        tag, kind = child.tag, child.get("type", "")
        if tag == "sound":
            sounded += _sound_to_marks(child, time)
        elif tag == "words":
            printed += words_to_marks(child.text or "", time)
            if (symbol := ChordSymbol.match(time, child.text or "")) and not symbol.chord:
                printed.append(Mark(time, "chord", None))
        elif tag in ("segno", "coda"):
            printed.append(Mark(time, "sign", tag))
        elif tag == "rehearsal" and (label := one_line(child.text or "")):
            printed.append(Mark(time, "section", label))
        elif tag in VELOCITIES:
            printed.append(Mark(time, "dynamic", VELOCITIES[tag]))
        elif tag == "wedge" and kind in _HAIRPINS:
            printed.append(Mark(time, "hairpin", _HAIRPINS[kind]))
        elif tag == "pedal" and kind in _PEDALS:
            printed.append(Mark(time, "pedal", _PEDALS[kind]))
        elif tag == "metronome" and (rate := re.search(r"\d+", text_of(child, "per-minute")[:20])):
            beat = _QUARTERS.get(text_of(child, "beat-unit"), 1.0)
            dotted = 2 - 0.5 ** len(child.findall("beat-unit-dot"))
            printed.append(Mark(time, "tempo", int(rate[0]) * beat * dotted))
    if any(mark.value in ("da capo", "dal segno") for mark in printed):
        # "D.S. al" is often followed by a picture of the sign.
        printed = [mark for mark in printed if mark.value not in ("segno", "coda")]
    dynamics = [child.tag for child in element.iterfind(".//dynamics/*")]
    if dynamics and not any(mark.kind == "dynamic" for mark in printed):
        # A sforzando is one note's, though programs export it as a lasting level.
        sounded = [mark for mark in sounded if mark.kind != "dynamic"]
    stated = {mark.kind for mark in sounded}
    return [mark for mark in printed if mark.kind not in stated] + sounded


def _sound_to_marks(sound: Element, time: float) -> list[Mark]:
    marks = [Mark(time, "sign", s) for name, s in _JUMPS.items() if sound.get(name, "no") != "no"]
    if tempo := number(sound.get("tempo")):
        marks.append(Mark(time, "tempo", round(tempo, 2)))
    if (percent := number(sound.get("dynamics"))) > 0:
        marks.append(Mark(time, "dynamic", min(round(percent * FORTE), 127)))
    if pedal := sound.get("damper-pedal"):
        marks.append(Mark(time, "pedal", pedal not in ("no", "0")))
    return marks


def harmony_to_marks(element: Element, time: float, semitones: int) -> list[Mark]:
    """The chord at concert pitch. A Roman numeral, which has no root, gives nothing."""
    kind = element.find("kind")
    name = text_of(element, "kind")
    if name == "none":
        return [Mark(time, "chord", None)]
    root = _place(element, "root")
    if root is None:
        return []
    shown = "" if kind is None else kind.get("text", "")
    plain = Chord.match("C " + _SUFFIXES.get(name, shown or name.replace("other", "")))
    steps = set((plain or Chord.of(0)).steps)
    for degree in element.iterfind("degree"):
        _change(steps, degree)
    bass = _place(element, "bass")
    bass = root if bass is None else bass
    classes = classes_to_mask(7 * root + step for step in steps | {0})
    chord = Chord(7 * root % 12, classes, 7 * bass % 12, (root, bass))
    return [Mark(time, "chord", chord.transposed(semitones))]


def _place(harmony: Element, which: str) -> int | None:
    """The root or the bass, on the line of fifths."""
    step = text_of(harmony, f"{which}/{which}-step").upper()
    alter = round(number(harmony.findtext(f"{which}/{which}-alter")))
    return parse_name(step) + 7 * min(max(alter, -2), 2) if step in SEMITONES else None


def _change(steps: set[int], degree: Element) -> None:
    """An added degree is measured from a dominant chord; an altered one, from this chord's own."""
    value = (round(number(degree.findtext("degree-value"), 1)) - 1) % 7
    alter, how = round(number(degree.findtext("degree-alter"))), text_of(degree, "degree-type")
    usual = 10 if value == 6 else MAJOR_SCALE[value]
    choices = {2: (4, 3), 4: (7, 6, 8), 6: (10, 11)}.get(value, ())
    own = next((step for step in choices if step in steps), usual)
    if how != "add":
        steps.discard(own)
    if how != "subtract":
        # Programs write the flat fifth of a half-diminished chord as an alteration once more.
        steps.add((own if how == "alter" and value == 6 else usual) + alter)

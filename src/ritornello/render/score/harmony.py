"""Chord symbols as MusicXML."""

from xml.etree.ElementTree import Element

from ritornello.music.chords import Chord
from ritornello.music.keys import MAJOR_SCALE
from ritornello.render.score.tree import add

_KINDS = {"": "major", "m": "minor", "5": "power", "dim": "diminished", "aug": "augmented"}
_KINDS |= {"sus4": "suspended-fourth", "sus2": "suspended-second", "7": "dominant"}
_KINDS |= {"m7": "minor-seventh", "maj7": "major-seventh", "6": "major-sixth", "m6": "minor-sixth"}
_KINDS |= {"dim7": "diminished-seventh", "m7b5": "half-diminished", "mMaj7": "major-minor"}
_KINDS |= {"aug7": "augmented-seventh", "9": "dominant-ninth", "m9": "minor-ninth"}
_KINDS |= {"maj9": "major-ninth", "11": "dominant-11th", "m11": "minor-11th"}
_DEGREES = {1: 9, 2: 9, 3: 9, 4: 3, 5: 11, 6: 11, 7: 5, 8: 13, 9: 13, 10: 7, 11: 7}
_USUAL_STEPS = {degree: MAJOR_SCALE[(degree - 1) % 7] for degree in _DEGREES.values()} | {7: 10}


def add_harmony(measure: Element, label: str, offset: int, *, as_text: bool) -> None:
    """`as_text` is for an engraver, which prints the suffix as it is and needs no degrees."""
    harmony, chord = add(measure, "harmony"), Chord.match(label)
    root, bass = (chord and chord.spelling) or (0, 0)
    _add_name(harmony, "root", root)
    if chord is None:
        harmony[0][0].set("text", "")
        add(harmony, "kind", "none").set("text", label)
    else:
        # The fullest named chord within this one; degrees add the rest.
        within = {s: set(Chord.of(0, s).steps) for s in _KINDS}
        steps = set(chord.steps)
        suffix = min(within, key=lambda s: 2 * len(within[s] - steps) + len(steps - within[s]))
        text = chord.suffix.replace("b", "♭").replace("#", "♯") if as_text else suffix
        add(harmony, "kind", _KINDS[suffix]).set("text", text)
        if chord.bass != chord.root:
            _add_name(harmony, "bass", bass)
        for step in () if as_text else sorted(steps ^ within[suffix]):
            number = _DEGREES[step] if step in steps else 3 if step < 6 else 5 if step < 9 else 7
            degree = add(harmony, "degree")
            add(degree, "degree-value", number)
            add(degree, "degree-alter", step - _USUAL_STEPS[number] if step in steps else 0)
            add(degree, "degree-type", "add" if step in steps else "subtract")
    if offset:
        add(harmony, "offset", offset)


def _add_name(harmony: Element, tag: str, fifths: int) -> None:
    alter, letter = divmod(fifths + 1, 7)
    name = add(harmony, tag)
    add(name, f"{tag}-step", "FCGDAEB"[letter])
    if alter:
        add(name, f"{tag}-alter", alter)

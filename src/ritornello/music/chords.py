"""Chords and their symbols. A set of pitch classes is a 12-bit mask, with C as the lowest bit."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ritornello.errors import RitornelloError
from ritornello.music.bars import EPSILON
from ritornello.music.keys import MAJOR_SCALE, Key, fifths_to_name, parse_name, spell
from ritornello.music.notes import Ints

NO_CHORD = "N.C."
_LONGEST_SYMBOL = 60
_SIGNS = str.maketrans("♭♯∆△^ºØ\N{MINUS SIGN}\N{EN DASH}⁷⁹⁶", "b#ΔΔΔ°ø--796")
_SYMBOL = re.compile(r"([A-G])(##|bb|[#b]|)(.*?)(?:/ *([A-Ga-g])(##|bb|[#b]|))?")
_MAJOR = r"(?:(?i:major|maj)|[Mm]a(?!dd)|M|Δ|j)"
_CHANGE = re.compile(rf"(sus|add|no|omit|alt|aug|dim|{_MAJOR}|)([#b+-]?)(1[13]|[2-79]|)", re.A)
_SUFFIX = re.compile(
    r"(?:(?P<minor>(?i:minor|min)|mi|m(?!a[j\d]|a$)|-)|(?P<dim>(?i:dim)|[°o](?!mit))|(?P<half>ø)"
    rf"|(?P<aug>(?i:aug)|\+)|dom)?[ (/]*(?P<major>{_MAJOR})?(?P<number>6/?9|1[13]|[245679])?"
    r"(?P<changes>.*)"
)
_STACKS = {"": (), "6": (9,), "69": (9, 2), "7": (), "9": (2,), "11": (2, 5), "13": (2, 9)}
_ADDED = {1: "b9", 2: "add9", 3: "#9", 4: "add3", 5: "add11", 6: "#11", 7: "add5", 8: "b13"}
_ADDED |= {9: "add13", 10: "add7", 11: "maj7"}
_NAMED = (
    "|m|5|dim|aug|sus4|sus2|7|m7|maj7|6|m6|dim7|m7b5|mMaj7|aug7|7sus4|7sus2|9|m9|maj9|69|m69|aug9"
    "|9sus4|11|m11|maj11|13|m13|maj13|13sus4"
)
_TRIADS = ((4, 7), (3, 7), (3, 6), (4, 8), (4, 6), (4,), (3,), (5, 7), (2, 7))


def classes_to_mask(pitches: Iterable[int]) -> int:
    return sum({1 << int(pitch) % 12 for pitch in pitches})


class Chord(NamedTuple):
    """A root, a mask of pitch classes and a bass, which the mask need not hold (as in C/D).

    `spelling` is where the names of the root and the bass lie on the line of fifths. Chords that
    differ only in spelling are equal.
    """

    root: int
    classes: int
    bass: int
    spelling: tuple[int, int] | None = None

    @classmethod
    def of(cls, root: int, suffix: str = "", bass: int | None = None) -> Chord:
        """The chord on a pitch class with a suffix such as "m7"."""
        chord = cls.parse(f"C {suffix}").transposed(root)
        return cls(chord.root, chord.classes, chord.root if bass is None else int(bass) % 12)

    @classmethod
    def match(cls, text: str) -> Chord | None:
        """The chord that this text names, or None if it is anything else."""
        text = text.strip().translate(_SIGNS)
        found = _SYMBOL.fullmatch(text) if len(text) <= _LONGEST_SYMBOL else None
        if not found or (steps := _suffix_to_steps(found[3].strip())) is None:
            return None
        root = parse_name(found[1], found[2])
        bass = parse_name(found[4], found[5]) if found[4] else root
        classes = classes_to_mask(7 * root + step for step in steps)
        return cls(7 * root % 12, classes, 7 * bass % 12, (root, bass))

    @classmethod
    def parse(cls, text: str) -> Chord:
        """Read "C", "f#m", "B♭Δ", "D-7", "Eø", "G7(b9)", "Asus4", "Cadd9" or "C/E"."""
        chord = cls.match(text.strip()[:1].upper() + text.strip()[1:])
        if chord is None:
            raise RitornelloError(
                f'"{text}" is not a chord. Write one like C, F#m, Bb7, Dm7b5, Gsus4 or C/E.'
            )
        return chord

    @property
    def steps(self) -> tuple[int, ...]:
        """Semitones above the root, rising from 0."""
        return tuple(step for step in range(12) if self.classes >> (self.root + step) % 12 & 1)

    @property
    def pitch_classes(self) -> tuple[int, ...]:
        """From the root upward."""
        return tuple((self.root + step) % 12 for step in self.steps)

    @property
    def suffix(self) -> str:
        """What follows the root in the symbol: "" for a major triad, "m", "7", "m7b5" and so on."""
        return _steps_to_suffix(frozenset(self.steps) | {0})

    @property
    def triad(self) -> Chord:
        """The root with its third (or what is suspended) and its fifth, in root position."""
        steps = next((t for t in _TRIADS if set(t) <= set(self.steps)), (7,))
        classes = classes_to_mask(self.root + step for step in (0, *steps))
        return Chord(self.root, classes, self.root, (self._fifths[0],) * 2)

    def transposed(self, semitones: int) -> Chord:
        """The same chord higher, under its commonest name. `spelled` names it for a key."""
        if not (up := int(semitones) % 12):
            return self
        classes = classes_to_mask(pitch + up for pitch in self.pitch_classes)
        return Chord((self.root + up) % 12, classes, (self.bass + up) % 12)

    def spelled(self, key: Key) -> Chord:
        """The same chord as it is named in a key: A# in F# major, and Bb in C major."""
        return self._replace(spelling=self._fifths_in(key.sharps + key.minor))

    def _fifths_in(self, sharps: int) -> tuple[int, int]:
        """Chords with a minor third lean to sharps, and diminished ones, which lead up, more so."""
        steps = set(self.steps)
        lean = 0 if 4 in steps or 3 not in steps else 4 if 6 in steps and 7 not in steps else 2
        root = spell(self.root, min(max(sharps + 1 + lean, -2), 7))
        is_augmented = 8 in steps and 7 not in steps
        return root, spell(self.bass, root + 1 - lean + 2 * is_augmented)

    @property
    def _fifths(self) -> tuple[int, int]:
        root, bass = self.spelling or self._fifths_in(0)
        return spell(self.root, root), spell(self.bass, bass)

    def __str__(self) -> str:
        root, bass = map(fifths_to_name, self._fifths)
        return root + self.suffix + f"/{bass}" * (self.bass != self.root)

    def __repr__(self) -> str:
        return f"Chord.parse({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Chord) and self[:3] == other[:3]

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self[:3])


class ChordSymbol(NamedTuple):
    """A chord that holds from `start` until the next symbol. None is "N.C.", no chord."""

    start: float
    chord: Chord | None

    @classmethod
    def match(cls, start: float, text: str) -> ChordSymbol | None:
        """The symbol that this text is, or None if it is neither a chord nor "N.C."."""
        if re.fullmatch(r"n[./]? ?c\.?|no chord", text.strip(), re.I):
            return cls(start, None)
        chord = Chord.match(text)
        return cls(start, chord) if chord else None

    @property
    def label(self) -> str:
        return str(self.chord or NO_CHORD)


def symbols_at(symbols: Sequence[ChordSymbol], times: ArrayLike) -> Ints:
    """The index of the symbol in force at each time; -1 before the first."""
    starts = [symbol.start for symbol in symbols]
    index: Ints = np.searchsorted(starts, np.asarray(times) + EPSILON, side="right") - 1
    return index


def _degree_to_step(degree: str) -> int:
    """A seventh is minor unless it is called major."""
    return 10 if degree == "7" else MAJOR_SCALE[(int(degree) - 1) % 7]


def _suffix_to_steps(suffix: str) -> set[int] | None:
    found = _SUFFIX.fullmatch(suffix)
    if not found or suffix.count("(") != suffix.count(")") or suffix.endswith("/"):
        return None
    number = (found["number"] or "").replace("/", "") or "7" * bool(found["half"])
    if found["major"] == "Δ":
        number = number or "7"
    is_diminished = found["dim"] or found["half"]
    third = 3 if found["minor"] or is_diminished else 4
    steps = {0, third, 6 if is_diminished else 8 if found["aug"] else 7}
    if number in ("2", "4", "5") and "(" + number not in suffix:
        steps = {"2": steps | {2}, "4": {0, 5, 7}, "5": {0, 7} if third == 4 else steps}[number]
        steps = {0, third, 8} if found["aug"] and number == "5" else steps
    elif number and "(" + number in suffix and number != "7" and not found["major"]:
        steps |= set(_STACKS[number] if number == "69" else [_degree_to_step(number)])
    else:
        steps |= set(_STACKS[number])
        if number in ("7", "9", "11", "13"):
            steps.add(11 if found["major"] else 9 if found["dim"] else 10)
    changes = re.sub(r"[ (),/]", "", found["changes"]).replace("Sus", "sus").replace("Add", "add")
    if _CHANGE.sub("", changes):
        return None
    for word, sign, degree in _CHANGE.findall(changes):
        if (word or sign or degree) and not _change(steps, word, sign, degree):
            return None
    return steps


def _change(steps: set[int], word: str, sign: str, degree: str) -> bool:
    """Apply one change such as sus4, add9, b5 or no3. Say whether it is one."""
    if not degree:
        word, sign, degree = {
            "sus": ("sus", "", "4"),
            "aug": ("", "#", "5"),
            "+": ("", "#", "5"),
            "dim": ("", "b", "5"),
            "alt": ("alt", "#", "5"),
        }.get(word + sign, ("", "", ""))
        if not degree:
            return False
    natural = _degree_to_step(degree)
    step = natural + (sign in ("#", "+")) - (sign in ("b", "-") and degree != "7")
    if word in ("no", "omit"):
        steps -= {3, 4} if degree == "3" else {step}
        return True
    if word == "sus":
        steps -= {3, 4}
    elif word == "alt":
        steps |= {1, 3, 10}
    elif re.fullmatch(_MAJOR, word):
        steps.add(11)
        step += degree == "7"
    if sign and word != "add":
        steps.discard(natural)
    steps.add(step)
    return True


@cache
def _steps_to_suffix(steps: frozenset[int]) -> str:
    """The named chord that needs the fewest changes, and those changes in brackets."""
    written = []
    for name in _NAMED.split("|"):
        named = _suffix_to_steps(name) or set()
        missing, extra = named - steps, set(steps - named)
        changes = []
        if 7 in missing:
            fifth = min(extra & {6, 8}, default=7)
            changes.append({6: "b5", 7: "no5", 8: "#5"}[fifth])
            extra.discard(fifth)
        changes += [_ADDED[step] for step in sorted(extra)]
        suffix = name + f"({','.join(changes)})" * bool(changes)
        if _suffix_to_steps(suffix) != set(steps):  # b9 takes the place of a ninth; addb9 joins it
            suffix = re.sub(r"(?=[#b](9|11|13))", "add", suffix)
        if _suffix_to_steps(suffix) == set(steps):
            written.append((len(changes), suffix))
    return min(written, key=lambda pair: pair[0])[1]

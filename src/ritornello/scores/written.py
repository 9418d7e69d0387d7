"""A score as it stands on the page, whatever its format. Times are in quarter notes."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ritornello.errors import RitornelloError
from ritornello.midi.reader import MOST_BARS, MOST_NOTES, MOST_QUARTERS
from ritornello.music.keys import MAJOR_SCALE

MOST_PARTS = 256
SEMITONES = dict(zip("CDEFGAB", MAJOR_SCALE, strict=True))
_LONGEST_NAME = 200
_JOINERS = "\u200c\u200d"  # unseen, but part of the spelling in some scripts

Signature = tuple[int, int]
Kind = Literal[
    "tempo",  # quarter notes a minute
    "tempo word",  # the same, guessed from a word such as Allegro
    "key",  # a Key
    "chord",  # a Chord, or None for no chord
    "section",  # a label
    "dynamic",  # a velocity
    "hairpin",  # 1 to grow, -1 to fade, 0 where it ends
    "pedal",  # whether it goes down
    "sign",  # segno, coda, to coda, fine, trio, da capo or dal segno
]


class TooLongError(RitornelloError):
    """The music is past the limits that every piece has."""


class Mark(NamedTuple):
    """Anything but a note, at an `offset` in its measure."""

    offset: float
    kind: Kind
    value: Any
    part: int = 0


@dataclass(slots=True)
class Note:
    """A note at its sounding pitch, which on a `drum` is General MIDI's number for the sound."""

    offset: float
    length: float  # 0 for a grace note
    pitch: int
    part: int = 0
    staff: int = 1
    voice: str = "1"
    tied: bool = False  # to the next one
    stacked: bool = False  # on the one before, in a chord
    drum: bool = False
    accent: bool = False
    velocity: int = 0  # 0 follows the dynamics


@dataclass(slots=True)
class Measure:
    """What all parts have between two bar lines, which may be less than a bar."""

    signature: Signature | None = None
    length: float = 0.0
    notes: list[Note] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    opens: bool = False  # a repeat
    closes: int = 0  # a repeat that is played so many times
    ending: frozenset[int] = frozenset()  # the turns on which it is played, if not on all
    double: bool = False  # a repeat with no opening sign goes back to after this measure
    begins_movement: bool = False

    @property
    def full(self) -> float:
        """The length of a whole bar."""
        return 4 * self.signature[0] / self.signature[1] if self.signature else self.length

    def join(self, other: Measure, offset: float = 0.0) -> None:
        """Take in the notes and marks of another part's measure, which begins at `offset`."""
        for note in other.notes:
            note.offset += offset
        self.notes += other.notes
        self.marks += [mark._replace(offset=mark.offset + offset) for mark in other.marks]

    def overlay(self, other: Measure) -> None:
        """Take in the same measure of another part. Often one part alone has the repeat signs."""
        self.join(other)
        self.signature = self.signature or other.signature
        self.length = max(self.length, other.length)
        self.opens |= other.opens
        self.closes = self.closes or other.closes
        self.ending = self.ending or other.ending


@dataclass
class Part:
    name: str = ""
    program: int | None = None
    instrument: str = ""  # a second name, for where the first tells nothing


@dataclass
class Score:
    parts: list[Part]
    measures: list[Measure]
    title: str = ""
    order: list[range] | None = None  # stretches of measures, if not simply first to last
    remarks: list[str] = field(default_factory=list)


def one_line(text: str) -> str:
    """A name or a title, without its line breaks and control characters."""
    shown = "".join(
        c if c.isprintable() or c in _JOINERS else " " for c in text[: 10 * _LONGEST_NAME]
    )
    return " ".join(shown.split())[:_LONGEST_NAME]


def to_signature(beats: float, beat_type: float) -> Signature | None:
    """The shortest way in which MIDI can state this meter, if there is one."""
    for denominator in (1, 2, 4, 8, 16, 32, 64):
        numerator = beats * denominator / beat_type
        fits = 0.5 < numerator < 255.5 and abs(numerator - round(numerator)) < 1e-4
        if fits and denominator >= min(beat_type, 64):
            return round(numerator), denominator
    return None


def check_size(measures: int, notes: int = 0, quarters: float = 0.0) -> None:
    if measures > MOST_BARS or notes > MOST_NOTES or not quarters <= MOST_QUARTERS:
        raise TooLongError(
            f"Played out, it is too long: the limits are {MOST_BARS:,} bars, {MOST_NOTES:,} notes "
            f"and {MOST_QUARTERS:,} quarter notes. Check its repeats and lengths, or split it."
        )


def check_parts(count: int) -> None:
    if count > MOST_PARTS:
        raise RitornelloError(f"It has more than {MOST_PARTS} parts. Save fewer of them.")

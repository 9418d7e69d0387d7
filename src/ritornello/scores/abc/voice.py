"""One voice of a tune, whose notes, rests and rhythms are added symbol by symbol."""

from dataclasses import dataclass, field

from ritornello.errors import RitornelloError
from ritornello.music.bars import EPSILON
from ritornello.scores.abc.barring import Barring
from ritornello.scores.abc.fields import Staff, is_compound
from ritornello.scores.drums import staff_to_drum
from ritornello.scores.written import SEMITONES, Measure, Note, Signature, check_size

_TUPLET_TIMES = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}
_MOST_IN_CHORD = 88


@dataclass
class Voice(Barring):
    id: str = ""
    staff: Staff = field(default_factory=Staff)
    signature: Signature | None = None
    unit: float = 0.0  # in quarter notes; 0 until it is stated or needed
    spread: str = "pitch"  # how far an accidental reaches: not, octave or pitch
    name: str = ""
    program: int | None = None
    channel: int | None = None
    drum_map: dict[int, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__init__()
        self.accent = self.in_grace = self._key_is_due = False
        self._chord: list[Note] | None = None
        self._last: list[Note] = []  # the last note or chord; nothing for a rest
        self._last_length = 0.0
        self._held: dict[int, int] = {}  # the sounding pitch of each tied note's place on the staff
        self._places: dict[int, int] = {}  # the place at which each pitch was last written
        self._broken = self._tuplet = 1.0
        self._tuplet_notes = 0

    @property
    def in_chord(self) -> bool:
        return self._chord is not None

    def unit_length(self) -> float:
        """With no L: field, the first meter decides, and later ones change nothing."""
        beats, value = self.signature or (4, 4)
        self.unit = self.unit or (0.25 if beats / value < 0.75 else 0.5)
        return self.unit

    def state_key(self) -> None:
        """The key is named at the next note, once the voice's transposition is known."""
        self._key_is_due = True
        self.accidentals.clear()

    def note(self, accidental: int | None, letter: str, octave: int, units: float) -> None:
        place = 12 * octave + 12 + SEMITONES[letter]
        reach = place % 12 if self.spread == "pitch" else place
        alter = self.accidentals.get(reach, self.staff.altered.get(letter, 0))
        if accidental is not None and self.spread != "not":
            self.accidentals[reach] = accidental
        pitch = place + (alter if accidental is None else accidental) + self.staff.shift
        if accidental is None and not self.in_grace:
            pitch = self._held.get(place, pitch)  # a tie carries an accidental over a bar line
        drum = self.staff.is_drum or self.channel == 10
        if drum and self.channel != 10:
            pitch = staff_to_drum(f"{letter}{octave}", self.name)
        pitch = self.drum_map.get(place, pitch) if drum else pitch
        length = 0.0 if self.in_grace else units * self.unit_length()
        note = Note(self.time, length, min(max(pitch, -1), 128), drum=drum, voice=self.id)
        note.stacked, note.accent = bool(self._chord), self.accent
        if self._chord and len(self._chord) >= _MOST_IN_CHORD:
            raise RitornelloError(f"A chord has over {_MOST_IN_CHORD} notes. Check its brackets.")
        if self._chord and any(other.pitch == note.pitch for other in self._chord):
            return  # a fiddler's unison
        self.measures[-1].notes.append(note)
        if not self.in_grace or note.pitch not in self._places:
            self._places[note.pitch] = place
        if self._chord is not None:
            self._chord.append(note)
        elif not self.in_grace:
            self._advance([note], length)

    def rest(self, units: float) -> None:
        if not self.in_grace and not self.in_chord:
            self._advance([], units * self.unit_length())

    def rest_bars(self, count: int) -> None:
        check_size(len(self.measures) + count)
        for bar in range(count):
            if bar:
                self.bar_line()
            self._advance([], Measure(self.signature or (4, 4)).full)

    def open_chord(self) -> None:
        self._chord = []

    def close_chord(self, units: float) -> None:
        """A chord lasts as long as its first note."""
        notes, self._chord = self._chord, None
        if notes and not self.in_grace:
            self._advance(notes, notes[0].length * units)

    def tie(self) -> None:
        if not self.in_grace:
            for note in self._chord[-1:] if self._chord else self._last:
                note.tied = True
            self._hold()

    def break_rhythm(self, signs: str) -> None:
        if self.in_grace or self.in_chord:
            return
        short = 0.5 ** len(signs)
        before, self._broken = (2 - short, short) if signs[0] == ">" else (short, 2 - short)
        if self.time:
            longer = self._last_length * (before - 1)
            # Grace notes may stand before the sign.
            for note in reversed(self.measures[-1].notes[-_MOST_IN_CHORD:]):
                if note.length or note.offset < self.time - EPSILON:
                    break
                note.offset += longer
            self.time += longer
            self._last_length += longer
            for note in self._last:
                note.length += longer

    def open_tuplet(self, notes: int, times: int, count: int) -> None:
        times = times or _TUPLET_TIMES.get(notes, 3 if is_compound(self.signature) else 2)
        self._tuplet, self._tuplet_notes = times / notes, count or notes

    def _advance(self, notes: list[Note], length: float) -> None:
        length *= self._broken * (self._tuplet if self._tuplet_notes else 1)
        self._broken, self._tuplet_notes = 1.0, max(self._tuplet_notes - 1, 0)
        for note in notes:
            note.length = length
        self._last, self._last_length, self.accent = notes, length, False
        measure = self.measures[-1]
        measure.signature = measure.signature or self.signature
        if self._key_is_due and not self.staff.is_drum and (key := self.staff.concert_key()):
            self.mark("key", key)
        self._key_is_due = False
        self.time += length
        self._hold()

    def _hold(self) -> None:
        if not self.in_chord:
            self._held = {self._places[n.pitch]: n.pitch for n in self._last if n.tied}

"""One voice of a tune, built up symbol by symbol into measures."""

from dataclasses import dataclass, field
from typing import Any

from ritornello.errors import RitornelloError
from ritornello.music.bars import EPSILON
from ritornello.scores.abc.fields import Staff, is_compound
from ritornello.scores.drums import staff_to_drum
from ritornello.scores.written import SEMITONES, Kind, Mark, Measure, Note, Signature, check_size

_TUPLET_TIMES = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}
_MOST_IN_CHORD = 88


@dataclass
class Voice:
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
        self.measures = [Measure()]
        self.time = 0.0  # in the last measure
        self.accent = self.in_grace = self._key_is_due = False
        self._chord: list[Note] | None = None
        self._last: list[Note] = []  # the last note or chord; nothing for a rest
        self._last_length = 0.0
        self._held: dict[int, int] = {}  # the sounding pitch of each tied note's place on the staff
        self._places: dict[int, int] = {}  # the place at which each pitch was last written
        self._accidentals: dict[int, int] = {}
        self._broken = self._tuplet = 1.0
        self._tuplet_notes = 0
        self._ending: list[Measure] = []
        self._fork: tuple[int, float] | None = None  # the measure and the time of "(&"
        self._under: list[Measure] = []  # the measures so far, while an overlay is read
        self._first = 1  # how many measures the last first ending had
        self._times = 0  # how often the repeat that is open is played

    @property
    def in_chord(self) -> bool:
        return self._chord is not None

    def unit_length(self) -> float:
        """With no L: field, the first meter decides, and later ones change nothing."""
        beats, value = self.signature or (4, 4)
        self.unit = self.unit or (0.25 if beats / value < 0.75 else 0.5)
        return self.unit

    def mark(self, kind: Kind, value: Any) -> None:
        self.measures[-1].marks.append(Mark(self.time, kind, value))

    def state_key(self) -> None:
        """The key is named at the next note, once the voice's transposition is known."""
        self._key_is_due = True
        self._accidentals.clear()

    def note(self, accidental: int | None, letter: str, octave: int, units: float) -> None:
        place = 12 * octave + 12 + SEMITONES[letter]
        reach = place % 12 if self.spread == "pitch" else place
        alter = self._accidentals.get(reach, self.staff.altered.get(letter, 0))
        if accidental is not None and self.spread != "not":
            self._accidentals[reach] = accidental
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
            for note in reversed(self.measures[-1].notes):  # grace notes may stand before the sign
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

    def open_overlay(self) -> None:
        """After "(&", each "&" goes back to this place."""
        if not self._under:
            self._fork = len(self.measures) - 1, self.time

    def overlay(self) -> None:
        """After "&", a second line begins again at the bar line."""
        self._rewind()
        if self._fork:
            self._merge_overlay()
            self._under, self.measures, self.time = self.measures, [Measure()], self._fork[1]

    def close_overlay(self) -> None:
        if self._under:
            self._rewind()
            self._merge_overlay()
            self.time = self.measures[-1].length
        self._fork = None

    def _merge_overlay(self) -> None:
        if self._under and self._fork:
            for index, measure in enumerate(self.measures, self._fork[0]):
                if index < len(self._under):
                    self._under[index].overlay(measure)
                else:
                    self._under.append(measure)
            self.measures, self._under = self._under, []

    def _rewind(self) -> None:
        self.measures[-1].length = max(self.measures[-1].length, self.time)
        self.time = 0.0

    def bar_line(self, closes: int = 0, opens: int = 0, *, double: bool = False) -> None:
        """Bar lines with nothing between them, as at the end and start of lines, are one."""
        self.cut()
        self._accidentals.clear()
        *_, last, fresh = Measure(), *self.measures[-2:]
        if closes or opens or double:
            self._close_ending(is_repeated=bool(closes))
        if closes or (opens and not fresh.opens):  # people type "|:" for "::"
            closes = max(closes, self._times)
        last.closes = max(last.closes, closes)
        last.double |= double
        self._times = opens or (0 if closes else self._times)
        fresh.opens |= bool(opens)

    def open_ending(self, turns: frozenset[int]) -> None:
        self.cut()
        self._close_ending(is_repeated=True)
        self.measures[-1].ending = turns
        self._ending = [self.measures[-1]]
        self._times = 0

    def cut(self) -> None:
        """End the measure here, if it has begun."""
        self._rewind()
        measure = self.measures[-1]
        if measure.length > EPSILON:
            self.measures.append(Measure())
            check_size(len(self.measures))
            if self._ending:
                self._ending.append(self.measures[-1])

    def finish(self) -> list[Measure]:
        self.close_overlay()
        self.bar_line(double=True)
        *measures, rest = self.measures
        if measures:
            measures[-1].join(rest, measures[-1].length)
        return measures

    def _close_ending(self, *, is_repeated: bool) -> None:
        """A last ending has no repeat sign, so one that comes much later is the next section's."""
        inside, self._ending = self._ending[:-1], []
        if inside and is_repeated and 1 not in inside[0].ending and len(inside) > self._first + 1:
            inside = inside[: self._first]
        for measure in inside:
            measure.ending = inside[0].ending
        if inside and 1 in inside[0].ending:
            self._first = len(inside)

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

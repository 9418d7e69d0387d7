"""One voice of an ABC tune, bar by bar."""

from collections import Counter, defaultdict
from fractions import Fraction
from itertools import groupby, pairwise

from ritornello.music.chords import NO_CHORD, Chord
from ritornello.music.keys import Key, fifths_to_name
from ritornello.music.tracks import CHANNELS, DRUM_CHANNEL
from ritornello.render.score.clefs import LOW_TREBLE, TREBLE
from ritornello.render.score.drums import drum_of
from ritornello.render.score.heads import Head
from ritornello.render.score.lines import Symbol
from ritornello.render.score.marks import Mark
from ritornello.render.score.notation import Score, Staff, WrittenPart
from ritornello.render.score.spelling import alter_in, step_of
from ritornello.render.score.timeline import QUARTER

_UNIT = QUARTER // 2
_SIGNS = {-2: "__", -1: "_", 0: "=", 1: "^", 2: "^^"}
_MODES = {"major": "", "minor": "m"}
_ESCAPES = str.maketrans({"\\": "\\\\", "%": "\\%", '"': "\\u0022", "&": "\\&"})
_KNOWN_CHORDS = {"", "m", "7", "m7", "maj7", "6", "m6", "aug", "dim", "dim7", "9", "sus4", "5"}
_WEDGES = {"crescendo": "<", "diminuendo": ">"}


def lines_used(staff: Staff) -> list[int]:
    return sorted({0}.union(*staff.bars))


def escaped(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split()).translate(
        _ESCAPES
    )


def key_field(key: Key) -> str:
    return fifths_to_name(key.fifths) + _MODES.get(key.mode, key.mode[:3])


def tempo_field(mark: Mark) -> str:
    return f'Q:"{mark.text}" {Fraction(mark.beat) / 4}={mark.per_minute}'


def _length(ticks: float) -> str:
    units = Fraction(round(ticks), _UNIT)
    over = "" if units.denominator == 1 else "/" if units == 0.5 else f"/{units.denominator}"
    return f"{units.numerator if units.numerator > 1 else ''}{over}"


def _letters(step: int) -> str:
    octave, letter = divmod(step, 7)
    name = "CDEFGAB"[letter]
    return name.lower() + "'" * (octave - 5) if octave > 4 else name + "," * (4 - octave)


class Voice:
    """One voice of a staff. The first carries the staff's marks."""

    def __init__(self, part: WrittenPart, staff: Staff, line: int, score: Score) -> None:
        self.part, self.staff, self._line, self._bars = part, staff, line, score.timeline.bars
        player, self._clefs = part.player, staff.clef_changes
        self._raised = 7 * (self._clefs[0] == LOW_TREBLE)
        self._marks: defaultdict[int, list[Mark]] = defaultdict(list)
        for mark in () if line else sorted(staff.marks, key=lambda mark: mark.tick):
            self._marks[int(score.timeline.bar_of(mark.tick))].append(mark)
        self._altered: dict[int | str, int | None] = {}  # in this bar, by step and by letter
        self._wedge = ""
        # Players differ on whether a clef's little 8 lowers the sound, and agree on `transpose`.
        self.properties = f"clef={(TREBLE if self._raised else self._clefs[0]).name}"
        if player.is_shared:
            self.properties += f' name="{player.name.split()[line]}"'
        elif len(score.parts) > 1 and staff is part.staves[0] and not line:
            self.properties += f' name="{escaped(player.name)}" snm="{escaped(player.short_name)}"'
        if up := player.instrument.transposition + 12 * bool(self._raised):
            self.properties += f" transpose={-up}"
        self._drums = self._place_drums() if player.instrument.is_drum else {}
        self.directives = [f"%%MIDI program {player.instrument.program}"]
        if self._drums:
            self.directives = [f"%%MIDI channel {DRUM_CHANNEL + 1}"]
            self.directives += [f"%%MIDI drummap {_letters(s)} {d}" for d, s in self._drums.items()]
        elif sum(len(lines_used(own)) for p in score.parts for own in p.staves) >= CHANNELS:
            channel = [id(other) for other in score.parts].index(id(part)) % (CHANNELS - 1)
            self.directives.insert(0, f"%%MIDI channel {channel + 1 + (channel >= DRUM_CHANNEL)}")
        if any(mark.kind == "chord" for mark in staff.marks):
            self.directives.append("%%MIDI gchordoff")  # or a player adds its own accompaniment
        chords = filter(None, (Chord.match(m.text) for m in staff.marks if m.kind == "chord"))
        rare = {c.suffix.partition("(")[0] for c in chords} - _KNOWN_CHORDS
        for suffix in sorted(rare):
            steps = " ".join(map(str, Chord.of(0, suffix).steps[:6]))
            self.directives.append(f"%%MIDI chordname {suffix} {steps}")
        symbols = [symbol for lines in staff.bars for symbol in lines.get(line, ())]
        if any(len(symbol.heads) > 1 for symbol in symbols):
            self.directives.append("%%MIDI chordattack 0")  # or a player spreads every chord
        if any(head.graces for symbol in symbols for head in symbol.heads):
            self.directives.append("%%MIDI grace 1/4")  # of the next note, however short that is

    def _place_drums(self) -> dict[int, int]:
        """ABC tells drums apart only by their place, so each takes the nearest that is free."""
        places: dict[int, int] = {}
        for drum, _ in Counter(self.part.player.part.notes.pitch.tolist()).most_common():
            place = drum_of(drum).place
            usual = 7 * int(place[1]) + "CDEFGAB".index(place[0])
            free = (step for step in range(-7, 128) if step not in places.values())
            places[drum] = min(free, key=lambda step: (abs(step - usual), -step))
        return places

    def bar(self, index: int) -> str:
        bar, keys, before = self._bars[index], self.part.keys, self._bars[max(index - 1, 0)]
        text = "|:" * bar.opens + f"[{bar.ending} " * (bar.ending not in (0, before.ending))
        if bar.meter[1:] != before.meter[1:]:
            text += f"[M:{bar.meter}]"
        if index and keys[index].sharps != keys[index - 1].sharps:
            text += f"[K:{key_field(keys[index])}]"
        self._altered.clear()
        waiting = self._marks[index]
        if symbols := self.staff.bars[index].get(self._line):
            for tuplet, found in groupby(symbols, key=lambda symbol: symbol.value.tuplet):
                run = list(found)
                for symbol in run:
                    is_beamed = symbol.beams[:1] in (["continue"], ["end"])
                    text += " " * (not is_beamed and symbol is not symbols[0])
                    text += self._signs(waiting, symbol.start, symbol.end, fields=True)
                    if tuplet and symbol is run[0]:
                        is_plain = len(run) == tuplet.actual == 3
                        text += "(3" if is_plain else f"({tuplet.actual}:{tuplet.normal}:{len(run)}"
                    text += self._symbol(symbol, keys[index], waiting)
        else:
            rest = "x" if self._line or self.staff.bars[index] else "z"
            cuts = {mark.tick for mark in waiting if mark.kind == "chord"}
            for start, end in pairwise(sorted({bar.start, *cuts, bar.end})):
                text += self._signs(waiting, start, end, fields=True)
                text += self._signs(waiting, start, end) + rest + _length(end - start)
        is_last = bar is self._bars[-1]
        line = ":|" if bar.closes else "|]" if is_last else "||" if bar.ending == 2 else "|"
        return f"{text} {line}"

    def _symbol(self, symbol: Symbol, key: Key, waiting: list[Mark]) -> str:
        """A note under a change of chord is tied there, since a symbol needs a note of its own."""
        heads, tuplet = symbol.heads, symbol.value.tuplet
        struck = [head for head in heads if head.start == symbol.start]
        graces = "".join(self._pitch(grace, key) for head in struck for grace in head.graces)
        text = f"{{{graces}}}" * bool(graces)
        cuts = {m.tick for m in waiting if m.kind == "chord" and symbol.start < m.tick < symbol.end}
        for start, end in pairwise(sorted({symbol.start, *(() if tuplet else cuts), symbol.end})):
            text += " " * (start > symbol.start) + self._signs(waiting, start, end)
            if start == symbol.start:
                text += "".join(f"!{head.finger}!" for head in struck if head.finger)
                text += "(" * (symbol.slur == "start")
                is_short = heads and all(h.is_staccato and h.end == end for h in heads)
                text += "." * bool(is_short and struck)
            length = _length((end - start) * (tuplet.actual / tuplet.normal if tuplet else 1))
            notes = [(self._pitch(head, key), "-" * (head.end > end)) for head in heads]
            if len(notes) > 1:
                text += f"[{''.join(name + length + tie for name, tie in notes)}]"
            else:
                name, tie = notes[0] if notes else ("x" if symbol.is_hidden else "z", "")
                text += name + length + tie
        return text + ")" * (symbol.slur == "stop")

    def _pitch(self, head: Head, key: Key) -> str:
        """Programs differ on whether a sign holds in other octaves, or after a grace note."""
        if self._drums:
            return _letters(self._drums[head.pitch])
        step, alter = step_of(head) + self._raised, (head.fifths + 1) // 7
        usual = alter_in(key, letter := "CDEFGAB"[step % 7])
        meant = {self._altered.get(place, usual) for place in (step, letter)}
        if meant == {alter} and head not in self.staff.signed:
            return _letters(step)
        self._altered[step] = self._altered[letter] = alter if head.end > head.start else None
        return _SIGNS[alter] + _letters(step)

    def _signs(self, waiting: list[Mark], start: int, end: int, *, fields: bool = False) -> str:
        """The marks before `end`: inline `fields`, which come first, or else all the rest."""
        due = [mark for mark in waiting if mark.tick < end]
        if fields:
            tempos = (mark for mark in due if mark.kind == "tempo" and mark.tick)
            clef = self._clefs.get(start) if start and not self._line else None
            return "".join(f"[{tempo_field(m)}]" for m in tempos) + (
                f"[K:clef={clef.name}]" if clef else ""
            )
        due = [mark for mark in due if mark.kind != "chord" or mark.tick <= start]
        text = ""
        for mark in due:
            waiting.remove(mark)
            if mark.kind == "chord":
                text += f'"{"^" * (mark.text == NO_CHORD)}{mark.text}"'
            elif mark.kind in ("section", "words"):
                text += f'"^{escaped(mark.text)}"'
            elif mark.kind == "dynamic":
                text += f"!{mark.text}!"
            elif mark.kind == "wedge":
                self._wedge = _WEDGES.get(mark.text, self._wedge)
                text += f"!{self._wedge}{')' if mark.text == 'stop' else '('}!"
        return text

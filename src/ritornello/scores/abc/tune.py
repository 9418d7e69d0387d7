"""One tune's lines to a written score."""

import re
from dataclasses import replace

from ritornello.errors import RitornelloError
from ritornello.scores.abc.book import FIELD, LONGEST_LINE, Line, Tune, is_prose, plain_text
from ritornello.scores.abc.fields import parse_meter, parse_order, parse_tempo, parse_unit
from ritornello.scores.abc.music import SHORTHANDS, read_music
from ritornello.scores.abc.system import find_order, voices_to_score
from ritornello.scores.abc.voice import Voice
from ritornello.scores.written import SEMITONES, Score, check_parts, check_size, one_line

_MOST_REMARKS = 3
_LONGEST_WRAPPED = 2000
_CUT = re.compile(
    r"[A-Ga-gz,'/\]]\n[0-9/,']|[0-9]\n/|\|\n(?:[1-9]|:(?![|:]))|(?<![|:]):\n\||[_^=]\n[A-Ga-g]"
)
_OPEN_CHORD = re.compile(r"\[[_^=A-Ga-g][^\[\]|\"]*$|\[$")


def tune_to_score(tune: Tune) -> Score:
    reader = _TuneReader()
    for number, text in _unwrapped(tune.lines):
        try:
            reader.read(number, text)
        except RitornelloError as error:
            raise type(error)(f"Line {number}: {error}") from error
    if reader.in_header:
        raise RitornelloError("It has no K: line. Put its key, as in K:G, above the music.")
    voices = list(reader.voices.values())
    for channel, voice in enumerate(voices, 1):
        if voice.program is None:
            voice.program = reader.programs.get(voice.channel or channel)
    score = voices_to_score(voices, reader.staves)
    score.title, score.remarks = tune.title, reader.remarks[:_MOST_REMARKS] + score.remarks
    score.order = find_order(score, reader.order)
    return score


def _unwrapped(lines: list[Line]) -> list[Line]:
    """Mail programs wrap long lines, even inside a note, a chord or a repeat sign."""
    whole: list[Line] = []
    for line in lines:
        before = whole[-1].text if whole else "K:"
        is_cut = _CUT.search(f"{before[-2:]}\n{line.text[:2]}") or _OPEN_CHORD.search(before[-40:])
        if (
            is_cut
            and len(before) < _LONGEST_WRAPPED
            and not FIELD.match(before)
            and not FIELD.match(line.text)
        ):
            whole[-1] = whole[-1]._replace(text=before + line.text)
        else:
            whole.append(line)
    return whole


class _TuneReader:
    """The header's fields go to a model voice, and every voice begins as a copy of it."""

    def __init__(self) -> None:
        self.in_header = True
        self.voices: dict[str, Voice] = {}
        self.staves = self.order = ""
        self.programs: dict[int, int] = {}  # by channel
        self.remarks: list[str] = []
        self._model = self._voice = Voice()
        self._declared: list[tuple[str, str]] = []  # the header's fields on single voices
        self._shorthands = dict(SHORTHANDS)
        self._tempo = ""
        self._characters = 0

    def read(self, number: int, text: str) -> None:
        if len(text) > LONGEST_LINE:
            raise RitornelloError(f"It has over {LONGEST_LINE:,} characters. Break it up.")
        if found := FIELD.match(text):
            self._field(found[1], found[2].rstrip("\\ "))
        elif self.in_header and not re.match(r"\[[KLMQV]:", text):
            return
        elif is_prose(text):
            self.remarks.append(f"Line {number} is taken as words, not music.")
        else:
            self._characters += len(text)
            check_size(0, self._characters // 4)
            if stray := read_music(text, self._voice, self._field, self._shorthands):
                shown = plain_text(stray)[:10] or ascii(stray[:10])
                self.remarks.append(f"Line {number}: {shown} means nothing there and is ignored.")

    def _field(self, letter: str, value: str) -> Voice:
        """Returns the voice that the next notes go to."""
        voice = self._voice
        if self.in_header and (letter == "V" or (self._declared and value.startswith("MIDI"))):
            self._declared.append((letter, value))
        elif letter == "K":
            voice.staff.set_key(value[:200])
            if self.in_header:
                self._begin()
            else:
                voice.state_key()
        elif letter == "M":
            voice.signature = parse_meter(value)
        elif letter == "L":
            voice.unit = parse_unit(value)
        elif letter == "Q" and self.in_header:
            self._tempo = value
        elif letter == "Q":
            marks = parse_tempo(value, voice.unit_length(), voice.signature, voice.time)
            voice.measures[-1].marks += marks
        elif letter == "P" and self.in_header:
            self.order = parse_order(value)
        elif letter == "P" and (label := plain_text(value)):
            if len(label) == 1 and label in self.order:
                voice.cut()
            voice.mark("section", label)
        elif letter == "V" and value:
            self._switch(value[:500])
        elif letter == "U" and (found := re.match(r"([H-Wh-w~]) *= *[!+]?([^!+\s]+)", value)):
            self._shorthands[found[1]] = found[2]
        elif letter == "I":
            self._instruct(value[:500])
        return self._voice

    def _begin(self) -> None:
        self.in_header = False
        unit = self._model.unit_length()
        self._switch("")
        self._voice.measures[0].marks += parse_tempo(self._tempo, unit, self._model.signature, 0)
        for letter, value in self._declared:
            self._field(letter, value)
        self._voice = next(iter(self.voices.values()))

    def _switch(self, value: str) -> None:
        id, _, rest = " ".join(value.split()).partition(" ")
        if id not in self.voices:
            check_parts(len(self.voices) + 1)
            unnamed = self.voices.get("")
            is_unused = unnamed and len(unnamed.measures) == 1 and not unnamed.time
            if unnamed and is_unused:  # fields between the header and the first V: are for all
                self._model = replace(unnamed, staff=replace(unnamed.staff))
            if unnamed and (is_unused or id == "1"):
                voice = self.voices.pop("")
            else:
                voice = replace(self._model, staff=replace(self._model.staff))
                voice.state_key()
            voice.id = id
            self.voices[id] = voice
        voice = self._voice = self.voices[id]
        voice.staff.set_clef(rest)
        if found := re.search(r'\b(?:name|nm) *= *(?:"([^"]*)"|(\S+))', rest):
            voice.name = plain_text((found[1] or found[2] or "").replace("\\n", " "))

    def _instruct(self, value: str) -> None:
        """The directives that change what is heard."""
        voice = self._voice
        name, _, rest = one_line(value).partition(" ")
        if name in ("score", "staves"):
            self.staves = rest
        elif name == "propagate-accidentals" and rest in ("not", "octave", "pitch"):
            voice.spread = rest
        elif name.rstrip("=") != "MIDI":
            return
        elif found := re.search(r"\bprogram +(?:(\d\d?) +)?(\d{1,3})\b", rest):
            if found[1]:
                self.programs[int(found[1])] = int(found[2]) % 128
            else:
                voice.program = int(found[2]) % 128
        elif found := re.search(r"voice +(\S*?) *instrument *= *(\d{1,3})\b", rest):
            self.voices.get(found[1], voice).program = (int(found[2]) - 1) % 128
        elif found := re.search(r"\bchannel +(\d\d?)\b", rest):
            voice.channel = int(found[1])
        elif found := re.search(r"\b(r?)transpose +([+-]?\d\d?)\b", rest):
            voice.staff.played = int(found[2]) + voice.staff.played * bool(found[1])
        elif found := re.search(r"\bdrummap +[_^=]*([A-Ga-g])([,']*) +(\d{1,3})\b", rest):
            octave = 5 + found[1].islower() + found[2].count("'") - found[2].count(",")
            place = 12 * octave + SEMITONES[found[1].upper()]
            voice.drum_map = voice.drum_map | {place: int(found[3])}

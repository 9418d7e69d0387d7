"""Which track each written note goes to: a hand of a keyboard, a voice of a choir, or the drums."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ritornello.music.instruments import CHOIR, PIANO, Instrument, instrument_of
from ritornello.music.instruments.ensembles import numbered, seat_name
from ritornello.music.notes import LEFT, RIGHT
from ritornello.music.tracks import Track, new_track
from ritornello.scores.written import Note, Part, Score, check_parts

NO_HAND = -1
_OWN_LINE = 0.6
"""A second voice that sounds for less than this share of the first's time is only a divisi."""


class Line(NamedTuple):
    part: int
    staff: int
    voice: str
    drum: bool

    @classmethod
    def of(cls, note: Note) -> Line:
        return cls(note.part, note.staff, note.voice, note.drum)


class Layout(NamedTuple):
    """`parts` and `hands` run beside `tracks`."""

    tracks: list[Track]
    parts: list[int]
    hands: list[int]
    track_of: dict[Line, int]


def lay_out(score: Score) -> Layout:
    """The tracks, in the score's order. A part with no notes has none."""
    sounding: defaultdict[int, defaultdict[Line, float]] = defaultdict(lambda: defaultdict(float))
    for measure in score.measures:
        for note in measure.notes:
            sounding[note.part][Line.of(note)] += 0 if note.stacked else note.length
    instruments = [_instrument(part) for part in score.parts]
    is_choir = len(set(instruments) & set(CHOIR[:3])) > 1
    layout = Layout([], [], [], {})
    for index, lines in sorted(sounding.items()):
        part = score.parts[index]
        pitched = {line: time for line, time in sorted(lines.items()) if not line.drum}
        instrument = instruments[index]
        if is_choir and instrument.family == "bass" and part.program is None:
            instrument = CHOIR[3]
        groups = _split(part, instrument, pitched) if pitched else []
        if drums := [line for line in lines if line.drum]:
            groups.append(("Drums" if pitched else part.name or "Drums", NO_HAND, drums))
        for name, hand, members in groups:
            check_parts(len(layout.tracks) + 1)
            is_drum = members[0].drum
            program = instrument.program if part.program is None else part.program
            layout.track_of.update(dict.fromkeys(members, len(layout.tracks)))
            layout.tracks.append(
                new_track(layout.tracks, name, 0 if is_drum else program, is_drum=is_drum)
            )
            layout.parts.append(index)
            layout.hands.append(hand)
    return layout


def _instrument(part: Part) -> Instrument:
    named = instrument_of(part.program or 0, part.name)
    if re.fullmatch(r"[SATB](?:[ ./&+,]*[SATB])+\.?", part.name):
        return CHOIR[0]
    return instrument_of(part.program or 0, part.instrument) if named == PIANO else named


def _split(
    part: Part, instrument: Instrument, sounding: dict[Line, float]
) -> list[tuple[str, int, list[Line]]]:
    """The name, the hand and the lines of each track of a part."""
    staves: defaultdict[int, list[Line]] = defaultdict(list)
    for line in sounding:
        staves[line.staff].append(line)
    if not instrument.is_line and instrument.family != "voice":
        if len(staves) == 1 or not instrument.has_hands:
            return [(part.name, NO_HAND, list(sounding))]
        upper, *lower = staves.values()
        name = part.name or seat_name(instrument)
        feet = [lower.pop()] if len(lower) > 1 and instrument.family == "organ" else []
        middle = [line for lines in lower[:-1] for line in lines]
        return [
            (f"{name} right", RIGHT, upper + middle),
            (f"{name} left", LEFT, lower[-1]),
            *((f"{name} pedal", LEFT, lines) for lines in feet),
        ]
    groups: list[list[Line]] = []
    for lines in staves.values():
        enough = _OWN_LINE * max(sounding[line] for line in lines)
        own = [[line] for line in lines if sounding[line] >= enough]
        own[0] += [line for line in lines if sounding[line] < enough]
        groups += own
    names = _voice_names(part.name, instrument, len(groups))
    return [(name, NO_HAND, lines) for name, lines in zip(names, groups, strict=True)]


def _voice_names(name: str, instrument: Instrument, count: int) -> Sequence[str]:
    """Two voices of "Soprano/Alto" or "S A" each take their own word."""
    if count == 1:
        return [name]
    singers = {voice.name[0]: seat_name(voice) for voice in CHOIR}
    words = re.findall(r"[^\W\d]{4,}|(?<![a-z])[SATB](?![a-z])", name)
    if instrument.family == "voice" and len(words) == count:
        return [singers.get(word, word) for word in words]
    if instrument.family == "voice" and count == len(CHOIR):
        return list(singers.values())
    return numbered([name or seat_name(instrument)] * count)

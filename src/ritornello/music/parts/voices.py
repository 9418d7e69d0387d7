"""Separate the voices that share a staff, and say which singer of a choir has each."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np

from ritornello.music.instruments import CHOIR, GENERAL_MIDI, PIANO, Instrument
from ritornello.music.notes import Ints
from ritornello.music.parts.players import KEYBOARD_WORDS
from ritornello.music.parts.strand import LEGATO_QUARTERS, Strand
from ritornello.music.tracks import Track

_ANY_CHOIR, _ANY_VOICE = GENERAL_MIDI[52:54]
_MOST_VOICES = 4
_LEEWAY = 5  # semitones by which a voice may pass its usual range
_FEWEST_HYMN_CHORDS = 16
_HYMN_PACE_QUARTERS = 0.5


def separate_voices(
    strands: Sequence[Strand], tracks: Sequence[Track], *, in_band: bool
) -> list[Strand]:
    """The strands, with each staff of singers or of paired winds made into its lines."""
    programs = {s: tracks[s.track].program for s in strands}
    sung = {programs[s] for s in strands if s.instrument in CHOIR[:3]}
    strands = [
        replace(s, instrument=CHOIR[3]) if programs[s] in sung and s.says("bass?[eio]?") else s
        for s in strands
    ]
    if not in_band and _is_closed_score(strands):
        strands = [replace(s, instrument=_ANY_CHOIR) for s in strands]
    voices = [voice for s in strands for voice in _voices_of(s, in_band)]
    return voices if in_band else _seated_in_choir(voices)


def _is_closed_score(strands: Sequence[Strand]) -> bool:
    """Whether these are four singers on one or two staves, with whatever sound."""
    if len(strands) > 2 or any(s.says(f"{KEYBOARD_WORDS}|right|left|[rl]h") for s in strands):
        return False
    each = _MOST_VOICES // max(len(strands), 1)
    return all(
        len(s.onsets) >= _FEWEST_HYMN_CHORDS
        and np.mean(s.sounding == each) > 0.7
        and np.mean(s.sounding > each) < 0.05
        and np.median(np.diff(s.notes.start[s.onsets])) >= _HYMN_PACE_QUARTERS
        and _is_within(s, _ANY_CHOIR)
        and s.instrument.family in ("keyboard", "voice", "flute", "reed")
        for s in strands
    ) and any(s.notes.pitch.min() < CHOIR[1].low for s in strands)


def _voices_of(strand: Strand, in_band: bool) -> list[Strand]:
    instrument = strand.instrument
    is_sung = instrument.family == "voice"
    is_wind = instrument.is_line and instrument.family in ("flute", "reed", "brass")
    # In a band, a thick choir or trumpet is a pad or a section: it plays chords.
    if not (instrument in CHOIR or (not in_band and (is_sung or is_wind))) or strand.thick < 0.3:
        return [strand]
    count = int(np.quantile(strand.sounding, 0.75, method="higher"))
    if count > _MOST_VOICES:
        return [strand]
    voice = _voice_of_each_note(strand, count)
    player = _ANY_CHOIR if is_sung else instrument
    return [Strand("", player, strand.notes[voice == number]) for number in np.unique(voice)]


def _voice_of_each_note(strand: Strand, count: int) -> Ints:
    """Voices count from the lowest. Each new note goes to a free voice that was near it."""
    notes = strand.notes
    pitch, start, end = notes.pitch.tolist(), notes.start.tolist(), notes.end.tolist()
    usual = np.quantile(notes.pitch, (np.arange(count) + 0.5) / count).tolist()
    last, busy_until = list(usual), [-np.inf] * count
    # A unison is written once. The outer voice gets it, so that tune and bass stay whole.
    outer = count - 1 if strand.pitch >= 60 else 0
    voice = np.zeros(len(notes), dtype=int)
    for first, after in pairwise([*strand.onsets.tolist(), len(notes)]):
        struck = sorted(range(first, after), key=pitch.__getitem__)
        free = [v for v in range(count) if busy_until[v] <= start[first] + LEGATO_QUARTERS]
        if len(free) < len(struck):
            free = list(range(count))
        if len(struck) >= count:
            chosen = [round(n * (count - 1) / (len(struck) - 1)) for n in range(len(struck))]
        else:
            costs = {
                choice: sum(
                    abs(pitch[n] - last[v]) + abs(pitch[n] - usual[v]) / 2 - 7 * (v == outer)
                    for n, v in zip(struck, choice, strict=True)
                )
                for choice in combinations(free, len(struck))
            }
            chosen = list(min(costs, key=costs.__getitem__))
        for n, v in zip(struck, chosen, strict=True):
            voice[n], last[v], busy_until[v] = v, pitch[n], end[n]
    return voice


def _seated_in_choir(strands: list[Strand]) -> list[Strand]:
    """Four plain lines in the ranges of a choir are one; other singers go by their pitch."""
    falling = sorted(strands, key=lambda s: -s.pitch)
    singers = [s for s in falling if s.instrument.family == "voice"]
    if not singers and all(s.instrument == PIANO and not s.says(KEYBOARD_WORDS) for s in strands):
        singers = falling
    seats = {}
    if len(singers) == len(CHOIR) and all(
        s.is_line and _is_within(s, seat) for s, seat in zip(singers, CHOIR, strict=True)
    ):
        seats = dict(zip(singers, CHOIR, strict=True))
    elif len(singers) > 2:
        seats = {
            s: min(CHOIR, key=lambda seat: abs(seat.middle - s.pitch))
            for s in singers
            if s.is_line and s.instrument.family == "voice"
        }
    seated = []
    for s in strands:
        plain = _ANY_VOICE if s.instrument == _ANY_CHOIR and s.is_line else s.instrument
        seated.append(s if s.instrument in CHOIR else replace(s, instrument=seats.get(s, plain)))
    return seated


def _is_within(strand: Strand, singer: Instrument) -> bool:
    pitch = strand.notes.pitch
    return bool(singer.low - _LEEWAY <= pitch.min() and pitch.max() <= singer.high + _LEEWAY)

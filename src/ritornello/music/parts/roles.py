"""`Part`, and how a piece's tracks become its parts."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ritornello.music.instruments import CHOIR, DRUMS, Instrument, Role, instrument_of
from ritornello.music.instruments.ensembles import PLACES, numbered, seat_name
from ritornello.music.notes import Notes
from ritornello.music.parts.players import join_players
from ritornello.music.parts.strand import Strand
from ritornello.music.parts.tune import tunefulness
from ritornello.music.parts.voices import separate_voices
from ritornello.music.tracks import Track

_FOURTH = 5
_UPPER_STAFF = re.compile(r"treble|\bd[ie]s[ck]ant\b", re.IGNORECASE)
_SOLO_TUNEFULNESS = -4.5
"""A line that is less like a tune than this leaves the tune to a keyboard or guitar."""


class Part(NamedTuple):
    """What one player or singer has. Its notes keep their `hand` and `track`."""

    name: str  # unique in its piece
    instrument: Instrument
    role: Role
    notes: Notes
    is_line: bool  # it plays one note at a time here, whatever its instrument can do

    @property
    def tracks(self) -> tuple[int, ...]:
        """Where its notes are. Voices that share a staff share a track."""
        return tuple(np.unique(self.notes.track).tolist())

    @property
    def low(self) -> int:
        return int(self.notes.pitch.min())

    @property
    def high(self) -> int:
        return int(self.notes.pitch.max())


def find_parts(notes: Notes, drums: Notes, tracks: Sequence[Track]) -> tuple[Part, ...]:
    """The parts: the tune or solo, inner lines and chords from the highest down, bass, drums.

    Every note is in exactly one, and if there are pitched notes, exactly one is the tune or solo.
    """
    tracks = [*tracks, *[Track()] * (notes.track.max(initial=0) + 1 - len(tracks))]
    strands = [_strand(notes[notes.track == n], tracks) for n in np.unique(notes.track)]
    cast: list[tuple[Strand, Role]] = []
    in_band = len(drums) > 0
    if strands:
        strands = join_players(separate_voices(strands, tracks, in_band=in_band), tracks)
        lead = _lead(strands, in_band)
        cast = [(strand, _role(strand, lead, strands)) for strand in strands]
    if len(drums):
        cast.append((Strand("", DRUMS, drums), "drums"))
    # Numbered as in the file, so that Violin 2 stays Violin 2 even if it has the tune.
    cast.sort(key=lambda player: (player[0].track, -player[0].pitch))
    names = numbered([seat_name(strand.instrument) for strand, _ in cast])
    parts = (
        Part(name, strand.instrument, role, strand.notes, strand.is_line and role != "drums")
        for name, (strand, role) in zip(names, cast, strict=True)
    )
    return tuple(sorted(parts, key=lambda part: (PLACES[part.role], -part.notes.pitch.mean())))


def _strand(notes: Notes, tracks: Sequence[Track]) -> Strand:
    """One track's notes, on the instrument that its name gives unless the notes belie it."""
    track = tracks[notes.track[0]]
    named = Strand(track.name, instrument_of(track.program, track.name), notes)
    is_staff = named.says("bass") and any(_UPPER_STAFF.search(other.name) for other in tracks)
    low, high = named.instrument.low, named.instrument.high
    if low - _FOURTH <= named.pitch <= high + _FOURTH and not is_staff:
        return named
    return Strand(track.name, instrument_of(track.program), notes)


def _lead(strands: Sequence[Strand], in_band: bool) -> Strand:
    """The strand that has the tune."""
    if len(strands) == 1:
        return strands[0]
    scores = tunefulness(strands, in_band=in_band)
    # A keyboard's top notes say little, since its hands take turns. Outside a band it accompanies
    # any line that could be a tune.
    is_solo = np.array([s.instrument.has_hands and not _is_melody(s) for s in strands])
    solo_scores = np.maximum(scores + 1, _SOLO_TUNEFULNESS) if in_band else _SOLO_TUNEFULNESS
    return strands[int(np.lexsort((scores, np.where(is_solo, solo_scores, scores)))[-1])]


def _is_melody(strand: Strand) -> bool:
    return strand.is_mostly_line or strand.is_named_tune


def _role(strand: Strand, lead: Strand, strands: Sequence[Strand]) -> Role:
    if strand is lead:
        is_accompanied = _is_melody(strand) and not all(s.is_line or s is lead for s in strands)
        is_solo = strand.instrument.can_solo and not (strand.is_line or is_accompanied)
        return "solo" if is_solo else "tune"
    is_bass_instrument = strand.instrument.family == "bass" or strand.instrument == CHOIR[3]
    if not strand.is_line and not is_bass_instrument:
        return "chords"
    if strand.instrument.family in ("percussion", "effect"):
        return "inner"
    under = [s for s in strands if s.pitch < strand.pitch and s.instrument.family != "percussion"]
    lowest_line = not any(s.is_line for s in under)
    limit = 62 if not under else 56 if lowest_line or is_bass_instrument else 48
    return "bass" if strand.pitch < limit else "inner" if strand.is_line else "chords"

"""Which notes go on which staff: a tune, a keyboard's two hands, or a full score."""

import re
from typing import NamedTuple

import numpy as np

from ritornello.music.grid import on_keyboard
from ritornello.music.instruments import CHOIR, PIANO, Instrument
from ritornello.music.instruments.ensembles import numbered
from ritornello.music.notes import LEFT, RIGHT, Notes
from ritornello.music.parts import Part
from ritornello.music.piece import Pedal, Piece
from ritornello.render.score import clefs
from ritornello.render.score.clefs import ALTO, BASS, LOW_TREBLE, OTTAVA, TENOR, TREBLE, Clef

_HANDS = (TREBLE, BASS, OTTAVA, clefs.OTTAVA_BASSA), (BASS, TREBLE, OTTAVA, clefs.OTTAVA_BASSA)
_CLEFS = {"treble": (TREBLE, OTTAVA), "treble-8": (LOW_TREBLE,), "alto": (ALTO, TREBLE)}
_TENOR_CLEF_READERS = ("Cello", "Bassoon", "Trombone")
_ONE_STAFF_SEMITONES = 31
_LOWEST_IN_TREBLE, _HIGHEST_IN_BASS = 50, 65
_PITCHED_IN = {2: " in B♭", 7: " in F"}
_SHORT_NAMES = {"Violin": "Vn.", "Viola": "Va.", "Cello": "Vc.", "Contrabass": "Cb."}
_SHORT_NAMES |= {"Piano": "Pno.", "Guitar": "Gtr.", "Trumpet": "Tpt.", "Trombone": "Tbn."}
_SHORT_NAMES |= {"Flute": "Fl.", "Oboe": "Ob.", "Clarinet": "Cl.", "Bassoon": "Bsn."}
_SHORT_NAMES |= {"Horn": "Hn.", "Drums": "Dr.", "Electric": "E.", "Acoustic": "Ac."}
_SHORT_NAMES |= {"Soprano": "S.", "Alto": "A.", "Tenor": "T.", "French": "", "Ensemble": ""}


class StaffPlan(NamedTuple):
    notes: Notes
    clefs: tuple[Clef, ...]  # those that its player reads, the usual one first


class Player(NamedTuple):
    name: str
    part: Part
    staves: tuple[StaffPlan, ...]
    pedals: tuple[Pedal, ...] = ()
    is_shared: bool = False  # by two singers

    @property
    def instrument(self) -> Instrument:
        return self.part.instrument

    @property
    def sings(self) -> bool:
        return self.instrument in CHOIR or (self.part.is_line and self.instrument.family == "voice")

    @property
    def voice_order(self) -> tuple[int, float]:
        rank = CHOIR.index(self.instrument) if self.instrument in CHOIR else 0
        return rank, -float(self.part.notes.pitch.mean())

    @property
    def short_name(self) -> str:
        """For every system after the first. A hymn needs none."""
        words = re.sub(r" in [A-G]♭?(?= |$)", "", self.name).split()
        short = (_SHORT_NAMES.get(w, w if len(w) < 6 else f"{w[:3]}.") for w in words[:3])
        return "" if self.is_shared else " ".join(filter(None, short))


def seat_players(piece: Piece) -> list[Player]:
    """The players in the file's order, drums last."""
    parts = sorted(
        piece.parts, key=lambda p: (p.instrument.is_drum, p.tracks[0], -p.notes.pitch.mean())
    ) or [Part("Piano", PIANO, "tune", Notes(), True)]
    parts = [own for part in parts for own in _with_melody_apart(part, piece)]
    names = numbered([_name(part, piece) for part in parts])
    return [_player(name, part, piece) for name, part in zip(names, parts, strict=True)]


def is_exercise(piece: Piece) -> bool:
    return piece.origin.get("difficulty") in ("beginner", "easy")


def _with_melody_apart(part: Part, piece: Piece) -> list[Part]:
    """A right hand that was harmonized is a melody over a keyboard with two hands of its own."""
    names = [piece.tracks[track].name for track in part.tracks if track < len(piece.tracks)]
    if not part.instrument.has_hands or names != ["Piano right", "Piano right", "Piano left"]:
        return [part]
    is_tune = part.notes.track == part.tracks[0]
    tune = part._replace(notes=part.notes[is_tune], role="tune", is_line=True)
    return [tune, part._replace(notes=part.notes[~is_tune], role="chords")]


def _name(part: Part, piece: Piece) -> str:
    """A line that only has a piano's sound goes by its track's name."""
    if part.instrument == PIANO and part.is_line and len(part.notes) < len(piece.notes):
        name = piece.tracks[part.tracks[0]].name.strip()
        is_own = name and not name.startswith("Piano")
        return name if is_own else "Melody" if part.role == "tune" else part.name
    if (
        part.instrument == PIANO
        and sum(p.instrument == PIANO and not p.is_line for p in piece.parts) == 1
    ):
        return PIANO.name
    key = "" if "Sax" in part.name else _PITCHED_IN.get(part.instrument.transposition, "")
    return re.sub(r" \(.*?\)", "", part.name) + key


def _player(name: str, part: Part, piece: Piece) -> Player:
    instrument = part.instrument
    if instrument.is_drum:
        return Player(name, part, (StaffPlan(part.notes, (clefs.PERCUSSION,)),))
    notes = on_keyboard(part.notes)
    low, middle, high = np.quantile(notes.pitch if len(notes) else [71], [0.02, 0.5, 0.98])
    is_wide = high - low > _ONE_STAFF_SEMITONES
    if instrument.has_hands and (len(piece.parts) == 1 or len(part.tracks) > 1):
        is_taught = is_exercise(piece) and len(np.unique(notes.hand)) > 1
        fits_clef = not len(notes) or part.low >= _LOWEST_IN_TREBLE or part.high <= _HIGHEST_IN_BASS
        is_wide = is_taught or not (part.is_line and fits_clef)
    elif instrument.has_hands and not part.is_line:
        is_wide = is_wide or (low < 55 and high > 64)
    if not (is_wide and instrument.clef == "grand"):
        written = (low + instrument.transposition, middle + instrument.transposition)
        return Player(name, part, (StaffPlan(notes, _clefs(instrument, *written)),))
    sounding = set(piece.notes.track.tolist())
    pedals = tuple(
        pedal
        for pedal in piece.pedals
        if instrument.family == "keyboard"
        and (pedal.track in part.tracks or pedal.track not in sounding)
    )
    hand = notes.hand if instrument.has_hands else np.where(notes.pitch < 60, LEFT, RIGHT)
    staves = tuple(StaffPlan(notes[hand == side], _HANDS[side]) for side in (RIGHT, LEFT))
    return Player(name, part, staves, pedals)


def _clefs(instrument: Instrument, low: float, middle: float) -> tuple[Clef, ...]:
    """The instrument's own, unless it has none or the notes lie far below it."""
    if instrument.clef == "bass":
        return (BASS, TENOR, TREBLE) if instrument.name in _TENOR_CLEF_READERS else (BASS, TREBLE)
    own = _CLEFS.get(instrument.clef)
    if own and low >= own[0].middle - 19:
        return own
    return _HANDS[LEFT if middle < 60 else RIGHT]

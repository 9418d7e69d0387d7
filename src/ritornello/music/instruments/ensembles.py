"""Who plays, and in which role: the meaning of `--parts`."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from ritornello.errors import RitornelloError
from ritornello.music.instruments.names import find_instrument, plain_words
from ritornello.music.instruments.table import CHOIR, PIANO, Instrument
from ritornello.music.pitches import parse_pitch, pitch_name

Role = Literal["solo", "tune", "bass", "inner", "chords", "drums"]
ROLES: tuple[Role, ...] = get_args(Role)
"""`solo` is a tune with its own accompaniment; `inner` is any line but the tune and the bass."""

ENSEMBLES = {
    "piano": ("piano",),
    "choir": ("soprano", "alto", "tenor", "bass voice"),
    "string-quartet": ("violin", "violin", "viola", "cello"),
    "string-trio": ("violin", "viola", "cello"),
    "piano-trio": ("violin", "cello", "piano"),
    "wind-quintet": ("flute", "oboe", "clarinet", "horn", "bassoon"),
    "brass-quintet": ("trumpet", "trumpet", "horn", "trombone", "tuba"),
    "band": ("alto sax", "electric guitar", "electric piano", "electric bass", "drums"),
}
MOST_PARTS = 15
"""MIDI has this many channels besides the drums'."""

_NARROWEST_RANGE = 4
_BASS_REACHES, _STAND_IN_BASS_REACHES = 41, 48  # F2; C3 will do where nothing plays chords
_SEAT_NAMES = {"Bass Voice": "Bass", "Electric Bass (finger)": "Electric Bass"}
PLACES = {"solo": 0, "tune": 0, "inner": 1, "chords": 2, "bass": 3, "drums": 4}


class Seat(NamedTuple):
    """A part to be written. Its instrument has the range that was asked for."""

    name: str
    instrument: Instrument
    role: Role


def parse_parts(text: str, *, accompanying: bool = False) -> tuple[Seat, ...]:
    """The seats of a list such as "flute,violin:G3-B5,piano" or "string-quartet".

    The tune comes first, then the other parts from the highest down, and the drums last.
    Outside a band, a keyboard stands under the bass, as in the score of a piano trio.
    With `accompanying`, the tune is played elsewhere and no seat gets it.
    """
    items = [item.strip() for item in text.split(",") if item.strip()]
    asked = [(name, item) for item in items[: MOST_PARTS + 2] for name in _members(item)]
    if not asked:
        raise RitornelloError(
            f"No parts are named. List instruments, as in flute,cello, or one of {_ensembles()}."
        )
    # Beside an alto or a tenor, "bass" is a singer.
    sung = {plain_words(name) for name, _ in asked} & {"soprano", "alto", "tenor"}
    in_choir = bool(sung) and not any(find_instrument(name).is_drum for name, _ in asked)
    instruments = [
        _in_range(CHOIR[3] if in_choir and name.lower() == "bass" else find_instrument(name), item)
        for name, item in asked
    ]
    if sum(not i.is_drum for i in instruments) > MOST_PARTS or len(instruments) > MOST_PARTS + 1:
        raise RitornelloError(f"That is too many parts. Ask for at most {MOST_PARTS}, and drums.")

    def place(seat: tuple[Instrument, Role]) -> tuple[bool, int, float]:
        instrument, role = seat
        is_under = role == "chords" and instrument.has_hands and not is_band(instruments)
        return is_under, PLACES[role], -instrument.middle

    seated = sorted(zip(instruments, _roles(instruments, accompanying), strict=True), key=place)
    names = numbered([seat_name(instrument) for instrument, _ in seated])
    return tuple(Seat(name, *seat) for name, seat in zip(names, seated, strict=True))


def is_band(instruments: Iterable[Instrument]) -> bool:
    return any(instrument.is_drum or instrument.family == "bass" for instrument in instruments)


def seat_name(instrument: Instrument) -> str:
    """What a score calls the part: "Bass" for the singer, and "Slap Bass" without its number."""
    return _SEAT_NAMES.get(instrument.name) or re.sub(r" \d$", "", instrument.name)


def numbered(names: Sequence[str]) -> list[str]:
    """The names made unique: two violins are Violin 1 and Violin 2."""
    counts, unique = Counter(names), list[str]()
    for name in names:
        choices = (f"{name} {number}" for number in range(1, 2 * len(names) + 1))
        free = (choice for choice in choices if choice not in counts and choice not in unique)
        unique.append(name if counts[name] == 1 else next(free))
    return unique


def _ensembles() -> str:
    return ", ".join(ENSEMBLES)


def _members(item: str) -> tuple[str, ...]:
    name, colon, _ = (piece.strip() for piece in item.partition(":"))
    key = plain_words(name).replace(" ", "-")
    members = ENSEMBLES.get({"satb": "choir", "quartet": "string-quartet"}.get(key, key), (name,))
    if colon and len(members) > 1:
        raise RitornelloError(
            f'"{item}" gives one range to a whole ensemble. '
            f"List its parts, each with its own range: {','.join(members)}."
        )
    try:
        find_instrument(members[0])
    except RitornelloError as error:
        raise RitornelloError(f"{error} The ensembles are {_ensembles()}.") from None
    return members


def _in_range(instrument: Instrument, item: str) -> Instrument:
    _, colon, compass = item.partition(":")
    if not colon:
        return instrument
    if instrument.is_drum:
        raise RitornelloError(f'Drums have no range. Write "drums" in place of "{item}".')
    usual = f"{pitch_name(instrument.low)}-{pitch_name(instrument.high)}"
    ends = re.split("[-\N{EN DASH}]", compass)
    if len(ends) != 2:
        raise RitornelloError(f'"{item}" needs a lowest and a highest pitch, as in {usual}.')
    low, high = sorted(map(parse_pitch, ends))
    if high - low < _NARROWEST_RANGE:
        raise RitornelloError(f'The range in "{item}" is too narrow. Give a major third or more.')
    if high < instrument.low or low > instrument.high or low < PIANO.low or high > PIANO.high:
        raise RitornelloError(
            f'The range in "{item}" is out of reach. {instrument.name} usually plays {usual}, '
            "as it sounds, where middle C is C4."
        )
    return instrument._replace(low=low, high=high)


def _roles(instruments: Sequence[Instrument], accompanying: bool) -> list[Role]:
    roles: list[Role] = [
        "drums" if i.is_drum else "inner" if i.is_line else "chords" for i in instruments
    ]
    chordal = [n for n, role in enumerate(roles) if role == "chords"]
    lines = [n for n, role in enumerate(roles) if role == "inner"]
    lines = [n for n in lines if instruments[n].family not in ("percussion", "effect")]
    lines.sort(key=lambda n: -instruments[n].middle)
    if not accompanying:
        singing = [n for n in lines if instruments[n].family != "bass"]
        singing = [n for n in singing if instruments[n].high >= 60 or len(instruments) == 1]
        # A singer has the tune, even under a flute; a violin has it in front of a piano.
        singing.sort(key=lambda n: instruments[n].family != "voice")
        if singing:
            roles[singing[0]] = "tune"
            lines.remove(singing[0])
        elif chordal:
            alone = len(chordal) == 1 and instruments[chordal[0]].can_solo
            roles[chordal[0]] = "solo" if alone else "tune"
    if lines and instruments[lines[-1]].low <= (
        _BASS_REACHES if chordal or accompanying else _STAND_IN_BASS_REACHES
    ):
        roles[lines[-1]] = "bass"
    return roles

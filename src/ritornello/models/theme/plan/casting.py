"""Choosing the real piece that a new one takes after, and whose plan each part follows."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from ritornello.models.theme.encoding.grid import SLOTS_PER_QUARTER, Bytes
from ritornello.models.theme.encoding.tables import BASS, CHORDS, DRUMS, INNER, SOLO, TUNE
from ritornello.models.theme.features.inputs import FULL
from ritornello.models.theme.plan.entries import MOST_PARTS
from ritornello.models.theme.plan.library import PART_TRAIT, ROW, TRAIT, PlanLibrary, Source
from ritornello.models.theme.plan.themes import as_theme
from ritornello.music.bars import Meter
from ritornello.music.instruments import FAMILIES, INSTRUMENTS, ROLES, Seat
from ritornello.music.instruments.ensembles import numbered, seat_name
from ritornello.music.keys import MODES, Key
from ritornello.music.notes import LOWEST_KEY, Floats, Ints

_LINE_NAMES = {TUNE: "Melody", BASS: "Bass line"}
CANDIDATES = 8
_PER_RIVAL = (20, 8)  # pieces: where there are few, always the best would be always the same
_GOLDEN = (5**0.5 - 1) / 2
_VARIETY = 60  # pieces
_TWO_HANDS = 40  # semitones
_FAMILY_OF = np.array([FAMILIES.index(instrument.family) for instrument in INSTRUMENTS])
_STAND_INS = {SOLO: (TUNE,), TUNE: (SOLO,), INNER: (TUNE,), BASS: (), CHORDS: (), DRUMS: ()}
# The notes a second, and notes a chord, of the pieces whose plans suit each difficulty.
_DEMANDS = {"beginner": (2, 1.3), "easy": (3, 1.4), "medium": (6.0, 1.7), "hard": (14.0, 2.1)}


def suiting(
    library: PlanLibrary,
    weights: Floats,
    *,
    meter: Meter | None = None,
    key: Key | None = None,
    bpm: float | None = None,
    difficulty: str | None = None,
    is_own: bool = False,
) -> Floats:
    """Weights, lowered for the pieces that are less like what is asked for. None falls to zero."""
    traits = library.traits.astype(float)
    slots, beat = traits[:, TRAIT.bar_slots], traits[:, TRAIT.beat_slots]
    if meter is None:
        is_usual = (slots <= 72) & (slots // beat <= 4) & ((beat > 6) | (slots == 18))
        weights = weights * np.where((slots >= 18) & (is_usual | is_own), 1, 0.01)
    else:
        wanted = SLOTS_PER_QUARTER * np.array([meter.quarters, meter.beat])
        weights = weights * _near(slots, wanted[0], 0.4) * np.where(slots == wanted[0], 1, 0.002)
        weights = weights * np.where(beat == wanted[1], 1, 0.02)
    if key is not None:
        modes = traits[:, TRAIT.mode].astype(int)
        is_minor = np.array([Key.of(0, mode=mode).minor for mode in MODES])[modes]
        weights = weights * np.where(is_minor == key.minor, 1, 0.02)
        weights = weights * np.where(modes == MODES.index(key.mode), 1, 0.3)
    if bpm is not None:
        weights = weights * _near(traits[:, TRAIT.bpm], bpm, 0.25)
    if difficulty is not None:
        speed, chords = _DEMANDS[difficulty]
        weights = weights * _near(traits[:, TRAIT.notes_per_second], speed, 0.25)
        weights = weights * _near(traits[:, TRAIT.chord_size], chords, 0.35)
    return weights / float(weights.sum())


def in_meters(library: PlanLibrary, meters: Sequence[Meter]) -> Floats:
    """Weights that leave only the pieces in these meters."""
    slots = library.traits[:, None, [TRAIT.bar_slots, TRAIT.beat_slots]] / SLOTS_PER_QUARTER
    wanted = [(meter.quarters, meter.beat) for meter in meters]
    return np.where((slots == wanted).all(axis=2).any(axis=1), 1, 1e-4)


def lively(notes_per_second: Floats, slowest: float) -> Floats:
    """Weights that fall away below the slowest pace."""
    weights: Floats = 1 / (1 + (slowest / notes_per_second.astype(float)) ** 8)
    return weights


def _near(values: Floats, wanted: float, width: float) -> Floats:
    nearness: Floats = 1 / (1 + (np.log(values / wanted) / width) ** 4)
    return nearness


def like(library: PlanLibrary, source: Source) -> Floats:
    """How near each piece comes to the source in styles, pace and thickness, from 0 to 1."""
    return _nearness(library, source) * kinship(library, source)


def _nearness(library: PlanLibrary, source: Source) -> Floats:
    columns = [TRAIT.bpm, TRAIT.notes_per_second, TRAIT.chord_size]
    distance = np.log(library.traits[:, columns] / source.traits[columns]) / [0.4, 0.4, 0.3]
    nearness: Floats = np.exp(-np.minimum((distance**2).sum(axis=1) / 2, 6))
    return nearness


def kinship(library: PlanLibrary, source: Source) -> Floats:
    own = source.styles > 0
    shared = np.count_nonzero(library.styles[:, own], axis=1)
    either = np.count_nonzero(library.styles, axis=1) + own.sum() - shared
    shares: Floats = ((shared + 0.1) / (either + 0.1)) ** 4
    return shares


def _fits(parts: Ints, seat: Seat) -> Floats:
    """How well each of these real parts would serve as the model for a seat."""
    role, family = ROLES.index(seat.role), FAMILIES.index(seat.instrument.family)
    roles = parts[:, PART_TRAIT.role]
    fits = (roles == role) + 0.01 * np.isin(roles, _STAND_INS[role])
    fits *= np.where(_FAMILY_OF[parts[:, PART_TRAIT.instrument]] == family, 1, 0.25)
    if seat.instrument.is_line:
        fits *= np.where(parts[:, PART_TRAIT.is_line], 1, 0.3)
    return cast(Floats, fits * np.where(parts[:, PART_TRAIT.is_split], 0.5, 1))


def seating(library: PlanLibrary, seats: Sequence[Seat]) -> Floats:
    """How well each piece's parts match these."""
    owners, weights = library.owners(TRAIT.parts), np.ones(len(library))
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    for seat in seats[:MOST_PARTS]:
        weights *= np.maximum.reduceat(_fits(library.parts, seat), firsts) + 0.002
    size = np.bincount(owners, 1 - library.parts[:, PART_TRAIT.is_split].astype(int))
    spare = np.abs(size - min(len(seats), MOST_PARTS))
    weights /= (1 + 12 * spare / len(seats)) ** 2
    # Or the one piece that has just these instruments would be the model every time.
    enough = max(np.sort(weights)[-_VARIETY:][0], 0.01 * weights.max())
    return cast(Floats, np.minimum(weights / enough, 1))


def seats_of(source: Source) -> tuple[Seat, ...]:
    """The source's own instruments, each in the range that it used, or its usual one if wider."""
    parts = source.parts[source.parts[:, PART_TRAIT.is_split] == 0].tolist()
    names = [seat_name(INSTRUMENTS[part[PART_TRAIT.instrument]]) for part in parts]
    # Or whoever reads the file would take several pianos for the hands of one.
    for n, (number, role, is_line, *_) in enumerate(parts if len(parts) > 1 else ()):
        if (is_line or role == TUNE) and INSTRUMENTS[number].has_hands:
            names[n] = _LINE_NAMES.get(role, "Countermelody")
    names = numbered(names)
    seats = []
    for name, (number, role, is_line, _, low, high, _) in zip(names, parts, strict=True):
        usual = INSTRUMENTS[number]
        if (
            usual.family in ("lead", "pad", "effect")
            or not usual.low <= (low + high) / 2 + LOWEST_KEY <= usual.high
        ):
            usual = usual._replace(
                low=min(usual.low, low + LOWEST_KEY), high=max(usual.high, high + LOWEST_KEY)
            )
        seats.append(
            Seat(name, usual._replace(is_line=usual.is_line or bool(is_line)), ROLES[role])
        )
    return tuple(seats)


def draw_source(
    library: PlanLibrary, weights: Floats, bars: int, seed: int, *, is_choosy: bool = False
) -> int:
    """A piece whose first `bars` make a theme: it sets out from home and comes to rest."""
    rng, weights = np.random.default_rng([seed, 1]), weights / weights.sum()
    # Seeds in a row spread evenly over the pieces, so that some takes show all of a small folder.
    first = int(weights.cumsum()[:-1].searchsorted((seed % 2**32 + 0.5) * _GOLDEN % 1))
    # Its rivals have its mode, since minor pieces leave home sooner and would seldom win.
    weights = weights * (library.traits[:, TRAIT.mode] == library.traits[first, TRAIT.mode])
    rivals = min(
        int(weights.sum() ** 2 / (weights @ weights)) // _PER_RIVAL[is_choosy], CANDIDATES - 1
    )
    pieces = [first, *rng.choice(len(weights), rivals, p=weights / weights.sum())]
    sources = [library[int(piece)] for piece in pieces]
    fitness = [
        as_theme(s.frames[1:], s.rows[:, 1:], s.parts, bars) + rng.gumbel(0, 0.6) for s in sources
    ]
    return int(pieces[np.argmax(fitness)])


def has_seats(source: Source, seats: Sequence[Seat]) -> bool:
    """Whether the source is for an ensemble of just these roles and families of instruments."""
    parts = source.parts[source.parts[:, PART_TRAIT.is_split] == 0]
    own = zip(parts[:, PART_TRAIT.role], _FAMILY_OF[parts[:, PART_TRAIT.instrument]], strict=True)
    asked = [(ROLES.index(seat.role), FAMILIES.index(seat.instrument.family)) for seat in seats]
    return len(seats) > 1 and list(own) == asked


def models_for(source: Source, seats: Sequence[Seat]) -> list[int | None]:
    """For each seat, which of the source's parts it takes after, if any has its role."""
    if has_seats(source, seats):
        return list(range(len(seats)))
    used = np.zeros(len(source.parts))
    busy = np.mean(source.rows[..., ROW.onsets] > 0, axis=1) + 0.05
    middles = source.parts[:, [PART_TRAIT.low, PART_TRAIT.high]].mean(axis=1) + LOWEST_KEY
    models: list[int | None] = []
    for seat in seats:
        near = 1 / (1 + np.abs(middles - seat.instrument.middle) / 48)
        fits = _fits(source.parts, seat) * busy * near
        best = int((fits * 0.1**used).argmax())
        is_apt = source.parts[best, PART_TRAIT.role] == ROLES.index(seat.role)
        if seat.role in ("solo", "tune"):
            is_apt = fits[best] > 0
        elif (
            len(seats) > 1
        ):  # another piece has a better model than one who is taken or hardly plays
            has_hands = INSTRUMENTS[source.parts[best, PART_TRAIT.instrument]].has_hands
            is_alike = seat.role != "chords" or has_hands == seat.instrument.has_hands
            is_apt &= is_alike and not used[best] and busy[best] > 0.3
        models.append(best if is_apt else None)
        used[best] += is_apt
    return models


def draw_donor(
    library: PlanLibrary, weights: Floats, seat: Seat, rng: np.random.Generator, *, in_band: bool
) -> tuple[Source, int] | None:
    """A piece that has a part for this seat, and which part that is."""
    fits = _fits(library.parts, seat)
    if seat.role == "chords" and seat.instrument.has_hands and not in_band:
        low, high = library.parts[:, [PART_TRAIT.low, PART_TRAIT.high]].T.astype(int)
        is_whole = library.parts[:, PART_TRAIT.is_split] == 0
        fits *= np.where(is_whole & (high - low >= _TWO_HANDS), 1, 0.01)
    is_apt = library.parts[:, PART_TRAIT.role] == ROLES.index(seat.role)
    chances = fits**2 * is_apt * (weights[library.owners(TRAIT.parts)] + 1e-30)
    if not chances.any():
        return None
    source = library[
        int(library.owners(TRAIT.parts)[rng.choice(len(fits), p=chances / chances.sum())])
    ]
    model = models_for(source, [seat])[0]
    return None if model is None else (source, model)


def styles_of_kin(library: PlanLibrary, source: Source) -> Bytes:
    """The styles that most of the library's pieces like this one have."""
    slots = [TRAIT.bar_slots, TRAIT.beat_slots]
    in_meter = (library.traits[:, slots] == source.traits[slots]).all(axis=1)
    weights = seating(library, seats_of(source)) * _nearness(library, source) * (in_meter + 0.1)
    return cast(Bytes, np.uint8(FULL) * (weights @ (library.styles > 0) > 0.6 * weights.sum()))

"""What a new piece is to be: its players, key, meter and tempo, and whom it takes after."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ritornello.models.options import Request
from ritornello.models.theme.encoding.events import meter_of
from ritornello.models.theme.generation.brief import Knowledge, is_choir, sings
from ritornello.models.theme.generation.difficulty import BEGINNERS_TEMPOS, LEVELS, learners_meters
from ritornello.models.theme.generation.textures import TEXTURES
from ritornello.models.theme.plan.casting import (
    draw_source,
    in_meters,
    lively,
    seating,
    seats_of,
    suiting,
)
from ritornello.models.theme.plan.forms import BLUES, VERSE_CHORUS, form_name
from ritornello.models.theme.plan.genres import Genre, genre_of
from ritornello.models.theme.plan.lending import PERIOD
from ritornello.models.theme.plan.library import FRAME, TRAIT, Source
from ritornello.models.theme.plan.planner import Manner
from ritornello.music.bars import Meter
from ritornello.music.charts import parse_chart
from ritornello.music.instruments import PIANO, Seat, parse_parts
from ritornello.music.keys import MODES, Key
from ritornello.music.notes import LOWEST_KEY, Floats

_PIANO = (Seat("Piano", PIANO, "solo"),)
_BEATS_A_MINUTE = (52, 176)
_VIRTUOSO = 13  # notes a second: faster plans are mostly tremolos and runs, with little tune
_SLOWEST_TUNE, _SLOWEST_DUET = 1.7, 4.5
_SLOWEST_SOLO = 2.2  # onsets a second: a piano cannot sustain, so fewer leave holes
_SONG = "standard"
_TOP_OF_HYMN = 76
_SIGNATURES = {
    **dict.fromkeys(("guitar", "electric-guitar"), (-1, 4)),
    **dict.fromkeys(("violin", "viola", "cello", "flute", "voice"), (-4, 4)),
    **dict.fromkeys(("brass", "reed"), (-4, 2)),
}
_FEWEST_FOR_PIANO = 8  # pieces: a style with so many for the piano is taken for a piano style


class Character(NamedTuple):
    """What a new piece is to be, and the real one that it takes after."""

    source: Source
    seats: Sequence[Seat]
    key: Key
    meter: Meter
    bpm: float
    weights: Floats  # of the pieces that may lend it more
    genre: Genre
    is_stock: bool  # it is to be a tune in periods over a steady accompaniment, whatever its plans


def with_implied(knowledge: Knowledge, request: Request, seed: int) -> Request:
    """What typed chords say besides: their meter, and that one singer over them wants a song as
    on a lead sheet, where the library's songs are mostly Lieder."""
    asked = request.asked
    if "chords" not in asked:
        return request
    if (chart := parse_chart(asked["chords"], request.meter, request.key)).states_meter:
        request = replace(request, meter=chart.meter)
    has_singer = "parts" in asked and sum(map(sings, parse_parts(asked["parts"]))) == 1
    if not has_singer or request.style or knowledge.is_adapted or _SONG not in knowledge.styles:
        return request
    is_slow = request.tempo < TEXTURES["pop"].tempos[0] if request.tempo else seed % 2
    return replace(request, style=_SONG, asked={"texture": "ballad" if is_slow else "pop", **asked})


def draw_character(knowledge: Knowledge, request: Request, seed: int) -> Character:
    library, asked, meter = knowledge.library, request.asked, request.meter
    blend = knowledge.blend(request.style)
    weights = knowledge.plan_weights(blend)
    seats = parse_parts(asked["parts"]) if "parts" in asked else None
    if not seats and not knowledge.is_adapted:
        on_piano = seating(library, _PIANO) > 0.5
        in_style = on_piano & (
            library.styles[:, blend > 0].any(axis=1) if blend is not None else True
        )
        seats = _PIANO if blend is None or in_style.sum() >= _FEWEST_FOR_PIANO else None
    key = request.key
    if "chords" in asked and not key:
        key = parse_chart(asked["chords"], meter).key
    if (
        not meter
        and not request.style
        and ("chords" in asked or form_name(request.form) in (BLUES, VERSE_CHORUS))
    ):
        meter = None if knowledge.is_adapted else Meter()
    tempo = request.tempo
    if texture := TEXTURES.get(asked.get("texture", "")):
        meter = meter if request.meter else Meter.parse(texture.meter)
        tempo = tempo or float(np.random.default_rng([seed, 2]).integers(*texture.tempos) // 2 * 2)
        pace = library.traits[:, TRAIT.notes_per_second] * tempo / library.traits[:, TRAIT.bpm]
        weights = weights * lively(pace, _SLOWEST_TUNE)  # a song in halves would drag
    weights = weights * (seating(library, seats) if seats else 1)
    if seats == _PIANO and not (knowledge.is_adapted or request.difficulty):
        notes, together = library.traits[:, [TRAIT.notes_per_second, TRAIT.chord_size]].T
        weights = weights * lively(notes / together, _SLOWEST_SOLO) / (1 + (notes / _VIRTUOSO) ** 6)
    genre = _genre(knowledge, request, seats)
    is_stock = not (knowledge.is_adapted or genre.is_free) or bool(
        request.difficulty and not knowledge.is_adapted
    )
    if genre.is_linear and not request.difficulty:  # two slow lines alone are bare
        weights = weights * lively(library.traits[:, TRAIT.notes_per_second], _SLOWEST_DUET)
    if not meter and genre.meters:
        weights = weights * in_meters(library, list(map(Meter.parse, genre.meters)))
    if not meter and LEVELS[request.difficulty].fingers <= 2:
        weights = weights * in_meters(library, learners_meters(request.difficulty))
    mode = key or (Key() if form_name(request.form) == BLUES else None)
    wishes = {"meter": meter, "key": mode, "difficulty": request.difficulty}
    chances = suiting(library, weights, bpm=tempo, is_own=knowledge.is_adapted, **wishes)  # type: ignore[arg-type]
    source = library[
        draw_source(
            library,
            chances,
            min(PERIOD, max(request.bars // 2, 2)),
            seed,
            is_choosy=is_stock and not genre.is_linear,
        )
    ]
    traits = source.traits
    meter = meter or meter_of(int(traits[TRAIT.bar_slots]), int(traits[TRAIT.beat_slots]))
    if not key:
        tonic = int(traits[TRAIT.tonic]) + LOWEST_KEY
        key = Key.of(tonic, mode=mode.mode if mode else MODES[int(traits[TRAIT.mode])])
        key = key if knowledge.is_adapted else _playable(key, seats or ())
    if not request.key and "chords" not in asked and LEVELS[request.difficulty].fingers <= 2:
        key = Key.signed((0, 1, -1)[seed % 3], MODES[key.minor])
    slowest, fastest = (
        (30, 300) if knowledge.is_adapted else np.multiply(_BEATS_A_MINUTE, min(meter.beat, 1.25))
    )
    if genre.tempos and str(meter) in genre.meters and not request.difficulty:
        slowest, fastest = genre.tempos
    if request.difficulty == "beginner":
        slowest, fastest = BEGINNERS_TEMPOS
    bpm = tempo or float(np.clip(np.round(traits[TRAIT.bpm]), slowest, fastest))
    weights = suiting(library, weights, meter=meter, key=key, difficulty=request.difficulty)
    if not (seats or knowledge.is_adapted):  # a tune in chords would be a riff
        seats = tuple(
            s._replace(instrument=s.instrument._replace(is_line=True)) if s.role == "tune" else s
            for s in seats_of(source)
        )
    if seats and is_stock and is_choir(seats):
        seats = tuple(map(_for_congregation, seats))
    return Character(source, seats or seats_of(source), key, meter, bpm, weights, genre, is_stock)


def _playable(key: Key, seats: Sequence[Seat]) -> Key:
    """The nearest key whose signature suits all these players."""
    limits = [_SIGNATURES.get(seat.instrument.family, (-7, 7)) for seat in seats]
    flattest, sharpest = max([-7, *(low for low, _ in limits)]), min([7, *(n for _, n in limits)])
    keys = (key.transposed(step) for step in sorted(range(-6, 6), key=abs))
    return next(key for key in keys if flattest <= key.sharps <= sharpest)


def _for_congregation(seat: Seat) -> Seat:
    voice = seat.instrument
    high = min(voice.high, max(_TOP_OF_HYMN, voice.low + 12))
    return seat._replace(instrument=voice._replace(high=high)) if seat.role == "tune" else seat


def _genre(knowledge: Knowledge, request: Request, seats: Sequence[Seat] | None) -> Genre:
    if knowledge.is_adapted:
        return Genre()
    has_drums = any(seat.role == "drums" for seat in seats or ())
    return genre_of(request.style or ("hymn" if is_choir(seats or ()) else "rock" * has_drums))


def manner_of(character: Character) -> Manner:
    """A fiddle tune is a form in itself, and a user's band may go round and round."""
    source, seats, is_stock = character.source, character.seats, character.is_stock
    has_drums = any(seat.role == "drums" for seat in seats)
    is_loop = has_drums or np.mean(np.isin(source.frames[1:17, FRAME.chords_lag], (2, 4))) > 0.5
    if len(seats) == 1 and seats[0].instrument.is_line and len(source.parts) == 1:
        return Manner()
    is_hymn = is_stock and is_choir(seats)
    return Manner(is_stock or not is_loop, is_stock, is_stock and not is_hymn, is_hymn)

"""A whole new piece: its character, then its form, phrases and chords, and then each part."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.models.drafts import NewPart, new_pedals, seated
from ritornello.models.options import Request
from ritornello.models.theme.encoding.chords import chord_table, table_to_symbols
from ritornello.models.theme.encoding.events import bar_table, meter_of
from ritornello.models.theme.encoding.grid import slots_to_quarters
from ritornello.models.theme.encoding.tables import BAR, NEAR
from ritornello.models.theme.generation.brief import Brief, Knowledge
from ritornello.models.theme.generation.difficulty import (
    BEGINNERS_TEMPOS,
    LEVELS,
    grid_of,
    in_learners_meter,
    primary_chords,
)
from ritornello.models.theme.generation.ensemble import closing_slot, written_parts
from ritornello.models.theme.generation.expression import easing
from ritornello.models.theme.generation.sampler import Writer
from ritornello.models.theme.generation.textures import TEXTURES
from ritornello.models.theme.generation.voices import divided, voice_for
from ritornello.models.theme.plan.analysis import mark_edges
from ritornello.models.theme.plan.casting import draw_source, kinship, seating, seats_of, suiting
from ritornello.models.theme.plan.forms import (
    BLUES,
    VERSE_CHORUS,
    Strain,
    draw_form,
    form_name,
    form_of,
    parse_form,
)
from ritornello.models.theme.plan.harmony import HALFWAY, drawn_chords, under_chords
from ritornello.models.theme.plan.lending import PERIOD, Lender
from ritornello.models.theme.plan.library import FRAME, TRAIT, Source
from ritornello.models.theme.plan.planner import fill_form, laid_out, looped
from ritornello.models.theme.styles import GENRES, style_name
from ritornello.music.bars import Bars, Meter
from ritornello.music.charts import Chart, parse_chart
from ritornello.music.instruments import PIANO, Seat, parse_parts
from ritornello.music.keys import MODES, Key
from ritornello.music.notes import LOWEST_KEY, Floats
from ritornello.music.piece import KeyChange, Piece, Section, Tempo

_PIANO = (Seat("Piano", PIANO, "solo"),)
_BLUES = "I7 | IV7 | I7 | I7 | IV7 | IV7 | I7 | I7 | V7 | IV7 | I7 | I7"
# The tune books state no tempos. These are by the dance and the quarters in its bar.
_DANCE_TEMPOS = {
    ("jig", 3.0): 165,
    ("slip-jig", 4.5): 165,
    ("reel", 4.0): 192,
    ("hornpipe", 4.0): 152,
}
_VIRTUOSO = 13  # notes a second: faster plans are mostly tremolos and runs, with little tune
_FEWEST_FOR_PIANO = 8  # pieces: a style with so many for the piano is taken for a piano style


class Character(NamedTuple):
    """What a new piece is to be, and the real one that it takes after."""

    source: Source
    seats: Sequence[Seat]
    key: Key
    meter: Meter
    bpm: float
    weights: Floats  # of the pieces that may lend it more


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
        key = parse_chart(asked["chords"], meter or Meter(), None).key
    if (
        not meter
        and not request.style
        and ("chords" in asked or form_name(request.form) in (BLUES, VERSE_CHORUS))
    ):
        meter = None if knowledge.is_adapted else Meter()
    if "texture" in asked:
        meter = meter if request.meter else Meter.parse(TEXTURES[asked["texture"]].meter)
    weights = weights * (seating(library, seats) if seats else 1)
    if seats == _PIANO and not (knowledge.is_adapted or request.difficulty):
        weights = weights / (1 + (library.traits[:, TRAIT.notes_per_second] / _VIRTUOSO) ** 6)
    if not meter and LEVELS[request.difficulty].fingers <= 2:
        weights = weights * in_learners_meter(library, request.difficulty)
    mode = key or (Key() if form_name(request.form) == BLUES else None)
    wishes = {"meter": meter, "key": mode, "difficulty": request.difficulty}
    chances = suiting(library, weights, bpm=request.tempo, **wishes)  # type: ignore[arg-type]
    source = library[draw_source(library, chances, min(PERIOD, max(request.bars // 2, 2)), seed)]
    traits = source.traits
    meter = meter or meter_of(int(traits[TRAIT.bar_slots]), int(traits[TRAIT.beat_slots]))
    key = key or Key.of(
        int(traits[TRAIT.tonic]) + LOWEST_KEY,
        mode=mode.mode if mode else MODES[int(traits[TRAIT.mode])],
    )
    if not request.key and "chords" not in asked and LEVELS[request.difficulty].fingers <= 2:
        key = Key.signed((0, 1, -1)[seed % 3], MODES[key.minor])
    slowest, fastest = BEGINNERS_TEMPOS if request.difficulty == "beginner" else (30, 300)
    if "texture" in asked:
        slowest, fastest = TEXTURES[asked["texture"]].tempos
    bpm = request.tempo or float(np.clip(np.round(traits[TRAIT.bpm]), slowest, fastest))
    weights = suiting(library, weights, meter=meter, key=key, difficulty=request.difficulty)
    return Character(source, seats or seats_of(source), key, meter, bpm, weights)


def new_piece(knowledge: Knowledge, request: Request, seed: int) -> Writer[Piece]:
    rng, asked = np.random.default_rng(seed), request.asked
    source, seats, key, meter, bpm, weights = draw_character(knowledge, request, seed)
    typed = asked.get("chords") or (_BLUES if form_name(request.form) == BLUES else None)
    chart = parse_chart(typed, meter, key) if typed else None
    bars, loops = _length(request, chart), bool(asked.get("loop"))
    strains = _strains(request, source, bars, chart, rng)
    casting = divided(seats, source, key, request.difficulty)
    lender = Lender(
        knowledge.library, weights, source, [seat for seat, _ in casting], key, meter, rng
    )
    outline = fill_form(strains, lender, rng, closes=not loops)
    if loops:
        outline = looped(outline, key)
    grid = grid_of(
        Brief.of(request, start=0, end=0, style=None, rng=rng, guard=None, bpm=bpm),
        bar_table(Bars.covering([meter], 1))[0],
    )
    upbeats = outline.frames[:, FRAME.upbeat]
    upbeats -= upbeats.clip(0) % grid
    upbeat = int(upbeats[1])
    frames, rows = outline.at(slice(not upbeat, None))
    is_learners = LEVELS[request.difficulty].fingers <= 2
    if is_learners:
        frames[:, FRAME.local_key], frames[:, FRAME.goal] = (
            12 * key.minor,
            frames[:, FRAME.goal].clip(max=0),
        )
        frames[:, FRAME.changes] = np.where(
            frames[:, FRAME.changes] > 1, HALFWAY, frames[:, FRAME.changes]
        )
    frame = laid_out(frames, meter, key, bpm, len(casting))
    lines = frame.bars[:, BAR.line]
    first, end = lines[np.array([0, bars]) + bool(upbeat)].tolist()
    mark_edges(frame.bars[:-2], -NEAR * loops, len(frames) - 1 + NEAR * loops)
    if chart:
        symbols = chart.symbols(len(frames) - bool(upbeat))
        frame = under_chords(
            frame, chord_table(symbols, key.tonic, float(slots_to_quarters(first))), key
        )
    else:
        progressions = knowledge.progressions(weights * kinship(knowledge.library, source))
        shares_upbeat = bool(upbeat and rows[1:, 0, BAR.onsets].any())
        frame = frame._replace(
            chords=drawn_chords(
                frame,
                frames,
                progressions,
                rng,
                shares_upbeat=shares_upbeat,
                fit=partial(primary_chords, key) if is_learners else None,
            )
        )

    closing = None if loops else closing_slot(frame, grid)
    style = knowledge.style_input(knowledge.blend(request.style), source)
    brief = Brief.of(
        request,
        start=first - upbeat,
        end=end,
        style=style,
        rng=rng,
        guard=knowledge.guard,
        bpm=bpm,
        closing=closing,
        keeps_chords=bool(chart),
        is_articulated=knowledge.is_adapted and grid == 1,
    )
    voices = [
        voice_for(seat, hand, frame, rows[n], lender.models.get(n))
        for n, (seat, hand) in enumerate(casting)
    ]
    lead_in = float(slots_to_quarters(first if loops else brief.start))
    parts = yield from written_parts(
        voices, seats, brief, frame, key, lead_in, asked.get("texture")
    )

    length, pickup = (
        float(slots_to_quarters(end)) - lead_in,
        float(slots_to_quarters(first)) - lead_in,
    )
    if loops:
        parts = [NewPart(notes[notes.start >= 0], seat) for notes, seat in parts]
    starts = accumulate((strain.bars * meter.quarters for strain in strains), initial=pickup)
    is_strict = loops or request.difficulty == "beginner" or any(s.role == "drums" for s in seats)
    slowing = max(length - 2 * meter.quarters, length / 2)
    symbols = table_to_symbols(frame.chords, key, lead_in)
    if chart:
        symbols = tuple(
            symbol._replace(start=symbol.start + pickup) for symbol in chart.symbols(bars)
        )
    texture = TEXTURES.get(asked.get("texture", ""))
    if not (request.tempo or request.difficulty or texture or knowledge.is_adapted):
        bpm = _DANCE_TEMPOS.get((style_name(request.style or ""), meter.quarters), bpm)
    piece = seated(parts).replace(
        meters=(meter, meter._replace(start=pickup)) if pickup else (meter,),
        tempos=(Tempo(0, bpm),)
        if is_strict
        else easing(bpm, slowing, max(length - meter.quarters + 0.5, slowing + 1)),
        keys=(KeyChange(0, key),),
        sections=tuple(map(Section, starts, (strain.label for strain in strains))),
        chord_symbols=tuple({s.start: s for s in symbols if s.start < length}.values()),
        swing=texture.swing
        if texture
        else round(float(source.traits[TRAIT.swing]), 3)
        if meter.beat == 1
        else 0.5,
        title=asked.get("title") or f"{_kind(request)} in {key}",
        origin={"form": " ".join(strain.label for strain in strains), "key": str(key)},
        length=length * loops,
    )
    pedal = texture.pedal if texture else float(source.traits[TRAIT.pedal])
    pedal *= not is_learners
    return piece.replace(pedals=new_pedals(piece.notes, piece.tracks, piece.bars, pedal))


def _length(request: Request, chart: Chart | None) -> int:
    """The bars that were asked for; or else about the usual number, in whole rounds of
    the chords."""
    if not chart or request.has_bars:
        if chart and "chords" in request.asked and chart.bars > request.bars:
            raise RitornelloError(
                f"The chords last {chart.bars} bars, but the piece only {request.bars}. "
                "Ask for more bars, or give fewer chords."
            )
        return request.bars
    return max(round(request.bars / chart.bars), 1) * chart.bars


def _strains(
    request: Request, source: Source, bars: int, chart: Chart | None, rng: np.random.Generator
) -> list[Strain]:
    if request.form is not None:
        return parse_form(request.form, bars)
    if (
        chart
        and PERIOD % chart.bars
        and chart.bars % PERIOD
        and not bars % chart.bars
        and chart.bars > 2
    ):
        rounds = bars // chart.bars
        return [
            Strain("B" if n % 4 == 2 and n < rounds - 1 else "A", chart.bars, n % 4 == 1)
            for n in range(rounds)
        ]
    if request.asked.get("loop") and bars >= 2 * PERIOD:
        return parse_form("AB" if bars < 4 * PERIOD else "AABC", bars)
    return form_of(source, bars) or draw_form(bars, rng)


def _kind(request: Request) -> str:
    if request.asked.get("loop"):
        return "Loop"
    if request.difficulty == "beginner":
        return "Exercise"
    name = style_name(request.style or "")
    return name.capitalize() if name in GENRES else "Piece"

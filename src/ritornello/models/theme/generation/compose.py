"""A whole new piece: its character, then its form, phrases and chords, and then each part."""

from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.models.drafts import NewPart, new_pedals, seated
from ritornello.models.options import Request
from ritornello.models.theme.encoding.chords import chord_table, table_to_symbols
from ritornello.models.theme.encoding.events import bar_table
from ritornello.models.theme.encoding.grid import slots_to_quarters
from ritornello.models.theme.encoding.tables import BAR, NEAR
from ritornello.models.theme.generation.arranging import Stretch, arranged
from ritornello.models.theme.generation.brief import Brief, Knowledge
from ritornello.models.theme.generation.character import draw_character, genre_for, manner_for
from ritornello.models.theme.generation.difficulty import LEVELS, grid_of, primary_chords
from ritornello.models.theme.generation.ensemble import closing_slot, written_parts
from ritornello.models.theme.generation.expression import easing
from ritornello.models.theme.generation.sampler import Writer
from ritornello.models.theme.generation.textures import TEXTURES
from ritornello.models.theme.generation.voices import divided, voice_for
from ritornello.models.theme.plan.analysis import mark_edges
from ritornello.models.theme.plan.casting import kinship
from ritornello.models.theme.plan.forms import (
    BLUES,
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
from ritornello.music.bars import Bars
from ritornello.music.charts import Chart, parse_chart
from ritornello.music.piece import KeyChange, Piece, Section, Tempo

_BLUES = "I7 | IV7 | I7 | I7 | IV7 | IV7 | I7 | I7 | V7 | IV7 | I7 | I7"
_TRIES = 3


def new_piece(knowledge: Knowledge, request: Request, seed: int) -> Writer[Piece]:
    """Passages that each pass the guard can add up to a copy. Then the piece is begun again."""
    rng = np.random.default_rng(seed)
    for _ in range(_TRIES):
        piece = yield from _drafted(knowledge, request, seed, rng)
        if not (knowledge.guard and knowledge.guard.is_copied_in(piece.notes)):
            break
    return piece


def _drafted(
    knowledge: Knowledge, request: Request, seed: int, rng: np.random.Generator
) -> Writer[Piece]:
    asked = request.asked
    source, seats, key, meter, bpm, weights = draw_character(knowledge, request, seed)
    typed = asked.get("chords") or (_BLUES if form_name(request.form) == BLUES else None)
    chart = parse_chart(typed, meter, key) if typed else None
    bars, loops = _length(request, chart), bool(asked.get("loop"))
    manner = manner_for(knowledge, source, seats)
    strains = _strains(request, None if manner.all_play else source, bars, chart, rng)
    casting = divided(seats, source, key, request.difficulty, by_hand=not knowledge.is_adapted)
    genre = genre_for(knowledge, request, seats)
    lender = Lender(
        knowledge.library, weights, source, [seat for seat, _ in casting], key, meter, rng
    )
    outline = fill_form(strains, lender, rng, closes=not loops, manner=manner)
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
    edges = list(accumulate((strain.bars for strain in strains), initial=int(bool(upbeat))))
    stretches = [Stretch(s.label, *bars) for s, bars in zip(strains, pairwise(edges), strict=True)]
    for _, bar, stop in stretches if genre.is_imitative else ():
        if stop > bar + 2 and not frames[bar + 1, FRAME.chords_lag] > 1:
            frames[bar + 1, FRAME.chords_lag] = 1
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
        is_stock=not knowledge.is_adapted,
        is_articulated=knowledge.is_adapted and grid == 1,
    )
    voices = [
        voice_for(seat, hand, frame, rows[n], lender.models.get(n))
        for n, (seat, hand) in enumerate(casting)
    ]
    voices = arranged(voices, rows, stretches, genre, brief)
    has_chords = any(voice.seat.role == "chords" for voice in voices)
    figure = asked.get("texture", genre.texture if has_chords else None)
    lead_in = float(slots_to_quarters(first if loops else brief.start))
    parts = yield from written_parts(voices, seats, brief, frame, key, lead_in, figure)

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
    texture = TEXTURES.get(figure or "")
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
    request: Request,
    source: Source | None,
    bars: int,
    chart: Chart | None,
    rng: np.random.Generator,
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
    return (source and form_of(source, bars)) or draw_form(bars, rng)


def _kind(request: Request) -> str:
    if request.asked.get("loop"):
        return "Loop"
    if request.difficulty == "beginner":
        return "Exercise"
    name = style_name(request.style or "")
    return name.capitalize() if name in GENRES else "Rag" if name == "ragtime" else "Piece"

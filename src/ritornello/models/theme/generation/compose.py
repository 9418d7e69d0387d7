"""A whole new piece: its character, then its form, phrases and chords, and then each part."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.models.drafts import NewPart, new_pedals, seated
from ritornello.models.options import Request
from ritornello.models.theme.encoding.chords import chord_table, table_to_symbols
from ritornello.models.theme.encoding.events import bar_table
from ritornello.models.theme.encoding.grid import SIXTEENTH, Table, slots_to_quarters
from ritornello.models.theme.encoding.tables import BAR, NEAR, Stream
from ritornello.models.theme.generation.arranging import Stretch, arranged
from ritornello.models.theme.generation.brief import Brief, Knowledge
from ritornello.models.theme.generation.character import (
    Character,
    draw_character,
    manner_of,
    with_implied,
)
from ritornello.models.theme.generation.difficulty import LEVELS, grid_of, primary_chords
from ritornello.models.theme.generation.ensemble import closing_slot, written_parts
from ritornello.models.theme.generation.expression import easing
from ritornello.models.theme.generation.sampler import Writer
from ritornello.models.theme.generation.textures import TEXTURES, Texture
from ritornello.models.theme.generation.voices import divided, voice_for
from ritornello.models.theme.plan.analysis import mark_edges
from ritornello.models.theme.plan.casting import kinship
from ritornello.models.theme.plan.colouring import coloured
from ritornello.models.theme.plan.forms import (
    BLUES,
    Strain,
    draw_form,
    form_name,
    form_of,
    parse_form,
)
from ritornello.models.theme.plan.harmony import HALFWAY, drawn_chords, under_chords
from ritornello.models.theme.plan.lending import PERIOD, Lender, Outline
from ritornello.models.theme.plan.library import FRAME, TRAIT, Source
from ritornello.models.theme.plan.planner import fill_form, laid_out, looped
from ritornello.models.theme.styles import GENRES, style_name
from ritornello.music.bars import Bars
from ritornello.music.measures import is_in_key
from ritornello.music.piece import KeyChange, Piece, Section, Tempo
lazy from ritornello.music.charts import Chart, parse_chart

_BLUES = "I7 | IV7 | I7 | I7 | IV7 | IV7 | I7 | I7 | V7 | IV7 | I7 | I7"
_TRIES = 3


def new_piece(knowledge: Knowledge, request: Request, seed: int) -> Writer[Piece]:
    """It is begun again if passages that each pass the guard add up to a copy, or if it would be
    heard in another key than its own."""
    rng, guard = np.random.default_rng(seed), knowledge.guard
    request = with_implied(knowledge, request, seed)
    is_tonal = request.bars >= PERIOD and not (knowledge.is_adapted or "chords" in request.asked)
    for attempt in range(_TRIES):
        piece = yield from _drafted(knowledge, request, seed + attempt * 2**20, rng)
        is_harmonized = len(piece.tracks) > 1 and len(piece.notes) and not piece.key.modal
        strays = is_tonal and is_harmonized and not is_in_key(piece, piece.key)
        if not (strays or (guard and guard.is_copied_in(piece.notes))):
            break
    return piece


class _Plan(NamedTuple):
    frame: Stream
    rows: Table  # [voice, bar, BAR]
    stretches: list[Stretch]
    upbeat: int  # slots


def _drafted(
    knowledge: Knowledge, request: Request, seed: int, rng: np.random.Generator
) -> Writer[Piece]:
    asked, character = request.asked, draw_character(knowledge, request, seed)
    source, seats, key, meter, bpm, weights, genre, is_stock = character
    typed = asked.get("chords") or (_BLUES if form_name(request.form) == BLUES else None)
    chart = parse_chart(typed, meter, key) if typed else None
    bars, loops, manner = _length(request, chart), bool(asked.get("loop")), manner_of(character)
    strains = _strains(request, None if manner.all_play else source, bars, chart, rng)
    casting = divided(seats, source, key, request.difficulty, by_hand=is_stock or genre.is_linear)
    cast = [seat for seat, _ in casting]
    lender = Lender(knowledge.library, weights, source, cast, key, meter, rng, is_stock=is_stock)
    outline = fill_form(strains, lender, rng, closes=not loops, manner=manner)
    style = knowledge.style_input(knowledge.blend(request.style), source)
    brief = Brief.of(request, start=0, end=0, style=style, rng=rng, guard=knowledge.guard, bpm=bpm)
    grid = grid_of(brief, bar_table(Bars.covering([meter], 1))[0])
    outline = looped(outline, key) if loops else outline
    frame, rows, stretches, upbeat = _planned(
        knowledge, request, character, outline, strains, chart, grid, rng
    )

    first, end = frame.bars[[stretches[0].first, stretches[-1].stop], BAR.line].tolist()
    syncopation = TEXTURES.get(asked.get("texture", ""), genre).syncopation
    brief = replace(
        brief,
        start=first - upbeat,
        end=end,
        closing=None if loops else closing_slot(frame, grid),
        keeps_chords=bool(chart),
        is_stock=is_stock,
        syncopation=syncopation * (not request.difficulty and grid <= SIXTEENTH),
        is_pentatonic=genre.is_impressionist,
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

    pickup, length = (slots_to_quarters([first, end]) - lead_in).tolist()
    symbols = table_to_symbols(frame.chords, key, lead_in)
    if chart:
        symbols = tuple(s._replace(start=s.start + pickup) for s in chart.symbols(bars))
    piece = seated([NewPart(notes[notes.start >= 0], seat) for notes, seat in parts])
    piece = piece.replace(
        chord_symbols=tuple({s.start: s for s in symbols if s.start < length}.values())
    )
    return _marked(piece, request, character, strains, TEXTURES.get(figure or ""), pickup)


def _planned(
    knowledge: Knowledge,
    request: Request,
    character: Character,
    outline: Outline,
    strains: Sequence[Strain],
    chart: Chart | None,
    grid: int,
    rng: np.random.Generator,
) -> _Plan:
    """The outline laid out in bars, with its chords."""
    key, loops = character.key, bool(request.asked.get("loop"))
    upbeats = outline.frames[:, FRAME.upbeat]
    upbeats -= upbeats.clip(0) % grid
    upbeat = int(upbeats[1])
    frames, rows = outline.at(slice(not upbeat, None))
    if is_learners := LEVELS[request.difficulty].fingers <= 2:
        frames[:, FRAME.local_key] = 12 * key.minor
        frames[:, FRAME.goal] = frames[:, FRAME.goal].clip(max=0)
        frames[frames[:, FRAME.changes] > 1, FRAME.changes] = HALFWAY
    edges = list(accumulate((strain.bars for strain in strains), initial=int(bool(upbeat))))
    stretches = [Stretch(s.label, *bars) for s, bars in zip(strains, pairwise(edges), strict=True)]
    for _, bar, stop in stretches if character.genre.is_imitative else ():
        if stop > bar + 2 and not frames[bar + 1, FRAME.chords_lag] > 1:
            frames[bar + 1, FRAME.chords_lag] = 1
    frame = laid_out(frames, character.meter, key, character.bpm, len(rows))
    mark_edges(frame.bars[:-2], -NEAR * loops, len(frames) - 1 + NEAR * loops)
    first, after_theme = frame.bars[edges[:2], BAR.line]
    if chart:
        symbols = chart.symbols(len(frames) - bool(upbeat))
        chords = chord_table(symbols, key.tonic, float(slots_to_quarters(first)))
        return _Plan(under_chords(frame, chords, key), rows, stretches, upbeat)
    chords = drawn_chords(
        frame,
        frames,
        knowledge.progressions(character.weights * kinship(knowledge.library, character.source)),
        rng,
        shares_upbeat=bool(upbeat and rows[1:, 0, BAR.onsets].any()),
        fit=partial(primary_chords, key) if is_learners else None,
        theme_end=after_theme * (character.is_stock and len(rows) > 1),
    )
    if character.genre.is_impressionist and not is_learners:
        chords = coloured(chords, frame.bars[:-2])
    return _Plan(frame._replace(chords=chords), rows, stretches, upbeat)


def _marked(
    piece: Piece,
    request: Request,
    character: Character,
    strains: Sequence[Strain],
    texture: Texture | None,
    pickup: float,
) -> Piece:
    """With its meter, key, sections and title, and its tempos, swing and pedal."""
    source, seats, key, meter, bpm, *_ = character
    *starts, length = accumulate((s.bars * meter.quarters for s in strains), initial=pickup)
    loops, slowing = bool(request.asked.get("loop")), max(length - 2 * meter.quarters, length / 2)
    is_strict = loops or request.difficulty == "beginner" or any(s.role == "drums" for s in seats)
    is_strict |= len(seats) == 1 and seats[0].instrument.is_line  # a tune goes round again
    slowed = max(length - meter.quarters + 0.5, slowing + 1)
    swing = round(float(source.traits[TRAIT.swing]), 3) if meter.beat == 1 else 0.5
    piece = piece.replace(
        meters=(meter, meter._replace(start=pickup)) if pickup else (meter,),
        tempos=(Tempo(0, bpm),) if is_strict else easing(bpm, slowing, slowed),
        keys=(KeyChange(0, key),),
        sections=tuple(map(Section, starts, (strain.label for strain in strains), strict=True)),
        swing=texture.swing if texture else swing,
        title=request.asked.get("title") or f"{_kind(request)} in {key}",
        origin={"form": " ".join(strain.label for strain in strains), "key": str(key)},
        length=length * loops,
    )
    pedal = texture.pedal if texture else float(source.traits[TRAIT.pedal])
    pedal *= LEVELS[request.difficulty].fingers > 2 and not character.genre.is_dry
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

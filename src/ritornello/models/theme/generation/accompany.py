"""New parts to go with a user's piece: `harmonize` under a melody, and `add` under anything."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ritornello.models.drafts import Draft
from ritornello.models.theme.encoding.grid import SLOTS_PER_QUARTER, Table
from ritornello.models.theme.encoding.tables import (
    BAR,
    CHORD,
    COUNTED,
    COUNTS,
    ECHOES,
    EVENT,
    FIGURATION,
    HIDDEN,
    NO_ECHO,
    PHRASE,
    REGISTER,
    RHYTHM,
    SETTING,
    SHIFT_REACH,
    Stream,
)
from ritornello.models.theme.generation.arranging import Stretch, in_patterns
from ritornello.models.theme.generation.brief import is_choir
from ritornello.models.theme.generation.ensemble import written_parts
from ritornello.models.theme.generation.sampler import Writer
from ritornello.models.theme.generation.surroundings import Surroundings
from ritornello.models.theme.generation.textures import TEXTURES
from ritornello.models.theme.generation.voices import divided, voice_for
from ritornello.models.theme.plan.analysis import count_class
from ritornello.models.theme.plan.casting import draw_source, kinship
from ritornello.models.theme.plan.entries import anchors_of
from ritornello.models.theme.plan.harmonizing import chords_under
from ritornello.models.theme.plan.harmony import drawn_chords, under_chords
from ritornello.models.theme.plan.lending import CLOSE, LITERAL, PERIOD, VARIED, Lender, hidden_rows
from ritornello.models.theme.plan.library import FRAME, TRAIT
from ritornello.models.theme.plan.planner import add_fill, keep_groove, laid_out, usual_row
from ritornello.models.theme.styles import style_name
from ritornello.music.instruments import Seat
from ritornello.music.notes import Floats


def accompaniment(given: Surroundings, seats: Sequence[Seat], seed: int) -> Writer[Draft]:
    rng, library, request = np.random.default_rng(seed), given.knowledge.library, given.request
    lead, count = given.streams[0], len(given.piece.bars)
    weights = given.kindred([*given.seats, *seats])
    source = library[draw_source(library, weights, PERIOD, seed)]
    frame = _with_chords(given, seats, weights * kinship(library, source), rng)
    frame.setting[SETTING.ensemble] = len(given.seats) + len(seats)
    casting = divided(seats, source, given.key, request.difficulty, by_hand=False)
    cast, is_stock = [seat for seat, _ in casting], not given.knowledge.is_adapted
    lender = Lender(library, weights, source, cast, given.key, given.meter, rng, is_stock=is_stock)
    period = lender.take(0, PERIOD, is_fresh=False).rows
    for rows, seat in zip(period, lender.seats, strict=True):
        if is_stock and seat.role == "drums":
            keep_groove(rows[None], [seat], given.meter)
    in_choir = is_choir([*given.seats, *seats])
    voices = [
        voice_for(
            seat,
            hand,
            frame,
            _following(lead) if in_choir else _steady(period[n], given, seat),
            None if in_choir else lender.models.get(n),
        )
        for n, (seat, hand) in enumerate(casting)
    ]
    sounding = np.hstack([stream.events for stream in given.streams])
    start, last = sounding[EVENT.time].min(), sounding[EVENT.time].max()
    lines = frame.bars[:, BAR.line]
    if not in_choir:  # an upbeat is the tune's alone
        opening = np.searchsorted(lines, start, "right") - 1
        start = lines[
            min(
                opening + (4 * (start - lines[opening]) > frame.bars[opening, BAR.length]),
                count - 1,
            )
        ]
    brief = given.brief(start, lines[count], rng, source, keeps_chords=True, is_stock=is_stock)
    whole = [Stretch("", int(np.searchsorted(lines, start)), count)]
    has_bass = any(seat.role == "bass" for seat in (*given.seats, *seats))
    voices = [
        in_patterns(v, whole, has_bass=has_bass, is_stock=is_stock)
        if v.seat.role == "chords"
        else v
        for v in voices
    ]
    arrival = frame.phrases[-2, PHRASE.arrival]
    ends_at_rest = (
        len(given.piece.notes)
        and not given.piece.origin.get("loop")
        and arrival >= last - SLOTS_PER_QUARTER
    )
    if ends_at_rest and frame.chords[-2, CHORD.root] >= 0:
        closing = max(arrival, frame.chords[-2, CHORD.start], start)
        held = (sounding[EVENT.time] + sounding[EVENT.length]).max()
        brief = replace(
            brief, closing=int(closing), end=int(max(min(held, brief.end), closing + 1))
        )
    others = list(zip(given.seats, given.streams, strict=True))
    texture = request.asked.get("texture")
    written = yield from written_parts(
        voices, seats, brief, frame, given.key, given.lead_in, texture, others
    )
    pedal = TEXTURES[texture].pedal if texture else float(source.traits[TRAIT.pedal])
    return Draft(written, given.symbols(frame.chords, 0, brief.end), pedal=pedal)


def _with_chords(
    given: Surroundings, seats: Sequence[Seat], weights: Floats, rng: np.random.Generator
) -> Stream:
    """The piece's frame under the chords that are asked for, that it has, or that suit its tune."""
    piece, frame = given.piece, given.frame._replace(setting=given.frame.setting.copy())
    first = int(
        piece.bars.has_pickup
        or (len(frame.phrases) > 2 and anchors_of(frame)[1][0] > 0 and anchors_of(frame)[0][0] == 1)
    )
    asked = given.chart_chords(frame.bars[first, BAR.line], len(piece.bars) - first)
    if asked is not None:
        return under_chords(frame, asked, given.key)
    progressions = given.knowledge.progressions(weights)
    if not len(piece.notes):
        frames = given.outline.frames.copy()
        frames[:, FRAME.chords_lag] = PERIOD // 2 * (np.arange(len(frames)) >= PERIOD // 2)
        frame = laid_out(
            np.where(np.arange(len(FRAME)) == FRAME.local_key, 12 * given.key.minor, frames),
            given.meter,
            given.key,
            given.bpm,
            1,
        )
        return frame._replace(chords=drawn_chords(frame, frames, progressions, rng))
    pitched = [seat for seat in given.seats if seat.role != "drums"]
    if piece.chord_symbols or len(pitched) > 1 or not pitched[0].instrument.is_line:
        return frame
    is_hymn = is_choir([*given.seats, *seats]) or style_name(given.request.style or "") in (
        "hymn",
        "chorale",
    )
    # The styles that most of the asked style's pieces have, such as "fiddle" for "jig".
    is_usual = weights @ (given.knowledge.library.styles > 0) > weights.sum() / 2
    styles = [*compress(given.knowledge.styles, is_usual)] if given.request.style else []
    chords = chords_under(given.streams[0], progressions, rng, is_hymn=is_hymn, styles=styles)
    return under_chords(frame, chords, given.key)


def _steady(period: Table, given: Surroundings, seat: Seat) -> Table:
    """A period's rows in step with the piece's phrases, without its rests, and with its returns."""
    own, lead = given.outline, given.streams[0].bars[:-2]
    playing = period[period[:, BAR.onsets] != 0]
    playing = playing if len(playing) else hidden_rows(1)
    # An accompaniment that is borrowed should not borrow its accidents.
    usual = usual_row(playing)
    rows = np.tile(usual, (len(lead), 1))
    stretch = lead[:, [BAR.length]] / lead[-1, BAR.length]
    rows[:, COUNTED] = np.where(
        rows[:, COUNTED] > 0,
        count_class(np.maximum(COUNTS[rows[:, COUNTED]] * stretch, 1)),
        rows[:, COUNTED],
    )
    rows[:, ECHOES], rows[:, RHYTHM] = (CLOSE, 2, SHIFT_REACH), (1 + (seat.role == "drums"), 1)
    if seat.role in ("solo", "tune", "inner") or np.mean(playing[:, BAR.rhythm_lag] > 0) < 0.3:
        rows[:, RHYTHM] = 0
    sounds = np.flatnonzero(own.rows[..., BAR.onsets].any(axis=0))
    opening = sounds[0] + given.piece.bars.has_pickup
    rows[: opening + 1, ECHOES], rows[: opening + 1, RHYTHM] = NO_ECHO, 0
    rows[opening + 1 : opening + 2, ECHOES] = VARIED, 1, SHIFT_REACH
    returns = (lead[:, BAR.echo] >= CLOSE) & (lead[:, BAR.echo_lag] >= 4) & (seat.role != "drums")
    rows[returns, BAR.echo_lag] = lead[returns, BAR.echo_lag]
    if seat.role == "drums":
        rows[opening + 2 :, BAR.echo] = LITERAL
        for end in np.flatnonzero(own.frames[:, FRAME.upbeat] >= 0)[2::2]:
            if end > opening + 3:
                add_fill(rows[None, :end], [seat])
                rows[end + 1 : end + 2, [BAR.echo_lag, BAR.rhythm_lag]] = 4
    rows[:, BAR.level] = lead[:, BAR.level]
    rows[: sounds[0], COUNTED] = 0
    return rows


def _following(lead: Stream) -> Table:
    """A voice of a hymn moves with the tune."""
    rows = lead.bars[:-2].copy()
    beats = count_class(-(-rows[:, [BAR.length]] // rows[:, [BAR.beat]]))
    rows[:, COUNTED] = np.minimum(rows[:, COUNTED], beats)
    rows[:, [*FIGURATION, *REGISTER, *RHYTHM]] = HIDDEN
    rows[:, BAR.fineness] = 1
    rows[:, BAR.echo] = np.where(
        (rows[:, BAR.echo] >= CLOSE) & (rows[:, BAR.echo_lag] > 1), CLOSE, HIDDEN
    )
    return rows

"""Jobs on a user's piece: what follows it, what fills a gap in it, and what goes under it."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count

import numpy as np

from ritornello.models.options import Request
from ritornello.models.theme.encoding import tables as at
from ritornello.models.theme.encoding.events import (
    Stream,
    bar_table,
    events_to_notes,
    is_expressive,
    top_line,
    with_rests,
)
from ritornello.models.theme.encoding.tables import (
    BAR,
    EVENT,
    HIDDEN,
    SETTING,
    Table,
)
from ritornello.models.theme.generation.compose import TEMPERATURE, Knowledge, rules_for
from ritornello.models.theme.generation.expression import ended, let_go
from ritornello.models.theme.generation.faults import Faults
from ritornello.models.theme.generation.sampler import Job
from ritornello.models.theme.plan import planner
from ritornello.models.theme.plan.analysis import count_class, mark_edges, planned_stream
from ritornello.models.theme.plan.library import TRAIT, PlanLibrary
from ritornello.models.theme.plan.planner import COUNT_COLUMNS, ECHOES, HARMONY
from ritornello.models.theme.styles import PERFORMED, SONG, style_bytes
from ritornello.models.theme.training.examples import with_given
from ritornello.music.bars import Bars
from ritornello.music.keys import Key
from ritornello.music.notes import LEFT, LOWEST_KEY, RIGHT, Floats, Notes
from ritornello.music.piece import Piece

Task = Callable[[int], tuple[Job, Callable[[Table], Notes]]]
"""From a seed to its job, and to what makes notes of that job's events."""

PHRASE = 8
ACCOMPANYING_TEMPERATURE = 0.65  # an accompaniment should surprise less than a tune
_TEXTURE = [*COUNT_COLUMNS, BAR.top, BAR.bottom, BAR.level]


def continuing(knowledge: Knowledge, opening: Piece, request: Request) -> Task:
    """Go on in the texture of the last bars, develop them, and bring the first bars back."""
    stream = planned_stream(opening, opening.notes, is_whole=False)
    known, minor = len(opening.bars), bool(stream.setting[SETTING.minor])
    longest = max(meter.quarters for meter in opening.meters)
    lines = Bars.covering(opening.meters, opening.bars.lines[-1] + longest * request.bars).lines
    bars = bar_table(Bars.covering(opening.meters, float(lines[known + request.bars])))
    bars[:known, at.PLAN] = stream.bars[:known, at.PLAN]

    # An upbeat, a silent bar or a thin last bar is no texture to go on with.
    counts = at.COUNTS[bars[:known, BAR.onsets]]
    full = np.flatnonzero(counts >= 0.5 * np.median(counts[counts > 0]))
    theme = np.arange(full[0], min(full[0] + PHRASE, full[-1] + 1))
    recent = full[-PHRASE:]
    own = PlanLibrary.of([opening], [stream], np.zeros((1, 0), np.uint8), np.ones(1))
    weights: Floats = knowledge.plan_weights(
        knowledge.blend(request.style)
    ) * knowledge.library.likeness(own.traits[0])
    weights = planner.suiting(
        knowledge.library, weights, meter=opening.bars.meters[-1], minor=minor
    )
    closes = request.close is not False

    def task(seed: int) -> tuple[Job, Callable[[Table], Notes]]:
        rng, table = np.random.default_rng(seed), bars.copy()
        source = int(rng.choice(len(weights), p=weights))
        borrower = planner.Borrower(knowledge.library, weights, source, 0, minor, 1, rng)
        borrower.take(0, PHRASE)  # its own theme, which stays at home
        size, first = min(PHRASE, max(request.bars // 2, 1)), known
        for n in count():
            left = known + request.bars - first
            if not left:
                break
            rows = table[first : first + (left if left < 2 * size else size)]
            is_return = n > 0 and (len(rows) == left or n % 4 == 2)
            models = np.resize(theme if is_return else recent[-len(rows) :], len(rows))
            level = planner.CLOSE if is_return and len(rows) >= 4 else planner.VARIED
            lags = first + np.arange(len(rows)) - models
            rows[:, at.PLAN] = planner.echo_of(table[models], lags, level)[:, at.PLAN]
            if is_return:
                planner.lead_home(table[max(first - 1, known) : first], minor, to_tonic=False)
            elif len(rows) >= 4:
                borrowed = borrower.take(first, len(rows))
                rows[:, [*HARMONY[:2], BAR.local_key]] = borrowed[:, [*HARMONY[:2], BAR.local_key]]
                rows[:, ECHOES] = borrowed[:, ECHOES]
            first += len(rows)
        if closes:
            planner.close(
                table[known:-2], minor, hands=table[recent][:, COUNT_COLUMNS[:2]].any(axis=0)
            )
        mark_edges(table[:-2], theme[0], first - 1 + at.NEAR * (not closes))
        if not table[recent, BAR.left_notes].any() or not table[recent, BAR.right_notes].any():
            table[known:, BAR.bass] = HIDDEN
        return _task(
            knowledge,
            opening,
            stream._replace(bars=table),
            range(known, first),
            request,
            rng,
            closes=closes,
        )

    return task


def rewriting(
    knowledge: Knowledge, piece: Piece, gap: range, hand: int | None, request: Request
) -> Task:
    """Keep the gap's texture and the chord that it leads on with; the rest is new."""
    stream = planned_stream(piece, piece.notes)
    bars, rows = stream.bars, stream.bars[gap.start : gap.stop]
    column = BAR.onsets if hand is None else BAR.right_notes + hand
    playing = np.flatnonzero(bars[:-2, column] > 0)
    for bar in gap:  # a bar that was left empty for the model takes after the nearest full one
        if not bars[bar, column]:
            nearest = (
                bars[playing[np.abs(playing - bar).argmin()]]
                if len(playing)
                else np.full(len(BAR), HIDDEN)
            )
            taken = _TEXTURE if hand is None else [column, BAR.top + hand]
            bars[bar, BAR.onsets] = HIDDEN
            bars[bar, taken] = nearest[taken]
    leading = rows[-1, BAR.late_chord]
    rows[:, HARMONY], rows[:, ECHOES] = HIDDEN, planner.NO_ECHO
    rows[-1, BAR.late_chord] = leading
    rows[:, BAR.given_hands] = 0 if hand is None else 1 << (RIGHT + LEFT - hand)
    bars[gap.stop : -2, BAR.given_hands] = at.CLOSED
    stream = with_given(stream)
    return lambda seed: _task(knowledge, piece, stream, gap, request, np.random.default_rng(seed))


def accompanying(knowledge: Knowledge, melody: Piece, request: Request) -> Task:
    """The melody tells the key and what returns, a real piece how thick to play."""
    notes = melody.notes[top_line(melody.notes, np.ones(len(melody.notes), dtype=bool))]
    stream = planned_stream(melody, notes.replace(hand=at.VOICE))
    bars = stream.bars[:-2]
    is_silent, returns = bars[:, BAR.onsets] == 0, bars[:, BAR.echo] >= planner.CLOSE
    bars[:, [*_TEXTURE, *HARMONY]] = HIDDEN
    bars[is_silent, BAR.local_key] = HIDDEN
    bars[:, BAR.echo] = planner.CLOSE
    bars[~returns | (bars[:, BAR.echo_lag] < 2), BAR.echo : BAR.echo_shift + 1] = HIDDEN
    bars[:, BAR.given_hands] = 1 << at.VOICE
    tonic, minor = stream.setting[SETTING.tonic], bool(stream.setting[SETTING.minor])
    if (notes.pitch[-1] - LOWEST_KEY - tonic) % 12 == 0:
        bars[-1, BAR.late_chord] = 12 * minor
    stream = with_given(stream)
    style = SONG if request.style is None and SONG in knowledge.styles else request.style
    weights = planner.suiting(
        knowledge.library,
        knowledge.plan_weights(knowledge.blend(style)),
        meter=melody.bars.meters[-1],
        bpm=melody.usual_bpm(notes),
        difficulty=request.difficulty,
    )
    request = replace(request, temperature=request.temperature or ACCOMPANYING_TEMPERATURE)

    def task(seed: int) -> tuple[Job, Callable[[Table], Notes]]:
        rng, table = np.random.default_rng(seed), stream.bars.copy()
        source = int(rng.choice(len(weights), p=weights))
        usual = np.median(at.COUNTS[knowledge.library.plan(source)[:, COUNT_COLUMNS[:2]]], axis=0)
        # The last bar is left to the network, which thins it out for the ending.
        stretch = table[:-3, [BAR.length]] / knowledge.library.traits[source, TRAIT.bar_slots]
        table[:-3, COUNT_COLUMNS[:2]] = count_class(np.maximum(usual * stretch, 1))
        planned = stream._replace(bars=table)
        return _task(knowledge, melody, planned, range(len(bars)), request, rng, also=SONG)

    return task


def _task(
    knowledge: Knowledge,
    piece: Piece,
    stream: Stream,
    span: range,
    request: Request,
    rng: np.random.Generator,
    *,
    closes: bool = False,
    also: str = "",
) -> tuple[Job, Callable[[Table], Notes]]:
    """The job of writing these bars, after what precedes them and around what is given."""
    events, bars, setting = stream
    start, last_line, end = (
        int(line) for line in bars[[span.start, span.stop - 1, span.stop], BAR.line]
    )
    sounding = events[:, events[EVENT.key] != at.REST]
    before = sounding[:, sounding[EVENT.time] < start]
    rules = rules_for(request.difficulty, bars)._replace(first=start)
    key = Key.of(setting[SETTING.tonic] + LOWEST_KEY, bool(setting[SETTING.minor]))
    names = [also] if request.style is None else []
    names += [PERFORMED] * (is_expressive(piece.notes) and not also)
    job = Job(
        Stream(with_rests(before), bars, setting),
        sounding[:, sounding[EVENT.given] == 1],
        span.start,
        span.stop,
        knowledge.style_input(knowledge.blend(request.style))
        | style_bytes(names, knowledge.styles),
        rules._replace(last_chord=last_line) if closes else rules,
        request.temperature or TEMPERATURE,
        rng,
        Faults(bars, knowledge.passages, cadence=key if closes else None),
    )

    def finish(events: Table) -> Notes:
        notes = let_go(events_to_notes(events[:, events[EVENT.given] == 0]))
        stop = float(at.slots_to_quarters(end))
        if closes:
            return ended(notes, key, stop, rules.span)
        return notes.replace(end=np.minimum(notes.end, stop))

    return job, finish

"""Writing some bars of a user's piece again, for some of its parts or for one hand."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ritornello.models.drafts import Draft
from ritornello.models.theme.encoding.grid import REST, SLOTS_PER_QUARTER, Table, quarters_to_slots
from ritornello.models.theme.encoding.tables import (
    BAR,
    CHORD,
    CLOSED,
    COUNTED,
    COUNTS,
    ECHOES,
    EVENT,
    HIDDEN,
    NO_ECHO,
    RHYTHM,
    SETTING,
    timeline,
)
from ritornello.models.theme.generation.ensemble import written_parts
from ritornello.models.theme.generation.extend import keep_playing
from ritornello.models.theme.generation.sampler import Writer
from ritornello.models.theme.generation.surroundings import Surroundings
from ritornello.models.theme.network.answers import has_hands
from ritornello.models.theme.plan.analysis import count_class
from ritornello.models.theme.plan.harmony import as_timeline, spans_at
from ritornello.models.theme.plan.lending import PERIOD, VARIED
from ritornello.music.chords import Chord
from ritornello.music.notes import LEFT, LOWEST_KEY, RIGHT, Floats, Notes

_TRIES = 3
_TUNE_ABOVE, _LOWEST_TUNE = 10, 69 - LOWEST_KEY


def refill(
    given: Surroundings, gap: range, parts: Sequence[int], hand: int | None, seed: int
) -> Writer[Draft]:
    """Each part keeps its texture and, unless others are asked for, the bars keep their chords."""
    rng, frame, own = np.random.default_rng(seed), given.frame, given.outline
    start, end = frame.bars[[gap.start, gap.stop], BAR.line]
    is_empty = ~own.rows[:, gap, BAR.onsets].any(axis=0)
    chords = given.chart_chords(start, len(gap))
    if (
        chords is None
        and is_empty.any()
        and not given.piece.chord_symbols
        and len(given.piece.notes)
    ):
        chords = _bridging_chords(given, gap, rng)
    if chords is not None:
        frame = frame._replace(chords=_spliced(frame.chords, chords, start, end))
    near = np.arange(max(gap.start - PERIOD // 2, 0), min(gap.stop + PERIOD // 2, len(own.frames)))
    voices = []
    for n in parts:
        rows, events = own.rows[n].copy(), given.streams[n].events
        inside, leads = rows[gap.start : gap.stop], given.seats[n].role in ("solo", "tune")
        inside[:, BAR.echo] = np.minimum(inside[:, BAR.echo], VARIED)
        if leads:
            inside[:, ECHOES], inside[:, RHYTHM] = NO_ECHO, 0
        for first, stop in np.flatnonzero(np.diff(is_empty, prepend=0, append=0)).reshape(-1, 2):
            keep_playing(
                inside[first:stop], own.rows[n], gap.start + first, near, is_steady=not leads
            )
        keep_playing(inside, own.rows[n], gap.start, near, is_steady=not leads)
        rows[gap.stop :, BAR.given_hands] = CLOSED
        is_kept = (events[EVENT.time] < start) | (events[EVENT.time] >= end)
        if hand is not None and has_hands(given.streams[n].setting):
            inside[:, BAR.given_hands] = 1 << (RIGHT + LEFT - hand)
            inside[:, RHYTHM] = 0
            is_kept |= events[EVENT.hand] != hand
            _give_hand_work(inside, own.rows[n], hand)
        voices.append(given.own_voice(n, frame, rows, events[:, is_kept]))
        if hand is not None and not own.rows[n, :, BAR.right_notes + hand].any():
            limits = [SETTING.low, SETTING.high]
            voices[-1].stream.setting[limits] += [-24 * hand, 24 * (1 - hand)]
            voices[-1].stream.setting[limits] = voices[-1].stream.setting[limits].clip(0, REST - 1)
    others = [
        pair
        for n, pair in enumerate(zip(given.seats, given.streams, strict=True))
        if n not in parts
    ]
    seats, brief = [voice.seat for voice in voices], given.brief(start, end, rng)
    old = _strokes(given.piece.notes + given.piece.drums)
    for _ in range(_TRIES):
        written = yield from written_parts(
            voices, seats, brief, frame, given.key, given.lead_in, given=others
        )
        if any(_strokes(notes) - old for notes, _ in written):
            break
        # A plain part can come out just as it was. Then its plan is too tight.
        for voice in voices:
            inside = voice.stream.bars[gap.start : gap.stop]
            inside[:, ECHOES], inside[:, RHYTHM] = NO_ECHO, 0
            inside[:, COUNTED] = (inside[:, COUNTED] + (inside[:, COUNTED] > 0)).clip(
                max=len(COUNTS) - 1
            )
    return Draft(written, () if chords is None else given.symbols(frame.chords, start, end))


def _strokes(notes: Notes) -> set[tuple[int, int]]:
    return set(zip(notes.pitch.tolist(), quarters_to_slots(notes.start).tolist(), strict=True))


def _give_hand_work(rows: Table, own: Table, hand: int) -> None:
    """Where the hand rests, it takes after its nearest bars; if it always does, it gets a
    plain line."""
    columns = [
        BAR.right_notes + hand,
        BAR.right_onsets + hand,
        BAR.right_leap + hand,
        BAR.top + hand,
    ]
    if rows[:, columns[0]].any():
        return
    playing = own[own[:, columns[0]] > 0]
    if len(playing):
        rows[:, columns] = playing[
            np.abs(playing[:, BAR.line] - rows[:, [BAR.line]]).argmin(axis=1)
        ][:, columns]
    else:
        quarters = rows[:, [BAR.length]] / SLOTS_PER_QUARTER
        rows[:, columns[:2]] = count_class(quarters * (0.5 if hand == LEFT else 1.4))
        tune = np.clip(rows[:, BAR.bottom].max() + 2 * _TUNE_ABOVE, _LOWEST_TUNE, _LOWEST_TUNE + 8)
        rows[:, columns[2]], rows[:, columns[3]] = (
            HIDDEN,
            tune if hand == RIGHT else 45 - LOWEST_KEY,
        )
    rows[:, [BAR.onsets, BAR.fineness, BAR.offbeat]] = HIDDEN


def _bridging_chords(given: Surroundings, gap: range, rng: np.random.Generator) -> Table:
    """A chord for each bar, between those on either side. A bar with notes keeps its own."""
    frame = given.frame
    bars = np.arange(max(gap.start - 1, 0), min(gap.stop + 1, len(given.piece.bars)))
    starts = frame.bars[bars, BAR.line]
    old = frame.chords[np.searchsorted(frame.chords[:, CHORD.start], starts, "right") - 1]
    sounds = given.outline.rows[:, bars, BAR.onsets].max(axis=0) > 0
    spans = [
        span._replace(fit=partial(_being, row), stay=0.2)
        if is_set and row[CHORD.root] >= 0
        else span
        for span, row, is_set in zip(spans_at(starts, frame), old, sounds, strict=True)
    ]
    return as_timeline(starts.tolist(), given.own_progressions().draw(spans, rng))


def _being(row: Table, chords: Sequence[Chord]) -> Floats:
    differences = np.array([chord.classes for chord in chords]) ^ row[CHORD.tones]
    odds: Floats = np.exp(-4.0 * np.bitwise_count(differences))
    return odds


def _spliced(old: Table, new: Table, start: int, end: int) -> Table:
    times = np.union1d(np.append(old[1:-1, CHORD.start], new[1:-1, CHORD.start]), [start, end])
    rows = [
        table[np.searchsorted(table[:, CHORD.start], times, "right") - 1] for table in (new, old)
    ]
    chosen = np.where(((times >= start) & (times < end))[:, None], *rows)
    chosen[:, CHORD.start] = times
    return timeline(CHORD, chosen[np.diff(chosen[:, 1:], axis=0, prepend=HIDDEN).any(axis=1)])

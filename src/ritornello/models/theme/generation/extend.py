"""Going on from a user's piece: in the texture of its last bars, and back to its theme."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ritornello.models.drafts import Draft
from ritornello.models.theme.encoding.grid import Table
from ritornello.models.theme.encoding.streams import followed_by
from ritornello.models.theme.encoding.tables import (
    BAR,
    CHORD,
    COUNTS,
    ECHOES,
    HIDDEN,
    NEAR,
    NO_ECHO,
    SHIFT_REACH,
    Stream,
    timeline,
)
from ritornello.models.theme.generation.difficulty import grid_of
from ritornello.models.theme.generation.ensemble import closing_slot, written_parts
from ritornello.models.theme.generation.sampler import Writer
from ritornello.models.theme.generation.surroundings import Surroundings
from ritornello.models.theme.plan.analysis import mark_edges
from ritornello.models.theme.plan.harmony import drawn_chords, under_chords
from ritornello.models.theme.plan.lending import CLOSE, PERIOD, Outline
from ritornello.models.theme.plan.library import FRAME, ROW_COLUMNS
from ritornello.models.theme.plan.planner import close, laid_out, lead_home
from ritornello.music.notes import Ints


def continuation(given: Surroundings, parts: Sequence[int], seed: int) -> Writer[Draft]:
    request, rng, known = given.request, np.random.default_rng(seed), len(given.piece.bars)
    closes, key = request.close is not False, given.key
    new, models = _outline(given, request.bars, parts)
    if closes:
        close(new, key)
    ties = np.where(new.frames[:, FRAME.chords_lag] > np.arange(request.bars), models, HIDDEN)
    new.frames[ties >= 0, FRAME.chords_lag] = 0
    after = laid_out(new.frames, given.meter, key, given.bpm, len(given.seats))
    asked = given.chart_chords(0, request.bars)
    if asked is None:
        after = after._replace(
            chords=drawn_chords(after, new.frames, given.own_progressions(), rng)
        )
    else:
        after = under_chords(after, asked, key)
    frame = followed_by(given.frame, after)
    if asked is None:
        frame = frame._replace(chords=_with_old_chords(frame, known, ties))
    start, end = frame.bars[[known, -2], BAR.line]
    mark_edges(frame.bars[:-2], 0, len(frame.bars) - 3 + NEAR * (not closes))

    rows = np.concatenate([given.outline.rows, new.rows], axis=1)
    voices = [given.own_voice(n, frame, rows[n], given.streams[n].events) for n in parts]
    brief = given.brief(start, end, rng)
    if closes:
        brief = replace(brief, closing=closing_slot(frame, grid_of(brief, frame.bars[-3])))
    seats = [voice.seat for voice in voices]
    written = yield from written_parts(voices, seats, brief, frame, key, given.lead_in)
    return Draft(written, given.symbols(frame.chords, start, end))


def _outline(given: Surroundings, bars: int, parts: Sequence[int]) -> tuple[Outline, Ints]:
    """The new bars, and the old one that each takes after."""
    own, known = given.outline, len(given.piece.bars)
    # An upbeat, a silent bar or a thin last bar is no texture to go on with.
    counts = COUNTS[own.rows[..., BAR.onsets]].sum(axis=0)
    is_usual = own.rows[0, :, BAR.length] == own.rows[0, -1, BAR.length]
    full = np.flatnonzero(is_usual & (counts >= 0.5 * np.median(counts[counts > 0])))
    full = full if len(full) else np.flatnonzero(counts)
    sung = full[own.rows[0, full, BAR.onsets] > 0]
    theme = np.arange(full[-1] + 1)[(sung if len(sung) else full)[0] :][:PERIOD]
    recent = np.arange(full[0], full[-1] + 1)[-PERIOD:]
    goes_round = np.mean(own.frames[recent, FRAME.chords_lag] > 0) > 0.6 and len(parts) > 2
    sections: list[Outline] = []
    models: list[Ints] = []
    size, first = min(PERIOD, max(bars // 2, 1)), known
    while left := known + bars - first:
        count = left if left < 2 * size else size
        is_return = bool(sections) and (count == left or len(sections) % 4 == 2) and count >= 4
        old = np.resize(theme if is_return else recent[-count:], count)
        section, lags = own.at(old), first + np.arange(count) - old
        lead = section.rows[0, :, ECHOES].T.copy()
        section.rows[..., BAR.echo], section.rows[..., BAR.echo_lag] = CLOSE, lags
        section.rows[..., BAR.echo_shift] = SHIFT_REACH
        steady = section.rows[given.seats[0].role in ("solo", "tune") :]
        section.rows[0, :, BAR.rhythm_lag] *= section.rows[0, :, BAR.rhythm_lag] <= np.arange(count)
        steady[..., BAR.rhythm_lag], steady[..., BAR.keeps_figure] = lags, 1
        if is_return or goes_round:
            section.frames[:, FRAME.chords_lag] = lags
        else:
            section.frames[
                section.frames[:, FRAME.chords_lag] > np.arange(count), FRAME.chords_lag
            ] = 0
        if is_return:
            lead_home(sections[-1], given.key)
        elif given.seats[0].role != "drums":  # the tune goes on with new ideas in its old rhythms
            lead[(lead[:, 1] > np.arange(count)) | (lead[:, 0] <= 0)] = NO_ECHO
            section.rows[0][:, ECHOES] = lead
        for n in parts:
            keep_playing(section.rows[n], own.rows[n], first, recent, is_steady=n > 0)
        section.frames[:, FRAME.changes] |= np.where(
            section.frames[:, FRAME.changes] | np.arange(count) % 2, 0, 1
        )
        section.frames[0, FRAME.upbeat] = max(section.frames[0, FRAME.upbeat], 0) * bool(sections)
        section.frames[:, FRAME.local_key] = section.frames[:, FRAME.local_key].clip(0)
        sections.append(section)
        models.append(old)
        first += count
    return Outline.joined(sections), np.concatenate(models)


def keep_playing(rows: Table, own: Table, first: int, near: Ints, *, is_steady: bool) -> None:
    """A part that would rest through these bars, from bar `first` on, takes after its
    bars `near`."""
    playing = near[own[near, BAR.onsets] > 0]
    playing = playing if len(playing) else np.flatnonzero(own[:, BAR.onsets] > 0)[-PERIOD:]
    if len(playing) and not rows[:, BAR.onsets].any():
        old = np.resize(playing, len(rows))
        lags = first + np.arange(len(rows)) - old
        rows[:, ROW_COLUMNS] = own[old][:, ROW_COLUMNS]
        rows[:, ECHOES] = NO_ECHO
        rows[(lags > 0) & is_steady, BAR.echo] = CLOSE
        rows[:, BAR.echo_lag] = rows[:, BAR.rhythm_lag] = lags.clip(0) * is_steady


def _with_old_chords(frame: Stream, known: int, ties: Ints) -> Table:
    """The frame's chords, but each new bar that is tied to an old one has that one's."""
    lines = frame.bars[:, BAR.line]
    row = np.searchsorted(frame.chords[:, CHORD.start], np.arange(lines[-2]), side="right") - 1
    for bar, old in enumerate(ties.tolist(), known):
        if old >= 0:
            row[lines[bar] : lines[bar + 1]] = np.resize(
                row[lines[old] : lines[old + 1]], lines[bar + 1] - lines[bar]
            )
    starts = np.flatnonzero(np.diff(frame.chords[row, 1:], axis=0, prepend=HIDDEN).any(axis=1))
    return timeline(CHORD, np.column_stack([starts, frame.chords[row[starts], 1:]]))

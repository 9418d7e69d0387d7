"""What the plan library keeps of a piece that has been studied."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from ritornello.models.theme.encoding.grid import REST, SIXTEENTH, SLOTS_PER_QUARTER, Bytes, Table
from ritornello.models.theme.encoding.tables import (
    BAR,
    CHORD,
    COUNTED,
    COUNTS,
    ECHOES,
    HIDDEN,
    NO_ECHO,
    PHRASE,
    REGISTER,
    RHYTHM,
    SETTING,
    SHIFT_REACH,
    Stream,
    cells,
)
from ritornello.models.theme.plan.library import (
    FRAME,
    LOOSENESS_UNIT,
    LOOSEST,
    MOST_BARS,
    ROW_COLUMNS,
    TRAIT,
    Source,
)
from ritornello.models.theme.plan.profiles import profile_of
from ritornello.models.theme.plan.progressions import moves_of
from ritornello.models.theme.plan.study import Study
from ritornello.models.theme.plan.themes import as_theme
from ritornello.music.instruments import INSTRUMENTS, Instrument
from ritornello.music.notes import Ints

MOST_PARTS = 8
_REGISTER_STEP, _FEWEST_ONSETS = 3, 3  # kept any finer, the register would give the notes away
_CHANGE_BITS = 7
_SHORTEST_WITH_INTRODUCTION = 28  # bars


def source_of(study: Study, styles: Bytes, weight: float) -> Source:
    """The plan from the piece's theme on, in its main meter."""
    lead = study.split[0] if study.split else study.parts[0]
    first, stop = _stretch(lead)
    chosen = _main_parts(study, first, stop)
    streams = [*(study.parts[n] for n in chosen), *study.split]
    players = [*chosen, *[0] * len(study.split)]
    instruments = [study.instruments[n] for n in players]
    looseness = [study.looseness[n] if study.looseness else 0 for n in players]
    parts = [
        [
            _number_of(instrument),
            *stream.setting[[SETTING.role, SETTING.is_line]],
            n >= len(chosen),
            *stream.setting[[SETTING.low, SETTING.high]],
            min(round(looseness[n] / LOOSENESS_UNIT), LOOSEST),
        ]
        for n, (instrument, stream) in enumerate(zip(instruments, streams, strict=True))
    ]
    first += _theme_bar(streams, np.array(parts), lead, first, stop)
    stop = min(stop, first + MOST_BARS)
    bars = np.array([_from_upbeat(stream.bars, first, stop) for stream in streams])
    frames, moves = frames_of(lead, first, stop), moves_of(lead, first, stop)
    tie_chords(frames, lead, first)
    if frames[1, FRAME.upbeat] == 0:
        bars[:, 0, COUNTED] = 0

    whole = bars[: len(chosen), 1:]
    notes = COUNTS[whole[..., [BAR.right_notes, BAR.left_notes]]].sum() + 1
    length, beat = lead.bars[first, [BAR.length, BAR.beat]]
    seconds = (stop - first) * length / SLOTS_PER_QUARTER * 60 / study.bpm
    traits = {
        "rows": len(frames),
        "parts": len(parts),
        "moves": len(moves),
        "weight": weight,
        "bar_slots": length,
        "beat_slots": beat,
        "tonic": max(lead.setting[SETTING.tonic], 0),
        "mode": max(lead.setting[SETTING.mode], 0),
        "bpm": study.bpm,
        "swing": study.swing,
        "pedal": study.pedal,
        "notes_per_second": notes / seconds,
        "chord_size": notes / (COUNTS[whole[..., BAR.onsets]].sum() + 1),
        "length": len(lead.bars) - 2 - first,
        "ends_home": lead.chords[-2, CHORD.root] <= 0,
    }
    row = np.array([traits[name] for name in TRAIT], np.float32)
    profiles = np.array([profile_of(s, *lead.bars[[first, stop], BAR.line]) for s in streams])
    return Source(
        row, styles, np.array(parts), frames, _blurred(bars)[..., ROW_COLUMNS], moves, profiles
    )


def anchors_of(stream: Stream) -> tuple[Ints, Ints]:
    """For each phrase, the bar that it leads to and the slots of its upbeat."""
    starts, lines = stream.phrases[1:-1, PHRASE.start], stream.bars[:-1, BAR.line]
    bar = np.searchsorted(lines[:-1], starts, side="right") - 1
    bar += 4 * (starts - lines[bar]) > stream.bars[bar, BAR.length]
    return bar, np.maximum(lines[bar] - starts, 0)


def _stretch(lead: Stream) -> tuple[int, int]:
    bars = lead.bars[:-2]
    edges = np.flatnonzero(np.diff(bars[:, BAR.length], prepend=0, append=0))
    first, stop = edges[np.diff(edges).argmax() :][:2]
    plays = bars[:, BAR.onsets] > 0
    openings = [
        bar for bar in anchors_of(lead)[0] if first <= bar < stop and plays[bar : bar + 2].all()
    ]
    first = openings[0] if openings else first + plays[first:stop].argmax()
    return int(first), int(min(stop, first + 2 * MOST_BARS))


def _theme_bar(streams: Sequence[Stream], parts: Ints, lead: Stream, first: int, stop: int) -> int:
    """How many bars of introduction come before the theme. A short piece has none."""
    if stop - first < _SHORTEST_WITH_INTRODUCTION or len(streams) == 1:
        return 0
    frames = frames_of(lead, first, stop)[1:]
    rows = np.array([stream.bars[first:stop, ROW_COLUMNS] for stream in streams])
    openings = np.flatnonzero(frames[:-16, FRAME.upbeat] >= 0)[:10]
    worth = [
        as_theme(frames[bar:], rows[:, bar:], parts, 8) - 0.04 * bar + (not bar) for bar in openings
    ]
    return int(openings[np.argmax(worth)])


def _main_parts(study: Study, first: int, stop: int) -> list[int]:
    """The lead, the busiest part of each other role, and then the busiest of the rest."""
    busy = [np.count_nonzero(part.bars[first:stop, BAR.onsets]) for part in study.parts]
    order = [n for n in np.argsort(np.negative(busy), kind="stable") if n and busy[n]]
    best = {study.parts[n].setting[SETTING.role]: n for n in reversed(order)}
    return sorted(list(dict.fromkeys([0, *best.values(), *order]))[:MOST_PARTS])


def _number_of(instrument: Instrument) -> int:
    names = [known.name for known in INSTRUMENTS]
    return names.index(instrument.name) if instrument.name in names else instrument.program


def _from_upbeat(bars: Table, first: int, stop: int) -> Table:
    rows = bars[np.arange(first - 1, stop).clip(0)]
    rows[cells(rows[:, BAR.echo_lag] >= np.arange(len(rows)), ECHOES)] = NO_ECHO
    rows[cells(rows[:, BAR.rhythm_lag] >= np.arange(len(rows)), RHYTHM)] = 0
    return cast(Table, rows)


def _blurred(bars: Table) -> Table:
    lowest = np.where(bars[..., BAR.left_onsets] > 0, BAR.left_onsets, BAR.right_onsets)
    onsets = bars[..., BAR.right_onsets], np.take_along_axis(bars, lowest[..., None], -1)[..., 0]
    for height, leap, count in zip(REGISTER, (BAR.right_leap, BAR.left_leap), onsets, strict=True):
        rounded = bars[..., height] // _REGISTER_STEP * _REGISTER_STEP + 1
        is_kept = (COUNTS[count] >= _FEWEST_ONSETS) & (bars[..., height] >= 0)
        bars[..., height] = np.where(is_kept, np.minimum(rounded, REST - 1), HIDDEN)
        bars[..., leap] = np.where(is_kept, bars[..., leap], HIDDEN)
    return bars


def frames_of(lead: Stream, first: int, stop: int) -> Table:
    """Where phrases and chords begin in these bars, after a row for the upbeat."""
    bars, phrases = lead.bars[:-2], lead.phrases[1:-1]
    frames = np.full((len(bars) + 1, len(FRAME)), HIDDEN, np.int32)
    frames[:-1, FRAME.local_key], frames[:, [FRAME.changes, FRAME.chords_lag]] = (
        bars[:, BAR.local_key],
        0,
    )
    anchors, upbeats = anchors_of(lead)
    frames[anchors, FRAME.upbeat] = np.minimum(upbeats, 127)
    if not len(phrases):
        frames[first::4, FRAME.upbeat], frames[:, FRAME.changes] = 0, 1
    bar, place = _placed(bars, phrases[:, PHRASE.arrival])
    frames[bar, FRAME.arrival] = np.minimum(place // SIXTEENTH, 127)
    frames[cells(bar, [FRAME.cadence, FRAME.goal])] = phrases[:, [PHRASE.cadence, PHRASE.goal]]
    bar, place = _placed(
        bars, lead.chords[1:-1, CHORD.start] + SIXTEENTH
    )  # a push counts as on time
    beats = np.minimum(place // bars[bar, BAR.beat], _CHANGE_BITS - 1)
    np.bitwise_or.at(frames[:, FRAME.changes], bar, 1 << beats)
    frames = frames[np.arange(first - 1, stop).clip(0)]
    frames[0, [FRAME.upbeat, FRAME.arrival]] = HIDDEN
    frames[1, FRAME.upbeat] = max(frames[1, FRAME.upbeat], 0)
    frames[1, FRAME.changes] |= 1
    return cast(Table, frames)


def _placed(bars: Table, times: Ints) -> tuple[Ints, Ints]:
    bar = np.maximum(np.searchsorted(bars[:, BAR.line], times, side="right") - 1, 0)
    return bar, times - bars[bar, BAR.line]


def tie_chords(frames: Table, lead: Stream, first: int) -> None:
    """Tie each bar to an earlier one with its chords: where the tune echoes, or the chords loop."""
    bars = lead.bars[first : first + len(frames) - 1]
    beats = np.arange(0, bars[0, BAR.length], bars[0, BAR.beat])
    rows = np.searchsorted(lead.chords[:, CHORD.start], bars[:, [BAR.line]] + beats, "right") - 1
    roots = lead.chords[rows, CHORD.root]
    _, name = np.unique(roots, axis=0, return_inverse=True)
    lags = frames[1:, FRAME.chords_lag]
    for lag in (2, 4, 8):
        pairs = len(name) // 2 * 2
        same = (name[lag:pairs] == name[: max(pairs - lag, 0)]).reshape(-1, 2).all(axis=1)
        lags[lag:pairs][np.repeat(same, 2)] = lag
    echo, lag, shift = bars[:, ECHOES].T
    source = np.arange(len(bars)) - lag
    is_tied = (echo >= 2) & (shift == SHIFT_REACH) & (source >= 0)
    lags[is_tied] = np.where((echo >= 4) | (name[source.clip(0)] == name), lag, lags)[is_tied]

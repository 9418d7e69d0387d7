"""Reading the plan out of real music."""

import numpy as np
from numpy.typing import ArrayLike

from ritornello.models.kernels import kernel
from ritornello.models.theme.encoding.chords import chord_table, phrase_table
from ritornello.models.theme.encoding.events import (
    bar_of,
    bar_table,
    notes_to_events,
    steadied,
    with_rests,
)
from ritornello.models.theme.encoding.grid import KEYS, REST, Table, bpm_to_pace
from ritornello.models.theme.encoding.tables import (
    BAR,
    COUNTED,
    COUNTS,
    DRUMS,
    EVENT,
    FINENESS,
    HIDDEN,
    LEAPS,
    NEAR,
    NO_CHORDS,
    NO_EVENTS,
    NO_OTHERS,
    NO_PHRASES,
    OFFBEAT_LEVELS,
    RHYTHM,
    SETTING,
    SHIFT_REACH,
    Stream,
    cells,
    filled,
)
from ritornello.models.theme.features.memory import REACH
from ritornello.music.bars import Bars
from ritornello.music.instruments import FAMILIES, ROLES, Instrument
from ritornello.music.keys import MODES, Key
from ritornello.music.notes import LEFT, LOWEST_KEY, RIGHT, Bools, Floats, Ints
from ritornello.music.parts import Part, top_line
from ritornello.music.passages import scrambled
from ritornello.music.piece import Piece
from ritornello.music.tonality import local_keys

_RHYTHM_LAGS = (8, 3, 4, 2, 1)  # in bars; the last that fits is taken
_ECHO_EDGES = (0.3, 0.45, 0.6, 0.8, 0.97)  # the share of notes in common


def lead_in_of(bars: Bars) -> float:
    """The quarters of rest that make a pickup a whole bar, as it is in every planned stream."""
    return -float(bars.downbeats[0])


def frame_of(piece: Piece) -> Stream:
    """What all the parts of a piece share: bars, key, chords and phrases, and no notes."""
    lead_in = lead_in_of(piece.bars)
    lines = np.append(0, piece.bars.lines[1:] + lead_in)
    bars = bar_table(Bars(lines, piece.bars.meters, has_pickup=False))
    everything = piece.notes + piece.drums
    mark_edges(bars[:-2], *piece.bars.index(everything.start[[0, -1]] + 0.05))
    pace = bpm_to_pace(piece.usual_bpm(everything))
    setting = filled(SETTING, sixteenths_only=0, is_line=0, pace=pace, ensemble=len(piece.parts))
    if not len(piece.notes):
        return Stream(NO_EVENTS, bars, setting, NO_CHORDS, NO_PHRASES, NO_OTHERS)
    key = piece.key
    bars[:-2, BAR.local_key] = [
        12 * local.minor + (local.tonic - key.tonic) % 12
        for local in local_keys(piece.notes, piece.bars, key)
    ]
    chords = chord_table(piece.chords, key.tonic, lead_in)
    phrases = phrase_table(piece.phrases, key.tonic, lead_in)
    return Stream(NO_EVENTS, bars, in_key(setting, key), chords, phrases, NO_OTHERS)


def in_key(setting: Table, key: Key) -> Table:
    setting = setting.copy()
    setting[SETTING.tonic] = (key.tonic - LOWEST_KEY) % 12
    setting[[SETTING.minor, SETTING.mode]] = key.minor, MODES.index(key.mode)
    return setting


def cast_as(frame: Stream, instrument: Instrument, role: str, is_line: bool) -> Stream:
    """The frame for one part, which may use its instrument's whole range."""
    setting = frame.setting.copy()
    setting[SETTING.family] = FAMILIES.index(instrument.family)
    setting[[SETTING.role, SETTING.is_line]] = ROLES.index(role), is_line
    limits = np.array([instrument.low, instrument.high]) - LOWEST_KEY
    setting[[SETTING.low, SETTING.high]] = np.clip(limits, 0, REST - 1)
    return frame._replace(bars=frame.bars.copy(), setting=setting)


def planned_stream(frame: Stream, part: Part, lead_in: float) -> Stream:
    """A part in its piece's frame, with the plan that it follows and the range that it uses."""
    notes = steadied(part.notes.shifted(lead_in))
    if part.is_line or not part.instrument.has_hands:
        notes = notes.replace(hand=RIGHT)
    events = notes_to_events(notes, is_line=part.is_line)
    if part.instrument.is_drum:
        events[EVENT.length] = 1
    stream = cast_as(frame, part.instrument, part.role, part.is_line)
    stream.setting[[SETTING.low, SETTING.high]] = events[EVENT.key].min(), events[EVENT.key].max()
    describe_bars(events, stream)
    return stream._replace(events=with_rests(events, stream.bars[-2, BAR.line]))


def describe_bars(events: Table, stream: Stream) -> None:
    """Fill in the stream's plan from these sounding events."""
    bar, plan = bar_of(events, stream.bars), stream.bars[:-2]
    _texture(events, bar, plan)
    _echoes(events, bar, plan, stream.setting[SETTING.role] != DRUMS)
    _rhythms(events, bar, plan)


def has_tune_on_top(part: Part) -> bool:
    return part.role == "solo" and not part.is_line


def tune_and_accompaniment(part: Part) -> list[Part]:
    """A solo as two parts, if it has both."""
    top = top_line(part.notes)
    if top.all() or not top.any():
        return []
    return [
        part._replace(role="tune", notes=part.notes[top], is_line=True),
        part._replace(role="chords", notes=part.notes[~top]),
    ]


def mark_edges(plan: Table, first: int, last: int) -> None:
    plan[:, BAR.from_start] = np.clip(np.arange(len(plan)) - first, 0, NEAR)
    plan[:, BAR.to_end] = np.clip(last - np.arange(len(plan)), 0, NEAR)


def count_class(counts: ArrayLike) -> Ints:
    return np.searchsorted(np.sqrt(COUNTS[1:] * COUNTS[:-1]), counts)


def _texture(events: Table, bar: Table, plan: Table) -> None:
    def count(which: Ints) -> Ints:
        return np.bincount(bar[which], minlength=len(plan))

    def mean(values: Ints | Bools, which: Ints) -> Floats:
        sums, counts = np.bincount(bar[which], values, len(plan)), count(which)
        return np.where(counts, sums / np.maximum(counts, 1), HIDDEN)

    time, key, loudness = events[[EVENT.time, EVENT.key, EVENT.loudness]]
    onsets = np.flatnonzero(np.diff(time, prepend=-1))
    right, left = (np.flatnonzero(events[EVENT.hand] == hand) for hand in (RIGHT, LEFT))
    highest = right[np.diff(time[right], prepend=-1) != 0]
    lowest = left[np.diff(time[left], append=-1) != 0]
    for column, which in zip(COUNTED, (right, left, onsets, highest, lowest), strict=True):
        plan[:, column] = count_class(count(which))
    if not len(left):
        lowest = right[np.diff(time[right], append=-1) != 0]
    for line, height, leap in (
        (highest, BAR.top, BAR.right_leap),
        (lowest, BAR.bottom, BAR.left_leap),
    ):
        plan[:, height] = mean(key[line], line).round()
        leaps = mean(np.abs(np.diff(key[line])), line[1:])
        plan[:, leap] = np.where(leaps < 0, HIDDEN, np.searchsorted(LEAPS, leaps))
    place = time[onsets] - plan[bar[onsets], BAR.downbeat]
    fits = np.array([count(onsets[place % grid != 0]) == 0 for grid in FINENESS])
    plan[:, BAR.fineness] = np.where(count(onsets), fits.argmax(axis=0), HIDDEN)
    offbeat = mean(place % plan[bar[onsets], BAR.beat] != 0, onsets)
    plan[:, BAR.offbeat] = np.maximum(np.round(offbeat * (OFFBEAT_LEVELS - 1)), HIDDEN)
    plan[:, BAR.level] = mean(loudness[loudness >= 0], np.flatnonzero(loudness >= 0)).round()


def _rhythms(events: Table, bar: Table, plan: Table) -> None:
    """Point each bar at a recent one with its onsets, and if possible with its chords'
    sizes too."""
    place = events[EVENT.time] - plan[bar, BAR.downbeat]
    marks = (scrambled(place) >> np.uint64(24)).astype(float)
    is_onset = np.diff(events[EVENT.time], prepend=-1) != 0
    plan[:, RHYTHM] = 0
    for keeps_figure, weights in enumerate((marks * is_onset, marks)):
        names = np.bincount(bar, weights, len(plan))
        for lag in _RHYTHM_LAGS:
            is_same = (names[lag:] == names[:-lag]) & (names[lag:] > 0)
            plan[cells(lag + np.flatnonzero(is_same), RHYTHM)] = lag, keeps_figure


def _echoes(events: Table, bar: Table, plan: Table, is_pitched: bool) -> None:
    place = events[EVENT.time] - plan[bar, BAR.downbeat]
    order = np.argsort(place, kind="stable")
    before = np.full(len(bar), -1, np.int32)
    before[order[1:]] = np.where(np.diff(place[order]) == 0, order[:-1], -1)
    sizes = np.bincount(bar, minlength=len(plan))
    keys = events[EVENT.key] * np.int32(1 if is_pitched else KEYS)  # drums echo no other drums
    share = _closest_bars(keys, bar, before, sizes, plan)
    plan[:, BAR.echo] = np.searchsorted(_ECHO_EDGES, share)
    plan[plan[:, BAR.echo] == 0, BAR.echo_lag : BAR.echo_shift + 1] = 0, SHIFT_REACH


@kernel
def _closest_bars(keys: Table, bar: Table, before: Table, sizes: Ints, plan: Table) -> Floats:
    """Point each bar at the earlier one most like it. `before` links notes at one bar place."""
    shares, best = np.zeros(len(plan)), np.zeros(len(plan))
    common = np.zeros((len(plan), 2 * SHIFT_REACH + 1), np.int32)
    counted_for = np.zeros((len(plan), 2 * SHIFT_REACH + 1), np.int32)
    for i in range(len(keys)):
        here, j = bar[i], before[i]
        while j >= max(i - REACH, 0):
            there, shift = bar[j], keys[i] - keys[j] + SHIFT_REACH
            if there != here and 0 <= shift <= 2 * SHIFT_REACH:
                if counted_for[there, shift] != here:
                    counted_for[there, shift], common[there, shift] = here, 0
                common[there, shift] += 1
                share = 2 * common[there, shift] / (sizes[here] + sizes[there])
                # Of nearly equal echoes, prefer the same pitch and the lag of the bar before.
                goes_on = here - there == plan[here - 1, BAR.echo_lag]
                worth = share * (1 if shift == SHIFT_REACH else 0.85) + 0.05 * goes_on
                if worth > best[here]:
                    best[here], shares[here] = worth, share
                    plan[here, BAR.echo_lag], plan[here, BAR.echo_shift] = here - there, shift
            j = before[j]
    return shares

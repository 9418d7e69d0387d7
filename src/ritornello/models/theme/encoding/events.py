"""Between notes and bars, and their tables."""

import numpy as np

from ritornello.models.theme.encoding.grid import (
    LENGTH_CLASS,
    LENGTHS,
    LONGEST,
    LOUDNESS_STEP,
    REST,
    SIXTEENTH,
    SLOTS_PER_QUARTER,
    WAIT,
    Table,
    quarters_to_slots,
    slots_to_quarters,
)
from ritornello.models.theme.encoding.tables import (
    BAR,
    EVENT,
    HIDDEN,
    NO_CHORDS,
    NO_OTHERS,
    NO_PHRASES,
    SETTING,
    Stream,
    filled,
)
from ritornello.music.bars import Bars, Meter
from ritornello.music.grid import on_keyboard, one_per_key
from ritornello.music.notes import LOWEST_KEY, Notes
from ritornello.music.piece import Piece

EXPRESSIVE_VELOCITIES = 16
"""Music with fewer different velocities was typed, not played, and teaches nothing of loudness."""


def is_expressive(notes: Notes) -> bool:
    return len(np.unique(notes.velocity)) >= EXPRESSIVE_VELOCITIES


def steadied(notes: Notes) -> Notes:
    """Put loosely played notes on sixteenths, or on triplets in the quarters that have them.

    The fine grid would take a player's unevenness for 32nds.
    """
    ticks = notes.start * 24
    if np.mean(np.abs(ticks - np.round(ticks)) < 0.1) > 0.6:
        return notes
    quarter = (notes.start + 0.125).astype(int)
    two, three = (
        np.bincount(quarter, (notes.start - np.round(notes.start * n) / n) ** 2) for n in (4, 3)
    )
    parts = np.where(3 * three < two, 3, 4)[quarter]
    start = np.round(notes.start * parts)
    length = np.maximum(np.round(notes.end * parts) - start, 1) / parts
    length = np.where(notes.length < 0.75 * length, notes.length, length)  # what was short stays so
    return notes.replace(start=start / parts, end=start / parts + length)


def notes_to_events(notes: Notes, *, is_line: bool = False) -> Table:
    """Round to slots, with one note per key at a time. A line keeps its highest note alone."""
    notes = on_keyboard(notes)
    start = quarters_to_slots(notes.start)
    length = np.clip(quarters_to_slots(notes.end) - start, 1, LONGEST)
    length = LENGTHS[np.searchsorted(LENGTHS, length, side="right") - 1]
    slots = one_per_key(Notes(notes.pitch, start, start + length, notes.velocity, notes.hand))
    if is_line:
        slots = slots[np.diff(slots.start, append=np.inf) > 0]
        slots = slots.replace(end=np.minimum(slots.end, np.append(slots.start[1:], np.inf)))
    events = np.zeros((len(EVENT), len(slots)), np.int32)
    events[EVENT.time], events[EVENT.key] = slots.start, slots.pitch - LOWEST_KEY
    events[EVENT.length] = LENGTHS[LENGTH_CLASS[slots.length.astype(int)]]
    # A length that was cut short and then rounded up would hold the key past its next strike.
    events[EVENT.length] -= SIXTEENTH * (events[EVENT.length] > slots.length)
    events[EVENT.hand] = slots.hand
    events[EVENT.loudness] = slots.velocity // LOUDNESS_STEP if is_expressive(notes) else HIDDEN
    return in_order(events)


def in_order(events: Table) -> Table:
    return events[:, np.lexsort((-events[EVENT.key], events[EVENT.time]))]


def with_rests(events: Table, end: int = 0) -> Table:
    """Add the silent step that opens a part, and those that bridge its long gaps up to `end`."""
    times = np.append(0, events[EVENT.time])
    waits = np.diff(times, append=max(end - 1, times[-1])) // WAIT
    before = np.repeat(np.arange(len(waits)), waits)
    nth = np.arange(len(before)) - np.searchsorted(before, before) + 1
    rests = np.zeros((len(EVENT), len(before) + 1), np.int32)
    rests[EVENT.time, 1:] = times[before] + WAIT * nth
    rests[EVENT.key], rests[EVENT.length], rests[EVENT.hand], rests[EVENT.loudness] = (
        REST,
        SIXTEENTH,
        HIDDEN,
        HIDDEN,
    )
    return in_order(np.hstack([rests, events]))


def sounding_events(events: Table) -> Table:
    return events[:, events[EVENT.key] != REST]


def events_to_notes(events: Table) -> Notes:
    """The sounding events, each hand on the track of its own number."""
    events = sounding_events(events)
    return Notes(
        events[EVENT.key] + LOWEST_KEY,
        slots_to_quarters(events[EVENT.time]),
        slots_to_quarters(events[EVENT.time] + events[EVENT.length]),
        events[EVENT.loudness] * LOUDNESS_STEP + LOUDNESS_STEP // 2,
        events[EVENT.hand],
        events[EVENT.hand],
    )


def bar_table(bars: Bars) -> Table:
    """The table of these bars, with all of the plan hidden."""
    meters = [*bars.meters, bars.meters[-1], bars.meters[-1]]
    lines = np.append(bars.lines, bars.lines[-1] + meters[-1].quarters)
    table = np.full((len(meters), len(BAR)), HIDDEN, np.int32)
    table[:, BAR.line] = table[:, BAR.downbeat] = quarters_to_slots(lines)
    table[0, BAR.downbeat] = quarters_to_slots(bars.downbeats[0])
    table[:, [BAR.length, BAR.beat]] = np.maximum(
        quarters_to_slots([(m.quarters, m.beat) for m in meters]), 1
    )
    table[:, [BAR.given_hands, BAR.is_exemplar]] = 0
    return table


def bar_of(events: Table, bars: Table) -> Table:
    return np.array(
        np.searchsorted(bars[:-2, BAR.line], events[EVENT.time], side="right") - 1, np.int32
    )


def bare_stream(piece: Piece) -> Stream:
    """A piece on sixteenths as bits per note sees it: its meter, and nothing else to go by."""
    events = notes_to_events(piece.notes)
    events[[EVENT.hand, EVENT.loudness]] = HIDDEN
    setting = filled(SETTING, sixteenths_only=1, is_line=0)
    bars = bar_table(piece.bars)
    return Stream(with_rests(events), bars, setting, NO_CHORDS, NO_PHRASES, NO_OTHERS)


def meter_of(bar_slots: int, beat_slots: int) -> Meter:
    unit = beat_slots // 3 if beat_slots % 9 == 0 else beat_slots
    denominator = 4 * SLOTS_PER_QUARTER // unit
    if denominator not in (2, 4, 8, 16) or not 9 <= bar_slots <= 192:
        return Meter()
    return Meter(0.0, max(bar_slots // unit, 1), denominator)

"""From drawn events to a performance: balance, hands that let go, a last chord, a tempo
that eases."""

from collections.abc import Sequence

import numpy as np

from ritornello.models.drafts import NewPart
from ritornello.models.theme.encoding.events import events_to_notes
from ritornello.models.theme.encoding.grid import Table
from ritornello.models.theme.encoding.tables import EVENT
from ritornello.models.theme.generation.articulation import held_shares
from ritornello.models.theme.generation.brief import Brief, Voice
from ritornello.music.bars import EPSILON
from ritornello.music.chords import Chord
from ritornello.music.grid import one_per_key
from ritornello.music.instruments import Instrument
from ritornello.music.notes import LEFT, RIGHT, Notes
from ritornello.music.piece import Tempo

WIDEST_HOLD = 14
SLOWEST_SHARE = 0.7
_BALANCE = {"solo": 0, "tune": 6, "bass": 2, "inner": -6, "chords": -8, "drums": 8}
_KICK, _CRASH = 36, 49
_STROKE, _FARTHEST = 0.25, 0.055  # quarters


def performed(voice: Voice, events: Table, lead_in: float, brief: Brief) -> Notes:
    """A voice's events as notes, timed from the piece's first sound."""
    notes = events_to_notes(events).shifted(-lead_in)
    if brief.is_articulated:
        events = events[:, np.lexsort(events[[EVENT.key, EVENT.time]])]  # as `Notes` has them
        held = held_shares(events, voice.stream, voice.profile)
        notes = notes.replace(end=notes.start + held * notes.length)
        if voice.looseness:
            notes = loosened(notes, voice.looseness, brief)
    notes = notes.replace(velocity=np.clip(notes.velocity + _BALANCE[voice.seat.role], 20, 120))
    if voice.seat.instrument.is_drum:
        notes = notes.replace(end=notes.start + _STROKE)
    return one_per_key(notes)


def loosened(notes: Notes, looseness: float, brief: Brief) -> Notes:
    """A little early or late, as if played in; but never so much that a score would show it."""
    times, onset = np.unique(notes.start, return_inverse=True)
    away = brief.rng.normal(0, looseness, len(times)).clip(-_FARTHEST, _FARTHEST)
    away[[0, -1][: len(times)]] = 0
    return notes.replace(
        start=notes.start + away[onset],
        end=np.maximum(notes.end, notes.start + away[onset] + _FARTHEST),
    )


def let_go(notes: Notes) -> Notes:
    """Release a held key when its hand has to strike out of reach of it."""
    end = notes.end.copy()
    for hand in (RIGHT, LEFT):
        index = np.flatnonzero(notes.hand == hand)
        pitch, start = notes.pitch[index], notes.start[index]
        for later in range(1, 33):
            held = index[:-later]
            is_far = np.abs(pitch[later:] - pitch[:-later]) > WIDEST_HOLD
            far = is_far & (start[later:] > start[:-later])
            end[held] = np.where(far, np.minimum(end[held], start[later:]), end[held])
    return notes.replace(end=end)


def ended(
    parts: Sequence[NewPart], chord: Chord, last: float, end: float, span: int, *, mends_bass: bool
) -> list[NewPart]:
    """Hold the chord that is struck at `last` until `end`, over its own bass."""
    held = []
    for notes, seat in parts:
        if seat.instrument.is_drum:
            if (strokes := notes[notes.start >= last - EPSILON]).pitch.size:
                loudest = strokes.velocity.max()
                crash = Notes([_KICK, _CRASH], last, min(last + _STROKE, end), loudest)
                notes = notes[notes.start < last - EPSILON] + crash
            held.append(NewPart(notes.replace(end=np.minimum(notes.end, end)), seat))
            continue
        rings = (notes.end > last + EPSILON) & np.isin(
            notes.pitch % 12, (*chord.pitch_classes, chord.bass)
        )
        notes = notes.replace(end=np.where(rings, end, np.minimum(notes.end, last)))
        held.append(NewPart(notes[notes.end > notes.start], seat))
    lowest = [
        np.inf
        if seat.instrument.is_drum
        else notes.pitch[notes.end > last + EPSILON].min(initial=128)
        for notes, seat in held
    ]
    n = int(np.argmin(lowest))
    notes, seat = held[n]
    if mends_bass and lowest[n] < 128 and seat.role != "tune" and lowest[n] % 12 != chord.bass:
        held[n] = NewPart(_over_bass(notes, seat.instrument, chord.bass, last, span), seat)
    return held


def _over_bass(notes: Notes, instrument: Instrument, bass: int, last: float, span: int) -> Notes:
    rings = np.flatnonzero(notes.end > last + EPSILON)
    lowest, pitch, start = (
        rings[notes.pitch[rings].argmin()],
        notes.pitch.copy(),
        notes.start.copy(),
    )
    pitch[lowest] -= (pitch[lowest] - bass) % 12
    pitch[lowest] += 12 * (pitch[lowest] < instrument.low)
    start[lowest], kept = last, np.ones(len(notes), bool)
    is_stretch = (
        instrument.has_hands & (notes.hand == notes.hand[lowest]) & (pitch > pitch[lowest] + span)
    )
    kept[rings] = ~(is_stretch | (pitch < pitch[lowest]))[rings]
    moved = Notes(
        *(c[kept] for c in (pitch, start, notes.end, notes.velocity, notes.hand, notes.track))
    )
    return one_per_key(moved) if pitch[lowest] <= instrument.high else notes


def by_player(
    voices: Sequence[Voice], events: Sequence[Table], lead_in: float, brief: Brief
) -> dict[str, Notes]:
    """The notes of each seat, by its name."""
    players: dict[str, Notes] = {}
    for voice, own in zip(voices, events, strict=True):
        notes = players.get(voice.seat.name, Notes()) + performed(voice, own, lead_in, brief)
        players[voice.seat.name] = one_per_key(
            let_go(notes) if voice.seat.instrument.has_hands else notes
        )
    return players


def easing(bpm: float, start: float, end: float) -> tuple[Tempo, ...]:
    """A steady tempo that slows between `start` and `end`, gently at first."""
    times = np.arange(start + 0.5, end, 0.5)
    shares = np.sqrt(1 + (SLOWEST_SHARE**2 - 1) * (times - start) / max(end - start - 0.5, 0.5))
    return (
        Tempo(0, bpm),
        *(Tempo(float(t), round(bpm * float(s), 2)) for t, s in zip(times, shares, strict=True)),
    )

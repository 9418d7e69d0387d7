"""Rearranging streams: who listens to whom, in which key, and after what."""

from collections.abc import Sequence

import numpy as np

from ritornello.models.fields import Fields
from ritornello.models.theme.encoding.events import sounding_events
from ritornello.models.theme.encoding.grid import LENGTHS, REST, Table
from ritornello.models.theme.encoding.tables import (
    BAR,
    CHORD,
    DRUMS,
    ECHOES,
    EVENT,
    MOST_OTHERS,
    NEAR,
    NO_ECHO,
    NO_OTHERS,
    NO_PHRASES,
    OTHER,
    PHRASE,
    REGISTER,
    SETTING,
    Stream,
    cells,
    timeline,
)
from ritornello.music.notes import Bools


def listening(stream: Stream, others: Sequence[Stream]) -> Stream:
    """The stream, aware of the first few of these other parts."""
    tables = [NO_OTHERS]
    for number, other in enumerate(others[:MOST_OTHERS]):
        notes = sounding_events(other.events)
        table = np.empty((len(OTHER), notes.shape[1]), np.int32)
        table[: OTHER.part] = notes[[EVENT.time, EVENT.key, EVENT.length]]
        table[OTHER.part], table[OTHER.role] = number, max(other.setting[SETTING.role], 0)
        tables.append(table)
    joined = np.hstack(tables)
    return stream._replace(others=joined[:, np.argsort(joined[OTHER.time], kind="stable")])


def transposed(stream: Stream, semitones: int) -> Stream:
    """Drums stay as they are, and a key that would leave the keyboard comes back by an octave."""

    def moved(keys: Table, which: Bools) -> Table:
        new = keys + semitones
        return np.where(which, new + 12 * ((new < 0).astype(np.int32) - (new >= REST)), keys)

    events, bars, setting, _, _, others = (table.copy() for table in stream)
    others[OTHER.key] = moved(others[OTHER.key], others[OTHER.role] != DRUMS)
    if setting[SETTING.tonic] >= 0:
        setting[SETTING.tonic] = (setting[SETTING.tonic] + semitones) % 12
    if setting[SETTING.role] != DRUMS:
        events[EVENT.key] = moved(events[EVENT.key], events[EVENT.key] != REST)
        bars[:, REGISTER] = moved(bars[:, REGISTER], bars[:, REGISTER] >= 0)
        if setting[SETTING.low] >= 0:
            limits = [SETTING.low, SETTING.high]
            setting[limits] = np.clip(setting[limits] + semitones, 0, REST - 1)
    return stream._replace(events=events, bars=bars, setting=setting, others=others)


def room_to_transpose(stream: Stream) -> tuple[int, int]:
    """How far down and up the part's own notes can go."""
    keys = sounding_events(stream.events)[EVENT.key]
    return -int(keys.min(initial=REST)), REST - 1 - int(keys.max(initial=0))


def excerpt(stream: Stream, first: int, stop: int) -> Stream:
    """These bars alone, from time 0, without rests. Nothing in them echoes what came before."""
    start, end = stream.bars[[first, stop], BAR.line]

    def notes(table: Table) -> Table:
        table = table[:, slice(*np.searchsorted(table[EVENT.time], [start, end]))].copy()
        table[EVENT.time] -= start
        room = np.minimum(table[EVENT.length], end - start - table[EVENT.time])
        table[EVENT.length] = LENGTHS[np.searchsorted(LENGTHS, room, side="right") - 1]
        return table

    def rows(fields: Fields, table: Table, times: int) -> Table:
        first, stop = np.searchsorted(table[:, CHORD.start], [start + 1, end])
        inner = table[max(first - 1, 1) : stop].copy()
        inner[:, :times] = np.maximum(inner[:, :times] - start, 0)
        return timeline(fields, inner)

    bars = stream.bars[first : stop + 2].copy()
    bars[:, [BAR.line, BAR.downbeat]] -= start
    bars[cells(bars[:, BAR.echo_lag] > np.arange(len(bars)), ECHOES)] = NO_ECHO
    return Stream(
        sounding_events(notes(stream.events)),
        bars,
        stream.setting,
        rows(CHORD, stream.chords, 1),
        rows(PHRASE, stream.phrases, 2),
        notes(stream.others),
    )


def followed_by(first: Stream, second: Stream) -> Stream:
    """One stream after another, in the second's setting. Neither has rests, nor has the result."""
    events, bars, _, chords, phrases, others = (table.copy() for table in second)
    for times in (
        events[EVENT.time],
        others[OTHER.time],
        bars[:, BAR.line : BAR.downbeat + 1],
        chords[1:-1, CHORD.start],
        phrases[1:-1, PHRASE.start : PHRASE.arrival + 1],
    ):
        times += first.bars[-2, BAR.line]
    return Stream(
        np.hstack([first.events, events]),
        np.vstack([first.bars[:-2], bars]),
        second.setting,
        np.vstack([first.chords[:-1], chords[1:]]),
        np.vstack([first.phrases[:-1], phrases[1:]]),
        np.hstack([first.others, others]),
    )


def after_exemplar(exemplar: Stream, stream: Stream) -> Stream:
    """The stream, after some bars that show its texture."""
    heard = exemplar.bars.copy()
    heard[:, BAR.is_exemplar], heard[:, [BAR.from_start, BAR.to_end]] = 1, NEAR
    return followed_by(exemplar._replace(bars=heard, phrases=NO_PHRASES), stream)

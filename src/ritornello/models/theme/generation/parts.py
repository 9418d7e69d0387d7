"""Writing the voices one after another, each against those that are already there."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ritornello.models.theme.encoding.events import in_order, sounding_events, with_rests
from ritornello.models.theme.encoding.grid import Table
from ritornello.models.theme.encoding.streams import listening
from ritornello.models.theme.encoding.tables import (
    BAR,
    EVENT,
    PHRASE,
    SETTING,
    SHIFT_REACH,
    SOLO,
    TUNE,
    WRITING_ORDER,
    Stream,
)
from ritornello.models.theme.generation.brief import Brief, Voice
from ritornello.models.theme.generation.difficulty import ease
from ritornello.models.theme.generation.faults import Faults
from ritornello.models.theme.generation.guides import guide_of, rules_of
from ritornello.models.theme.generation.sampler import Job, Passage, Writer
from ritornello.models.theme.plan.entries import anchors_of
from ritornello.models.theme.plan.harmony import reconcile
from ritornello.models.theme.plan.lending import LITERAL, PERIOD
from ritornello.models.theme.plan.profiles import NO_PROFILE
from ritornello.music.instruments import ROLES, Seat


def write_voices(
    voices: Sequence[Voice],
    brief: Brief,
    given: Sequence[tuple[Seat, Stream]] = (),
    share: float = 1,
) -> Writer[list[Table]]:
    """Each voice's new events. `given` are the parts that stay as they are."""
    written = list(given)
    results: dict[int, Table] = {}
    has_choir = is_choir([*(voice.seat for voice in voices), *(seat for seat, _ in given)])
    order = sorted(
        range(len(voices)), key=lambda n: WRITING_ORDER.index(ROLES.index(voices[n].seat.role))
    )
    for n in order:
        voice = voices[n]
        in_choir = has_choir and _sings(voice.seat)
        is_last = not any(_sings(voices[m].seat) for m in order[len(results) + 1 :])
        first = int(np.searchsorted(voice.stream.bars[:, BAR.line], brief.start, side="right")) - 1
        ease(voice.stream, brief, first)
        reconcile(voice.stream, first)
        stream = listening(voice.stream, [stream for _, stream in written])
        guide = guide_of(voice, written, brief, in_choir=in_choir)
        notes = stream.events
        events = yield Job(
            stream._replace(
                events=with_rests(notes[:, notes[EVENT.time] < brief.start], brief.start)
            ),
            notes[:, notes[EVENT.given] == 1],
            passages_of(stream, brief.start, brief.end),
            guide,
            rules_of(voice, brief, in_choir=in_choir, is_last=is_last),
            brief.style,
            voice.profile if brief.difficulty in (None, "hard") else NO_PROFILE,
            brief.temperature_of(voice),
            brief.rng,
            Faults(stream, brief.guard, in_choir, is_all_new=not given),
            share=share / len(voices),
        )
        events = sounding_events(events)
        times = events[EVENT.time]
        new = events[:, (times >= brief.start) & (times < brief.end) & (events[EVENT.given] == 0)]
        new[EVENT.length] = np.minimum(new[EVENT.length], brief.end - new[EVENT.time])
        if stream.setting[SETTING.is_line]:  # a repeat may cut into the note before it
            new[EVENT.length] = np.minimum(
                new[EVENT.length], np.diff(new[EVENT.time], append=brief.end)
            )
        if voice.hand is not None:
            new[EVENT.hand] = voice.hand
        results[n] = new
        whole = in_order(np.hstack([voice.stream.events, new]))
        written.append((voice.seat, voice.stream._replace(events=whole)))
    return [results[n] for n in range(len(voices))]


def is_choir(seats: Sequence[Seat]) -> bool:
    return sum(map(_sings, seats)) >= 3


def _sings(seat: Seat) -> bool:
    return seat.instrument.family == "voice" and seat.instrument.is_line


def passages_of(stream: Stream, start: int, end: int) -> list[Passage]:
    """A passage for each phrase, and for each stretch that repeats an earlier one note for note."""
    bars, starts = stream.bars[:-1], stream.phrases[1:-1, PHRASE.start]
    lines, numbers = bars[:, BAR.line], np.arange(len(bars))
    is_literal = (bars[:, BAR.echo] == LITERAL) & (bars[:, BAR.echo_shift] == SHIFT_REACH)
    by_bar = is_literal * (lines - lines[(numbers - bars[:, BAR.echo_lag]).clip(0, numbers)])
    lags = np.repeat(by_bar, np.diff(stream.bars[:, BAR.line]))[:end]
    anchors, upbeats = anchors_of(stream)
    leads = stream.setting[SETTING.role] in (SOLO, TUNE)
    if not (leads or (len(upbeats) and upbeats[0] and bars[max(anchors[0] - 1, 0), BAR.onsets])):
        upbeats = np.zeros_like(upbeats)
    for bar, upbeat in zip(anchors, upbeats, strict=True):
        opening = lines[bar] - upbeat
        lags[opening : lines[bar]] = by_bar[bar] * (
            opening - by_bar[bar] in starts or by_bar[bar] == by_bar[bar - 1]
        )
    openings = (lines[anchors] - upbeats) if len(anchors) else lines[::PERIOD]
    openings = openings[openings < end]
    edges = np.union1d(np.flatnonzero(np.diff(lags)) + 1, openings[lags[openings] == 0])
    passages = []
    for first, stop in pairwise([start, *edges[edges > start].tolist(), end]):
        step = int(lags[first]) or stop - first
        passages += [
            Passage(at, min(at + step, stop), int(lags[first])) for at in range(first, stop, step)
        ]
    return passages

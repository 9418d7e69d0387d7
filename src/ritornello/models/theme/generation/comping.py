"""A whole accompaniment: its patterns bar by bar, with a bass below and a pause at the close."""

from itertools import pairwise

import numpy as np

from ritornello.models.theme.encoding.events import in_order
from ritornello.models.theme.encoding.grid import (
    LONGEST,
    LOUDNESS_LEVELS,
    Table,
)
from ritornello.models.theme.encoding.tables import (
    BAR,
    CHORD,
    EVENT,
    NO_EVENTS,
    PHRASE,
    SETTING,
    Stream,
)
from ritornello.models.theme.generation.brief import Brief, Voice
from ritornello.models.theme.generation.choices import CLEAR
from ritornello.models.theme.generation.patterns import HIGHEST_BASS, LOWEST_BASS, Pattern, chord_at
from ritornello.music.chords import Chord
from ritornello.music.notes import LEFT, LOWEST_KEY

_MIDDLE_OF_CHORDS = 58 - LOWEST_KEY


def grounded(events: Table, stream: Stream) -> Table:
    """A free accompaniment, with each chord's bass under all that the left hand plays of it."""
    starts = np.union1d(stream.chords[1:-1, CHORD.start], stream.bars[:-1, BAR.line])
    spans = [NO_EVENTS]
    for start, end in pairwise(starts.tolist()):
        span = events[:, slice(*np.searchsorted(events[EVENT.time], [start, end]))].copy()
        left = np.flatnonzero(span[EVENT.hand] == LEFT)
        if len(left) and (chord := chord_at(stream, start)):
            lowest, low = span[EVENT.key].min(), stream.setting[SETTING.low]
            bass = lowest + 2 - (lowest + 2 - chord.bass) % 12
            bass += 12 * (bass < max(low, LOWEST_BASS))
            first = span[:, left[:1]].copy()
            first[[EVENT.time, EVENT.key]] = [[start], [bass]]
            is_crowded = (span[EVENT.time] == start) & (span[EVENT.hand] == LEFT)
            is_crowded &= (span[EVENT.key] < bass + CLEAR[bass]) | (span[EVENT.key] > bass + 12)
            span = np.hstack([first, span[:, ~is_crowded & (span[EVENT.key] >= bass)]])
        spans.append(span)
    return in_order(np.hstack(spans))


def filled_out(figure: Table, bar: Table) -> Table:
    """A figure that would leave the second half of its bar empty is played twice."""
    half, ends = bar[BAR.length] // 2, figure[EVENT.time] + figure[EVENT.length]
    if half % bar[BAR.beat] or ends.max() > half:
        return figure
    again = figure.copy()
    again[EVENT.time] += half
    return np.hstack([figure, again])


def above_the_bass(figure: Table, stream: Stream) -> Table:
    """A band's keyboard plays around middle C, and has no need of a left hand."""
    right = figure[:, figure[EVENT.hand] != LEFT]
    figure = right if 2 * right.size >= figure.size else figure
    octaves = int(np.ceil((_MIDDLE_OF_CHORDS - figure[EVENT.key].mean()) / 12).clip(0))
    room = (stream.setting[SETTING.high] - figure[EVENT.key].max()) // 12
    figure[EVENT.key] += 12 * min(octaves, room)
    return figure


def with_left_hand(events: Table, stream: Stream) -> Table:
    """A pianist whose figure is all for the right hand holds each chord's bass with the left."""
    starts = np.union1d(stream.chords[1:-1, CHORD.start], stream.bars[:-1, BAR.line])
    bar = np.searchsorted(stream.bars[:, BAR.line], events[EVENT.time], "right") - 1
    is_busy, basses = np.isin(bar, bar[events[EVENT.hand] == LEFT]), [events]
    for start, end in pairwise(starts.tolist()):
        span = events[:, (events[EVENT.time] >= start) & (events[EVENT.time] < end) & ~is_busy]
        if span.size and (chord := chord_at(stream, start)):
            top = min(HIGHEST_BASS + 2, span[EVENT.key].min() - 3)
            if (key := top - (top - chord.bass) % 12) >= stream.setting[SETTING.low]:
                basses.append(span[:, :1].copy())
                basses[-1][: EVENT.hand + 1, 0] = start, key, min(end - start, LONGEST), LEFT
    return in_order(np.hstack(basses))


def _is_unclear(events: Table, chord: Chord, pattern: Pattern, start: int) -> bool:
    """Whether the chord's triad is not all there, with the bass's note and the tune's."""
    sounded = {*(events[EVENT.key] % 12).tolist(), *[chord.bass] * (not pattern.place.has_bass)}
    tune = pattern.place.tune
    sounded |= set((tune[EVENT.key, tune[EVENT.time] == start] % 12).tolist())
    return pattern.rules.fingers > 2 and not sounded.issuperset(chord.triad.pitch_classes)


def _pause_in(voice: Voice, number: int) -> int | None:
    """When a left hand stops to hold its chord: after the cadence that ends its figure's turn."""
    stream, figures = voice.stream, voice.figures[number : number + 2]
    line, length, beat = stream.bars[number, [BAR.line, BAR.length, BAR.beat]].tolist()
    pause = line + max(length // beat // 2, 1) * beat
    arrivals = stream.phrases[stream.phrases[:, PHRASE.cadence] > 0, PHRASE.arrival]
    has_arrived = ((arrivals >= line) & (arrivals <= pause)).any()
    is_last = voice.hand == LEFT and figures[0] != figures[-1] and pause < line + length
    return pause if is_last and has_arrived else None


def patterned_events(voice: Voice, patterns: dict[int, Pattern], brief: Brief) -> Table:
    """Each bar that has a figure plays it, up to the last chord."""
    stream, parts, bass = voice.stream, [NO_EVENTS], None
    starts, closing = stream.chords[:, CHORD.start], brief.closing
    stop = brief.end if closing is None else closing
    openings = np.searchsorted(stream.bars[:, BAR.line], stream.phrases[:, PHRASE.start])
    for number, model in enumerate(voice.figures.tolist()):
        line, end = stream.bars[number : number + 2, BAR.line].tolist()
        if model not in patterns or not brief.start <= line <= stop:
            continue
        pattern, bass = patterns[model], None if number in openings else bass
        pause = _pause_in(voice, number) if brief.is_stock and not brief.keeps_chords else None
        pause, end = (
            (closing, brief.end)
            if closing is not None and closing < end
            else (pause, min(end, brief.end))
        )
        changes = starts + -(starts - line) % pattern.rules.grid
        changes = changes[(changes > line) & (changes < min(end, stop))].tolist()
        for start, until in pairwise(sorted({line, *changes, pause or line, end})):
            if not (chord := chord_at(stream, start)):
                continue
            bass = pattern.bass_of(chord, bass)
            if pause is not None and start >= pause:
                events = pattern.held(chord, start, until, bass)
            else:
                events = pattern.during(chord, line, start, until, bass)
                if brief.keeps_chords and _is_unclear(events, chord, pattern, start):
                    block = pattern.block
                    events = block.during(chord, start, start, until, block.bass_of(chord, None))
            level, then = stream.bars[[number, model], BAR.level]
            events[EVENT.loudness] += (level - then) * (min(level, then) >= 0)
            parts.append(events)
    events = np.hstack(parts)
    events[EVENT.loudness] = events[EVENT.loudness].clip(1, LOUDNESS_LEVELS - 1)
    return in_order(events)

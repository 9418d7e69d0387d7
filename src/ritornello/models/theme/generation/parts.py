"""Writing the voices one after another, each against those that are already there."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from ritornello.models.theme.encoding.events import in_order, sounding_events, with_rests
from ritornello.models.theme.encoding.grid import LONGEST, SIXTEENTH, WAIT, Table
from ritornello.models.theme.encoding.streams import listening
from ritornello.models.theme.encoding.tables import (
    BAR,
    CHORD,
    ECHOES,
    EVENT,
    NO_ECHO,
    PHRASE,
    RHYTHM,
    SETTING,
    WRITING_ORDER,
    Stream,
)
from ritornello.models.theme.generation.brief import MAIN, Brief, Voice, is_choir, sings
from ritornello.models.theme.generation.comping import (
    above_the_bass,
    filled_out,
    grounded,
    patterned_events,
    with_left_hand,
)
from ritornello.models.theme.generation.difficulty import ease, grid_of
from ritornello.models.theme.generation.doubling import doubled
from ritornello.models.theme.generation.drumming import with_backbeat
from ritornello.models.theme.generation.faults import Faults
from ritornello.models.theme.generation.guides import guide_of, rules_of
from ritornello.models.theme.generation.passages import FIGURE_DRAFTS, passages_of
from ritornello.models.theme.generation.patterns import Pattern, Place, figure_faults
from ritornello.models.theme.generation.sampler import Job, Passage, Writer
from ritornello.models.theme.generation.voicing import MOST_LINES, main_notes
from ritornello.models.theme.plan.harmony import reconcile
from ritornello.models.theme.plan.lending import CLOSE, LITERAL
from ritornello.models.theme.plan.profiles import NO_PROFILE
from ritornello.music.instruments import ROLES, Seat
from ritornello.music.notes import LOWEST_KEY

_HIGHEST_ANSWER = 65 - LOWEST_KEY
_SHORT_GAP = 2 * SIXTEENTH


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
    waiting = dict(
        sorted(enumerate(voices), key=lambda v: WRITING_ORDER.index(ROLES.index(v[1].seat.role)))
    )
    while waiting:
        if len(written) == 1:
            waiting |= _with_main_notes(waiting, written[0], brief, has_choir)
        n = next(iter(waiting))
        voice = waiting.pop(n)
        in_choir = has_choir and sings(voice.seat)
        first = int(np.searchsorted(voice.stream.bars[:, BAR.line], brief.start, side="right")) - 1
        ease(voice.stream, brief, first)
        reconcile(voice.stream, first)
        job_for = partial(_job, written=written, in_choir=in_choir, is_all_new=not given)
        place = Place.of(voice, written)
        if voice.figures.size:
            new = yield from _in_patterns(voice, place, brief, job_for, share / len(voices))
        else:
            voice = _answering(voice, place.tune)
            new = _new_events(
                (yield job_for(voice, brief, share=share / len(voices))), voice, brief
            )
        is_free = not (voice.figures.size or voice.is_line or voice.stream.events.size)
        if (
            voice.seat.role == "chords"
            and place.has_bass
            and is_free
            and grid_of(brief, voice.stream.bars[-3]) == 1
        ):
            new = grounded(new, voice.stream)
        if brief.is_stock and voice.seat.role == "drums":
            new = with_backbeat(new, voice.stream.bars, brief.closing or brief.end)
        if in_choir and voice.seat.role != "tune":
            _sustain(new, place.tune)
        elif brief.is_stock and sings(voice.seat):
            _join_up(new, voice.stream, in_choir)
        results[n] = new = doubled(voice, new, place.tune, brief)
        whole = in_order(np.hstack([voice.stream.events, new]))
        written.append((voice.seat, voice.stream._replace(events=whole)))
    return [results[n] for n in range(len(voices))]


def _job(
    voice: Voice,
    brief: Brief,
    written: Sequence[tuple[Seat, Stream]],
    *,
    in_choir: bool,
    is_all_new: bool,
    share: float,
) -> Job:
    stream = listening(voice.stream, [stream for _, stream in written])
    notes = stream.events
    return Job(
        stream._replace(events=with_rests(notes[:, notes[EVENT.time] < brief.start], brief.start)),
        notes[:, notes[EVENT.given] == 1],
        passages_of(stream, brief.start, brief.end, picks_groove=brief.is_stock),
        guide_of(voice, written, brief, in_choir=in_choir),
        rules_of(voice, brief, in_choir=in_choir),
        brief.style,
        NO_PROFILE
        if brief.difficulty not in (None, "hard") or (brief.is_stock and voice.seat.role == "drums")
        else voice.profile,
        brief.temperature_of(voice),
        brief.rng,
        Faults(stream, brief.guard, in_choir, is_all_new, brief.is_stock),
        share=share,
    )


def _new_events(events: Table, voice: Voice, brief: Brief) -> Table:
    events = sounding_events(events)
    times = events[EVENT.time]
    new = events[:, (times >= brief.start) & (times < brief.end) & (events[EVENT.given] == 0)]
    new[EVENT.length] = np.minimum(new[EVENT.length], brief.end - new[EVENT.time])
    if voice.is_line or voice.stream.setting[SETTING.is_line]:  # a repeat may cut into a note
        new[EVENT.length] = np.minimum(
            new[EVENT.length], np.diff(new[EVENT.time], append=brief.end)
        )
    if voice.hand is not None:
        new[EVENT.hand] = voice.hand
    return new


def _in_patterns(
    voice: Voice, place: Place, brief: Brief, job_for: Callable[..., Job], share: float
) -> Writer[Table]:
    """Each figure is the best of a few drafts, over the first chord of its bar alone."""
    patterns, stream = {}, voice.stream
    has_hands = brief.is_stock and voice.seat.instrument.has_hands and voice.hand is None
    for bar in (models := np.unique(voice.figures[voice.figures >= 0]).tolist()):
        start, end = stream.bars[bar : bar + 2, BAR.line].tolist()
        starts, bars = stream.chords[:, CHORD.start], stream.bars.copy()
        bars[bar, ECHOES], bars[bar, RHYTHM] = NO_ECHO, 0
        alone = stream._replace(
            bars=bars, chords=stream.chords[(starts <= start) | (starts >= end)]
        )
        one_bar = replace(brief, start=start, end=end, closing=None)
        job = job_for(replace(voice, stream=alone), one_bar, share=share / len(models))
        faults = partial(figure_faults, alone, place, brief.bpm)
        drawn = yield replace(
            job, passages=[Passage(start, end, drafts=FIGURE_DRAFTS)], faults=faults
        )
        if (figure := _new_events(drawn, voice, one_bar)).size:
            figure[EVENT.time] -= start
            figure = filled_out(figure, bars[bar]) if brief.is_stock else figure
            figure = above_the_bass(figure, stream) if has_hands and place.in_band else figure
            patterns[bar] = Pattern(figure, voice, place, job.rules)
    events = patterned_events(voice, patterns, brief)
    return with_left_hand(events, stream) if has_hands and not place.in_band else events


def _with_main_notes(
    waiting: dict[int, Voice], lead: tuple[Seat, Stream], brief: Brief, has_choir: bool
) -> dict[int, Voice]:
    """The lines under a tune, if the harmony is theirs alone to make."""
    under = {n: voice for n, voice in waiting.items() if sings(voice.seat) or not has_choir}
    order = sorted(
        under, key=lambda n: (under[n].seat.role == "bass", -under[n].seat.instrument.middle)
    )
    lines = [under[n] for n in order]
    are_lines = all(v.seat.role in ("inner", "bass") and not v.stream.events.size for v in lines)
    if not (are_lines and 2 <= len(lines) <= MOST_LINES and lead[1].setting[SETTING.is_line]):
        return {}
    tables = main_notes(lines, lead[1], brief, in_choir=has_choir)
    for voice, table in zip(lines, tables, strict=True):
        _free_repeats(voice.stream.bars, table)
    return {n: replace(under[n], main_notes=t) for n, t in zip(order, tables, strict=True)}


def _free_repeats(bars: Table, notes: Table) -> None:
    """A bar comes back note for note only if its main notes, and the next one, are the same."""
    edges = np.searchsorted(notes[MAIN.time], bars[:, BAR.line])
    keys = [notes[MAIN.key, first : stop + 1].tolist() for first, stop in pairwise(edges)]
    for bar in np.flatnonzero(bars[:-1, BAR.echo] == LITERAL):
        if keys[bar] != keys[bar - bars[bar, BAR.echo_lag]]:
            bars[bar, BAR.echo] = CLOSE


def _answering(voice: Voice, tune: Table) -> Voice:
    """In the bars that imitate, the voice has the tune's bar before, an octave or two lower."""
    lines, answers = voice.stream.bars[:, BAR.line], [voice.skeleton]
    for bar in voice.imitates.tolist():
        answer = tune[:, slice(*np.searchsorted(tune[EVENT.time], lines[bar - 1 : bar + 1]))].copy()
        answer[EVENT.time] += lines[bar] - lines[bar - 1]
        answer[EVENT.key] -= 12 * (1 + (answer[EVENT.key].max(initial=0) > _HIGHEST_ANSWER + 12))
        answer[EVENT.given] = 1
        answers.append(answer)
    return replace(voice, skeleton=np.hstack(answers))


def _join_up(events: Table, stream: Stream, in_choir: bool) -> None:
    """A singer breathes between phrases, and leaves no short gaps within one. A hymn has none."""
    time, length = events[EVENT.time], events[EVENT.length]
    goes_on = ~np.isin(time[1:], stream.phrases[:, PHRASE.start])
    goes_on &= np.diff(time) - length[:-1] <= _SHORT_GAP
    goes_on |= in_choir & (np.diff(time) <= stream.bars[-3, BAR.length])
    length[:-1][goes_on] = np.diff(time)[goes_on].clip(max=LONGEST)


def _sustain(events: Table, tune: Table) -> None:
    """A singer holds each note until the next, and breathes with the tune."""
    if events.size and tune.size:
        time, length = events[[EVENT.time, EVENT.length]]
        following = np.append(time[1:], time[-1] + length[-1])
        last = tune[:, (np.searchsorted(tune[EVENT.time], following) - 1).clip(0)]
        until = np.minimum(following, last[EVENT.time] + last[EVENT.length])
        events[EVENT.length] = np.where(
            following - time <= WAIT, np.maximum(until - time, length), length
        )

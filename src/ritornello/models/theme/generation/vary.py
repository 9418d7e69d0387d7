"""Variations: each keeps the theme's phrases, chords and main notes, in a new figure,
texture or mode."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ritornello.models.drafts import Draft, NewPart
from ritornello.models.theme.encoding.chords import chord_row, table_to_symbols
from ritornello.models.theme.encoding.events import bar_of, sounding_events
from ritornello.models.theme.encoding.grid import SLOTS_PER_QUARTER, Table, slots_to_quarters
from ritornello.models.theme.encoding.tables import (
    BAR,
    CHORD,
    COUNTED,
    EVENT,
    FIGURATION,
    HIDDEN,
    NO_EVENTS,
    PHRASE,
    RHYTHM,
    SETTING,
    Stream,
)
from ritornello.models.theme.generation.ensemble import written_parts
from ritornello.models.theme.generation.sampler import Writer
from ritornello.models.theme.generation.surroundings import Surroundings
from ritornello.models.theme.generation.voices import voice_for
from ritornello.models.theme.plan.analysis import count_class, in_key, planned_stream
from ritornello.models.theme.plan.entries import anchors_of
from ritornello.models.theme.plan.harmonizing import chords_under
from ritornello.models.theme.plan.lending import CLOSE, hidden_rows
from ritornello.music.bars import EPSILON, Bars, Meter
from ritornello.music.chords import Chord, classes_to_mask
from ritornello.music.instruments import Seat
from ritornello.music.keys import Key
from ritornello.music.notes import RIGHT, Notes
from ritornello.music.parts import top_line
from ritornello.music.piece import KeyChange, Section


class Manner(NamedTuple):
    figure: str | None  # how the tune's beats are divided; None keeps its own rhythm
    textures: tuple[str, ...]  # for a keyboard, in duple and in triple time
    changes_mode: bool = False


MANNERS = (
    Manner("running", ("block", "block")),
    Manner(None, ("alberti", "alberti")),
    Manner("triplets", ("waltz", "waltz")),
    Manner(None, ("ballad", "ballad"), changes_mode=True),
    Manner("dotted", ("stride", "block")),
    Manner("offbeat", ("pop", "pop")),
    Manner("running", ("stride", "waltz"), changes_mode=True),
    Manner("triplets", ("block", "ballad"), changes_mode=True),
)
_FASTEST_SECONDS = 0.11


def variations(given: Surroundings, count: int, seed: int) -> Writer[Draft]:
    piece, rng = given.piece, np.random.default_rng(seed)
    lead = piece.parts[0]
    line = lead._replace(notes=lead.notes[top_line(lead.notes)], role="tune", is_line=True)
    theme = planned_stream(given.frame, line, given.lead_in)
    theme = theme._replace(events=sounding_events(theme.events))
    on_keys = lead.instrument.has_hands and len(piece.parts) == 1
    if lead.is_line and len(piece.parts) == 1 and not piece.chord_symbols:
        theme = theme._replace(
            chords=chords_under(theme, given.own_progressions(), rng, is_hymn=False)
        )
    manners = [m for m in MANNERS if on_keys or m.figure or m.changes_mode]
    # Each is unlike the one before, and the change of mode comes in the middle.
    chosen = sorted(rng.permutation(len(manners[: max(count + 1, 5)]))[:count])
    opening = int(anchors_of(theme)[0][0])
    lines = theme.bars[:, BAR.line]
    period = float(slots_to_quarters(lines[-2] - lines[opening]))
    first_line = float(slots_to_quarters(lines[opening])) - given.lead_in
    players: dict[str, NewPart] = {}
    chords = [*given.symbols(theme.chords, 0, lines[-2])]
    sections, keys, end = [Section(first_line, "Theme")], [], piece.end
    for number, manner in enumerate((manners[n] for n in np.resize(chosen, count)), 1):
        key, varied = given.key, theme
        if manner.changes_mode:
            key, varied = Key.of(key.tonic, not key.minor), _in_other_mode(theme, key)
        parts = yield from _variation(given, varied, key, manner, on_keys, rng, 1 / count)
        shift = number * period
        for notes, seat in parts:
            before = players[seat.name].notes if seat.name in players else Notes()
            notes = notes.shifted(shift)
            notes = notes[notes.start >= min(end, first_line + shift) - EPSILON]
            entry = notes.start.min(initial=np.inf)
            before = before[before.start < entry]
            players[seat.name] = NewPart(
                before.replace(end=np.minimum(before.end, entry)) + notes, seat
            )
        symbols = table_to_symbols(varied.chords, key, given.lead_in)
        chords += [s._replace(start=max(s.start, first_line) + shift) for s in symbols]
        sections.append(Section(first_line + shift, f"Variation {number}"))
        keys.append(KeyChange(first_line + shift, key))
    return Draft(
        list(players.values()),
        tuple({s.start: s for s in chords}.values()),
        tuple(sections),
        tuple(keys),
        _meters_again(piece.bars, opening, count),
    )


def _meters_again(bars: Bars, opening: int, count: int) -> tuple[Meter, ...]:
    """The changes of meter in so many more rounds of the bars from `opening` on."""
    meters, lines = bars.meters[opening:], bars.lines[opening:]
    period = lines[-1] - lines[0]
    return tuple(
        meter._replace(start=float(lines[n] + number * period))
        for number in range(1, count + 1)
        for n, meter in enumerate(meters)
        if str(meter) != str(meters[n - 1])
    )


def _variation(
    given: Surroundings,
    theme: Stream,
    key: Key,
    manner: Manner,
    on_keys: bool,
    rng: np.random.Generator,
    share: float,
) -> Writer[list[NewPart]]:
    frame, seat = theme._replace(events=NO_EVENTS), given.seats[0]
    skeleton = _skeleton(theme, manner.figure, given.bpm)
    rows = theme.bars[:-2].copy()
    rows[:, COUNTED[:4]] = count_class(
        np.bincount(bar_of(skeleton, theme.bars), minlength=len(rows))
    )[:, None]
    rows[:, [BAR.left_notes, BAR.left_onsets]], rows[:, [*FIGURATION, *RHYTHM]] = 0, HIDDEN
    rows[:, BAR.echo] = np.minimum(rows[:, BAR.echo], CLOSE)
    line = Seat(seat.name, seat.instrument._replace(is_line=True), "tune")
    voices = [replace(voice_for(line, RIGHT if on_keys else None, frame, rows), skeleton=skeleton)]
    texture = None
    if on_keys:
        texture = manner.textures[round(given.meter.quarters / given.meter.beat) % 3 == 0]
        under = Seat(seat.name, seat.instrument._replace(is_line=False), "chords")
        voices.append(voice_for(under, None, frame, hidden_rows(len(rows))))
    for n in range(seat.role != "solo" or on_keys, len(given.seats)):
        own = given.outline.rows[n].copy()
        own[:, BAR.echo] = np.minimum(own[:, BAR.echo], CLOSE)
        voice = given.own_voice(n, frame, own, NO_EVENTS)
        voices.append(voice if n else replace(voice, seat=seat._replace(role="chords")))
    start, last = skeleton[EVENT.time, [0, -1]]
    brief = given.brief(start, theme.bars[-2, BAR.line], rng, closing=int(last), keeps_chords=True)
    # The theme is the user's own, and is meant to be quoted.
    brief = replace(brief, guard=None)
    return (
        yield from written_parts(
            voices, given.seats, brief, frame, key, given.lead_in, texture, share=share
        )
    )


def _skeleton(theme: Stream, figure: str | None, bpm: float) -> Table:
    """When the tune strikes. A given key is the theme's own, and any other is only to be near."""
    events = theme.events.copy()
    events[EVENT.given] = 1
    if figure is None:
        return events
    lines, lengths, beats = theme.bars[:-2, [BAR.line, BAR.length, BAR.beat]].T
    beat, times = int(np.bincount(beats).argmax()), events[EVENT.time]
    usual, fastest = (
        np.median(np.diff(times, append=times[-1] + beat)),
        _FASTEST_SECONDS * bpm / 60 * SLOTS_PER_QUARTER,
    )
    is_compound = beat % 9 == 0
    step = next(
        (s for s in (12, 6, 3) if fastest <= s < usual and beat % s == 0), 6 if beat % 6 == 0 else 3
    )
    cell, places = {
        "running": (beat, range(0, beat, step)),
        "triplets": (beat, (0, 6, 9, 12)) if is_compound else (12, (0, 4, 8)),
        "dotted": (beat, (0, 9, 12)) if is_compound else (12, (0, 9)),
        "offbeat": (beat, (0, 6)) if is_compound else (24, (0, 6, 18)),
    }[figure]
    bar = np.add.outer(np.arange(0, lengths.max(), cell), list(places)).ravel()
    slots = np.add.outer(lines, bar)[bar < lengths[:, None]]
    phrase = theme.phrases[np.searchsorted(theme.phrases[:, PHRASE.start], slots, "right") - 1]
    arrivals = theme.phrases[1:-1, PHRASE.arrival]
    under = np.searchsorted(times, slots, "right") - 1
    # The figure stops where a phrase arrives, and where the theme rests.
    runs = (
        (under >= 0)
        & (slots < phrase[:, PHRASE.arrival])
        & (slots < (times + events[EVENT.length])[under] + beat)
    )
    at_rest = (
        times
        >= theme.phrases[
            np.searchsorted(theme.phrases[:, PHRASE.start], times, "right") - 1, PHRASE.arrival
        ]
    )
    slots = np.union1d(slots[runs], times[at_rest | np.isin(times, arrivals) | (times == times[0])])
    under = np.searchsorted(times, slots, "right") - 1
    skeleton = events[:, under]
    is_first = np.diff(under, prepend=-1) != 0
    on_beat = (times - lines[bar_of(events, theme.bars)])[under] % beat == 0
    skeleton[EVENT.given] = is_first & (on_beat | at_rest[under] | (usual >= beat))
    skeleton[EVENT.time] = slots
    skeleton[EVENT.length] = np.where(
        at_rest[under],
        skeleton[EVENT.length],
        np.diff(slots, append=slots[-1] + beat).clip(max=beat),
    )
    return skeleton


def _in_other_mode(theme: Stream, key: Key) -> Stream:
    """Major for minor, or minor for major: the third and sixth move, and the leading note stays."""
    degrees = np.arange(12)
    degrees[[3, 8, 10] if key.minor else [4, 9]] += 1 if key.minor else -1
    events, bars, setting, chords, phrases, others = (table.copy() for table in theme)
    degree = (events[EVENT.key] - setting[SETTING.tonic]) % 12
    leads_up = (degree == 9) & ((np.roll(degree, -1) == 11) | (np.roll(degree, 1) == 11))
    events[EVENT.key] += np.where(leads_up, 0, degrees[degree] - degree)
    for row in chords[chords[:, CHORD.root] >= 0][:, CHORD.start].tolist():
        n = int(np.searchsorted(chords[:, CHORD.start], row))
        _, root, tones, bass, _ = chords[n].tolist()
        moved = classes_to_mask(degrees[list(Chord(root, tones, bass).pitch_classes)])
        chords[n] = chord_row(row, Chord(int(degrees[root]), moved, int(degrees[bass])), 0)
    bars[:-2, BAR.local_key] = 12 * (not key.minor)
    phrases[1:-1, PHRASE.goal] = degrees[phrases[1:-1, PHRASE.goal]]
    return Stream(
        events, bars, in_key(setting, Key.of(key.tonic, not key.minor)), chords, phrases, others
    )

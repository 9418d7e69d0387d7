"""The outline of a new piece: a form, filled with real phrases that lead on and close."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ritornello.models.theme.encoding.events import bar_table
from ritornello.models.theme.encoding.grid import SIXTEENTH, Table, bpm_to_pace
from ritornello.models.theme.encoding.tables import (
    BAR,
    COUNTED,
    COUNTS,
    ECHOES,
    FIGURATION,
    FINENESS,
    HIDDEN,
    NO_CHORDS,
    NO_ECHO,
    NO_EVENTS,
    NO_OTHERS,
    PHRASE,
    PLAN,
    REGISTER,
    RHYTHM,
    SETTING,
    SHIFT_REACH,
    Stream,
    cells,
    filled,
    timeline,
)
from ritornello.models.theme.plan.analysis import count_class, in_key
from ritornello.models.theme.plan.forms import CODA, Strain
from ritornello.models.theme.plan.harmony import HALFWAY
from ritornello.models.theme.plan.lending import (
    CLOSE,
    FAINT,
    LITERAL,
    VARIED,
    Lender,
    Outline,
    local_key_on,
)
from ritornello.models.theme.plan.library import FRAME, ROW_COLUMNS
from ritornello.models.theme.plan.periods import (
    CLOSING,
    HALF,
    IMPERFECT,
    NO_CADENCE,
    PERFECT,
    hymn_changes,
    shape_periods,
    steady_changes,
)
from ritornello.music.bars import Bars, Meter
from ritornello.music.instruments import Seat
from ritornello.music.keys import Key
from ritornello.music.notes import LOWEST_KEY

_CONTRAST = 4  # semitones


class Manner(NamedTuple):
    """How much is made of the real plans, beyond putting them in a row."""

    in_periods: bool = False
    all_play: bool = False  # nobody sits out for long, as a real piece's player may
    has_steady_chords: bool = False
    is_hymn: bool = False


def fill_form(
    strains: Sequence[Strain],
    lender: Lender,
    rng: np.random.Generator,
    *,
    closes: bool,
    manner: Manner,
) -> Outline:
    """The outline of these sections, after a bar for the upbeat."""
    sections, key = [lender.upbeat], lender.key
    stated: dict[str, tuple[int, Outline]] = {}
    first, in_a_row = 1, 0
    for n, strain in enumerate(strains):
        in_a_row = in_a_row + 1 if n and strain.theme == strains[n - 1].theme else 0
        if strain.theme in stated:
            there, theme = stated[strain.theme]
            level = VARIED if in_a_row > 1 else CLOSE if strain.is_varied else LITERAL
            section = return_of(theme, strain.bars, first - there, level)
            if manner.all_play and strain.is_varied and rng.random() < 0.6:
                _lift_tune(section.rows[0], lender.seats[0])
            if not in_a_row and sections[-1].rows.shape[1] > 2:
                lead_home(sections[-1], key)
        else:
            section = lender.take(first, strain.bars, is_fresh=n > 0)
            if not n:
                section.frames[: max(strain.bars - 4, 2), FRAME.local_key] = 12 * key.minor
            if manner.all_play or not section.rows[..., BAR.onsets].any(axis=0).all():
                _keep_everyone_playing(section.rows, [s.rows for s in sections[1:]], lender.seats)
            if manner.all_play and n and strain.theme != CODA:
                _contrast(section, sections[1], key, rng)
            if manner.in_periods:
                shape_periods(section, key, lender.meter, is_theme=not n)
            if manner.all_play and any(seat.role == "drums" for seat in lender.seats):
                keep_groove(section.rows, lender.seats, lender.meter)
            if manner.has_steady_chords:
                steady_changes(section.frames, lender.meter)
            if manner.all_play and n:
                _settle_before(sections[-1], section, key)
            if manner.is_hymn:
                hymn_changes(section, lender.meter, rng)
            _shape_dynamics(section.rows, rng)
            add_fill(section.rows, lender.seats)
            stated[strain.theme] = first, section.at(slice(None))
        sections.append(section)
        first += strain.bars
    _stagger_entries(sections[1:], strains, lender.seats, rng)
    upbeat = int(sections[1].frames[0, FRAME.upbeat])
    for section in sections[1:]:
        section.frames[0, FRAME.upbeat] = upbeat
    _trim_upbeat(sections[0], upbeat, lender.seats)
    outline = Outline.joined(sections)
    outline.frames[0] = filled(FRAME, local_key=12 * key.minor, changes=0, chords_lag=0)
    if closes:
        close(outline, key)
    return outline


def return_of(theme: Outline, bars: int, lag: int, level: int) -> Outline:
    """A theme again.

    If it is longer this time, its close is put off by repeating the last phrase.
    """
    size = len(theme.frames)
    extra = np.arange(size - (bars - size), size).clip(0) if bars > size else np.arange(0)
    order = np.append(np.arange(size), extra)[:bars]
    section, lags = theme.at(order), lag + np.arange(bars) - order
    section.frames[:, FRAME.chords_lag] = lags
    section.rows[..., BAR.echo], section.rows[..., BAR.echo_lag] = level, lags
    section.rows[..., BAR.echo_shift] = SHIFT_REACH
    section.rows[1:, :, BAR.rhythm_lag], section.rows[1:, :, BAR.keeps_figure] = lags, 1
    section.rows[0, :, BAR.rhythm_lag] *= section.rows[0, :, BAR.rhythm_lag] <= np.arange(bars)
    section.rows[0, :2, BAR.rhythm_lag] = lags[:2]  # so that it is known at once
    return section


def lead_home(section: Outline, key: Key) -> None:
    """Unless a section closes at home, make it pause on the home key's dominant."""
    frames, rows = section
    if frames[-1, FRAME.cadence] <= NO_CADENCE or frames[-1, FRAME.goal] != 0:
        _recadence(frames, rows, 12 * key.minor)
        frames[-1, CLOSING] = max(frames[-1, FRAME.arrival], 0), HALF, 0


def _settle_before(section: Outline, following: Outline, key: Key) -> None:
    """A section closes in the key that it visits, unless the next goes on in that key."""
    frames, rows = section
    visited = frames[-1, FRAME.local_key]
    is_left = visited not in (12 * key.minor, following.frames[0, FRAME.local_key])
    if is_left and frames[-1, FRAME.cadence] == HALF:
        _recadence(frames, rows, visited)
        frames[-1, FRAME.cadence] = PERFECT


def close(outline: Outline, key: Key) -> None:
    """End on a perfect cadence, with the last chord held by everyone."""
    frames, rows = outline
    if frames[-1, FRAME.cadence] != PERFECT or frames[-1, FRAME.goal] != 0:
        _recadence(frames, rows, 12 * key.minor)
        frames[-1, [*CLOSING, FRAME.changes]] = 0, PERFECT, 0, 1
        if len(frames) > 3 and frames[-2, FRAME.changes] == 1:
            frames[-2, FRAME.changes] = HALFWAY
        rows[:, -1, REGISTER] = HIDDEN
    frames[-1, FRAME.upbeat] = HIDDEN if len(frames) > 2 else frames[-1, FRAME.upbeat]
    frames[-1, FRAME.chords_lag] = 0
    rows[:, -2:, BAR.echo] = np.minimum(rows[:, -2:, BAR.echo], [CLOSE, VARIED][-len(frames) :])
    was_playing = (rows[:, -4:, BAR.onsets] != 0).any(axis=1)
    rows[cells(was_playing, [-1], [*COUNTED, *FIGURATION, *RHYTHM])] = HIDDEN


def looped(outline: Outline, key: Key) -> Outline:
    """The outline with its first bars once more after its last, which leads on to them."""
    bars = len(outline.frames) - 1
    _recadence(*outline, 12 * key.minor)
    outline.frames[-1, CLOSING] = max(outline.frames[-1, FRAME.arrival], 0), HALF, 0
    return Outline.joined(
        [outline, return_of(outline.at(slice(1, None)), min(bars, 2), bars, LITERAL)]
    )


def _recadence(frames: Table, rows: Table, local_key: int) -> None:
    frames[-3:, FRAME.local_key], frames[-2:, FRAME.chords_lag] = local_key, 0
    frames[-2:, FRAME.changes] |= 1
    frames[-2:-1, CLOSING], rows[0, -1, RHYTHM] = HIDDEN, 0
    rows[:, -2:, BAR.echo] = np.minimum(rows[:, -2:, BAR.echo], FAINT)


def usual_row(rows: Table) -> Table:
    """Of some bars in which a part plays, the one that is most like the others."""
    counts = rows[:, COUNTED]
    row: Table = rows[np.abs(counts[:, None] - counts).sum(axis=(1, 2)).argmin()].copy()
    return row


def _contrast(section: Outline, theme: Outline, key: Key, rng: np.random.Generator) -> None:
    """A section that would stay in the theme's key and register often leaves them."""
    frames, tune = section.frames, section.rows[0]
    if (frames[:, FRAME.local_key] % 12 == 0).all() and not key.modal and rng.random() < 0.6:
        degree = rng.choice((3, 3, 8) if key.minor else (7, 7, 9, 5))
        frames[:, FRAME.local_key], frames[frames[:, FRAME.goal] >= 0, FRAME.goal] = (
            local_key_on(degree, key),
            degree,
        )
    own, home = (rows[rows[:, BAR.top] >= 0, BAR.top] for rows in (tune, theme.rows[0]))
    if own.size and home.size and abs(own.mean() - home.mean()) < _CONTRAST:
        tune[:, REGISTER] += round(home.mean() + _CONTRAST - own.mean()) * (tune[:, REGISTER] >= 0)


def _lift_tune(rows: Table, seat: Seat) -> None:
    """An octave higher, if there is room."""
    highest = rows[:, BAR.top].max() + LOWEST_KEY
    if seat.role == "tune" and LOWEST_KEY < highest <= seat.instrument.high - 15:
        rows[:, REGISTER] += 12 * (rows[:, REGISTER] >= 0)
        rows[:, BAR.echo_shift] += 12


def _keep_everyone_playing(rows: Table, earlier: Sequence[Table], seats: Sequence[Seat]) -> None:
    """A line may rest for a bar. Any longer silence is filled with what the part usually plays."""
    for n, (part, seat) in enumerate(zip(rows, seats, strict=True)):
        rests = part[:, BAR.onsets] == 0
        if seat.role in ("tune", "solo", "inner"):
            rests &= np.append(True, rests[:-1])
        known = np.vstack([part, *(other[n] for other in earlier if rests.all())])
        known = known[known[:, BAR.onsets] != 0]
        part[rests] = usual_row(known) if len(known) else HIDDEN
        part[cells(rests, [*ECHOES, *RHYTHM])] = *NO_ECHO, 0, 0


def keep_groove(rows: Table, seats: Sequence[Seat], meter: Meter) -> None:
    """The drums and the bass keep to the rhythm of a section's first two bars."""
    for part, seat in zip(rows, seats, strict=True):
        if seat.role in ("bass", "drums"):
            part[:, ROW_COLUMNS] = usual_row(part)[ROW_COLUMNS]
            part[:, BAR.fineness] = min(part[0, BAR.fineness], FINENESS.index(SIXTEENTH))
            part[:, ECHOES], part[:, RHYTHM] = (LITERAL, 2, SHIFT_REACH), (2, 1)
            part[3::2, BAR.echo], part[3::2, BAR.keeps_figure] = CLOSE, 0
            part[1:2, ECHOES], part[1:2, RHYTHM] = (CLOSE, 1, SHIFT_REACH), (1, 0)
            part[0, ECHOES], part[0, RHYTHM] = NO_ECHO, 0
        if seat.role == "bass" and COUNTS[part[0, BAR.onsets].clip(0)] > 3 * meter.quarters:
            eighths = 2 * meter.quarters  # a sequencer's sixteenths are too much for a player
            part[:, COUNTED] = count_class([eighths, 0, eighths, eighths, 0])
            part[:, [BAR.fineness, BAR.offbeat]] = FINENESS.index(2 * SIXTEENTH), HIDDEN
        if seat.role == "drums":  # a cymbal keeps the eighths, at the least
            onsets = max(COUNTS[max(part[0, BAR.onsets], 0)], 2 * meter.quarters)
            part[:, COUNTED] = count_class([onsets + 1.2 * meter.quarters, 0, onsets, onsets, 0])
            part[:, [*FIGURATION, *REGISTER]] = HIDDEN
            part[:, BAR.fineness] = FINENESS.index(SIXTEENTH * (1 + (onsets <= 2 * meter.quarters)))


def _shape_dynamics(rows: Table, rng: np.random.Generator) -> None:
    """Give dynamics to a section that has none: a level of its own, arches, more when higher."""
    top = rows[0, :, BAR.top]
    height = np.where(top >= 0, top - top[top >= 0].sum() / max(int((top >= 0).sum()), 1), 0)
    arch = 2 * np.sin(np.pi * (np.arange(len(top)) % 4 + 0.5) / 4)
    level = rng.uniform(14, 19) + arch + np.clip(0.25 * height, -2, 2)
    rows[..., BAR.level] = np.where(rows[..., BAR.level] < 0, np.round(level), rows[..., BAR.level])


def add_fill(rows: Table, seats: Sequence[Seat]) -> None:
    """A drummer marks the end of a section."""
    for part, seat in zip(rows, seats, strict=True):
        last = part[-1]
        if seat.role == "drums" and len(part) >= 4 and last[BAR.echo] >= CLOSE:
            last[[BAR.echo, BAR.fineness]] = FAINT, FINENESS.index(SIXTEENTH)
            last[[BAR.onsets, BAR.right_onsets]] = min(last[BAR.onsets] + 1, len(COUNTS) - 1)
            last[
                [BAR.right_notes, BAR.right_leap, BAR.left_leap, BAR.offbeat, *REGISTER, *RHYTHM]
            ] = HIDDEN


def _stagger_entries(
    sections: Sequence[Outline],
    strains: Sequence[Strain],
    seats: Sequence[Seat],
    rng: np.random.Generator,
) -> None:
    """Every part gets to play; and in a band, one waits until the theme comes round again."""
    for n in range(len(seats)):
        if not any((section.rows[n, :, BAR.onsets] != 0).any() for section in sections):
            for section in sections[len(sections) > 2 :]:
                section.rows[n, :, [*COUNTED, *ECHOES]] = HIDDEN
    extras = [n for n, seat in enumerate(seats) if seat.role in ("inner", "chords")]
    is_band = any(seat.role == "drums" for seat in seats) and len(extras) > 1
    if is_band and len(strains) > 2 and (sections[0].rows[extras, :, BAR.onsets] != 0).all():
        late, size = rng.choice(extras), strains[0].bars
        returns = [n for n, strain in enumerate(strains) if n and strain.theme == strains[0].theme]
        if not returns or strains[returns[0]].bars != size:
            return
        entry = sum(strain.bars for strain in strains[: returns[0]])
        sections[returns[0]].rows[late] = sections[0].rows[late]
        sections[0].rows[late, :, COUNTED] = 0
        for n in returns[1:]:
            sections[n].rows[late][:, [BAR.echo_lag, BAR.rhythm_lag]] -= entry


def _trim_upbeat(bar: Outline, upbeat: int, seats: Sequence[Seat]) -> None:
    """Beside the tune, only parts that had no more than an upbeat there begin with it."""
    rows = bar.rows[:, 0]
    joins = (rows[:, BAR.onsets] > 0) & (rows[:, BAR.onsets] <= min(rows[0, BAR.onsets], 3))
    joins &= [seat.role != "drums" for seat in seats]
    joins[0] = True
    rows[:, PLAN] = HIDDEN
    rows[:, COUNTED] *= (joins & (upbeat > 0))[:, None]


def laid_out(frames: Table, meter: Meter, key: Key, bpm: float, parts: int) -> Stream:
    """The bars, key and phrases of an outline."""
    bars = bar_table(Bars.covering([meter], len(frames) * meter.quarters))
    lines, local = bars[:-1, BAR.line], frames[:, FRAME.local_key].copy()
    openings, rows = np.flatnonzero(frames[:, FRAME.upbeat] >= 0), []
    upbeats = np.append(np.minimum(frames[:, FRAME.upbeat], bars[0, BAR.length] - 1), 0)
    for first, stop in pairwise([*openings.tolist(), len(frames)]):
        start, end = lines[[first, stop]] - upbeats[[first, stop]]
        times = lines[first:stop] + SIXTEENTH * frames[first:stop, FRAME.arrival]
        closing = np.flatnonzero((frames[first:stop, FRAME.arrival] >= 0) & (times < end))
        if not len(closing):
            rows.append([start, lines[stop - 1], NO_CADENCE, local[stop - 1] % 12])
            continue
        bar = first + closing[-1]
        _, cadence, goal = frames[bar, CLOSING]
        near = local_key_on(goal, key)
        if goal and cadence >= IMPERFECT and (goal + 7) % 12 in key.transposed(-key.tonic).scale:
            local[max(bar - 1, first + 1) : stop] = near
        elif not goal and cadence:
            local[max(bar - 1, first) : stop] = near
        rows.append([start, times[closing[-1]], cadence, local[bar] % 12])
    bars[:-2, BAR.local_key] = local
    setting = filled(SETTING, sixteenths_only=0, is_line=0, pace=bpm_to_pace(bpm), ensemble=parts)
    phrases = timeline(PHRASE, rows)
    return Stream(NO_EVENTS, bars, in_key(setting, key), NO_CHORDS, phrases, NO_OTHERS)

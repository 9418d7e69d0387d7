"""Lending the phrases of real plans to a new piece, fitted to its parts, key and meter."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from ritornello.models.theme.encoding.grid import REST, SIXTEENTH, SLOTS_PER_QUARTER, Bytes, Table
from ritornello.models.theme.encoding.tables import (
    BAR,
    COUNTED,
    COUNTS,
    DRUMS,
    ECHOES,
    FINENESS,
    HIDDEN,
    NO_ECHO,
    REGISTER,
    RHYTHM,
    SHIFT_REACH,
    cells,
)
from ritornello.models.theme.plan.analysis import count_class
from ritornello.models.theme.plan.casting import draw_donor, has_seats, like, models_for
from ritornello.models.theme.plan.library import (
    FRAME,
    LOOSENESS_UNIT,
    PART_TRAIT,
    ROW,
    ROW_COLUMNS,
    TRAIT,
    PlanLibrary,
    Source,
)
from ritornello.models.theme.plan.profiles import NO_PROFILE
from ritornello.models.theme.plan.themes import steadiness
from ritornello.music.bars import Meter
from ritornello.music.instruments import INSTRUMENTS, Instrument, Seat
from ritornello.music.instruments.ensembles import is_band
from ritornello.music.keys import MODES, Key
from ritornello.music.notes import LOWEST_KEY, Floats, Ints

PERIOD = 8
LITERAL, CLOSE, VARIED, FAINT = 5, 4, 3, 2  # levels of echo


class PartModel(NamedTuple):
    """The keys that a real part used, moved to where a new one plays, and its profile."""

    low: int
    high: int
    profile: Bytes
    looseness: float = 0.0  # in quarters


class Outline(NamedTuple):
    """Some bars of a plan: what the parts share, and each part's rows of a bar table."""

    frames: Table  # [bar, FRAME]
    rows: Table  # [part, bar, BAR]

    def at(self, bars: slice | Ints) -> Outline:
        return Outline(self.frames[bars].copy(), self.rows[:, bars].copy())

    @staticmethod
    def joined(outlines: Sequence[Outline]) -> Outline:
        frames, rows = zip(*outlines, strict=True)
        return Outline(np.concatenate(frames), np.concatenate(rows, axis=1))


class Lender:
    """Hands out the phrases of one real plan in order, and then those of others like it."""

    def __init__(
        self,
        library: PlanLibrary,
        weights: Floats,
        source: Source,
        seats: Sequence[Seat],
        key: Key,
        meter: Meter,
        rng: np.random.Generator,
        *,
        is_stock: bool,
    ) -> None:
        self.is_stock, self.in_band = is_stock, is_band(seat.instrument for seat in seats)
        self.library, self.seats, self.key, self.meter, self.rng = library, seats, key, meter, rng
        self.weights = weights * like(library, source) + 1e-300
        self.donors: dict[int, tuple[Source, int] | None] = {}
        self.models: dict[int, PartModel] = {}
        self.has_own_parts = has_seats(source, seats)
        self._open(source)
        self.upbeat = self.outline.at(slice(1))
        if self.has_own_parts:
            plays = self.outline.rows[:, 1:, BAR.onsets].any(axis=1)
            self.donors = {int(n): (source, int(n)) for n in np.flatnonzero(plays)} | self.donors

    def _open(self, source: Source) -> None:
        size, rows = len(source.frames), []
        models = models_for(source, self.seats)
        if self.has_own_parts and not has_seats(source, self.seats):
            # Two parts of one role share out its work in a way that another piece's do not.
            roles = [seat.role for seat in self.seats]
            models = [
                m if roles.count(r) == 1 else None for m, r in zip(models, roles, strict=True)
            ]
        for n, model in enumerate(models):
            if model is not None and (source.rows[model, 1:, ROW.onsets] > 0).any():
                rows.append(self._fitted(source, model, n))
                continue
            if n not in self.donors:
                self.donors[n] = draw_donor(
                    self.library, self.weights, self.seats[n], self.rng, in_band=self.in_band
                )
            donor = self.donors[n]
            rows.append(_cycled(self._fitted(*donor, n), size) if donor else hidden_rows(size))
        self.outline = Outline(self._frames(source), np.array(rows))
        self.cursor = 1
        self.placed: dict[int, int] = {}  # where its bars stand in the new piece

    def _frames(self, source: Source) -> Table:
        frames = source.frames.astype(np.int32)
        home = Key.of(0, mode=MODES[int(source.traits[TRAIT.mode])])
        local, goal = frames[:, FRAME.local_key], frames[:, FRAME.goal]
        if home.minor != self.key.minor:  # the dominant and the relative major stand for each other
            away = 3 if self.key.minor else 7
            local[:], goal[:] = np.where(local % 12, away, 0), np.where(goal > 0, away, goal)
        scale = np.array(self.key.transposed(-self.key.tonic).scale)
        is_near = np.isin((local + 7) % 12, scale) & np.isin(local % 12, scale) & (local >= 0)
        local[:] = local_key_on(np.where(is_near, local % 12, 0), self.key)
        slots = SLOTS_PER_QUARTER * np.array([self.meter.quarters, self.meter.beat])
        if (source.traits[[TRAIT.bar_slots, TRAIT.beat_slots]] != slots).any():
            for column in (FRAME.upbeat, FRAME.arrival, FRAME.changes):
                frames[:, column] = np.minimum(frames[:, column], column == FRAME.changes)
        is_long = frames[:, FRAME.upbeat] > slots[0] / 2
        frames[is_long, FRAME.upbeat] = slots[1] * (slots[1] < slots[0])
        has_drums = DRUMS in source.parts[:, PART_TRAIT.role]  # a band's pushes are no upbeats
        frames[:, FRAME.upbeat] -= frames[:, FRAME.upbeat].clip(0) % (
            SLOTS_PER_QUARTER if has_drums else SIXTEENTH
        )
        return frames

    def _fitted(self, source: Source, model: int, seat: int) -> Table:
        rows, instrument = hidden_rows(len(source.frames)), self.seats[seat].instrument
        rows[:, ROW_COLUMNS] = source.rows[model]
        low, high = source.parts[model, [PART_TRAIT.low, PART_TRAIT.high]]
        shift = 0
        if not instrument.is_drum:
            shift = (self.key.tonic - LOWEST_KEY - int(source.traits[TRAIT.tonic]) + 6) % 12 - 6
            register = rows[:, REGISTER][rows[:, REGISTER] >= 0]
            own = INSTRUMENTS[source.parts[model, PART_TRAIT.instrument]]
            is_bass, is_foreign = instrument.family == "bass", own.family != instrument.family
            is_moved = is_foreign and (is_bass or self.seats[seat].role == "tune")
            comps = self.in_band and instrument.has_hands and self.seats[seat].role == "chords"
            keys = np.add(register if register.size else [low, high], shift)
            shift += _octaves_into(
                instrument, keys, is_moved or (self.is_stock and (is_bass or comps))
            )
        is_alike = (
            instrument.is_line == source.parts[model, PART_TRAIT.is_line]
            and self.meter.beat * SLOTS_PER_QUARTER == source.traits[TRAIT.beat_slots]
        )
        profile = source.profiles[model] if is_alike else NO_PROFILE
        self.models.setdefault(
            seat,
            PartModel(
                int(low + shift),
                int(high + shift),
                profile,
                LOOSENESS_UNIT * source.parts[model, PART_TRAIT.looseness],
            ),
        )
        limits = np.array([instrument.low + 2, instrument.high - 2]) - LOWEST_KEY
        moved = np.clip(rows[:, REGISTER] + shift, *limits.clip(0, REST - 1))
        rows[:, REGISTER] = np.where(rows[:, REGISTER] < 0, HIDDEN, moved)
        stretch = SLOTS_PER_QUARTER * self.meter.quarters / source.traits[TRAIT.bar_slots]
        counts = rows[:, COUNTED]
        rows[:, COUNTED] = np.where(
            counts > 0, count_class(np.maximum(COUNTS[counts] * stretch, 1)), counts
        )
        # Ornaments, written out, would come back as clutter.
        is_ornate = COUNTS[rows[:, BAR.onsets]] <= 4 * self.meter.quarters
        rows[is_ornate & (rows[:, BAR.fineness] == len(FINENESS) - 1), BAR.fineness] -= 1
        return for_player(rows, instrument)

    def take(self, first: int, count: int, *, is_fresh: bool) -> Outline:
        """Whole phrases for `count` bars from bar `first` on.

        If fresh, they bring no earlier tune back.
        """
        taken: list[Outline] = []
        while count:
            size = PERIOD if count >= 3 * PERIOD // 2 else count
            bars = self._next(size, is_fresh and not taken)
            taken.append(self._placed(bars, first, is_fresh and not taken))
            first, count = first + len(bars), count - len(bars)
        return Outline.joined(taken)

    def _next(self, size: int, is_fresh: bool) -> Ints:
        """The source's bars for the best next period, or for as much of one as there is."""
        for tries_left in reversed(range(4)):
            starts = [bar for bar in self._openings[:-1] if bar >= self.cursor][:6]
            options = [self._period(start, size) for start in starts[: 6 if self.placed else 1]]
            worth = [self._worth(bars, size, is_fresh) - 0.3 * n for n, bars in enumerate(options)]
            if options and (not self.placed or max(worth) > -2 or not tries_left):
                bars = options[int(np.argmax(worth))]
                self.cursor = int(bars[-1]) + 1
                return bars
            chances = self.weights / self.weights.sum()
            self._open(self.library[int(self.rng.choice(len(chances), p=chances))])
            if tries_left > 1:  # its own theme stays at home, so what follows that contrasts more
                self.cursor, self.placed = (
                    1 + PERIOD * (len(self.outline.frames) > 2 * PERIOD),
                    {0: 0},
                )
        raise AssertionError("every plan opens a phrase in its first bar")

    @property
    def _openings(self) -> list[int]:
        frames = self.outline.frames
        return [*np.flatnonzero(frames[:, FRAME.upbeat] >= 0).tolist(), len(frames)]

    def _period(self, start: int, size: int) -> Ints:
        """Bars up to a phrase's end.

        If there are too many, those before its cadence are left out.
        """
        end = next((bar for bar in self._openings if bar >= start + size), self._openings[-1])
        bars = np.arange(start, end)
        return np.delete(bars, slice(max(size - 2, 1), max(size - 2, 1) + max(len(bars) - size, 0)))

    def _worth(self, bars: Ints, size: int, is_fresh: bool) -> float:
        frames, rows = self.outline.at(bars)
        lead = rows[0]
        returns = (lead[:, BAR.echo] >= CLOSE) & (bars - lead[:, BAR.echo_lag] < bars[0])
        returns &= lead[:, BAR.echo_shift] % 12 == 0
        return float(
            -3 * (len(bars) < size)
            - 1.0 * (bars[-1] - bars[0] >= size)
            - 0.7 * (frames[-1, FRAME.cadence] <= 0)
            - 5 * is_fresh * max(returns.mean() - 0.25, 0)
            + 6 * (steadiness(rows[..., ROW_COLUMNS]) - 0.6)
            - 2 * np.mean(lead[:, BAR.onsets] == 0)
        )

    def _placed(self, bars: Ints, first: int, is_fresh: bool) -> Outline:
        """These bars, with their echoes pointing at where the echoed bars now stand."""
        frames, rows = outline = self.outline.at(bars)
        for n, bar in enumerate(bars.tolist()):
            here = self.placed[bar] = first + n
            lags = [self._lag(here, bar, part[:, BAR.echo_lag]) for part in self.outline.rows]
            frames[n, FRAME.chords_lag] = self._lag(
                here, bar, self.outline.frames[:, FRAME.chords_lag]
            )
            if is_fresh and n < len(bars) - 2 and lags[0] > n:  # two strains may close alike
                lags[0] = frames[n, FRAME.chords_lag] = 0
            for row, part in zip(rows[:, n], self.outline.rows, strict=True):
                row[BAR.rhythm_lag] = self._lag(here, bar, part[:, BAR.rhythm_lag])
            if is_fresh and rows[0, n, BAR.rhythm_lag] > n:
                rows[0, n, BAR.rhythm_lag] = 0
            for row, lag in zip(rows[:, n], lags, strict=True):
                if row[BAR.echo] >= 0:
                    row[ECHOES] = (row[BAR.echo], lag, row[BAR.echo_shift]) if lag else NO_ECHO
        frames[0, FRAME.upbeat] = max(frames[0, FRAME.upbeat], 0)
        return outline

    def _lag(self, here: int, bar: int, lags: Ints) -> int:
        """An echo of a bar that was left out is an echo of whatever that one echoed."""
        while 0 < lags[bar] < bar:
            bar -= lags[bar]
            if bar in self.placed:
                return here - self.placed[bar]
        return 0


def hidden_rows(count: int) -> Table:
    return np.full((count, len(BAR)), HIDDEN, np.int32)


def local_key_on(degrees: ArrayLike, home: Key) -> Ints:
    """The key on each of these degrees, major or minor as the home scale has it."""
    degrees, scale = np.asarray(degrees), home.transposed(-home.tonic).scale
    return cast(
        Ints,
        degrees + 12 * (np.isin((degrees + 3) % 12, scale) & ~np.isin((degrees + 4) % 12, scale)),
    )


def for_player(rows: Table, instrument: Instrument) -> Table:
    """The rows as they would be if this instrument had played them."""
    if instrument.is_line or not instrument.has_hands:
        had_left = rows[:, BAR.left_notes] > 0
        if instrument.is_line:
            rows[:, BAR.onsets] = np.where(had_left, rows[:, BAR.right_onsets], rows[:, BAR.onsets])
            rows[:, [BAR.bottom, BAR.left_leap]] = rows[:, [BAR.top, BAR.right_leap]]
        rows[:, BAR.right_onsets] = rows[:, BAR.onsets]
        notes = np.where(had_left, HIDDEN, rows[:, BAR.right_notes])
        rows[:, BAR.right_notes] = rows[:, BAR.onsets] if instrument.is_line else notes
        rows[:, [BAR.left_notes, BAR.left_onsets]] = 0
    return rows


def _octaves_into(instrument: Instrument, keys: Ints, is_moved: bool) -> int:
    """The smallest move by octaves that brings these keys well inside the instrument's range.

    A part that `is_moved` goes where the instrument sounds best, wherever its model lay.
    """
    shifts, is_bass = 12 * np.arange(-4, 5), instrument.family == "bass"
    pitches = keys + LOWEST_KEY + shifts[:, None]
    margin = min((instrument.high - instrument.low) // 5, 5)
    outside = np.maximum(instrument.low + margin - pitches, pitches - instrument.high + margin)
    away = (
        0.2 * np.abs(pitches.mean(axis=1) - instrument.middle - (-3 if is_bass else 1))
        if is_moved
        else 0.03 * np.abs(shifts)
    )
    return int(shifts[(np.maximum(outside, 0).mean(axis=1) + away).argmin()])


def _cycled(rows: Table, size: int) -> Table:
    """A period in which this part plays, over and over, after a silent upbeat."""
    plays = np.append(rows[:, BAR.onsets] != 0, np.zeros(PERIOD))
    starts = np.arange(1, len(rows), PERIOD // 2)
    start = starts[np.argmax([plays[bar : bar + PERIOD].sum() for bar in starts])]
    period = rows[start : start + PERIOD].copy()
    period[cells(period[:, BAR.echo_lag] > np.arange(len(period)), ECHOES)] = NO_ECHO
    period[cells(period[:, BAR.rhythm_lag] > np.arange(len(period)), RHYTHM)] = 0
    cycled = period[(np.arange(size) - 1) % len(period)]
    is_new = (cycled[:, BAR.echo] == 0) & (np.arange(size) > len(period))
    cycled[cells(is_new, ECHOES)] = FAINT, len(period), SHIFT_REACH
    cycled[cells((cycled[:, BAR.rhythm_lag] == 0) & (np.arange(size) > len(period)), RHYTHM)] = (
        len(period),
        1,
    )
    cycled[0, COUNTED] = 0
    return cycled

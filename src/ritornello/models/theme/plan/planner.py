"""Drawing a plan for a new piece: a form, filled with the plans of real phrases."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ritornello.models.theme.encoding import tables as at
from ritornello.models.theme.encoding.tables import (
    BAR,
    HIDDEN,
    Table,
)
from ritornello.models.theme.plan.analysis import count_class
from ritornello.models.theme.plan.forms import SectionPlan
from ritornello.models.theme.plan.library import (
    TRAIT,
    PlanLibrary,
)
from ritornello.music.bars import Meter
from ritornello.music.notes import Floats

CANDIDATES = 12
DOMINANT_SEVENTH = 7 + 12 * 2
HARMONY = [BAR.chord, BAR.late_chord, BAR.bass]
ECHOES = [BAR.echo, BAR.echo_lag, BAR.echo_shift]
COUNT_COLUMNS = [BAR.right_notes, BAR.left_notes, BAR.onsets]
NO_ECHO = (0, 0, at.SHIFT_REACH)
LITERAL, CLOSE, VARIED = 5, 4, 3  # levels of echo

# The notes a second, and notes a chord, of the pieces whose plans suit each difficulty.
_DEMANDS = {"easy": (2.5, 1.4), "medium": (6.0, 1.7), "hard": (14.0, 2.1)}


def suiting(
    library: PlanLibrary,
    weights: Floats,
    *,
    meter: Meter | None = None,
    minor: bool | None = None,
    bpm: float | None = None,
    difficulty: str | None = None,
) -> Floats:
    """Weights, lowered for the pieces that are less like what is asked for. None falls to zero."""
    traits = library.traits.astype(float)
    slots, beat = traits[:, TRAIT.bar_slots], traits[:, TRAIT.beat_slots]

    def near(values: Floats, wanted: float, width: float) -> Floats:
        nearness: Floats = 1 / (1 + (np.log(values / wanted) / width) ** 4)
        return nearness

    if meter is None:
        weights = weights * np.where((slots >= 18) & (slots <= 72) & (slots // beat <= 4), 1, 1e-4)
    else:
        wanted = at.SLOTS_PER_QUARTER * np.array([meter.quarters, meter.beat])
        weights = weights * near(slots, wanted[0], 0.4) * np.where(slots == wanted[0], 1, 0.005)
        weights = weights * np.where(beat == wanted[1], 1, 0.01)
    if minor is not None:
        weights = weights * np.where(traits[:, TRAIT.minor] == minor, 1, 1e-4)
    if bpm is not None:
        weights = weights * near(traits[:, TRAIT.bpm], bpm, 0.2)
    if difficulty is not None:
        speed, chords = _DEMANDS[difficulty]
        weights = weights * near(traits[:, TRAIT.notes_per_second], speed, 0.25)
        weights = weights * near(traits[:, TRAIT.chord_size], chords, 0.35)
    return weights / float(weights.sum())


def draw_source(library: PlanLibrary, weights: Floats, bars: int, rng: np.random.Generator) -> int:
    """A piece whose first `bars` make a theme: it sets out from home and comes to rest."""

    def fitness(piece: int) -> float:
        plan, home = library.plan(piece), 12 * int(library.traits[piece, TRAIT.minor])
        theme = plan[:bars]
        rests = (
            theme[-1, BAR.late_chord] % 12 in (0, 7)
            and theme[-1, BAR.onsets] < theme[:, BAR.onsets].max()
        )
        return float(
            4 * np.mean(plan[: at.NEAR, BAR.local_key] == home)
            + (theme[0, BAR.chord] == home)
            + rests
            + (plan[bars % len(plan), BAR.echo_lag] == bars)
            + 3 * np.mean(theme[:, COUNT_COLUMNS].all(axis=1))
            + 3 * (len(plan) > 2 * bars)
        )

    # The mode is drawn first, since minor pieces leave home sooner and would seldom win.
    modes = library.traits[:, TRAIT.minor]
    weights = weights * (modes == rng.choice(modes, p=weights))
    pieces = rng.choice(len(weights), CANDIDATES, p=weights / weights.sum())
    return int(pieces[np.argmax([fitness(piece) + rng.gumbel(0, 0.8) for piece in pieces])])


class Borrower:
    """Hands out the phrases of one real plan in order, and then those of others like it."""

    def __init__(
        self,
        library: PlanLibrary,
        weights: Floats,
        source: int,
        tonic: int,
        minor: bool,
        bar_slots: int,
        rng: np.random.Generator,
    ) -> None:
        self.library, self.rng = library, rng
        self.tonic, self.minor, self.bar_slots = tonic, minor, bar_slots
        alike = weights * library.likeness(library.traits[source])
        self.weights = alike / alike.sum()
        self._open(source, 0)

    def _open(self, source: int, cursor: int) -> None:
        traits, plan = self.library.traits[source], self.library.plan(source)
        register = plan[:, BAR.top : BAR.bottom + 1]
        shift = (self.tonic - int(traits[TRAIT.tonic]) + 6) % 12 - 6
        register[register >= 0] = np.clip(register[register >= 0] + shift, 0, at.REST - 1)
        stretch = self.bar_slots / traits[TRAIT.bar_slots]
        plan[:, COUNT_COLUMNS] = count_class(at.COUNTS[plan[:, COUNT_COLUMNS]] * stretch)
        if traits[TRAIT.minor] != self.minor:
            plan[:, [*HARMONY, BAR.local_key]] = HIDDEN, HIDDEN, HIDDEN, 12 * self.minor
        self.plan = plan
        self.cursor = cursor if cursor < len(self.plan) else 0
        self.placed: dict[int, int] = {}  # where its bars stand in the new piece

    def take(self, first: int, count: int) -> Table:
        """Rows for `count` bars of new music, which will stand from bar `first` on."""
        rows: list[Table] = []
        while len(rows) < count:
            size = min(count - len(rows), at.NEAR)
            if self.placed and self.cursor + size > len(self.plan):
                self._open(int(self.rng.choice(len(self.weights), p=self.weights)), at.NEAR)
            phrase = self.plan[self.cursor : self.cursor + size].copy()
            bars = self.cursor + np.arange(len(phrase))
            echoed = np.array(
                [self.placed.get(bar, HIDDEN) for bar in bars - phrase[:, BAR.echo_lag]]
            )
            self.cursor += len(phrase)
            repeats = (phrase[:, BAR.echo] >= CLOSE) & (phrase[:, BAR.echo_shift] == at.SHIFT_REACH)
            if (
                np.mean(repeats & (echoed >= 0) & (echoed < first)) > 0.3
            ):  # the form decides on returns
                continue
            for bar, row in zip(bars, phrase, strict=True):
                here = self.placed[int(bar)] = first + len(rows)
                there = self.placed.get(bar - row[BAR.echo_lag], here)
                row[ECHOES] = (
                    NO_ECHO if there == here else (row[BAR.echo], here - there, row[BAR.echo_shift])
                )
                rows.append(row)
        return np.array(rows)


def fill_form(parts: Sequence[SectionPlan], borrower: Borrower, rng: np.random.Generator) -> Table:
    """A plan for these sections. Its edges are not marked yet."""
    plan = np.zeros((sum(part.bars for part in parts), len(BAR)), np.int32)
    stated: dict[str, tuple[int, Table]] = {}
    first, in_a_row, joins = 0, 0, []
    for n, part in enumerate(parts):
        in_a_row = in_a_row + 1 if n and part.theme == parts[n - 1].theme else 0
        if part.theme in stated:
            there, rows = stated[part.theme]
            level = VARIED if in_a_row > 1 else CLOSE if part.is_varied else LITERAL
            plan[first : first + part.bars] = echo_of(
                rows[np.arange(part.bars) % len(rows)], first - there, level
            )
            joins.append((first, rows[0, BAR.chord], in_a_row))
        else:
            plan[first : first + part.bars] = rows = shaped(borrower.take(first, part.bars), rng)
            stated[part.theme] = first, rows
        first += part.bars
    for bar, chord, repeated in joins:
        if not repeated:
            lead_home(plan[max(bar - 2, 0) : bar], borrower.minor, to_tonic=chord % 12 == 0)
    return plan


def echo_of(rows: Table, lag: ArrayLike, level: int) -> Table:
    """The plan of a return, which follows the notes that were written, not their own plan."""
    rows = rows.copy()
    rows[:, BAR.echo], rows[:, BAR.echo_lag], rows[:, BAR.echo_shift] = level, lag, at.SHIFT_REACH
    rows[:, HARMONY + COUNT_COLUMNS * (level == LITERAL)] = HIDDEN
    return rows


def shaped(rows: Table, rng: np.random.Generator) -> Table:
    """Give dynamics to a section that has none: a level of its own, arches, more when higher."""
    height = np.where(rows[:, BAR.top] >= 0, rows[:, BAR.top] - rows[:, BAR.top].mean(), 0)
    arch = 2.5 * np.sin(np.pi * (np.arange(len(rows)) % 4 + 0.5) / 4)
    level = rng.uniform(10, 16) + arch + np.clip(0.25 * height, -2, 2)
    rows[:, BAR.level] = np.where(rows[:, BAR.level] < 0, np.round(level), rows[:, BAR.level])
    return rows


def lead_home(rows: Table, minor: bool, *, to_tonic: bool = True) -> None:
    """Turn these last bars of a passage back to the home key, and end them on its dominant."""
    rows[:, BAR.local_key], rows[:, HARMONY] = 12 * minor, HIDDEN
    if to_tonic:
        rows[-1:, ECHOES], rows[-1:, BAR.late_chord] = HIDDEN, DOMINANT_SEVENTH


def close(plan: Table, minor: bool, hands: ArrayLike = (True, True)) -> None:
    """Make the last two bars a perfect cadence, with a last chord in the `hands` that play."""
    lead_home(plan[-2:-1], minor)
    last = plan[-1]
    last[COUNT_COLUMNS] = *np.multiply((3, 2) if np.all(hands) else 1, hands), 1
    last[[*ECHOES, BAR.top, BAR.bottom]] = HIDDEN
    last[[BAR.local_key, *HARMONY]] = 12 * minor, 12 * minor, 12 * minor, 0

"""A small model of chord progressions, counted from the pieces that a new one is to be like.

    p(chord) ∝ p(chord | the one before) · lift(the two before) · lift(its place)

A chord is a degree of its local key, a quality and an inversion. Its place is where it stands in
its phrase: first, last before each kind of cadence, and so on. Chords are drawn from first to last,
each weighed by how well the rest of its phrase can then go on, so a phrase always reaches its
cadence.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import pairwise, takewhile
from typing import NamedTuple, cast

import numpy as np

from ritornello.models.theme.encoding.grid import SLOTS_PER_QUARTER, Bytes, Table
from ritornello.models.theme.encoding.tables import BAR, HIDDEN, SETTING, Stream
from ritornello.models.theme.plan.chord_numbers import (
    CHORD_IDS,
    INVERSIONS,
    QUALITIES,
    START,
    chord_of,
    number_of,
)
from ritornello.models.theme.plan.grammar import fitting_moves, is_in_key, plain_numbers, triads_of
from ritornello.music.cadences import CADENCES
from ritornello.music.chords import Chord
from ritornello.music.keys import MODES, Key
from ritornello.music.notes import Bools, Floats, Ints

STRONG, WEAK, OPENS_PHRASE, OPENS_PIECE, AFTER_ARRIVAL, CADENTIAL = range(6)
PLACES = CADENTIAL + 3 * len(CADENCES)  # the last three chords of each kind of cadence
MOVE_VALUES = {
    "earlier": CHORD_IDS + 1,
    "before": CHORD_IDS + 1,
    "chord": CHORD_IDS,
    "place": PLACES,
    "mode": len(MODES),
}
VOCABULARY = 40  # the commonest chords of a mode
_TEMPLATES = np.array([Chord.of(0, quality).classes for quality in QUALITIES])
_HEAT = 0.75
_UNSHARED = 0.02  # the odds of leaving a key from a chord that the next one lacks


def places_of(starts: Ints, bars: Table, phrases: Table) -> Ints:
    """The place of each chord, given when each begins."""
    places = np.where(np.isin(starts, bars[:, BAR.line]), STRONG, WEAK)
    lines = bars[:, BAR.line]
    for (start, arrival, cadence, _), (end, *_) in pairwise(phrases[1:].tolist()):
        downbeat = lines[min(np.searchsorted(lines, start), len(lines) - 1)]
        opening, last, stop = np.searchsorted(starts, [downbeat, arrival, end - 1], "right") - 1
        places[last + 1 : stop + 1] = AFTER_ARRIVAL
        places[max(opening, 0) : opening + 1] = (
            OPENS_PHRASE if start > phrases[1, 0] else OPENS_PIECE
        )
        for back in range(min(3, max(last - opening, 1)) if last >= 0 else 0):
            places[last - back] = CADENTIAL + 3 * cadence + back
    return places


def moves_of(stream: Stream, first: int, stop: int) -> Bytes:
    """The moves from chord to chord in these bars, sorted, so that their order is lost."""
    chords, bars = stream.chords[1:-1], stream.bars[:-2]
    start, root, tones, bass, _ = chords.T
    places = places_of(start, bars, stream.phrases)
    local = bars[np.searchsorted(bars[:, BAR.line], start, side="right") - 1, BAR.local_key]
    above_root = (tones | tones << 12) >> root.clip(0) & 0xFFF
    # The third and the fifth say most about a chord.
    differences = above_root[:, None] ^ _TEMPLATES
    quality = (np.bitwise_count(differences) + np.bitwise_count(differences & 0b11011000)).argmin(1)
    inversion = np.digitize((bass - root) % 12, [3, 6, 9]) % INVERSIONS
    numbers = ((root - local) % 12 * len(QUALITIES) + quality) * INVERSIONS + inversion
    is_home = local == 12 * stream.setting[SETTING.minor]
    mode = np.where(is_home, stream.setting[SETTING.mode], local // 12)
    earlier = []
    for back in (2, 1):
        goes_on = (np.roll(local, back) == local) & (np.roll(root, back) >= 0)
        goes_on[:back] = False
        earlier.append(np.where(goes_on, np.roll(numbers, back), START))
    is_kept = (root >= 0) & (local >= 0) & (start >= bars[first, BAR.line] - 2 * SLOTS_PER_QUARTER)
    is_kept &= start < stream.bars[stop, BAR.line]
    moves = np.column_stack([*earlier, numbers, places, mode])[is_kept]
    return cast(Bytes, moves[np.lexsort(moves.T)].astype(np.uint8))


class Habits:
    """How chords go in one mode. Its states are the `chords` and then, last, no chord yet."""

    def __init__(self, moves: Bytes, weights: Floats, mode: int) -> None:
        scale = Key.of(0, mode=MODES[mode]).scale
        floor = np.zeros(CHORD_IDS)
        floor[[number_of(*triad) for triad in triads_of(mode).items() if triad[1] != "dim"]] = 1
        if MODES[mode] in ("major", "minor"):
            floor[[number_of(7), number_of(7, "7")]] = 1
        floor[number_of(0, triads_of(mode)[0].replace("dim", "m"))] = 3
        own = moves[:, -1] == mode
        (earlier, before, chord, place, _), weights = moves[own].T, weights[own]
        # Weights count as so many observations as there are pieces' worth of them.
        weights = weights * min(weights.sum() / (weights @ weights + 1e-300), 1e30)
        plain = plain_numbers(np.bincount(chord, weights, CHORD_IDS) + floor, mode)
        earlier, before, chord = plain[earlier], plain[before], plain[chord]
        counts = np.bincount(chord, weights, CHORD_IDS + 1)[:-1] + floor
        ranked = np.argsort(-counts - 1e9 * floor, kind="stable")[:VOCABULARY]
        numbers = ranked[counts[ranked] > 0]
        size, self.chords = len(numbers), [chord_of(int(number)) for number in numbers]
        self.usual = counts[numbers] / counts[numbers].sum()
        state = np.full(CHORD_IDS + 1, size)
        state[numbers] = np.arange(size)

        def counted(context: Ints, contexts: int, prior: Floats, strength: float) -> Floats:
            cells = context.astype(int) * (size + 1) + state[chord]
            seen = np.bincount(cells, weights, contexts * (size + 1)).reshape(-1, size + 1)[:, :-1]
            shares: Floats = (seen + strength * prior) / (
                seen.sum(axis=1, keepdims=True) + strength
            )
            return shares

        self.after = counted(state[before], size + 1, self.usual, 3)
        pairs = state[earlier] * (size + 1) + state[before]
        backoff = np.tile(self.after, (size + 1, 1))
        self.after_two = (counted(pairs, (size + 1) ** 2, backoff, 10) / backoff).reshape(
            size + 1, -1, size
        )
        self.at_place = counted(place, PLACES, self.usual, 3) / self.usual
        self.after[np.arange(size), np.arange(size)] *= 0.1
        self.after[:-1] *= fitting_moves(self.chords, self.usual, mode)
        self.is_in_key = np.array([is_in_key(chord, mode) for chord in self.chords])
        self.after[-1] *= self.is_in_key + 1e-3
        self.after /= self.after.sum(axis=1, keepdims=True)
        roots, basses = np.array([(chord.root, chord.bass) for chord in self.chords]).T
        tonic, upright = roots == 0, roots == basses
        is_major = np.array([4 in chord.steps for chord in self.chords])
        home = (
            tonic
            & (is_major == (scale[2] == 4))
            & [c == c.triad or c.bass != 0 for c in self.chords]
        )
        leads = (roots == 7) & is_major if mode < 2 else np.isin(roots, (7, 10, 1, 5))
        # What a cadence is, whatever was counted: its last chord, and the one before.
        for name, last, second_last in (
            ("half", leads & upright, roots != 7),
            ("deceptive", np.isin(roots, (8, 9)) & upright, leads),
            ("plagal", home & upright, roots == 5),
            ("imperfect", home, leads),
            ("perfect", home & upright, leads & upright),
        ):
            row = CADENTIAL + 3 * CADENCES.index(name)
            self.at_place[row : row + 2] *= np.array([last, second_last]) + np.array(
                [[1e-9], [1e-3]]
            )
        # The tonic stands over its fifth only on the way to a cadence's dominant.
        is_six_four, is_before_dominant = numbers % INVERSIONS == 2, np.zeros(PLACES, bool)
        is_before_dominant[
            [CADENTIAL + 3 * CADENCES.index("half") + 1, *range(PLACES - 4, PLACES, 3)]
        ] = 1
        self.at_place[np.ix_(~is_before_dominant, is_six_four)] *= 1e-3
        self.at_place[OPENS_PIECE] *= home * upright + 1e-3


class Span(NamedTuple):
    """The time of one chord that is to be chosen."""

    local_key: int  # its tonic above the home key's
    mode: int
    place: int
    same_as: int = HIDDEN  # an earlier span
    fit: Callable[[Sequence[Chord]], Floats] | None = None
    """How well each of some chords goes with what is given here."""
    stay: float = 0.0  # the chance that the chord before holds on
    is_plain: bool = False  # its chord is to be one of the key's own


def _lift(habits: Habits, span: Span) -> Floats:
    """What its place adds to a new chord's chances, and so not to those of one that holds on."""
    return cast(
        Floats, np.maximum(habits.at_place[span.place], 1 if span.place >= OPENS_PHRASE else 0.05)
    )


class Progressions:
    def __init__(self, moves: Bytes, weights: Floats) -> None:
        is_used = weights > 1e-5 * weights.max(initial=0)
        self.habits = cache(partial(Habits, moves[is_used], weights[is_used]))
        self.chords = cache(self._chords)

    def _chords(self, local_key: int, mode: int) -> list[Chord]:
        return [chord.transposed(local_key) for chord in self.habits(mode).chords]

    def _pivots(self, local_key: int, mode: int, next_key: int, next_mode: int) -> Bools:
        """Which chords of a key the next key has too, so that they lead from one to the other."""
        chords = self.chords(local_key, mode)
        return np.array([is_in_key(chord.transposed(-next_key), next_mode) for chord in chords])

    def draw(
        self, spans: Sequence[Span], rng: np.random.Generator, heat: float = _HEAT
    ) -> list[Chord]:
        """A chord for each span, counted from the home key's tonic."""
        odds = []
        for span in spans:
            fit = span.fit(self.chords(span.local_key, span.mode)) if span.fit else 1
            habits = self.habits(span.mode)
            odds.append(
                habits.at_place[span.place] * fit * (habits.is_in_key + 1e-3) ** span.is_plain
            )
        for own, (span, following) in zip(odds, pairwise(spans), strict=False):
            if span[:2] != following[:2]:
                own *= self._pivots(*span[:2], *following[:2]) + _UNSHARED
        chosen: list[Chord] = []
        for n, span in enumerate(spans):
            habits, options = self.habits(span.mode), self.chords(span.local_key, span.mode)
            if span.same_as >= 0:
                chosen.append(chosen[span.same_as])
                continue
            earlier, before = (
                options.index(chosen[m]) if m >= 0 and chosen[m] in options else -1
                for m in (n - 2, n - 1)
            )
            chances = (1 - span.stay) * habits.after[before] * habits.after_two[earlier, before]
            chances[before] += span.stay * (before >= 0) / _lift(habits, span)[before]
            chances = (chances * odds[n]) ** (1 / heat)
            chances = chances * self._onward(spans, odds, chosen, n, heat) + 1e-300
            chosen.append(options[rng.choice(len(options), p=chances / chances.sum())])
        return chosen

    def _onward(
        self, spans: Sequence[Span], odds: list[Floats], chosen: list[Chord], n: int, heat: float
    ) -> Floats:
        """For each chord that span `n` could have, how well the next few in its key can follow."""
        habits, options = self.habits(spans[n].mode), self.chords(*spans[n][:2])
        later = list(
            takewhile(lambda m: spans[m][:2] == spans[n][:2], range(n + 1, min(n + 6, len(spans))))
        )
        onward = np.ones(len(options))
        for m in reversed(later):
            source = spans[m].same_as
            known = chosen[source] if 0 <= source < n else None
            fits = (
                odds[m] ** (1 / heat) if known is None else [(c == known) + 1e-9 for c in options]
            )
            after = (1 - spans[m].stay) * habits.after[:-1]
            after += np.diag(spans[m].stay / _lift(habits, spans[m]))
            onward = after ** (1 / heat) @ (onward * fits)
            onward /= onward.max() + 1e-300
        return onward

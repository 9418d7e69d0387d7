"""Chords for a given tune: the best path through what the chord network hears in it.

A path is scored in nats, by the network's chances of each triad and of each change, the habits of
the progression model, the cadences, a hymnal's rules if it is a hymn, and a little chance. Sevenths
are added to the triads afterwards.
"""

from collections.abc import Collection

import numpy as np

from ritornello.models.theme.encoding.grid import SLOTS_PER_QUARTER, Table
from ritornello.models.theme.encoding.tables import BAR, EVENT, PHRASE, SETTING, Stream
from ritornello.models.theme.plan import triads
from ritornello.models.theme.plan.beats import Beats, opening_bar
from ritornello.models.theme.plan.chord_network import chord_chances
from ritornello.models.theme.plan.chord_numbers import chord_of
from ritornello.models.theme.plan.harmony import as_timeline
from ritornello.models.theme.plan.lending import CLOSE, LITERAL
from ritornello.models.theme.plan.progressions import Progressions
from ritornello.music.notes import Floats, Ints
from ritornello.music.paths import cheapest_path

# The first of these styles that is asked for gives the network's manners.
MANNERS_OF_STYLES = {
    "fiddle": ("published", "fiddle"),
    "standard": ("published", "standard"),
    "game": ("game",),
    **dict.fromkeys(("piano", "song", "choir", "chamber", "quartet", "orchestra"), ("classical",)),
}
USUAL, MOVES = 0.2, 0.1  # the weights of the progression model's chords, and of its moves
CHANGES = 0.3  # the weight of the network's odds of a change
IN_BAR, IN_HYMN, NEW_BASS = -0.2, 0.4, 0.6  # what a change earns; a hymn's may be of the bass alone
CADENCE, HYMN_CADENCE, HOME = 0.8, 2.5, 3.0
HEAT = 0.25


def chords_under(
    tune: Stream,
    progressions: Progressions,
    rng: np.random.Generator,
    *,
    is_hymn: bool,
    styles: Collection[str] = (),
) -> Table:
    """At most one for each half bar; in a hymn, one for each note on a beat.

    A passage that returns has the same again. With no `styles`, they are a lead sheet's.
    """
    asked = (manners for style, manners in MANNERS_OF_STYLES.items() if style in styles)
    manners = ("hymn",) if is_hymn else next(asked, ("published",))
    beats, habits = Beats.of(tune), progressions.habits(int(tune.setting[SETTING.mode]))
    starts = _hymn_starts(tune, beats) if is_hymn else _half_bars(tune, beats)
    first, sources = beats.at(starts), _sources(tune, starts)
    chances, change = chord_chances(tune, beats, manners)
    chances = _pooled(_in_spans(chances, first), sources)
    usual, moves = triads.habits_of(habits)
    # Chance leans one way for a whole bar, or it would add changes as well as choose chords.
    luck = rng.gumbel(size=(len(tune.bars), len(triads.ROOT)))[beats.bar[first[sources]]]
    heard = triads.gathered(chances, in_root_position="published" in manners)
    scores = np.log(heard + 1e-9) + USUAL * usual + HEAT * luck
    earned = IN_HYMN if is_hymn else IN_BAR * (beats.place[first] > 0)
    switches = CHANGES * _pooled(change[first], sources) + earned
    steps = MOVES * moves + switches[:, None, None] * triads.IS_CHANGE
    _favour_cadences(tune, starts, scores, steps, HYMN_CADENCE if is_hymn else CADENCE)
    if is_hymn:
        sung = _degrees(tune)[np.searchsorted(tune.events[EVENT.time], starts)]
        scores -= triads.HYMN_PRICES[sung]
        steps[1:] += NEW_BASS - triads.bass_prices(sung)

    path = cheapest_path(-scores, -steps)
    # Returns are then held to what their sources got, and the spans around them adjust.
    is_tied = np.bincount(sources)[sources] > 1
    scores[is_tied] += 1e3 * np.eye(len(triads.ROOT))[path[sources[is_tied]]]
    path = cheapest_path(-scores, -steps)
    changes = np.flatnonzero(np.diff(path, prepend=-1))
    numbers = triads.with_sevenths(
        path[changes], np.add.reduceat(chances, changes), habits, must_resolve=is_hymn
    )
    return as_timeline(starts[changes].tolist(), list(map(chord_of, numbers.tolist())))


def _degrees(tune: Stream) -> Ints:
    degrees: Ints = (tune.events[EVENT.key] - tune.setting[SETTING.tonic]) % 12
    return degrees


def _favour_cadences(
    tune: Stream, starts: Ints, scores: Floats, steps: Floats, weight: float
) -> None:
    closes = np.searchsorted(starts, tune.phrases[1:-1, PHRASE.arrival], "right") - 1
    closes = np.union1d(closes[closes > 0], len(starts) - 1)
    steps[closes] += weight * triads.CADENCES
    scores[closes] -= weight * ~triads.IS_RESTFUL
    is_home = triads.IS_RESTFUL & (triads.ROOT == 0) & (tune.setting[SETTING.minor] == triads.KIND)
    scores[-1] += HOME * is_home * triads.HOLDS[_degrees(tune)[-1]]
    scores[0] += weight / 2 * is_home


def _hymn_starts(tune: Stream, beats: Beats) -> Ints:
    time = tune.events[EVENT.time]
    starts: Ints = np.union1d(time[np.isin(time, beats.start)], time[0]).astype(int)
    return starts


def _half_bars(tune: Stream, beats: Beats) -> Ints:
    """From after the upbeat to the last note, which may come an eighth early."""
    time, length = tune.events[[EVENT.time, EVENT.length], -1]
    last = time + min(length - 1, SLOTS_PER_QUARTER // 2)
    is_start = ((beats.place == 0) | beats.is_middle) & (beats.start <= last)
    is_start &= beats.bar >= min(opening_bar(tune), beats.bar[is_start][-1])
    starts: Ints = beats.start[is_start]
    return starts


def _in_spans(chances: Floats, first: Ints) -> Floats:
    """The mean over each span's beats. The last span is taken at its first beat."""
    sums = np.add.reduceat(chances[: first[-1] + 1], first)
    means: Floats = sums / sums.sum(axis=1, keepdims=True)
    return means


def _sources(tune: Stream, starts: Ints) -> Ints:
    """For each span, the first with the same music: itself, unless it is in a passage that returns.

    The end of a return is free to lead somewhere new, and so is the end of the tune.
    """
    line, echo, lag, shift = tune.bars[:, [BAR.line, BAR.echo, BAR.echo_lag, BAR.echo_shift]].T
    lag = lag * ((echo >= CLOSE) & (shift % 12 == 0) & (lag >= 4))
    bar = np.searchsorted(line, starts, "right") - 1
    goes_on = (lag[bar + 1] == lag[bar]) | ((lag[bar - 1] == lag[bar]) & (starts == line[bar]))
    then = starts - line[bar] + line[bar - lag[bar]]
    returns = goes_on & (echo[bar] == LITERAL) & np.isin(then, starts)
    returns[-2:] = False
    sources = np.arange(len(starts))
    for span in np.flatnonzero(returns):
        sources[span] = sources[np.searchsorted(starts, then[span])]
    return sources


def _pooled(values: Floats, groups: Ints) -> Floats:
    """Each row becomes the mean of its group."""
    sums = np.zeros_like(values)
    np.add.at(sums, groups, values)
    means: Floats = (sums[groups].T / np.bincount(groups)[groups]).T
    return means

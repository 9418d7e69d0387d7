"""Giving a plan its chords, and bringing its echoes into line with them."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ritornello.models.theme.encoding.chords import chord_row
from ritornello.models.theme.encoding.grid import Table
from ritornello.models.theme.encoding.tables import (
    BAR,
    CHORD,
    DRUMS,
    ECHOES,
    HIDDEN,
    NO_ECHO,
    PHRASE,
    SETTING,
    SHIFT_REACH,
    SOLO,
    TUNE,
    Stream,
    cells,
    timeline,
)
from ritornello.models.theme.plan.lending import CLOSE, FAINT, LITERAL
from ritornello.models.theme.plan.library import FRAME
from ritornello.models.theme.plan.progressions import Progressions, Span, places_of
from ritornello.music.cadences import CADENCES, name_cadence
from ritornello.music.chords import Chord
from ritornello.music.keys import Key
from ritornello.music.notes import Floats, Ints

_THEME_DRAFTS = 8
HALFWAY = HIDDEN
"""In place of a bar's changes: one chord for each half."""


def drawn_chords(
    frame: Stream,
    frames: Table,
    progressions: Progressions,
    rng: np.random.Generator,
    *,
    shares_upbeat: bool = False,
    fit: Callable[[Sequence[Chord]], Floats] | None = None,
    theme_end: int = 0,
) -> Table:
    """Chords that change and come back where the outline's do.

    If the parts share the upbeat, its chord comes back with its section. `fit` weighs any chord.
    Those before `theme_end` are the best balanced of a few draws.
    """
    bars, phrases = frame.bars[:-2], frame.phrases
    length, beat = bars[-1, [BAR.length, BAR.beat]]
    beats = -(-length // beat)
    times = (bars[:, [BAR.line]] + beat * np.arange(beats)).ravel()
    bits = np.where(
        frames[:, FRAME.changes] == HALFWAY, 1 | 1 << (beats + 1) // 2, frames[:, FRAME.changes]
    )
    changes = bits[:, None] >> np.arange(beats) & 1
    changes[
        (frames[:, FRAME.upbeat] >= 0) | (np.diff(bars[:, BAR.local_key], prepend=-1) != 0), 0
    ] = 1
    changes, lags = changes.ravel(), beats * np.repeat(frames[:, FRAME.chords_lag], beats)
    for _, arrival, cadence, _ in phrases[1:-1]:
        at = np.searchsorted(times, arrival, side="right") - 1
        if cadence and not changes[max(at - beats + 1, 0) : at + 1].any():
            changes[at - at % beats] = 1
    for bar in np.flatnonzero(frames[:, FRAME.upbeat] > 0) if shares_upbeat else ():
        lag = frames[bar, FRAME.chords_lag]
        if lag and frames[bar - lag, FRAME.upbeat] == frames[bar, FRAME.upbeat]:
            lags[beats * bar + frames[bar, FRAME.upbeat] // -beat : beats * bar] = beats * lag

    opening = beats * int((frames[:, FRAME.upbeat] >= 0).argmax())
    span_of = np.zeros(len(times), int)
    starts, sources = [int(times[opening])], [HIDDEN]
    for at in range(opening + 1, len(times)):
        source = span_of[at - lags[at]] if lags[at] else HIDDEN
        if source != sources[-1] or (source < 0 and changes[at]):
            starts.append(int(times[at]))
            sources.append(source)
        span_of[at] = len(starts) - 1
    spans = spans_at(np.array(starts), frame)
    spans = [s._replace(same_as=n, fit=fit) for s, n in zip(spans, sources, strict=True)]
    if count := int(np.searchsorted(starts, theme_end)):
        themes = [progressions.draw(spans[:count], rng) for _ in range(_THEME_DRAFTS)]
        theme = min(themes, key=partial(_imbalance, np.diff(starts[:count], append=theme_end)))
        spans[:count] = [
            span._replace(fit=partial(_being, chord))
            for span, chord in zip(spans, theme, strict=False)
        ]
    chords = progressions.draw(spans, rng)
    if shares_upbeat:
        starts[0] = int(phrases[1, PHRASE.start])
    return as_timeline(starts, chords)


def _imbalance(lengths: Ints, chords: Sequence[Chord]) -> float:
    """A theme that sets out its key has more tonic than dominant, and visits the subdominant."""
    roots, basses = np.array([(chord.root, chord.bass) for chord in chords]).T
    tonic, dominant, subdominant = (
        lengths[kind].sum() / lengths.sum()
        for kind in (
            (roots == 0) & (basses != 7),
            (basses == 7) | np.isin(roots, (7, 11)),
            [bool(chord.classes & 0b1100000000) and chord.root != 7 for chord in chords],
        )
    )
    return float(max(0.4 - tonic, 0) + max(dominant - 0.3, 0) + 2 * max(0.15 - subdominant, 0))


def _being(chord: Chord, chords: Sequence[Chord]) -> Floats:
    return np.add([other == chord for other in chords], 1e-30)


def spans_at(starts: Ints, frame: Stream) -> list[Span]:
    """The key and the place in its phrase of a chord at each of these times."""
    bars, setting = frame.bars[:-2], frame.setting
    local = bars[np.searchsorted(bars[:, BAR.line], starts, side="right") - 1, BAR.local_key]
    modes = np.where(local == 12 * setting[SETTING.minor], setting[SETTING.mode], local // 12)
    places = places_of(starts, bars, frame.phrases)
    # A piece sets out in its key, and a key is not left on a chord that has yet to resolve.
    is_plain = (starts < starts[0] + 2 * bars[-1, BAR.length]) | (np.diff(local, append=-1) != 0)
    columns = local % 12, modes, places, is_plain
    return [
        Span(key, mode, place, is_plain=plain)
        for key, mode, place, plain in zip(*(column.tolist() for column in columns), strict=True)
    ]


def as_timeline(starts: Sequence[int], chords: Sequence[Chord]) -> Table:
    changes = (n for n, chord in enumerate(chords) if not n or chord != chords[n - 1])
    return timeline(CHORD, [chord_row(starts[n], chords[n], 0) for n in changes])


def under_chords(frame: Stream, chords: Table, key: Key) -> Stream:
    """The frame with chords that are given, and the cadences that those make."""
    bars, phrases, home = frame.bars.copy(), frame.phrases.copy(), key.transposed(-key.tonic)
    bars[:-2, BAR.local_key] = 12 * key.minor
    for phrase in phrases[1:-1]:
        row = np.searchsorted(chords[:, CHORD.start], phrase[PHRASE.arrival], side="right") - 1
        before, last = (
            Chord(root, tones, bass) if root >= 0 else None
            for _, root, tones, bass, _ in chords[[max(row - 1, 0), row]].tolist()
        )
        cadence, goal = name_cadence(before, last, last.root if last else 0, home)
        phrase[[PHRASE.cadence, PHRASE.goal]] = CADENCES.index(cadence), goal.tonic
    return frame._replace(bars=bars, chords=chords, phrases=phrases)


def reconcile(part: Stream, first: int = 0) -> None:
    """A bar that echoes one under other chords can only take its figure along with the root."""
    bars, role = part.bars[:-2], part.setting[SETTING.role]
    echoing = np.flatnonzero((bars[:, BAR.echo] > 0) & (np.arange(len(bars)) >= first))
    sources = echoing - bars[echoing, BAR.echo_lag]
    is_lost = (sources < 0) | (bars[sources, BAR.length] != bars[echoing, BAR.length])
    is_lost |= (bars[sources, BAR.onsets] == 0) != (bars[echoing, BAR.onsets] == 0)
    bars[cells(echoing[is_lost], ECHOES)] = NO_ECHO
    echoing, sources = echoing[~is_lost], sources[~is_lost]
    if role == DRUMS:
        return
    times = bars[:, [BAR.line]] + bars[:, [BAR.length]] * np.arange(6) // 6
    chords = part.chords[np.searchsorted(part.chords[:, CHORD.start], times, side="right") - 1]
    now, then = chords[echoing], chords[sources]
    agrees = (now[..., CHORD.tones] == then[..., CHORD.tones]) | (now[..., CHORD.root] < 0)
    # The last sixth of a bar may belong to the next phrase's upbeat.
    is_same = agrees[:, :-1].all(axis=1) if role in (SOLO, TUNE) else agrees.all(axis=1)
    moves = (now[..., CHORD.root] - then[..., CHORD.root] + 6) % 12 - 6
    is_sequence = ((moves == moves[:, :1]) & (now[..., CHORD.kind] == then[..., CHORD.kind])).all(
        axis=1
    )
    level, shift = bars[echoing, BAR.echo], bars[echoing, BAR.echo_shift] - SHIFT_REACH
    stays = (shift % 12 == 0) & (role in (SOLO, TUNE))  # a tune may return under new chords
    most = np.where(
        is_same, np.where(shift % 12, FAINT, LITERAL), np.where(is_sequence & ~stays, CLOSE, FAINT)
    )
    bars[echoing, BAR.echo] = np.minimum(level, most)
    kept = np.where(shift % 12, 0, shift)
    bars[echoing, BAR.echo_shift] = SHIFT_REACH + np.where(is_same | stays, kept, moves[:, 0])

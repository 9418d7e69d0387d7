"""A plain groove, for a band that takes after nobody's own drummer."""

import numpy as np

from ritornello.models.theme.encoding.events import in_order
from ritornello.models.theme.encoding.grid import Table
from ritornello.models.theme.encoding.tables import BAR, EVENT
from ritornello.models.theme.plan.lending import FAINT
from ritornello.music.notes import LOWEST_KEY, Ints

_KICKS, _SNARES, _CYMBALS = (
    np.array(sounds) - LOWEST_KEY
    for sounds in ((36, 35), (38, 37, 39, 40), (42, 44, 46, 51, 53, 59))
)
_CRASHES = np.array([49, 52, 55, 57]) - LOWEST_KEY


def _backbeats(bar: Table) -> Ints:
    beats = np.arange(0, bar[BAR.length], bar[BAR.beat])
    return beats[1::2] if len(beats) % 2 == 0 else beats[1:][-1:]


def unsteadiness(strokes: Table, bar: Table) -> float:
    """Under 1. A plain groove has a kick on the first beat, a backbeat, and an even cymbal."""
    place, sound = strokes[EVENT.time] - bar[BAR.line], strokes[EVENT.key]
    kicks, snares, cymbals = (place[np.isin(sound, kind)] for kind in (_KICKS, _SNARES, _CYMBALS))
    wrong = 2 * (0 not in kicks) + len(np.setxor1d(snares, _backbeats(bar))) + len(kicks[4:])
    wrong += len(set(np.diff(np.unique(cymbals)).tolist())) or 5
    wrong += len(place) - len(kicks) - len(snares) - len(cymbals) + len(np.unique(sound)[4:])
    return 0.99 * float(np.tanh(wrong / 20))


def with_backbeat(strokes: Table, bars: Table, stop: int) -> Table:
    """Up to `stop`, each bar has its kick and its backbeat, and no stray snares or crashes.

    A fill keeps to the second half of its bar, after the groove of the bar before.
    """
    kept, loudness = (
        [strokes[:, strokes[EVENT.time] >= stop]],
        strokes[EVENT.loudness].max(initial=0),
    )
    snares = strokes[EVENT.key, np.isin(strokes[EVENT.key], _SNARES)]
    snare = np.bincount(snares).argmax() if len(snares) else _SNARES[0]
    before = strokes[:, :0]
    for bar in bars[:-2]:
        line, half = bar[BAR.line], bar[BAR.length] // bar[BAR.beat] // 2 * bar[BAR.beat]
        own = strokes[
            :,
            slice(*np.searchsorted(strokes[EVENT.time], [line, min(line + bar[BAR.length], stop)])),
        ].copy()
        own[EVENT.time] -= line
        if bar[BAR.echo] == FAINT and before.size:
            own = np.hstack([before[:, before[EVENT.time] < half], own[:, own[EVENT.time] >= half]])
        elif own.size:
            is_opening = (own[EVENT.time] == 0) & (bar[BAR.echo] == 0)
            own = own[
                :,
                ~np.isin(own[EVENT.key], _SNARES)
                & (is_opening | ~np.isin(own[EVENT.key], _CRASHES)),
            ]
            has_kick = np.isin(own[EVENT.key, own[EVENT.time] == 0], _KICKS).any()
            added = [(time, snare) for time in _backbeats(bar)] + [(0, _KICKS[0])] * (not has_kick)
            rows = np.array([(*stroke, 1, 0, loudness, 0) for stroke in added], np.int32)
            own = np.hstack([own, rows.reshape(-1, len(EVENT)).T])
        before = own.copy()
        own[EVENT.time] += line
        kept.append(own[:, own[EVENT.time] < stop])
    return in_order(np.hstack(kept))

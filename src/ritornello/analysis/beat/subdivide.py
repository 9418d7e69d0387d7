"""Which subdivision of its beat each onset was meant for."""

import numpy as np

from ritornello.analysis.beat.network import PHASES, Hearing, is_compound
from ritornello.music.bars import Meter
from ritornello.music.notes import Floats
from ritornello.music.paths import cheapest_path

# Parts to the beat, and what each costs in nats. A plain beat is a quarter, a dotted one 3 eighths.
_PLAIN = {1: 0.0, 2: 0.3, 3: 1.6, 4: 1.0, 6: 3.0, 8: 3.5}
_DOTTED = {1: 0.0, 3: 0.3, 6: 1.3, 2: 2.5, 12: 4.0}
_CHANGE_OF_FEEL = 1.5  # from twos to threes or back
_SHARED_PLACE = 2.5  # an ornament or a rolled chord: two onsets on one subdivision
_SPREAD_SECONDS, _SPREAD_BEATS = 0.015, 0.035
_HEARING_WEIGHT = 0.3


def subdivide(seconds: Floats, hearing: Hearing, beats: Floats, meter: Meter) -> Floats:
    """Each onset's place, in beats from the first, under one division for each beat."""
    options = _DOTTED if is_compound(meter) else _PLAIN
    parts = np.array(list(options))[:, None]
    played = np.interp(seconds, beats, np.arange(len(beats)))
    beat = np.minimum(played.astype(int), len(beats) - 2)
    places = np.round(played * parts) / parts  # [divisions, onsets]
    spread = _SPREAD_BEATS + _SPREAD_SECONDS / np.diff(beats)[beat]
    heard = hearing.phase[np.arange(len(beat)), np.round(places * PHASES).astype(int) % PHASES]
    misfit = 0.5 * ((places - played) / spread) ** 2 - _HEARING_WEIGHT * heard
    shared = np.diff(places, axis=1) == 0
    early = places[:, :-1] == beat[1:]  # rounded up to the next beat: the earlier one's doing
    misfit[:, 1:] += _SHARED_PLACE * (shared & ~early)
    misfit[:, :-1] += _SHARED_PLACE * (shared & early)
    costs = np.stack([np.bincount(beat, row) for row in misfit], axis=1) + list(options.values())
    change = (
        _CHANGE_OF_FEEL * ((parts % 3 == 0) != (parts.T % 3 == 0)) * (parts > 1) * (parts.T > 1)
    )
    meant: Floats = places[cheapest_path(costs, change)[beat], np.arange(len(beat))]
    return meant

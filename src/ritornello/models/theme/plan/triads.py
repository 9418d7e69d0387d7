"""The triads that a harmonization chooses among, as tables. Pitches count from the tonic.

They are the major, minor and diminished one on each root, in root position and first inversion.
"""

import numpy as np

from ritornello.models.theme.plan.chord_numbers import CHORD_IDS, INVERSIONS, QUALITIES, chord_of
from ritornello.models.theme.plan.progressions import Habits
from ritornello.music.notes import Floats, Ints

MAJOR, MINOR, DIMINISHED = range(3)
ROOT, KIND, IS_INVERTED = np.indices((12, 3, 2)).reshape(3, -1)
_THIRD, _FIFTH = (ROOT + 3 + (KIND == MAJOR)) % 12, (ROOT + 7 - (KIND == DIMINISHED)) % 12
_BASS = np.where(IS_INVERTED, _THIRD, ROOT)
_DEGREES = np.arange(12)[:, None]
HOLDS = (_DEGREES == ROOT) | (_DEGREES == _THIRD) | (_DEGREES == _FIFTH)  # [degree, triad]
IS_RESTFUL = (KIND != DIMINISHED) & (IS_INVERTED == 0)
IS_CHANGE = (ROOT[:, None] != ROOT) | (KIND[:, None] != KIND)  # [from, to], as are the moves below

_ROOTS, _QUALITIES, _INVERSIONS = np.indices((12, len(QUALITIES), INVERSIONS)).reshape(3, -1)
_KINDS = np.array([{"m": MINOR, "m7": MINOR, "dim": DIMINISHED}.get(q, MAJOR) for q in QUALITIES])
_TRIAD_OF = 6 * _ROOTS + 2 * _KINDS[_QUALITIES] + (_INVERSIONS == 1)  # for each chord number
_NUMBERS = {chord_of(number): number for number in range(CHORD_IDS)}


def _cadences() -> Floats:
    """How well each move closes a phrase: in any key from its dominant, or else in the home key."""
    before, leads = ROOT[:, None], (KIND == MAJOR)[:, None]
    authentic = leads & ((before - ROOT) % 12 == 7)
    half = (ROOT == 7) & (KIND == MAJOR) & (before != 7)
    plagal = (before == 5) & (ROOT == 0)
    deceptive = leads & (before == 7) & (ROOT + (KIND == MAJOR) == 9)
    firm = 1 - 0.3 * IS_INVERTED[:, None]
    closes = np.maximum(authentic * firm, 0.7 * half + 0.5 * (plagal | deceptive))
    restful: Floats = closes * IS_RESTFUL
    return restful


CADENCES = _cadences()
HYMN_PRICES = (
    50 * ~HOLDS
    - 0.7 * IS_INVERTED  # the likeliest path would have fewer than a hymnal has
    + 6 * ((KIND == DIMINISHED) & (IS_INVERTED == 0))
    + 2 * ((_DEGREES == _BASS) & (KIND == MAJOR) & (IS_INVERTED == 1))  # it doubles a major third
)
"""[the tune's degree, triad]"""


def bass_prices(sung: Ints) -> Floats:
    """[move, from, to]: for a bass in octaves or fifths with the tune, or one that leaps badly."""
    above = (sung[:, None] - _BASS) % 12
    perfect = np.where((above == 0) | (above == 7), above, np.nan)
    is_parallel = (perfect[:-1, :, None] == perfect[1:, None]) & (np.diff(sung) != 0)[:, None, None]
    leap = abs((_BASS[:, None] - _BASS + 6) % 12 - 6)
    leaves_third = IS_INVERTED[:, None] * IS_CHANGE * (leap > 2)
    prices: Floats = 8.0 * is_parallel + 2 * (leap == 6) + 0.7 * leaves_third
    return prices


def gathered(chances: Floats, *, in_root_position: bool) -> Floats:
    """[span, chord number] to [span, triad]."""
    sums: Floats = chances @ np.eye(len(ROOT))[_TRIAD_OF - _TRIAD_OF % 2 * in_root_position]
    return sums


def habits_of(habits: Habits) -> tuple[Floats, Floats]:
    """In nats: how usual each triad is, and how much likelier each one makes the next."""
    member = np.eye(len(ROOT))[_TRIAD_OF[[_NUMBERS[chord] for chord in habits.chords]]]
    usual = habits.usual @ member
    pairs = member.T @ (habits.usual[:, None] * habits.after[:-1]) @ member
    lift = (pairs + 1e-3) / (np.outer(usual, usual) + 1e-3)
    return np.log(usual + 0.01), np.log(lift) * IS_CHANGE


def with_sevenths(path: Ints, chances: Floats, habits: Habits, *, must_resolve: bool) -> Ints:
    """The number of each triad, or of a seventh chord on it if that is the likelier.

    A seventh resolves if the next root is a fifth lower.
    """
    shape = 12, len(QUALITIES), INVERSIONS
    usual = np.bincount([_NUMBERS[chord] for chord in habits.chords], habits.usual, CHORD_IDS)
    odds = chances.reshape(-1, *shape).sum(axis=-1) * np.sqrt(usual.reshape(shape).sum(-1) + 0.005)
    fits = (KIND[path, None] == _KINDS) & (np.array(QUALITIES) != "sus4")
    if must_resolve:
        resolves = np.diff(ROOT[path], append=ROOT[path[-1]]) % 12 == 5
        fits &= resolves[:, None] | ["7" not in quality for quality in QUALITIES]
    quality = np.where(fits, odds[np.arange(len(path)), ROOT[path]], -1).argmax(axis=1)
    return np.ravel_multi_index((ROOT[path], quality, IS_INVERTED[path]), shape)

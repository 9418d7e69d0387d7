"""What a harmony teacher would keep of the chords that were counted. Pitches count from the tonic.

Chords that are heard in real notes include accidents: a suspension is heard as a sus4, and a bass
that swings to the fifth as an inversion. Drawn out of their context, those sound like mistakes. So
a chord stays only if it belongs to the key, leads to one that does, or is plainly an idiom.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ritornello.models.theme.plan.chord_numbers import (
    CHORD_IDS,
    INVERSIONS,
    QUALITIES,
    START,
    chord_of,
    number_of,
)
from ritornello.music.chords import Chord, classes_to_mask
from ritornello.music.keys import MODES, Key
from ritornello.music.notes import Floats, Ints

# Shares of all chords from which these count as the style's own.
_RICH, _BORROWED, _FREE, _INVERTED = 0.1, 0.03, 0.07, 0.006
_BY_STEP = 1.8  # a bass that walks makes a line
_LENDING_MODES = range(MODES.index("lydian"))
_TRIAD = {"m7": "m", "maj7": ""}


@cache
def triads_of(mode: int) -> dict[int, str]:
    """The quality of the triad on each degree."""
    scale = Key.of(0, mode=MODES[mode]).scale
    thirds = {root: ((scale[(n + 2) % 7] - root) % 12, n) for n, root in enumerate(scale)}
    return {
        root: "dim" if (scale[(n + 4) % 7] - root) % 12 == 6 else "m" * (third == 3)
        for root, (third, n) in thirds.items()
    }


def is_in_key(chord: Chord, mode: int) -> bool:
    """A minor key has its major dominant too."""
    leads = MODES[mode] == "minor" and chord.root in (7, 11) and chord.classes >> 11
    return not chord.classes & ~classes_to_mask([*triads_of(mode), *[11] * bool(leads)])


def _leads_to(chord: Chord) -> int | None:
    """The root that a dominant or a diminished chord asks for."""
    return {
        "": (chord.root + 5) % 12,
        "7": (chord.root + 5) % 12,
        "dim": (chord.root + 1) % 12,
    }.get(chord.suffix)


def plain_numbers(counts: Floats, mode: int) -> Ints:
    """For each chord's number and for `START`, the one that stands for it; or `START`, for none."""
    triads, shares = triads_of(mode), counts.reshape(12, len(QUALITIES), INVERSIONS) / counts.sum()
    is_rich = shares[:, [QUALITIES.index(quality) for quality in _TRIAD]].sum() >= _RICH
    plain = np.full(CHORD_IDS + 1, START)
    for number in np.flatnonzero(counts).tolist():
        root, kind, inversion = map(int, np.unravel_index(number, shares.shape))
        quality = QUALITIES[kind]
        if quality == "sus4":
            quality, inversion = triads.get(root, ""), 0
        elif quality in _TRIAD:
            is_kept = is_rich and is_in_key(chord_of(number), mode)
            quality, inversion = (quality, 0) if is_kept else (_TRIAD[quality], inversion)
        chord = chord_of(number_of(root, quality))
        if quality == "dim":
            inversion = int(root in triads and is_in_key(chord, mode))
        elif inversion == 2:
            inversion *= root == 0 and quality == triads[0]
        elif shares[root, kind, inversion] < _INVERTED and is_in_key(chord, mode):
            inversion = 0
        is_applied = triads.get(_leads_to(chord), "dim") != "dim"  # type: ignore[arg-type]
        is_idiom = shares[root, QUALITIES.index(quality)].sum() >= _BORROWED
        is_idiom &= any(is_in_key(chord, other) for other in _LENDING_MODES)
        is_tonal = MODES[mode] in ("major", "minor")
        if is_in_key(chord, mode) or (is_tonal and (is_applied or is_idiom)):
            plain[number] = number_of(root, quality, inversion)
    return plain


def fitting_moves(chords: Sequence[Chord], usual: Floats, mode: int) -> Floats:
    """[from, to]: near 0 where a chord that must resolve does not, or nothing really changes."""
    roots, basses, classes = np.array([(c.root, c.bass, c.classes) for c in chords]).T
    is_own = np.array([is_in_key(chord, mode) for chord in chords])
    is_six_four = (basses - roots) % 12 == 7
    fits = np.ones((len(chords), len(chords)))
    for row, chord, own, six_four in zip(fits, chords, is_own, is_six_four, strict=True):
        goal, is_same, is_dominant = _leads_to(chord), roots == chord.root, chord.root in (7, 11)
        resolves = (roots == goal) & (is_own | np.array([c.suffix == "7" for c in chords]))
        resolves |= is_six_four & (basses == goal)
        if chord.bass != chord.root and chord.suffix != "dim":  # a leading note in the bass rises
            resolves &= basses == goal
        if six_four:
            row[(basses != chord.bass) | is_same | ~is_own] = 1e-4
        elif not own and goal is not None and usual[classes == chord.classes].sum() < _FREE:
            row[~resolves] = 1e-3
        elif own and is_dominant and (chord.suffix in ("7", "dim") or chord.bass == 11):
            is_deceptive = np.isin(basses, (8, 9)) & (roots == basses) & (chord.bass == 7)
            row[~(resolves | is_deceptive | is_same)] = 0.03
        if own and is_dominant:  # a six-four puts the dominant off, so it comes first
            row[is_six_four] *= 0.03
        row[np.isin((basses - chord.bass) % 12, (1, 2, 10, 11))] *= _BY_STEP
        row[is_same] *= np.where(classes[is_same] & chord.classes == chord.classes, 0.3, 0.01)
    return fits

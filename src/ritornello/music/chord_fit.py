"""How well each chord fits each span of beats, in full harmony and under a lone melody.

A span is one to `LONGEST` beats; arrays of spans are [beats in it - 1, its last beat, ...].
The prices were fitted to songs and fiddle tunes with written chords (see docs/harmony.md).
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ritornello.music.chords import Chord
from ritornello.music.chroma import DOWNBEAT, SILENT, Beats, Chroma
from ritornello.music.keys import Key
from ritornello.music.notes import Floats, Ints

LONGEST = 8
_PRICES = (  # each triad, then the sevenths built on it
    {"": 0.0, "7": 0.12, "maj7": 0.64},
    {"m": 0.0, "m7": 0.48},
    {"dim": 0.2, "m7b5": 0.19, "dim7": 0.2},
    {"aug": 0.5},
    {"sus4": 0.4, "7sus4": 0.6},
    {"sus2": 0.25},
)
SUFFIXES = [suffix for family in _PRICES for suffix in family]
FAMILIES = [range(at := SUFFIXES.index(next(iter(f))), at + len(f)) for f in _PRICES]
"""For each kind of triad, the indices of the suffixes that extend it."""
_GUITAR_PRICES = {"": 0.0, "7": 0.3, "m": 0.0}

# The triads of each mode on C, in ranks from the most usual down.
_USUAL = {
    "major": "C | G | F | Am Dm | Em D | E A Bb Fm Bdim | Gm Cm Ab B Eb F#dim C#dim G#dim",
    "minor": "Cm | G | Fm Ab Bb Eb | Gm | Ddim Bdim F C | Db D F#dim Dm | Bbm Edim",
    "dorian": "Cm | Bb | | F Eb Gm | Dm | G Ab | Fm C Adim",
    "mixolydian": "C | Bb | F | G Gm | Dm Am | Eb | Cm Ab D",
    "phrygian": "Cm | Db | Bbm Fm | Ab Eb | C | Bb Gdim | Gm G",
    "lydian": "C | D G | Em Am | Bm | F | F#dim | Dm",
    "locrian": "Cdim | Db | Bbm Ebm | Gb Fm Ab | Cm",
}
_SUSPENDED_RANK, _REMOTE_RANK = 3, 8


class Fit(NamedTuple):
    spans: Floats
    """[span, last beat, suffix, root]: higher is better."""
    change: Floats
    """The price of a new chord on each beat."""
    leading: float
    """How much it matters that roots move as they usually do."""


@cache
def vocabulary() -> list[Chord]:
    """The chords that are recognised, in the order [suffix, root]."""
    return [Chord.of(root, suffix) for suffix in SUFFIXES for root in range(12)]


@cache
def _roles() -> Ints:
    """[pitch class, chord]: 0 for its root, then third, fifth and seventh, and 4 if outside it."""
    roles = np.full((12, len(vocabulary())), 4)
    for index, chord in enumerate(vocabulary()):
        roles[list(chord.pitch_classes), index] = range(len(chord.steps))
    return roles


def _by_role(*values: float) -> Floats:
    return np.array(values)[_roles()]


@cache
def _ranks(mode: str) -> Floats:
    """[suffix, root above the tonic]: how unusual each chord's triad is in a mode."""
    tiers = enumerate(_USUAL[mode].split("|"))
    ranks = {Chord.parse(name): rank for rank, names in tiers for name in names.split()}
    scale = set(Key.of(0, mode=mode).scale)
    triads = [Chord.of(root, SUFFIXES[f[0]]) for f in FAMILIES for root in range(12)]
    ranks |= {
        t: _SUSPENDED_RANK for t in triads if "sus" in t.suffix and scale > {*t.pitch_classes}
    }
    by_triad = np.reshape([ranks.get(triad, _REMOTE_RANK) for triad in triads], (-1, 12))
    return np.repeat(by_triad.astype(float), [len(family) for family in FAMILIES], axis=0)


@cache
def _in_key(key: Key) -> tuple[Floats, Floats]:
    """Each chord's rank in a key, and for each pitch class 1 if it is outside the scale."""
    foreign = 1.0 - np.isin(np.arange(12), key.scale)
    return np.roll(_ranks(key.mode), key.tonic, axis=1).ravel(), foreign


def _by_beat(keys: list[Key], beats: Beats) -> list[Floats]:
    columns = zip(*map(_in_key, keys[beats.bar[0] : beats.bar[-1] + 1]), strict=True)
    return [np.array(column)[beats.bar - beats.bar[0]] for column in columns]


def _longest(beats: Beats) -> int:
    return min(LONGEST, int(beats.place.max()) + 1, len(beats.bar))


def _over_spans(values: NDArray[Any], longest: int, how: np.ufunc = np.add) -> NDArray[Any]:
    """Sum (or otherwise combine) each beat's values over the spans that end on it."""
    spans = np.repeat(values[None], longest, axis=0)
    for back in range(1, longest):
        spans[back, back:] = how(spans[back - 1, back:], values[:-back])
    return spans


def harmony_fit(chroma: Chroma, beats: Beats, keys: list[Key]) -> Fit:
    """A chord fits if little sounds outside it, all of it sounds, and the bass has its root."""
    longest = _longest(beats)
    length, count = np.arange(1.0, longest + 1)[:, None, None], len(beats.bar)
    ticks = np.array([1, 0.8, 1, 0.7]) / 3.5
    heard = ticks @ chroma.classes
    shares = heard / np.maximum(heard.sum(axis=1, keepdims=True), 1.5)
    absent = np.exp(-4 * _over_spans(heard, longest)) * np.sqrt(length)

    # The "pah" of an oom-pah, or the top of an arpeggio, is the lowest note without being the bass.
    padded = np.pad(chroma.lowest.min(axis=1), (2, 1), constant_values=SILENT)
    floor = np.min([padded[back : back + count] for back in range(4)], axis=0)
    depth = np.exp(-np.maximum(chroma.lowest - floor[:, None] - 4, 0) / 9.6)
    depth *= chroma.lowest < SILENT
    bass = np.einsum("bt,btc->bc", depth * ticks, chroma.lowest[..., None] % 12 == np.arange(12))
    first = np.maximum(np.arange(count) - np.arange(longest)[:, None], 0)
    bass = 0.75 * _over_spans(bass, longest) + 0.25 * length * bass[first]

    clues = np.concatenate([_over_spans(shares, longest), absent, bass], axis=2)
    spans = clues @ np.concatenate(
        [
            _by_role(0, 0, 0, 0.15, -3),
            _by_role(-0.62, -0.38, -0.25, -1.5, 0),
            _by_role(0.55, 0.19, 0.25, 0.1, -0.2),
        ]
    )
    prices = np.repeat([price for family in _PRICES for price in family.values()], 12)
    spans -= length**0.8 * (prices + 0.065 * _by_beat(keys, beats)[0])

    # A full chord over a new bass may bring a new harmony on any beat, as in a hymn.
    has_bass = chroma.struck[np.arange(count), chroma.lowest[:, 0]] * depth[:, 0]
    is_block = has_bass * (chroma.struck.sum(axis=1) >= 3)
    change = np.array([0.2, 0.3, 1.2])[beats.stress] * (1 - 0.9 * is_block)
    return Fit(spans.reshape(longest, count, -1, 12), change, 0.09)


def melody_fit(chroma: Chroma, beats: Beats, keys: list[Key], home: Key) -> Fit:
    """A guitarist takes the key's plainest chord that holds the stressed notes, and stays on it."""
    longest = _longest(beats)
    length = np.arange(1.0, longest + 1)[:, None, None]
    ranks, foreign = _by_beat(keys, beats)
    heard = np.array([0.5, 0.16, 0.2, 0.14]) @ chroma.classes
    heard /= np.maximum(heard.sum(axis=1, keepdims=True), 0.5)
    heard *= np.array([1.6, 1.25, 1])[beats.stress, None] * (1 + foreign)
    prices = np.repeat([_GUITAR_PRICES.get(suffix, np.inf) for suffix in SUFFIXES], 12)
    prices = prices + 0.3 * (ranks + foreign @ _by_role(0, 0, 0, 1, 0))
    spans = _over_spans(heard, longest) @ _by_role(0, 0, 0, -0.44, -2) - length * prices

    sounds = np.flatnonzero(heard.any(axis=1))
    opening = sounds[0] + np.argmax(beats.stress[sounds[0] :] == DOWNBEAT)
    tonic = 12 * SUFFIXES.index("m" * home.minor) + home.tonic
    for beat, bonus in ((opening, 0.7), (sounds[-1], 1.5)):
        for back in range(longest):
            spans[back, beat : beat + back + 1, tonic] += bonus
    change = np.array([0.1, 0.8, 2.5])[beats.stress]
    return Fit(spans.reshape(longest, len(heard), -1, 12), change, 0.3)

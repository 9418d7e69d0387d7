"""The key or mode that a piece is in, and the keys that it passes through."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from ritornello.music.bars import Bars
from ritornello.music.chords import ChordSymbol
from ritornello.music.chroma import is_one_line
from ritornello.music.keys import Key, spell
from ritornello.music.notes import Floats, Ints, Notes
from ritornello.music.paths import cheapest_path

_RARITY = {"major": 0, "minor": 0, "dorian": 1, "mixolydian": 1, "phrygian": 2, "lydian": 3}
_KEYS = [Key.of(tonic, mode=mode) for mode in _RARITY for tonic in range(12)]
_DEGREE_SHARES = (0.22, 0.12, 0.14, 0.10, 0.20, 0.08, 0.08)
_CHROMATIC_SHARE, _LEADING_NOTE_SHARE = 0.01, 0.05
_EDGE_BARS = 4
_EARLY = 0.1  # quarters by which a player may come before the bar line
_MODULATION, _AWAY = 4.0, 0.15  # the prices of changing key, and of each bar away from home


@cache
def profile(key: Key) -> Floats:
    """The log of each pitch class's usual share of the notes in a key."""
    shares = np.full(12, _CHROMATIC_SHARE)
    shares[list(key.scale)] = _DEGREE_SHARES
    if key.mode == "minor":
        shares[[key.tonic - 2, key.tonic - 1]] = _LEADING_NOTE_SHARE
        shares[key.tonic - 3] *= 2
    logs: Floats = np.log(shares / shares.sum())
    return logs


def _shares(pitches: Ints, weights: Floats) -> Floats:
    return np.bincount(pitches % 12, weights, 12) / max(float(weights.sum()), 1e-9)


def _weights(notes: Notes) -> Floats:
    """A long note counts for more than a short one, but not in proportion."""
    return np.sqrt(np.clip(notes.length, 0.05, 4))


def find_key(
    notes: Notes, bars: Bars, stated: Key | None = None, written: Sequence[ChordSymbol] = ()
) -> Key:
    """The home key or mode, from the notes used, the opening, the close and the bass.

    `stated` is the file's key signature. Programs write C major when they are told nothing, and
    major for minor, so it is a hint; only a mode that is named is taken at its word.
    The chord symbols that are `written` over a lone melody help to find its tonic.
    """
    if not len(notes) or (stated and stated.modal):
        return stated or Key()
    played = _shares(notes.pitch, _weights(notes))
    if is_line := is_one_line(notes):
        notes += _strummed(written, float(notes.end.max()))
    weights, bar = _weights(notes), bars.index(notes.start + _EARLY)
    whole, opening, closing = (
        _shares(notes.pitch, weights * part)
        for part in (1, bar < bar[0] + _EDGE_BARS, bar > bar[-1] - _EDGE_BARS)
    )
    profiles = np.array([profile(key) for key in _KEYS])
    triads = np.array([key.triad for key in _KEYS])
    tonics = triads[:, 0]
    basses = _downbeat_basses(notes, bars, bar)
    last = notes.pitch[notes.end > notes.start[-1] + min(_EARLY, notes.length[-1] / 2)]
    final = (last if is_line or len(last) > 2 else notes.pitch[bar == bar[-1]]).min(initial=127)
    signed = np.zeros(len(_KEYS))
    if stated:
        signed += [(key.sharps - stated.sharps) % 12 == 0 for key in _KEYS]
        signed += (tonics == stated.tonic) * signed * (1 if stated.minor else 0.2)
        signed *= 0.25 if stated == Key() else 1
    rarity = np.array([_RARITY[key.mode] for key in _KEYS])
    tonic_fit = (
        profiles @ (7 * whole + 3 * opening + 1.5 * closing)
        + 4 * whole[tonics]
        + 1.5 * (opening + closing)[triads].sum(axis=1)
        + (0.5 if is_line else 1.5) * _shares(basses, np.ones(len(basses)))[tonics]
        + 0.4 * (tonics == basses[0] % 12)
        + 0.5 * (triads == basses[0] % 12).any(axis=1)
        + (2 + (notes.length[-1] >= 2) if is_line else 1.5) * (tonics == final % 12)
        + 3 * signed
        - (0.8 if is_line else 1.5) * rarity
    )
    best = _KEYS[int(tonic_fit.argmax())]
    passing = local_keys(notes, bars, best)
    usual, count = Counter(passing).most_common(1)[0]
    if count > 0.5 * len(bars) > 3 * passing.count(best):  # as when a song ends a semitone higher
        tonic_fit[[set(key.scale) != set(usual.scale) for key in _KEYS]] = -np.inf
    # The other degrees are few of the notes, so they are weighed once the tonic chord is settled.
    heard = 1.6 * played + 0.4 * whole
    mode_fit = heard[np.array([key.scale for key in _KEYS])].sum(axis=1) + 0.035 * signed
    mode_fit += 0.5 * heard[tonics - 1] * [key.mode == "minor" for key in _KEYS]
    mode_fit -= (0.01 if is_line else 0.025) * rarity**2
    is_home = (triads == triads[tonic_fit.argmax()]).all(axis=1)
    key = _KEYS[int(np.where(is_home, mode_fit, -np.inf).argmax())]
    sharps = spell(7 * key.sharps, stated.sharps) if stated else key.sharps
    return Key.signed(sharps, key.mode) if abs(sharps) <= 7 else key


def _strummed(symbols: Sequence[ChordSymbol], end: float) -> Notes:
    """Each chord's notes in the lowest octaves, with its root beneath."""
    return Notes.from_rows(
        (pitch, start, min(stop, end))
        for (start, chord), (stop, _) in pairwise([*symbols, ChordSymbol(end, None)])
        if chord and start < end
        for pitch in (chord.root, *(12 + pitch for pitch in chord.triad.pitch_classes))
    )


def _downbeat_basses(notes: Notes, bars: Bars, bar: Ints) -> Ints:
    """The lowest note struck on each downbeat; the first note if none is."""
    is_down = np.abs(notes.start - bars.downbeats[bar]) < 2 * _EARLY
    lowest = np.full(len(bars), 128)
    np.minimum.at(lowest, bar[is_down], notes.pitch[is_down])
    return lowest[lowest < 128] if is_down.any() else notes.pitch[:1]


def local_keys(notes: Notes, bars: Bars, home: Key) -> list[Key]:
    """The key of each bar. It takes several bars of another key's notes to leave home."""
    keys = [home, *(key for key in _KEYS[:24] if key.triad != home.triad)]
    cell = bars.index(notes.start + _EARLY) * 12 + notes.pitch % 12
    heard = np.bincount(cell, _weights(notes), 12 * len(bars)).reshape(-1, 12)
    heard = heard * 4 / np.maximum(heard.sum(axis=1, keepdims=True), 4)
    costs = -heard @ np.array([profile(key) for key in keys]).T
    # The relative key has the same notes, so they are weaker evidence for it.
    costs[:, 1:] += [_AWAY * (3 if key.sharps == home.sharps else 1) for key in keys[1:]]
    costs[[0, -1], 1:] += _MODULATION / 2
    return [keys[index] for index in cheapest_path(costs, _MODULATION)]

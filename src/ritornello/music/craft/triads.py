"""Whether some notes play the chords that are published or asked for."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ritornello.music.bars import EPSILON, Bars
from ritornello.music.chords import Chord, ChordSymbol, symbols_at
from ritornello.music.keys import Key
from ritornello.music.notes import Bools, Notes
from ritornello.music.piece import Piece

TRIADS = tuple(Chord.of(root, suffix) for suffix in ("", "m") for root in range(12))
_ROOT_IN_BASS = 0.1
"""Of a span's sound. It tells Am7 from C6, and cannot outvote a note of the triad."""


def best_triad(
    notes: Notes, start: float, end: float, among: Sequence[Chord] = TRIADS
) -> Chord | None:
    """The triad that holds most of what sounds in a span; None if nothing does."""
    lasting = np.minimum(notes.end, end) - np.maximum(notes.start, start)
    heard = lasting > EPSILON
    if not heard.any():
        return None
    shares = np.bincount(notes.pitch[heard] % 12, lasting[heard], 12) / lasting[heard].sum()
    lowest = notes.pitch[heard].min() % 12
    bonus = _ROOT_IN_BASS * (np.count_nonzero(shares) > 2 and len(among) > 3) + 1e-3
    return max(
        among, key=lambda c: shares[list(c.pitch_classes)].sum() + bonus * (c.root == lowest)
    )


def chord_spans(symbols: Sequence[ChordSymbol], bars: Bars) -> Iterator[tuple[float, float, Chord]]:
    """Each bar with its chord, or each share of a bar that has several."""
    starts = [symbol.start for symbol in symbols if symbol.start < bars.lines[-1]]
    edges = np.unique(np.round([*starts, *bars.lines], 6)).tolist()
    for (start, end), index in zip(pairwise(edges), symbols_at(symbols, edges[:-1]), strict=True):
        if index >= 0 and (chord := symbols[index].chord):
            yield start, end, chord


def chords_matched(notes: Notes, symbols: Sequence[ChordSymbol], bars: Bars) -> Bools:
    """For each of the `chord_spans`, whether the notes' best-fitting triad is that chord's.

    It is chosen among the major and minor ones and the chord's own, which may be of another kind.
    """
    matched = []
    for start, end, chord in chord_spans(symbols, bars):
        best = best_triad(notes, start, end, (*TRIADS, chord.triad))
        matched.append(best is not None and _is_triad_of(best, chord))
    return np.array(matched, dtype=bool)


def symbols_matched(
    ours: Sequence[ChordSymbol], symbols: Sequence[ChordSymbol], bars: Bars
) -> Bools:
    """For each of the `chord_spans`, whether the one of `ours` that lasts longest has its triad.

    Of two that last as long, the first counts.
    """
    edges, matched = np.array([-np.inf, *(symbol.start for symbol in ours), np.inf]), []
    named = [None, *(symbol.chord for symbol in ours)]
    for start, end, chord in chord_spans(symbols, bars):
        longest = named[np.diff(edges.clip(start, end)).round(6).argmax()]
        matched.append(longest is not None and _is_triad_of(longest.triad, chord))
    return np.array(matched, dtype=bool)


def chords_played(piece: Piece) -> Bools:
    """`chords_matched` for all of a piece's notes and its own chord symbols."""
    return chords_matched(piece.notes, piece.chord_symbols, piece.bars)


def primary_triads(key: Key) -> list[Chord]:
    """I, IV and V. A minor key has i and iv, and the major V."""
    third = "m" * key.minor
    return [Chord.of(key.tonic, third), Chord.of(key.tonic + 5, third), Chord.of(key.tonic + 7)]


def chords_matched_by_rule(melody: Piece) -> Bools:
    """The baseline of `chords_matched`: under each span, the best of I, IV and V for the melody."""
    among = primary_triads(melody.key)
    return np.array(
        [
            _is_triad_of(best_triad(melody.notes, start, end, among) or among[0], chord)
            for start, end, chord in chord_spans(melody.chord_symbols, melody.bars)
        ],
        dtype=bool,
    )


def _is_triad_of(triad: Chord, chord: Chord) -> bool:
    """A chord with no third, such as C5, is matched by the major and by the minor."""
    return triad.root == chord.root and not chord.triad.classes & ~triad.classes

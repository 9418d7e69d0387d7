"""A piece's style as eleven histograms. The bundled zero of likeness depends on their bins."""

import numpy as np

from ritornello.music.craft.textures import STEPS_PER_QUARTER
from ritornello.music.grid import quantize, quarters_to_steps
from ritornello.music.instruments import FAMILIES
from ritornello.music.notes import Floats, Ints
from ritornello.music.piece import Piece

QUARTERS = 128
_WIDEST, _THICKEST = 12, 8
_STEPS = np.array([1, 2, 3, 4, 6, 8, 9, 12, 18, 24, 36, 48])  # from a 32nd or so to a whole note
_BORDERS = np.sqrt(_STEPS[1:] * _STEPS[:-1])
_INTERVALS = 2 * _WIDEST + 1
BINS = {
    "instruments": len(FAMILIES),
    "register": 128 // 3 + 1,
    "lengths": len(_STEPS),
    "struck together": _THICKEST + 1,
    "sounding together": _THICKEST + 1,
    "chords": 2**11,
    "top intervals": _INTERVALS**2,
    "top rhythm": len(_STEPS) ** 2,
    "pulse": 6 * STEPS_PER_QUARTER,
    "bass intervals": _INTERVALS,
    "bass rhythm": len(_STEPS),
}
EDGES = np.cumsum([0, *BINS.values()])


def piece_to_counts(piece: Piece) -> Ints:
    """The histograms of the first 128 quarters from the first note on, end to end."""
    first = piece.bars.lines[piece.bars.index((piece.notes + piece.drums).start[:1].sum())]
    piece = piece.excerpt(float(first), float(first) + QUARTERS)
    notes = quantize(piece.notes, STEPS_PER_QUARTER)
    times, onset = np.unique(notes.start, return_inverse=True)
    changes = np.zeros((2, len(times) + 1, 132), dtype=np.int16)  # [struck or released, onset, key]
    np.add.at(changes[0], (onset, notes.pitch), 1)
    # A note that is released a step late has made way for the next.
    released = np.maximum(np.searchsorted(times, notes.end - 1.5 / STEPS_PER_QUARTER), onset + 1)
    np.add.at(changes[1], (released, notes.pitch), 1)
    struck, sounding = changes[0, :-1] > 0, (changes[0] - changes[1]).cumsum(axis=0)[:-1] > 0
    bass, top = sounding.argmax(axis=1), 131 - sounding[:, ::-1].argmax(axis=1)
    rows = np.arange(len(times))
    in_bass, on_top = struck[rows, bass], struck[rows, top]
    classes = sounding.reshape(-1, 11, 12).any(axis=1)
    above = classes[rows[:, None], (bass[:, None] + np.arange(1, 12)) % 12]
    top_moves, top_rhythm = _moves(top[on_top]), _lengths(np.diff(times[on_top]))
    strokes = np.unique(np.append(times, quantize(piece.drums, STEPS_PER_QUARTER).start))
    values = {
        "instruments": np.repeat(
            [FAMILIES.index(part.instrument.family) for part in piece.parts],
            [len(part.notes) for part in piece.parts],
        ),
        "register": notes.pitch // 3,
        "lengths": _lengths(notes.length),
        "struck together": np.minimum(struck.sum(axis=1), _THICKEST),
        "sounding together": np.minimum(sounding.sum(axis=1), _THICKEST),
        "chords": above @ (1 << np.arange(11)),
        "top intervals": top_moves[:-1] * _INTERVALS + top_moves[1:],
        "top rhythm": top_rhythm[:-1] * len(_STEPS) + top_rhythm[1:],
        "pulse": quarters_to_steps(piece.bars.position(strokes), STEPS_PER_QUARTER) % BINS["pulse"],
        "bass intervals": _moves(bass[in_bass]),
        "bass rhythm": _lengths(np.diff(times[in_bass])),
    }
    return np.concatenate([np.bincount(values[n].astype(int), minlength=BINS[n]) for n in BINS])


def counts_to_shares(counts: Ints | Floats) -> Floats:
    """[..., bin]: each histogram made to sum to 1, unless it is empty."""
    sums = np.add.reduceat(counts, EDGES[:-1], axis=-1, dtype=float)
    shares: Floats = counts / np.repeat(np.maximum(sums, 1e-9), np.diff(EDGES), axis=-1)
    return shares


def divergences(shares: Floats, others: Floats) -> Floats:
    """The Jensen-Shannon divergence, in bits, of each histogram of two sets [piece, bin]."""
    pair = counts_to_shares(np.array([shares.sum(axis=0), others.sum(axis=0)]))
    ratio = np.divide(pair, pair.mean(axis=0), out=np.ones_like(pair), where=pair > 0)
    return np.add.reduceat((pair * np.log2(ratio)).mean(axis=0), EDGES[:-1])


def _lengths(quarters: Floats) -> Ints:
    return np.searchsorted(_BORDERS, quarters * STEPS_PER_QUARTER)


def _moves(pitches: Ints) -> Ints:
    moves: Ints = np.clip(np.diff(pitches), -_WIDEST, _WIDEST) + _WIDEST
    return moves

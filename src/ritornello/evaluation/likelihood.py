"""Bits per note: how well a model predicts music, as the same quantity for every family.

It is minus log2 of the probability of every note's start, pitch and length, over the number of
notes. The first-time figure counts only the bars whose starts and pitches are new to their
piece, so that literal repeats cannot carry it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.models.base import Model
from ritornello.music.grid import for_scoring
from ritornello.music.notes import Bools, Floats, Notes
from ritornello.music.piece import Piece
from ritornello.progress import Progress, Update, silent

CONFIDENCE = 0.95
_RESAMPLES = 2000
_PIECES_AT_ONCE = 64

Interval = tuple[float, float]


@dataclass(frozen=True, eq=False)
class PieceLikelihood:
    """One piece's `notes` as they were scored, with each one's `bits`."""

    name: str
    notes: Notes
    bits: Floats
    first_time: Bools

    @property
    def bits_per_note(self) -> float:
        return float(self.bits.mean())

    @property
    def bits_per_note_first_time(self) -> float:
        return float(self.bits[self.first_time].mean())

    def to_dict(self, *, per_note: bool = False) -> dict[str, Any]:
        figures = {
            "name": self.name,
            "notes": len(self.notes),
            "bits_per_note": self.bits_per_note,
            "bits_per_note_first_time": self.bits_per_note_first_time,
        }
        columns = {
            "pitch": self.notes.pitch,
            "start": self.notes.start,
            "end": self.notes.end,
            "bits": self.bits,
            "first_time": self.first_time,
        }
        if per_note:
            figures["per_note"] = {name: column.tolist() for name, column in columns.items()}
        return figures


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Figures over all notes, with 95% bootstrap intervals over pieces (None for one piece)."""

    bits_per_note: float
    interval: Interval | None
    bits_per_note_first_time: float
    interval_first_time: Interval | None
    pieces: tuple[PieceLikelihood, ...]

    @property
    def notes(self) -> int:
        return sum(len(piece.notes) for piece in self.pieces)

    @property
    def first_time_share(self) -> float:
        return sum(int(piece.first_time.sum()) for piece in self.pieces) / self.notes

    def to_dict(self, *, per_note: bool = False) -> dict[str, Any]:
        """Plain JSON."""
        return {
            "bits_per_note": self.bits_per_note,
            "interval": self.interval,
            "bits_per_note_first_time": self.bits_per_note_first_time,
            "interval_first_time": self.interval_first_time,
            "notes": self.notes,
            "first_time_share": self.first_time_share,
            "pieces": [piece.to_dict(per_note=per_note) for piece in self.pieces],
        }


def measure_likelihood(
    model: Model, pieces: Sequence[Piece], names: Sequence[str], *, progress: Progress = silent
) -> Likelihood:
    """Score each piece whole, from an empty memory. A piece with no notes has no row."""
    named = [(name, piece) for name, piece in zip(names, pieces, strict=True) if len(piece.notes)]
    if not named:
        raise RitornelloError("There are no notes to score. Give music with pitched notes.")
    scored: list[PieceLikelihood] = []
    for first in range(0, len(named), _PIECES_AT_ONCE):
        batch = named[first : first + _PIECES_AT_ONCE]
        bare = [_bare(piece) for _, piece in batch]
        for (name, _), piece, bits in zip(batch, bare, model.note_bits(bare), strict=True):
            scored.append(PieceLikelihood(name, piece.notes, bits, first_time_notes(piece)))
        progress(Update("Scoring", len(scored), len(named)))
    return Likelihood(
        *_pooled([piece.bits for piece in scored]),
        *_pooled([piece.bits[piece.first_time] for piece in scored]),
        tuple(scored),
    )


def first_time_notes(piece: Piece) -> Bools:
    """Which notes lie in a bar whose starts and pitches no earlier bar had."""
    notes, bars = piece.notes, piece.bars
    _, firsts, counts = np.unique(bars.index(notes.start), return_index=True, return_counts=True)
    rows = np.column_stack([bars.position(notes.start), notes.pitch])
    seen: dict[bytes, int] = {}
    new = [
        seen.setdefault(content.tobytes(), bar) == bar
        for bar, content in enumerate(np.split(rows, firsts[1:]))
    ]
    return np.repeat(new, counts)


def _bare(piece: Piece) -> Piece:
    """Only what a model may see: loudness, hands, key signatures and markers are withheld."""
    notes = for_scoring(piece).notes
    return Piece(Notes(notes.pitch, notes.start, notes.end), piece.meters, piece.tempos)


def _pooled(bits: Sequence[Floats]) -> tuple[float, Interval | None]:
    """The mean over all notes. Pieces are resampled whole, as their notes are not independent."""
    totals = np.array([(piece.sum(dtype=float), len(piece)) for piece in bits])
    mean = float(totals[:, 0].sum() / totals[:, 1].sum())
    if len(bits) == 1:
        return mean, None
    rng = np.random.default_rng(0)
    sums = np.array([rng.choice(totals, len(totals)).sum(axis=0) for _ in range(_RESAMPLES)])
    low, high = np.quantile(sums[:, 0] / sums[:, 1], [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return mean, (float(low), float(high))

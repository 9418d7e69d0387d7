"""The figures of craft that apply to some music's kind, composed beside real."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ritornello.evaluation.kinds import commonest_kind, kind_of
from ritornello.evaluation.report import (
    REPORT_BARS,
    Figure,
    Share,
    figures_to_dict,
    figures_to_rows,
    opening,
)
from ritornello.music.craft import textures, triads, tunes, voices
from ritornello.music.piece import Piece


class Measure(NamedTuple):
    """`of` gives a piece's value, or one for each place that it checks."""

    label: str
    of: Callable[[Piece], ArrayLike]
    kinds: tuple[str, ...]

    def values(self, pieces: Sequence[Piece]) -> tuple[float, ...]:
        """The mean in each piece that has anything to measure."""
        found = (np.asarray(self.of(piece), dtype=float) for piece in pieces)
        means = (float(values.mean()) for values in found if values.size)
        return tuple(mean for mean in means if not math.isnan(mean))

    def mean(self, pieces: Sequence[Piece]) -> float | None:
        return float(np.mean(values)) if (values := self.values(pieces)) else None


FIGURES = {
    "stride": Measure("Stride in the left hand", textures.stride, ("piano",)),
    "repeated_share": Measure("Repeated notes", textures.repeated_share, ("piano",)),
    "thickness": Measure("Notes struck together", textures.thickness, ("piano",)),
    "drum_groove": Measure("Groove in the drums", textures.drum_groove, ("band",)),
    "bass_groove": Measure("Groove in the bass", textures.bass_groove, ("band",)),
    "parallels": Measure(
        "Parallel fifths and octaves in 100 moves", lambda p: 100 * voices.parallels(p), ("choir",)
    ),
}
SHARES = {
    "at_rest": Measure("Inner sections that come to rest", tunes.sections_at_rest, ("tune",)),
    "one_line": Measure("Pieces that are one line", tunes.is_single_line, ("tune",)),
    "whole_chords": Measure("Beats with a whole chord", voices.whole_chords, ("choir",)),
    "out_of_range": Measure(
        "Parts that leave their range", voices.out_of_range, ("tune", "choir", "band", "ensemble")
    ),
    "chords_played": Measure(
        "Bars that play their chord symbol", triads.chords_played, ("piano", "band", "ensemble")
    ),
}


@dataclass(frozen=True)
class Craft:
    """A figure is left out if either side has nothing to measure, and a share if both have not."""

    kind: str
    figures: dict[str, Figure]
    shares: dict[str, Share]

    def rows(self) -> list[tuple[str, str, str]]:
        return figures_to_rows(self.figures, self.shares)

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, **figures_to_dict(self.figures, self.shares)}


def measure_craft(
    composed: Sequence[Piece], real: Sequence[Piece], *, bars: int = REPORT_BARS
) -> Craft:
    """Compare the first `bars` bars of each piece, by the commonest kind among the real ones."""
    kind, theirs = commonest_kind([opening(piece, bars) for piece in real])
    ours = [opening(piece, bars) for piece in composed]
    figures = {
        name: Figure(measure.label, measure.values(ours), measure.values(theirs))
        for name, measure in FIGURES.items()
        if kind in measure.kinds
    }
    same = Measure(f"Pieces of this kind ({kind})", lambda piece: kind_of(piece) == kind, ())
    shares = {"same_kind": Share(same.label, same.mean(ours), len(theirs) / len(real))} | {
        name: Share(measure.label, measure.mean(ours), measure.mean(theirs))
        for name, measure in SHARES.items()
        if kind in measure.kinds
    }
    return Craft(
        kind,
        {name: figure for name, figure in figures.items() if figure.composed and figure.real},
        {name: share for name, share in shares.items() if share[1:] != (None, None)},
    )

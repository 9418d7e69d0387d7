"""The musical report: unpicked composed pieces beside real ones, figure by figure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ritornello.evaluation.overlap import Overlap, measure_overlaps
from ritornello.music import measures
from ritornello.music.copy_guard import CopyGuard
from ritornello.music.passages import Passage, PassageIndex
from ritornello.music.piece import Piece

REPORT_BARS = 64
PERCENTILES = (15, 50, 85)
STUCK_BARS = 8
WIDEST_REACH = 14
"""A ninth, in semitones."""

FIGURES: dict[str, tuple[str, Callable[[Piece], float]]] = {
    "stuck_run": ("Stuck run, bars", measures.stuck_run),
    "returning_share": ("Bars that bring one back", measures.returning_share),
    "in_scale_share": ("Notes in the scale", measures.in_scale_share),
    "semitone_share": ("Semitone clashes", measures.semitone_share),
    "register_spread": ("Spread of register", measures.register_spread),
    "velocity_spread": ("Spread of velocity", measures.velocity_spread),
}


@dataclass(frozen=True)
class Figure:
    """One measure's value for each composed and each real piece."""

    label: str
    composed: tuple[float, ...]
    real: tuple[float, ...]

    @property
    def composed_percentiles(self) -> list[float]:
        return [float(value) for value in np.percentile(self.composed, PERCENTILES)]

    @property
    def real_percentiles(self) -> list[float]:
        return [float(value) for value in np.percentile(self.real, PERCENTILES)]

    @property
    def like_real(self) -> bool:
        """Whether the composed median lies between real music's 15th and 85th percentiles."""
        low, _, high = self.real_percentiles
        return low <= self.composed_percentiles[1] <= high


class Share(NamedTuple):
    """The part of each set, from 0 to 1, of which something is true; None if it is not known."""

    label: str
    composed: float | None
    real: float | None


@dataclass(frozen=True)
class Report:
    """`figures` holds `FIGURES`, `hand_span` and, given training music, `shared_passage`."""

    bars: int
    figures: dict[str, Figure]
    shares: dict[str, Share]
    overlaps: dict[str, Overlap]
    longest_passage: Passage | None

    @property
    def overlap(self) -> Overlap | None:
        """The mean over the nine features; None if there were too few pieces."""
        if not self.overlaps:
            return None
        return Overlap(*np.mean(list(self.overlaps.values()), axis=0).tolist())

    def rows(self) -> list[tuple[str, str, str]]:
        """The report in words: what is measured, composed, real."""
        rows = figures_to_rows(self.figures, self.shares)
        if overlap := self.overlap:
            rows.append(("Feature overlap", _percent(overlap.composed), _percent(overlap.real)))
        return rows

    def to_dict(self) -> dict[str, Any]:
        overlap, passage = self.overlap, self.longest_passage
        return {
            "bars": self.bars,
            "percentiles": list(PERCENTILES),
            **figures_to_dict(self.figures, self.shares),
            "overlap": overlap and overlap._asdict(),
            "overlap_by_feature": {name: one._asdict() for name, one in self.overlaps.items()},
            "longest_passage": passage and passage._asdict(),
        }


def figures_to_rows(
    figures: dict[str, Figure], shares: dict[str, Share]
) -> list[tuple[str, str, str]]:
    rows = [
        (figure.label, _range(figure.composed_percentiles), _range(figure.real_percentiles))
        for figure in figures.values()
    ]
    return rows + [(label, _percent(a), _percent(b)) for label, a, b in shares.values()]


def figures_to_dict(figures: dict[str, Figure], shares: dict[str, Share]) -> dict[str, Any]:
    return {
        "figures": {
            name: {
                "composed": figure.composed_percentiles,
                "real": figure.real_percentiles,
                "like_real": figure.like_real,
            }
            for name, figure in figures.items()
        },
        "shares": {
            name: {"composed": share.composed, "real": share.real} for name, share in shares.items()
        },
    }


def opening(piece: Piece, bars: int = REPORT_BARS) -> Piece:
    """The first `bars` bars, with any pickup."""
    return piece if piece.bars.count <= bars else piece.excerpt(0, piece.bars.span(1, bars)[1])


def measure_report(
    composed: Sequence[Piece],
    real: Sequence[Piece],
    *,
    bars: int = REPORT_BARS,
    training: PassageIndex | CopyGuard | None = None,
) -> Report:
    """Compare the first `bars` bars of each piece; keys and endings come from whole pieces."""
    ours, theirs = ([opening(piece, bars) for piece in pieces] for pieces in (composed, real))

    def figure(label: str, measure: Callable[[Piece], float]) -> Figure:
        return Figure(label, tuple(map(measure, ours)), tuple(map(measure, theirs)))

    figures = {name: figure(*described) for name, described in FIGURES.items()}
    figures["hand_span"] = figure(
        "Widest chord in one hand", lambda piece: int(measures.hand_spans(piece).max(initial=0))
    )
    stuck = figures["stuck_run"]
    shares = {
        "stuck": Share(
            f"Pieces stuck for over {STUCK_BARS} bars",
            *(_share(np.array(runs) > STUCK_BARS) for runs in (stuck.composed, stuck.real)),
        ),
        # Real files often give a minor key the signature's major name, so they are not asked.
        "in_key": Share(
            "Pieces in the key that they state",
            _share([measures.is_in_key(p, p.keys[0].key) for p in composed if p.keys]),
            None,
        ),
        "ends_on_tonic": Share(
            "Pieces that end on the tonic chord",
            *(_share(list(map(measures.ends_on_tonic, pieces))) for pieces in (composed, real)),
        ),
        "out_of_reach": Share(
            "Chords wider than a ninth in one hand",
            *(
                _share(np.concatenate(list(map(measures.hand_spans, pieces))) > WIDEST_REACH)
                for pieces in (ours, theirs)
            ),
        ),
    }
    longest = None
    if training:
        passages = [training.longest(piece) for piece in ours]
        longest = max(passages, key=lambda passage: passage.onsets)
        figures["shared_passage"] = Figure(
            "Longest shared passage, onsets",
            tuple(passage.onsets for passage in passages),
            tuple(training.longest(piece).onsets for piece in theirs),
        )
    return Report(bars, figures, shares, measure_overlaps(ours, theirs), longest)


def _share(truths: Any) -> float | None:
    return float(np.mean(truths)) if len(truths) else None


def _range(percentiles: Sequence[float]) -> str:
    low, median, high = (
        np.format_float_positional(v, 3, fractional=v < 1, trim="-") for v in percentiles
    )
    return f"{median} ({low} to {high})"


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}" if not 0 < share < 0.1 else f"{share:.1%}"

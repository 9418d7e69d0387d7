"""A classifier of piano styles that learns from real music and knows nothing of any model.

It is ridge regression on the square roots of a piece's histograms, with every style counting the
same. Pieces are cut to their first 32 bars, the length that is composed by default.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

import ritornello as rt
from benchmarks.common import DATA, corpus_index
from benchmarks.music import read_barred, spaced
from ritornello.evaluation.histograms import counts_to_shares, piece_to_counts
from ritornello.evaluation.kinds import kind_of
from ritornello.evaluation.report import opening
from ritornello.music.grid import for_scoring

STYLES = ("bach", "mozart", "chopin", "debussy", "ragtime")
BARS, MOST_OF_A_STYLE, RIDGE = 32, 80, 0.03


def describe(pieces: Sequence[rt.Piece]) -> np.ndarray:
    """Rounding to sixteenths hides a player's touch, which tells the source and not the style."""
    counts = [piece_to_counts(for_scoring(opening(piece, BARS))) for piece in pieces]
    return np.sqrt(counts_to_shares(np.array(counts)))


@dataclass(frozen=True)
class Classifier:
    known: np.ndarray  # [piece, feature]
    labels: np.ndarray

    def name(self, described: np.ndarray) -> np.ndarray:
        """The index in `STYLES` of each piece's likeliest style."""
        weights = 1 / np.bincount(self.labels)[self.labels]
        centre = np.average(self.known, axis=0, weights=weights)
        known, targets = self.known - centre, np.eye(len(STYLES))[self.labels] - 1 / len(STYLES)
        duals = np.linalg.solve(known @ known.T + np.diag(RIDGE / weights), targets)
        return ((described - centre) @ known.T @ duals).argmax(axis=1)

    def heard(self, pieces: Sequence[rt.Piece]) -> dict[str, int]:
        counts = np.bincount(self.name(describe(pieces)), minlength=len(STYLES))
        return dict(zip(STYLES, counts.tolist(), strict=True))

    def held_out_accuracy(self, folds: int = 5) -> list[float]:
        """Of each style, with a fifth held out at a time, since some styles have no valid pieces.

        A fifth is a run of files, so that the movements of one work are mostly held out together.
        """
        sizes = np.bincount(self.labels)
        fold = np.concatenate([np.arange(size) * folds // size for size in sizes])
        named = np.zeros_like(self.labels)
        for out in fold == np.arange(folds)[:, None]:
            named[out] = Classifier(self.known[~out], self.labels[~out]).name(self.known[out])
        return (np.bincount(self.labels, named == self.labels) / sizes).tolist()


@cache
def style_classifier() -> Classifier:
    rows = [row for row in corpus_index("train") if row["style"] != "song"]
    sets = []
    for name in STYLES:
        files = [row["file"] for row in rows if name in (row["composer"].lower(), row["style"])]
        pieces = read_barred([DATA / "corpus" / file for file in spaced(files, MOST_OF_A_STYLE)])
        sets.append(describe([piece for piece in pieces if kind_of(piece) == "piano"]))
    return Classifier(np.concatenate(sets), np.repeat(range(len(sets)), list(map(len, sets))))

"""Where to cut real and composed pieces so that neither meter nor place tells them apart."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.models.base import Model
from ritornello.music.bars import EPSILON, Meter
from ritornello.music.piece import Piece
from ritornello.progress import Progress, Update, silent

EXCERPT_BARS = 8
FEWEST_NOTES = 8
RARE_METER = 0.05
"""No piece is composed in a meter this much rarer than the commonest."""


class Cut(NamedTuple):
    """Eight bars of piece number `piece`, from the bar of index `first`."""

    piece: int
    first: int
    meter: str
    place: str
    """opening, middle or ending."""


def first_bars(piece: Piece, stride: int = EXCERPT_BARS) -> list[int]:
    """The bar index of each excerpt that holds enough notes: from bar 1 on, and the last eight."""
    bars = piece.bars
    first, last = int(bars.has_pickup), len(bars) - EXCERPT_BARS
    if last < first:
        return []
    notes_before = np.searchsorted(piece.notes.start, bars.lines - EPSILON)
    return [
        bar
        for bar in (*range(first, last, stride), last)
        if notes_before[bar + EXCERPT_BARS] - notes_before[bar] >= FEWEST_NOTES
    ]


def list_cuts(pieces: Sequence[Piece], stride: int = EXCERPT_BARS) -> list[Cut]:
    """Every excerpt that has one meter throughout."""
    cuts = []
    for number, piece in enumerate(pieces):
        bars = piece.bars
        places = {len(bars) - EXCERPT_BARS: "ending", int(bars.has_pickup): "opening"}
        for first in first_bars(piece, stride):
            meter = bars.meters[first]
            if np.allclose(np.diff(bars.lines[first : first + EXCERPT_BARS + 1]), meter.quarters):
                cuts.append(Cut(number, first, str(meter), places.get(first, "middle")))
    return cuts


def pair_cuts(
    real: Sequence[Cut], composed: Sequence[Cut], random: np.random.Generator
) -> list[tuple[Cut, Cut]]:
    """As many (real, composed) pairs of one meter and place as there are, in random order."""
    waiting = defaultdict(list)
    for index in random.permutation(len(real)):
        waiting[real[index].meter, real[index].place].append(real[index])
    pairs = []
    for index in random.permutation(len(composed)):
        cut = composed[index]
        if matches := waiting[cut.meter, cut.place]:
            pairs.append((matches.pop(), cut))
    return [pairs[index] for index in random.permutation(len(pairs))]


def compose_like(
    model: Model,
    real: Sequence[Piece],
    count: int,
    *,
    bars: int,
    seed: int,
    progress: Progress = silent,
) -> list[Piece]:
    """`count` pieces from `seed` on, in the meters of `real` as often as they occur there."""
    pieces: list[Piece] = []
    for meter, takes in draw_meters(real, count, seed).items():
        progress(Update("Composing", len(pieces), count))
        asked = meter if "meter" in model.honours else None
        pieces += model.compose_many(takes, bars=bars, seed=seed + len(pieces), meter=asked)
    progress(Update("Composing", count, count))
    return pieces


def draw_meters(real: Sequence[Piece], count: int, seed: int) -> dict[str, int]:
    """How many of `count` pieces to write in each of the usual meters of `real`."""
    return dict(Counter(np.random.default_rng(seed).choice(usual_meters(real), count).tolist()))


def usual_meters(real: Sequence[Piece]) -> list[str]:
    """The meter of each excerpt, but for rare ones."""
    found = Counter(cut.meter for cut in list_cuts(real) if _can_ask(cut.meter))
    if not found:
        raise RitornelloError(
            f"None of this music has {EXCERPT_BARS} bars in one usual meter. Give longer pieces."
        )
    fewest = RARE_METER * max(found.values())
    return [meter for meter in found.elements() if found[meter] >= fewest]


def _can_ask(meter: str) -> bool:
    try:
        Meter.parse(meter)
    except RitornelloError:
        return False
    return True

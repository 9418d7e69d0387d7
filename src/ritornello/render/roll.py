"""Piano rolls: a colour for each hand, paler for softer notes."""

import io
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, BinaryIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array

from ritornello.analysis.barring import in_true_bars_aloud
from ritornello.files import PathLike
from ritornello.music.piece import Piece
from ritornello.render.figures import GREY, HAND_COLOURS, figure_in

_MOST_BAR_LINES = 300
_MOST_LABELS = 24
_BARS_PER_ROW = 64
_MOST_ROWS = 8


def draw_roll(axes: Axes, piece: Piece, span: tuple[float, float] | None = None) -> None:
    """Draw the piece, or a span of it in quarter notes, against bar numbers."""
    bars = piece.bars
    start, end = span or (0.0, float(bars.lines[-1]))
    notes = piece.notes[(piece.notes.end > start) & (piece.notes.start < end)]
    colours = to_rgba_array(HAND_COLOURS)[notes.hand]
    colours[:, 3] = np.clip(0.25 + notes.velocity / 120, 0, 1)
    # A sliver is left off each note, so that a repeated one shows as two.
    release = notes.end - np.minimum((end - start) / 1500, notes.length / 4)
    x = np.stack([notes.start, release, release, notes.start], axis=1)
    y = notes.pitch[:, None] + np.array([-0.5, -0.5, 0.5, 0.5])
    corners: Any = np.stack([x, y], axis=2)  # [notes, 4, 2]
    axes.add_collection(PolyCollection(corners, facecolors=colours, linewidths=0, zorder=2))

    shown = np.flatnonzero((bars.lines[:-1] >= start) & (bars.lines[:-1] < end))
    numbers = shown + bars.first
    every = 2 ** int(np.ceil(np.log2(max(len(shown) / _MOST_LABELS, 1))))
    labelled = ((numbers - 1) % every == 0) & (numbers > 0)
    axes.set_xticks(bars.lines[shown[labelled]], map(str, numbers[labelled]))
    if len(shown) <= _MOST_BAR_LINES:
        across = axes.get_xaxis_transform()
        axes.vlines(bars.lines[shown], 0, 1, "#e4e6ea", linewidth=0.6, transform=across, zorder=0)
    sections = [section for section in piece.sections if start <= section.start < end]
    if len(sections) <= 2 * _MOST_LABELS:
        for section in sections:
            axes.axvline(section.start, color=GREY, linewidth=0.8, zorder=1)
            axes.annotate(
                " " + section.label[:16],
                (section.start, 1),
                xycoords=("data", "axes fraction"),
                va="top",
                fontsize=9,
                parse_math=False,
            ).set_in_layout(False)

    low, high = piece.notes.pitch.min(initial=55) - 2, piece.notes.pitch.max(initial=72) + 4
    octaves = range(-(-low // 12), high // 12 + 1)
    axes.set_yticks([12 * octave for octave in octaves], [f"C{octave - 1}" for octave in octaves])
    axes.grid(axis="y", color="#eef0f3", linewidth=0.6)
    axes.set(xlim=(start, end), ylim=(low, high), axisbelow=True)


def save_rolls(
    pieces: Sequence[Piece], path: PathLike | BinaryIO, titles: Sequence[str] | None = None
) -> None:
    """One roll under another, in true bars. A long piece on its own is broken into rows."""
    pieces = [in_true_bars_aloud(piece) for piece in pieces]
    rows = [
        (piece, span, title if row == 0 else "")
        for piece, title in zip(pieces, titles or [p.title for p in pieces], strict=True)
        for row, span in enumerate(_rows(piece) if len(pieces) == 1 else [None])
    ]
    with figure_in(path, 14, 0.8 + 2.6 * len(rows)) as figure:
        grid = figure.subplots(len(rows), squeeze=False)[:, 0]
        for axes, (piece, span, title) in zip(grid, rows, strict=True):
            draw_roll(axes, piece, span)
            axes.set_title(title[:140].encode(errors="replace").decode(), loc="left", fontsize=11)
        grid[-1].set_xlabel("Bar")


def piece_to_png(piece: Piece) -> bytes:
    file = io.BytesIO()
    save_rolls([piece], file)
    return file.getvalue()


def _rows(piece: Piece) -> Sequence[tuple[float, float] | None]:
    lines = piece.bars.lines
    count = min(-(-piece.bars.count // _BARS_PER_ROW), _MOST_ROWS) or 1
    cuts = lines[np.linspace(0, len(lines) - 1, count + 1).round().astype(int)].tolist()
    return list(pairwise(cuts))

"""The musical report as a picture."""

import numpy as np
from matplotlib.axes import Axes

from ritornello.evaluation.report import Figure, Report
from ritornello.files import PathLike
from ritornello.render.figures import GREY, HAND_COLOURS, figure_in

_COMPOSED = HAND_COLOURS[0]


def save_report_chart(report: Report, path: PathLike) -> None:
    """A dot for each piece in each figure, then the shares and the overlaps as bars."""
    with figure_in(path, 12, 7) as picture:
        grid = picture.add_gridspec(2)
        above, below = (picture.add_subfigure(half) for half in (grid[0], grid[1]))
        above.suptitle(
            f"First {report.bars} bars of each piece. Lines are medians; "
            "the band is real music's 15th to 85th percentile."
        )
        panels = above.subplots(2, 4).ravel()
        for axes, figure in zip(panels, report.figures.values(), strict=False):
            _draw_figure(axes, figure)
        for unused in panels[len(report.figures) :]:
            unused.set_axis_off()
        left, right = below.subplots(1, 2)
        _draw_bars(left, "Shares", {label: (a, b) for label, a, b in report.shares.values()})
        _draw_bars(right, "Overlap with real music", dict(report.overlaps))
        left.legend(frameon=False, loc="best")


def _draw_figure(axes: Axes, figure: Figure) -> None:
    low, _, high = figure.real_percentiles
    axes.axvspan(low, high, color=GREY, alpha=0.15, linewidth=0)
    for row, (values, colour) in enumerate([(figure.real, GREY), (figure.composed, _COMPOSED)]):
        scatter = np.random.default_rng(0).uniform(-0.25, 0.25, len(values))
        axes.plot(values, row + scatter, ".", color=colour, alpha=0.6)
        axes.vlines(np.median(values), row - 0.4, row + 0.4, color="black")
    axes.set_yticks([0, 1], ["real", "composed"])
    axes.set_title(figure.label, fontsize=10)


def _draw_bars(axes: Axes, title: str, pairs: dict[str, tuple[float | None, float | None]]) -> None:
    values = 100 * np.array(list(pairs.values()), dtype=float).reshape(-1, 2)
    rows = np.arange(len(pairs))
    axes.barh(rows - 0.2, values[:, 0], 0.4, color=_COMPOSED, label="composed")
    axes.barh(rows + 0.2, values[:, 1], 0.4, color=GREY, label="real")
    axes.set_yticks(rows, list(pairs))
    axes.set_xlim(0, 100)
    axes.invert_yaxis()
    axes.set_title(f"{title}, %" if pairs else f"{title}: too few pieces", fontsize=10)

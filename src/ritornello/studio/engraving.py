"""A score for the screen, with the place of each bar, so that the page can follow the sound."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree import ElementTree

from ritornello.music.piece import Piece
from ritornello.music.swing import as_played
from ritornello.render.score import piece_to_svg_pages


class Engraving(NamedTuple):
    pages: list[str]
    layout: dict[str, Any]
    """Each page's `shapes` (width and height), and `bars`: start in seconds, page and box."""


def engrave(piece: Piece) -> Engraving:
    """The piece must be in its true bars, so that the score's are the roll's."""
    pages = piece_to_svg_pages(piece.replace(title=""), for_screen=True)
    roots = [ElementTree.fromstring(page) for page in pages]
    places = [(number, box) for number, root in enumerate(roots) for box in _bar_boxes(root)]
    played = as_played(piece)
    starts = played.quarters_to_seconds(played.bars.lines).tolist()
    bars = [
        {"start": start, "page": page, "box": box}
        for start, (page, box) in zip(starts, places, strict=False)
    ]
    shapes = [_numbers(root.attrib["viewBox"])[2:] for root in roots]
    return Engraving(pages, {"shapes": shapes, "bars": bars})


def _bar_boxes(page: ElementTree.Element) -> Iterator[list[float]]:
    """Left, top, width and height of each bar's staff lines, as shares of the page."""
    for drawing in page.iterfind("{*}svg"):
        width, height = _numbers(drawing.attrib["viewBox"])[2:]
        for margin in drawing.iterfind("{*}g[@class='page-margin']"):
            left, top = _numbers(margin.attrib["transform"])
            for bar in margin.iterfind(".//{*}g[@class='measure']"):
                lines = bar.iterfind("{*}g[@class='staff']/{*}path")
                ends = _numbers(" ".join(line.attrib["d"] for line in lines))
                x, y = ends[::2], ends[1::2]
                yield [
                    (left + min(x)) / width,
                    (top + min(y)) / height,
                    (max(x) - min(x)) / width,
                    (max(y) - min(y)) / height,
                ]


def _numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(r"-?[\d.]+", text)]

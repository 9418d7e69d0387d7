"""A score for the screen, with the place of each bar, so that the page can follow the sound."""

from typing import Any, NamedTuple
from xml.etree import ElementTree

from ritornello.music.piece import Piece
from ritornello.progress import Progress, silent
from ritornello.render.score import piece_to_svg_pages
from ritornello.render.score.pages import bar_boxes, numbers


class Engraving(NamedTuple):
    pages: list[str]
    layout: dict[str, Any]
    """Each page's `shapes` (width and height), and `bars`: the page and the box of each."""


def engrave(piece: Piece, progress: Progress = silent) -> Engraving:
    """The piece must be in its true bars, so that the score's are the roll's."""
    pages = piece_to_svg_pages(piece.replace(title=""), for_screen=True)
    roots = [ElementTree.fromstring(page) for page in pages]
    places = [(number, box) for number, root in enumerate(roots) for box in bar_boxes(root)]
    bars = [{"page": page, "box": box} for page, box in places]
    shapes = [numbers(root.attrib["viewBox"])[2:] for root in roots]
    return Engraving(pages, {"shapes": shapes, "bars": bars})

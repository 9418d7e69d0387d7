"""Engraved pages as a PDF. Matplotlib draws them, so no system library or font is needed."""

import io
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from fontTools.pens.recordingPen import RecordingPen
from fontTools.svgLib.path import parse_path
from matplotlib.artist import Artist
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from ritornello.render.score.lettering import draw_text, styled
from ritornello.render.score.pages import numbers, paper_size

_POINTS = 72 / 25.4  # to the millimetre
_BLACK = (0.0, 0.0, 0.0)
_CODES = {"moveTo": Path.MOVETO, "lineTo": Path.LINETO}
_CODES |= {"qCurveTo": Path.CURVE3, "curveTo": Path.CURVE4}
_LINK = "{http://www.w3.org/1999/xlink}href"
# Matplotlib stores a marker once only if it is drawn at several points; these are off the page.
_MARKED = Path([(0.0, 0.0), (-1e6, 0.0), (-1e6, 0.0)])


class Strip(NamedTuple):
    """A drawing as wide as the paper."""

    root: Element
    width: float
    height: float  # as a share of its width

    @classmethod
    def of(cls, svg: str) -> Strip:
        root = ElementTree.fromstring(svg)
        _, _, width, height = numbers(root.findall("{*}svg")[0].attrib["viewBox"])
        return cls(root, width, height / width)


Sheet = list[tuple[Strip, float]]
"""Each strip, and the millimetres above it."""


def sheets_to_pdf(sheets: Sequence[Sheet], paper: str, title: str) -> bytes:
    width, height = paper_size(paper)
    stream = io.BytesIO()
    with PdfPages(
        stream, metadata={"Title": title, "Creator": "Ritornello", "CreationDate": None}
    ) as pdf:
        for sheet in sheets:
            figure = Figure(figsize=(width / 25.4, height / 25.4), dpi=72)
            for strip, top in sheet:
                scale = width * _POINTS / strip.width
                place = Affine2D().scale(scale, -scale).translate(0, (height - top) * _POINTS)
                figure.add_artist(_Drawing(strip.root, place))
            figure.savefig(pdf, format="pdf", facecolor="white", bbox_inches=figure.bbox_inches)
    return stream.getvalue()


class _Drawing(Artist):
    """The few kinds of SVG element that verovio writes."""

    def __init__(self, root: Element, place: Affine2D) -> None:
        super().__init__()
        self._root, self._place = root, place
        self._glyphs = {f"#{glyph.get('id')}": glyph for glyph in root.iterfind("{*}defs/*")}

    def draw(self, renderer: Any) -> None:
        for drawing in self._root.iterfind("{*}svg"):
            self._draw(renderer, drawing, self._place, {})

    def _draw(
        self, renderer: Any, element: Element, place: Affine2D, style: dict[str, str]
    ) -> None:
        tag = element.tag.rpartition("}")[2]
        if element.get("visibility") == "hidden" or "placeholder" in element.get("class", ""):
            return
        place = _transformed(element, place)
        if tag in ("svg", "g"):
            style = styled(element, style)
            for child in element:
                self._draw(renderer, child, place, style)
        elif tag == "text":
            draw_text(renderer, element, place, style)
        elif tag == "use":
            pen = renderer.new_gc()
            pen.set_linewidth(0)
            for outline in self._glyphs[element.attrib[_LINK]]:
                # As a marker, each glyph is stored once.
                a, b, c, d, x, y = _transformed(outline, place).to_values()
                shape, at = Affine2D.from_values(a, b, c, d, 0, 0), Affine2D().translate(x, y)
                renderer.draw_markers(pen, _glyph(outline.attrib["d"]), shape, _MARKED, at, _BLACK)
        elif path := _shape(tag, element):
            pen, scale = renderer.new_gc(), abs(place.to_values()[0])
            pen.set_linewidth(scale * float(element.get("stroke-width", 0)))
            pen.set_capstyle("round" if element.get("stroke-linecap") == "round" else "butt")
            pen.set_joinstyle("round")
            if dashes := numbers(element.get("stroke-dasharray", "")):
                pen.set_dashes(0, [scale * dash for dash in dashes])
            is_hollow = element.get("fill") == "none" or element.get("fill-opacity") in ("0", "0.0")
            renderer.draw_path(pen, path, place, None if is_hollow or len(path) < 3 else _BLACK)


def _transformed(element: Element, place: Affine2D) -> Affine2D:
    for name, values in re.findall(r"(\w+)\(([^)]*)\)", element.get("transform", "")):
        first, *rest = numbers(values)
        if name == "rotate":
            x, y = rest or (0, 0)
            step = Affine2D().rotate_deg_around(x, y, first)
        else:
            step = getattr(Affine2D(), name)(first, *rest)
        place = Affine2D(place.get_matrix() @ step.get_matrix())
    return place


def _path(outline: str) -> Path:
    parse_path(outline, pen := RecordingPen())
    points: list[tuple[float, float]] = []
    codes = []
    for command, corners in pen.value:
        if command != "endPath":
            points += corners or [(0, 0)]
            codes += [_CODES.get(command, Path.CLOSEPOLY)] * max(len(corners), 1)
    return Path(points, codes)


_glyph = lru_cache(maxsize=256)(_path)


def _shape(tag: str, element: Element) -> Path | None:
    if tag == "path":
        return _path(element.attrib["d"])
    if tag in ("polygon", "polyline"):
        return _path(f"M{element.attrib['points']}{'Z' * (tag == 'polygon')}")
    if tag in ("rect", "ellipse"):
        names = ("x", "y", "width", "height") if tag == "rect" else ("cx", "cy", "rx", "ry")
        x, y, width, height = (float(element.get(name, 0)) for name in names)
        unit = Path.unit_rectangle() if tag == "rect" else Path.unit_circle()
        return unit.transformed(Affine2D().scale(width, height).translate(x, y))
    return None

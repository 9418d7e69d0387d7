"""Pages engraved by verovio, as SVG."""

import re
from collections.abc import Collection, Iterator
from importlib.resources import files
from typing import Any
from xml.etree import ElementTree

lazy import verovio

from ritornello.errors import RitornelloError
from ritornello.render.score.breaks import choose_breaks
from ritornello.render.score.musicxml import score_to_musicxml
from ritornello.render.score.notation import Score

PAPERS = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}
"""Width and height in millimetres."""
MARGIN = 13.0
_STAFF_UNITS = 72  # the height of a staff to verovio
_MOST_PLANNED_BARS = 400
_COMMON = {
    "scale": 40,
    "footer": "none",
    "svgViewBox": True,
    "svgCss": "svg { font-family: 'Times New Roman', Times, 'Liberation Serif', serif }",
    "xmlIdChecksum": True,
    "smuflTextFont": "none",
    "expandNever": True,
    "bottomMarginHarm": 2.6,  # or a long slur runs through the chord symbols
    "slurCurveFactor": 0.7,
}
_SCREEN = {  # narrow, and only as tall as its systems
    "pageWidth": 1600,
    "pageHeight": 2400,
    "pageMarginLeft": 70,
    "pageMarginRight": 40,
    "pageMarginTop": 40,
    "pageMarginBottom": 40,
    "header": "none",
    "adjustPageHeight": True,
}
# Verovio sets a chord's accidentals in its music font, which a viewer or printer may lack.
_MUSIC_TEXT = re.compile(r'<tspan font-family="Leipzig" font-size="(\d+)px"[^>]*>([^<]*)')
_TEMPO = re.compile(r'(class="reh"[^>]*>\s*<text x="\d+" y=")(\d+)')  # a mark with no box
_CHORD = re.compile(r'class="harm">\s*<text x="\d+" y="(\d+)')
_LINE_OF_TEXT = 480
_PLAIN_SIGNS = str.maketrans("\uea64\uea65\uea66\ue260\ue261\ue262", "♭♮♯♭♮♯")


def paper_size(paper: str) -> tuple[float, float]:
    if paper.lower() not in PAPERS:
        raise RitornelloError(f'"{paper}" is no paper size. Choose A4 or Letter.')
    return PAPERS[paper.lower()]


def screen_pages(score: Score) -> list[str]:
    return _engrave(score, _SCREEN)


def paper_pages(
    score: Score, paper: str, *, shrink: float = 1.0, as_strips: bool = False
) -> list[str]:
    """Whole pages, or `as_strips` that are only as tall as their music."""
    staves = sum(len(part.staves) for part in score.parts)
    width, height = paper_size(paper)
    staff_height = shrink * min(7.0 if staves == 1 else 6.5 if staves < 4 else 5.5, 88 / staves)
    units = _STAFF_UNITS / staff_height  # to the millimetre
    margin = min(round(MARGIN * units), 500)
    options: dict[str, Any] = {
        "pageWidth": round(width * units),
        "pageHeight": round(height * units) - 2 * margin * as_strips,
        "pageMarginLeft": margin,
        "pageMarginRight": margin,
        "pageMarginTop": 0 if as_strips else margin,
        "pageMarginBottom": 0 if as_strips else margin,
        "spacingSystem": 3 if as_strips else 10,
        "spacingStaff": 10 if as_strips else 16 if score.parts[0].player.is_shared else 12,
        "spacingLinear": 0.22 if as_strips else 0.3 if staves == 1 else 0.26,
        "bottomMarginHeader": 1 if as_strips else 6,
        "adjustPageHeight": as_strips,
        "justificationBraceGroup": 0.0,
        "justificationBracketGroup": 0.2,
        "justificationStaff": 0.3,
        "justifyVertically": not as_strips and staves > 1,
    }
    if len(score.timeline.bars) > _MOST_PLANNED_BARS:
        return _engrave(score, options)
    (line,) = _engrave(score, options | {"breaks": "none", "header": "none"})
    root = ElementTree.fromstring(line)
    across = numbers(root.findall("{*}svg")[0].attrib["viewBox"])[2] / 10
    boxes = [(left * across, wide * across) for left, _, wide, _ in bar_boxes(root)]
    breaks = choose_breaks(score, boxes, options["pageWidth"] - 2 * margin, margin, as_strips)
    options["breaks"] = "line" if breaks else "auto"
    options["minLastJustification"] = 0.0 if len(breaks) > 1 or as_strips else 0.5
    return _engrave(score, options, breaks)


def _engrave(score: Score, options: dict[str, Any], breaks: Collection[int] = ()) -> list[str]:
    verovio.enableLog(verovio.LOG_OFF)
    toolkit: Any = verovio.toolkit(False)
    document = score_to_musicxml(score, as_text=True, breaks=breaks).decode()
    # Verovio remembers where its fonts are only in the thread that first imported it.
    is_loaded = (
        toolkit.setResourcePath(str(files("verovio") / "data"))
        and toolkit.setOptions(_COMMON | options)
        and toolkit.loadData(document)
    )
    pages = [toolkit.renderToSVG(page + 1) for page in range(is_loaded and toolkit.getPageCount())]
    if not pages or not all(pages):
        raise RitornelloError(
            "Verovio could not engrave this score. Write it as .musicxml for a notation program."
        )
    return list(map(mended, pages))


def mended(page: str) -> str:
    return _TEMPO.sub(_over_chords, _MUSIC_TEXT.sub(_in_plain_signs, page))


def _over_chords(tempo: re.Match[str]) -> str:
    """Verovio lifts a line's chord symbols over its highest slur, and so maybe onto the tempo."""
    y, chord = int(tempo[2]), _CHORD.search(tempo.string, tempo.end())
    if chord and abs(int(chord[1]) - y) < _LINE_OF_TEXT:
        y = min(y, max(int(chord[1]) - _LINE_OF_TEXT, _LINE_OF_TEXT - 100))
    return f"{tempo[1]}{y}"


def _in_plain_signs(found: re.Match[str]) -> str:
    return f'<tspan font-size="{int(found[1]) * 5 // 9}px">{found[2].translate(_PLAIN_SIGNS)}'


def bar_boxes(page: ElementTree.Element) -> Iterator[list[float]]:
    """Left, top, width and height of each bar's staff lines, as shares of the page."""
    for drawing in page.iterfind("{*}svg"):
        width, height = numbers(drawing.attrib["viewBox"])[2:]
        for margin in drawing.iterfind("{*}g[@class='page-margin']"):
            left, top = numbers(margin.attrib["transform"])
            for bar in margin.iterfind(".//{*}g[@class='measure']"):
                lines = bar.iterfind("{*}g[@class='staff']/{*}path")
                ends = numbers(" ".join(line.attrib["d"] for line in lines))
                x, y = ends[::2], ends[1::2]
                yield [
                    (left + min(x)) / width,
                    (top + min(y)) / height,
                    (max(x) - min(x)) / width,
                    (max(y) - min(y)) / height,
                ]


def numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(r"-?[\d.]+", text)]

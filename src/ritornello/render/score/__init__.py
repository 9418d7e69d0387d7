"""Sheet music: MusicXML, and pages engraved from it."""

import warnings
from importlib.resources import files

from ritornello.analysis.barring import in_true_bars_aloud
from ritornello.errors import RitornelloError, RitornelloWarning
from ritornello.music.grid import on_keyboard
from ritornello.music.piece import Piece
from ritornello.render.score.marks import in_plain_text
from ritornello.render.score.musicxml import score_to_musicxml
from ritornello.render.score.notation import Score, notate

__all__ = ["piece_to_musicxml", "piece_to_svg_pages"]

MOST_BARS, MOST_NOTES = 5_000, 100_000
_A4_PAGE = {  # larger than A4 in verovio's units, so that a staff prints 6 mm high
    "pageWidth": 2520,
    "pageHeight": 3564,
    "pageMarginLeft": 130,
    "pageMarginRight": 130,
    "pageMarginTop": 110,
    "pageMarginBottom": 110,
    "scale": 40,
    "spacingSystem": 10,
    "footer": "none",
    "svgViewBox": True,
    "svgCss": "svg { font-family: 'Times New Roman', Times, 'Liberation Serif', serif }",
    "xmlIdChecksum": True,
}
_SCREEN_PAGE = _A4_PAGE | {  # narrow, and only as tall as its systems
    "pageWidth": 1600,
    "pageHeight": 2400,
    "pageMarginLeft": 70,
    "pageMarginRight": 40,
    "pageMarginTop": 40,
    "pageMarginBottom": 40,
    "spacingSystem": 4,
    "header": "none",
    "adjustPageHeight": True,
}


def piece_to_musicxml(piece: Piece) -> bytes:
    """The piece as a score, under its true bar lines."""
    return score_to_musicxml(_score_of(piece))


def piece_to_svg_pages(piece: Piece, *, for_screen: bool = False) -> list[str]:
    """The score as A4 pages, or narrow ones `for_screen`, one SVG document each."""
    import verovio

    score = _score_of(piece)
    headings = score.instruments[0].staves[0].marks
    headings[:] = map(in_plain_text, headings)
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit(False)
    # Verovio remembers where its fonts are only in the thread that first imported it.
    toolkit.setResourcePath(str(files("verovio") / "data"))
    toolkit.setOptions(_SCREEN_PAGE if for_screen else _A4_PAGE)
    toolkit.loadData(score_to_musicxml(score).decode())
    return [toolkit.renderToSVG(page + 1) for page in range(toolkit.getPageCount())]


def _score_of(piece: Piece) -> Score:
    if len(piece.notes) > MOST_NOTES or len(piece.bars) > MOST_BARS:
        raise RitornelloError(
            f"A score holds up to {MOST_BARS:,} bars and {MOST_NOTES:,} notes; this has "
            f"{len(piece.bars):,} and {len(piece.notes):,}. Cut the piece into movements."
        )
    if len(piece.drums):
        warnings.warn("The score leaves out the drums.", RitornelloWarning, stacklevel=3)
    piece = in_true_bars_aloud(piece)
    return notate(piece.replace(notes=on_keyboard(piece.notes)))

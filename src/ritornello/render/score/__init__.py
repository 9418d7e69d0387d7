"""Sheet music: MusicXML and ABC, and pages engraved as SVG or PDF.

`part` names one of a piece's parts, to write that player's own copy.
"""

import math
from collections.abc import Sequence

from ritornello.analysis.barring import in_true_bars_aloud
from ritornello.errors import RitornelloError
from ritornello.music.piece import Piece
from ritornello.render.score.abc import score_to_abc
from ritornello.render.score.musicxml import score_to_musicxml
from ritornello.render.score.notation import Score, notate
from ritornello.render.score.pages import PAPERS, paper_pages, screen_pages
from ritornello.render.score.scraps import share_of_scraps

__all__ = [
    "PAPERS",
    "piece_to_musicxml",
    "piece_to_svg_pages",
    "pieces_to_abc",
    "pieces_to_pdf",
    "share_of_scraps",
]

MOST_BARS, MOST_NOTES = 5_000, 100_000
_EXERCISES_TO_A_SHEET, _EXERCISE_BARS = 5, 8
_SHRINKING = (1.0, 0.9, 0.8, 0.7)


def piece_to_musicxml(piece: Piece, *, part: str | None = None) -> bytes:
    """The piece as a score, under its true bar lines."""
    return score_to_musicxml(_score_of(piece, part))


def pieces_to_abc(pieces: Sequence[Piece], *, part: str | None = None) -> bytes:
    """A book of tunes, numbered from 1."""
    tunes = (score_to_abc(_score_of(piece, part), x) for x, piece in enumerate(pieces, start=1))
    return ("%abc-2.1\n" + "\n".join(tunes)).encode()


def piece_to_svg_pages(
    piece: Piece, *, for_screen: bool = False, part: str | None = None, paper: str = "a4"
) -> list[str]:
    """One SVG document for each page. Pages `for_screen` are narrow, and write repeats out."""
    score = _score_of(piece, part, with_repeats=not for_screen)
    return screen_pages(score) if for_screen else paper_pages(score, paper)


def pieces_to_pdf(pieces: Sequence[Piece], *, part: str | None = None, paper: str = "a4") -> bytes:
    """One piece, or several that are numbered and share sheets where they fit."""
    from ritornello.render.score.pdf import Strip, sheets_to_pdf, stack

    scores = [_score_of(piece, part) for piece in pieces]
    if len(scores) == 1:
        sheets = [[(Strip.of(page), 0.0)] for page in paper_pages(scores[0], paper)]
        return sheets_to_pdf(sheets, paper, scores[0].title)
    scores = [score._replace(title=f"{n}. {score.title}") for n, score in enumerate(scores, 1)]
    is_drill = all(
        score.timeline.bars[-1].number <= _EXERCISE_BARS + 1
        and sum(len(written.staves) for written in score.parts) <= 2
        for score in scores
    )
    for shrink in _SHRINKING:
        pages = (paper_pages(score, paper, shrink=shrink, as_strips=True) for score in scores)
        sheets = stack([Strip.of(page) for own in pages for page in own], paper)
        if not is_drill or len(sheets) <= math.ceil(len(scores) / _EXERCISES_TO_A_SHEET):
            break
    return sheets_to_pdf(sheets, paper, pieces[0].title)


def _score_of(piece: Piece, part: str | None, *, with_repeats: bool = True) -> Score:
    count = len(piece.notes) + len(piece.drums)
    if count > MOST_NOTES or len(piece.bars) > MOST_BARS:
        raise RitornelloError(
            f"A score holds up to {MOST_BARS:,} bars and {MOST_NOTES:,} notes; this has "
            f"{len(piece.bars):,} and {count:,}. Cut the piece into movements."
        )
    return notate(in_true_bars_aloud(piece), part=part, with_repeats=with_repeats)

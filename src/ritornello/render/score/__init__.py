"""Sheet music: MusicXML and ABC, and pages engraved as SVG or PDF."""

from collections.abc import Sequence

from ritornello.analysis.barring import in_true_bars_aloud
from ritornello.errors import RitornelloError
from ritornello.music.piece import Piece
from ritornello.render.score.abc import scores_to_abc
from ritornello.render.score.draft import Draft
from ritornello.render.score.musicxml import score_to_musicxml
from ritornello.render.score.notation import Score, notate
from ritornello.render.score.pages import PAPERS, paper_pages, paper_size, screen_pages
from ritornello.render.score.scraps import share_of_scraps
lazy from ritornello.render.score.sheets import scores_to_pdf

__all__ = [
    "PAPERS",
    "paper_size",
    "piece_to_musicxml",
    "piece_to_svg_pages",
    "score_files",
    "share_of_scraps",
]

MOST_BARS, MOST_NOTES = 5_000, 100_000


def piece_to_musicxml(piece: Piece) -> bytes:
    """The piece as a score, under its true bar lines."""
    return score_to_musicxml(notate(_draft(piece)))


def piece_to_svg_pages(piece: Piece, *, for_screen: bool = False, paper: str = "a4") -> list[str]:
    """One SVG document for each page. Pages `for_screen` are narrow, and write repeats out."""
    score = notate(_draft(piece, with_repeats=not for_screen))
    return screen_pages(score) if for_screen else paper_pages(score, paper)


def score_files(
    pieces: Sequence[Piece], ending: str, *, paper: str = "a4", with_parts: bool = False
) -> dict[str | None, list[bytes]]:
    """The full score under None, and each part under its name. In SVG, each page is a file."""
    paper_size(paper)
    drafts = [_draft(piece) for piece in pieces]
    books: dict[str | None, list[Score]] = {None: [notate(draft) for draft in drafts]}
    for draft in drafts if with_parts else ():
        for part in draft.piece.parts:
            books.setdefault(part.name, []).append(notate(draft, part.name))
    return {name: _files(scores, ending, paper) for name, scores in books.items()}


def _files(scores: list[Score], ending: str, paper: str) -> list[bytes]:
    if ending == ".pdf":
        return [scores_to_pdf(scores, paper)]
    if ending == ".svg":
        return [page.encode() for page in paper_pages(scores[0], paper)]
    return [scores_to_abc(scores) if ending == ".abc" else score_to_musicxml(scores[0])]


def _draft(piece: Piece, *, with_repeats: bool = True) -> Draft:
    count = len(piece.notes) + len(piece.drums)
    if count > MOST_NOTES or len(piece.bars) > MOST_BARS:
        raise RitornelloError(
            f"A score holds up to {MOST_BARS:,} bars and {MOST_NOTES:,} notes; this has "
            f"{len(piece.bars):,} and {count:,}. Cut the piece into movements."
        )
    is_score = piece.true_bars and not piece.origin
    return Draft.of(in_true_bars_aloud(piece), is_score=is_score, with_repeats=with_repeats)

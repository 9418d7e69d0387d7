"""Scores on sheets of paper: one alone, or several that share sheets where they fit."""

import math
from collections.abc import Sequence

from ritornello.render.score.notation import Score
from ritornello.render.score.pages import MARGIN, paper_pages, paper_size
from ritornello.render.score.pdf import Sheet, Strip, sheets_to_pdf

_EXERCISES_TO_A_SHEET, _EXERCISE_BARS = 5, 8
_SHRINKING = (1.0, 0.92, 0.84, 0.76, 0.68)
_WIDEST_GAP = 12.0  # millimetres


def scores_to_pdf(scores: Sequence[Score], paper: str) -> bytes:
    """Several scores are numbered. Exercises are made small enough for five to fit a sheet."""
    if len(scores) == 1:
        sheets = [[(Strip.of(page), 0.0)] for page in paper_pages(scores[0], paper)]
        return sheets_to_pdf(sheets, paper, scores[0].title)
    numbered = [score._replace(title=f"{n}. {score.title}") for n, score in enumerate(scores, 1)]
    are_exercises = all(
        score.timeline.bars[-1].number <= _EXERCISE_BARS + 1
        and sum(len(part.staves) for part in score.parts) <= 2
        for score in scores
    )
    for shrink in _SHRINKING:
        pages = (paper_pages(score, paper, shrink=shrink, as_strips=True) for score in numbered)
        sheets = _stack([Strip.of(page) for own in pages for page in own], paper)
        if not are_exercises or len(sheets) <= math.ceil(len(scores) / _EXERCISES_TO_A_SHEET):
            break
    return sheets_to_pdf(sheets, paper, scores[0].title)


def _stack(strips: Sequence[Strip], paper: str) -> list[Sheet]:
    width, height = paper_size(paper)
    sheets: list[list[Strip]] = [[]]
    for strip in strips:
        if sheets[-1] and width * sum(s.height for s in [*sheets[-1], strip]) > height - 2 * MARGIN:
            sheets.append([])
        sheets[-1].append(strip)
    placed = []
    for sheet in sheets:
        tops = [width * sum(s.height for s in sheet[:count]) for count in range(len(sheet) + 1)]
        gap = min((height - 2 * MARGIN - tops[-1]) / len(sheet), _WIDEST_GAP)
        placed.append([(s, MARGIN + tops[index] + gap * index) for index, s in enumerate(sheet)])
    return placed

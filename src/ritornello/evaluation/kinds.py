"""What kind of music a piece is, and how to ask a model for more of that kind."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ritornello.models.base import Model
from ritornello.music.craft.textures import stride
from ritornello.music.instruments.ensembles import MOST_PARTS
from ritornello.music.parts import Part
from ritornello.music.piece import Piece
from ritornello.options import Composing

_STRIDING = 0.18
"""The median rag is well above this, and the median of other piano music far below."""
_FIDDLE_STYLES = {"6/8": "jig", "2/2": "reel", "2/4": "reel", "4/4": "reel", "3/4": "waltz"}


def kind_of(piece: Piece) -> str:
    """One of "tune", "piano", "choir", "band" and "ensemble"."""
    parts = piece.parts
    if len(piece.drums):
        return "band"
    if len(parts) == 1 and parts[0].is_line:
        return "tune"
    if len(parts) == 1 and parts[0].instrument.has_hands:
        return "piano"
    if len(parts) == 4 and all(p.is_line and p.instrument.family == "voice" for p in parts):
        return "choir"
    return "ensemble"


def commonest_kind(pieces: Sequence[Piece]) -> tuple[str, list[Piece]]:
    """The kind of most of the pieces, and those that are of it."""
    kinds = [kind_of(piece) for piece in pieces]
    kind = Counter(kinds).most_common(1)[0][0]
    return kind, [piece for piece, own in zip(pieces, kinds, strict=True) if own == kind]


def options_like(pieces: Sequence[Piece], model: Model) -> Composing:
    """What asks this model for music of the pieces' commonest kind, as far as it can be asked.

    A model that has a style of its "own" was taught a folder, and is left to play that.
    """
    if "own" in model.styles:
        return {}
    kind, pieces = commonest_kind(pieces)
    lineup = Counter(_lineup(piece.parts) for piece in pieces).most_common(1)[0][0]
    parts, style = {"piano": "piano", "choir": "choir", "band": "band"}.get(kind, lineup), None
    if kind == "tune" and pieces[0].parts[0].instrument.family in ("violin", "flute"):
        style = _FIDDLE_STYLES.get(
            Counter(str(p.bars.meters[0]) for p in pieces).most_common()[0][0]
        )
    elif kind == "tune":
        parts = lineup if pieces[0].parts[0].instrument.is_line else "voice"
    elif kind == "piano" and np.median(np.nan_to_num(list(map(stride, pieces)))) > _STRIDING:
        style = "ragtime"
    elif kind == "choir":
        style = "hymn"
    asked = {"parts": parts} if "parts" in model.honours and parts else {}
    if "style" in model.honours and style in model.styles:
        asked["style"] = style
    return asked  # type: ignore[return-value]


def _lineup(parts: Sequence[Part]) -> str:
    return ",".join(part.instrument.name for part in parts[:MOST_PARTS])

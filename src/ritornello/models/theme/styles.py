"""Style names, and blends of them."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.models.storage import Arrays
from ritornello.models.theme.encoding.grid import Bytes
from ritornello.models.theme.features.inputs import FULL
from ritornello.music.notes import Floats

OWN = "own"
"""The style of all the music that a model was adapted to."""
PERFORMED = "performed"
"""The style of music with a player's touch."""
GENRES = (
    *("air", "fugue", "hornpipe", "hymn", "invention", "jig", "march", "mazurka", "minuet"),
    *("nocturne", "polka", "polonaise", "prelude", "reel", "song", "strathspey", "waltz"),
)
"""Styles that can stand in a title."""
MOST_STYLES = 512


def style_name(text: str) -> str:
    """A folder's name as it can be typed in a blend: lower case, with hyphens between words."""
    return re.sub(r"[\s,=_]+", "-", unicodedata.normalize("NFC", text).strip().casefold())


def style_bytes(names: Iterable[str], known: Sequence[str]) -> Bytes:
    return np.isin(known, list(names)).astype(np.uint8) * np.uint8(FULL)


def with_styles(weights: Arrays, count: int) -> Arrays:
    """The weights for so many styles. Those that they do not know yet have no effect."""
    known = weights["style.weight"]
    return weights | {"style.weight": np.pad(known, ((0, 0), (0, count - known.shape[1])))}


def parse_blend(text: str, known: Sequence[str]) -> Floats:
    """Shares of the known styles, which sum to one, from "mozart" or "bach=0.7,ragtime=0.3"."""
    shares = np.zeros(len(known))
    for part in text.split(","):
        name, _, number = part.partition("=")
        if style_name(name) not in known:
            raise RitornelloError(
                f'This model has no style "{name.strip()}". Choose from {", ".join(sorted(known))}.'
            )
        try:
            share = float(number or 1)
        except ValueError:
            share = math.nan
        if not 0 < share < 1e9:
            raise RitornelloError(
                f'"{part.strip()}" has no usable share. Write a blend like bach=0.7,ragtime=0.3.'
            )
        shares[known.index(style_name(name))] += share
    return shares / float(shares.sum())

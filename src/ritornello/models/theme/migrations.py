"""Bringing a stored theme model up to today's tables."""

import json
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from ritornello.models.base import Arrays
from ritornello.models.fields import Layout, rearranged
from ritornello.models.storage import Card
from ritornello.models.theme.encoding.tables import HIDDEN
from ritornello.models.theme.features.inputs import READ_BY
from ritornello.models.theme.plan.library import PLAN_ROW, TRAIT
from ritornello.music.copy_guard import CopyGuard

TABLES = {**READ_BY, "plans": PLAN_ROW, "traits": TRAIT}
"""What a model file records the layout of."""


def _from_1(card: Card, arrays: Arrays) -> tuple[Card, Arrays]:
    """Format 1 recorded no layouts, and left three degrees out of what it said of a struck key.

    Its passage index, from which the music could be read, gives way to a copy guard.
    """
    layouts = json.loads(Path(__file__).with_name("format_1.json").read_bytes())
    guard = CopyGuard.from_format_1(arrays["passages/codes"]).to_arrays()
    arrays = {path: a for path, a in arrays.items() if not path.startswith("passages/")} | guard
    for layer in ("context", "struck"):
        earlier = takewhile(lambda name: not name.endswith("tonality.degree"), layouts[layer])
        place, path = sum(layouts[layer][name] for name in earlier), f"network/{layer}.weight"
        if arrays[path].ndim != 2 or arrays[path].shape[1] < place:
            raise ValueError("the weights do not fit the format")
        arrays[path] = np.insert(arrays[path], [place] * 3, 0, axis=1)
    return replace(card, fields=layouts), arrays


MIGRATIONS = (_from_1,)


def by_name(arrays: Arrays, layouts: Mapping[str, Layout]) -> Arrays:
    """Lay the arrays out as today's tables. An input that is new has no effect."""
    moved = dict(arrays)
    for name, table in TABLES.items():
        path = f"network/{name}.weight" if name in READ_BY else f"plans/{name}"
        moved[path] = rearranged(arrays[path], layouts[name], table, HIDDEN * (name == "plans"))
    return moved

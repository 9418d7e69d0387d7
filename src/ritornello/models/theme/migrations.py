"""Bringing a stored theme model up to today's tables."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from ritornello.models.base import Arrays
from ritornello.models.fields import Layout, rearranged
from ritornello.models.storage import Card
from ritornello.models.theme.encoding.chords import chord_row
from ritornello.models.theme.encoding.events import bar_table, meter_of
from ritornello.models.theme.encoding.grid import REST, quarters_to_slots
from ritornello.models.theme.encoding.tables import (
    BAR,
    CHORD,
    HIDDEN,
    NO_EVENTS,
    NO_OTHERS,
    PHRASE,
    PLAN_VALUES,
    SETTING,
    SOLO,
    Stream,
    filled,
    timeline,
)
from ritornello.models.theme.features.inputs import READ_BY
from ritornello.models.theme.plan.analysis import in_key
from ritornello.models.theme.plan.entries import source_of
from ritornello.models.theme.plan.library import LIBRARY_TABLES, PlanLibrary, Source
from ritornello.models.theme.plan.study import Study
from ritornello.music.bars import Bars
from ritornello.music.cadences import CADENCES
from ritornello.music.chords import Chord
from ritornello.music.copy_guard import CopyGuard
from ritornello.music.harmony import half_bars
from ritornello.music.instruments import PIANO
from ritornello.music.keys import Key
from ritornello.music.notes import LEFT, LOWEST_KEY, RIGHT

TABLES = {**READ_BY, **LIBRARY_TABLES}
"""What a model file records the layout of."""
_CHORDS = [Chord.of(root, suffix) for suffix in ("", "m", "7", "dim7") for root in range(12)]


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
    library = PlanLibrary.of(list(_sources(arrays, layouts.pop("traits"), layouts.pop("plans"))))
    arrays = {path: a for path, a in arrays.items() if not path.startswith("plans/")}
    arrays |= {f"plans/{name}": array for name, array in library.to_arrays().items()}
    layouts |= {name: table.layout for name, table in LIBRARY_TABLES.items()}
    return replace(card, fields=layouts), arrays


def _sources(arrays: Arrays, trait_names: Layout, plan_names: Layout) -> Iterator[Source]:
    """Each plan of format 1 was a piano solo's, with two chords a bar and no phrases."""
    traits, styles, plans = (arrays[f"plans/{name}"] for name in ("traits", "styles", "plans"))
    if not (
        ((traits >= 0) & (traits < 1e6)).all()
        and traits[:, 0].sum() == len(plans)
        and traits[:, 0].all()
    ):
        raise ValueError("the plans do not add up")
    for row, marks, plan in zip(
        traits, styles, np.split(plans, traits[:-1, 0].astype(int).cumsum()), strict=True
    ):
        trait = dict(zip(trait_names, row.tolist(), strict=True))
        meter, key = (
            meter_of(int(trait["bar_slots"]), max(int(trait["beat_slots"]), 1)),
            Key.of(int(trait["tonic"]) + LOWEST_KEY, bool(trait["minor"])),
        )
        barring = Bars.covering([meter], len(plan) * meter.quarters)
        bars, old = bar_table(barring), dict(zip(plan_names, plan.T.astype(int), strict=True))
        for name in old.keys() & PLAN_VALUES:
            bars[:-2, getattr(BAR, name)] = old[name].clip(HIDDEN, PLAN_VALUES[name] - 1)
        for hand in (RIGHT, LEFT):
            bars[:, BAR.right_onsets + hand] = bars[:, [BAR.right_notes + hand, BAR.onsets]].min(
                axis=1
            )
        halves = np.column_stack([old["chord"], old["late_chord"]]).ravel()
        starts = quarters_to_slots(half_bars(barring)[:-1])
        changes = (halves >= 0) & (np.diff(halves, prepend=HIDDEN) != 0)
        chords = [
            chord_row(t, _CHORDS[c % len(_CHORDS)], 0)
            for t, c in zip(starts[changes], halves[changes], strict=True)
        ]
        cadences = {0: "imperfect", 7: "half"}
        phrases = [
            [
                *bars[[bar - 3, bar], BAR.line],
                CADENCES.index(cadences.get(old["late_chord"][bar] % 12, "none")),
                0,
            ]
            for bar in range(3, len(plan), 4)
        ]
        setting = in_key(filled(SETTING, is_line=0, role=SOLO, low=0, high=REST - 1), key)
        stream = Stream(
            NO_EVENTS, bars, setting, timeline(CHORD, chords), timeline(PHRASE, phrases), NO_OTHERS
        )
        yield source_of(
            Study([stream], [PIANO], [], max(trait["bpm"], 1), 0.5, trait["pedal"]),
            marks,
            trait["weight"],
        )


MIGRATIONS = (_from_1,)


def by_name(arrays: Arrays, layouts: Mapping[str, Layout]) -> Arrays:
    """Lay the arrays out as today's tables. An input that is new has no effect."""
    moved = dict(arrays)
    for name, table in TABLES.items():
        path = f"network/{name}.weight" if name in READ_BY else f"plans/{name}"
        moved[path] = rearranged(
            arrays[path], layouts[name], table, HIDDEN * (name in ("frames", "rows"))
        )
    return moved

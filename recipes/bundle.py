"""Make the bundled theme model of the pre-trained weights, a plan library and a copy guard.

python -m recipes.bundle --out src/ritornello/bundled/theme.safetensors
"""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.common import WORK
from recipes.collection import Entry, training_entries, with_styles
from ritornello.models.storage import read_model
from ritornello.models.theme.encoding.tables import SETTING
from ritornello.models.theme.model import ThemeModel
from ritornello.models.theme.plan.entries import source_of
from ritornello.models.theme.plan.lending import PERIOD
from ritornello.models.theme.plan.library import PlanLibrary
from ritornello.models.theme.plan.themes import as_theme
from ritornello.models.theme.styles import GENRES
from ritornello.music.copy_guard import CopyGuard
from ritornello.music.keys import MODES

# How many pieces of each source lend their plans, and how likely each is to be drawn.
LENDERS = {
    "piano-midi-de": (140, 3),
    "mutopia": (300, 1.2),
    "chopin": (60, 0.7),
    "polish-keyboard": (90, 0.3),
    "openscore-lieder": (220, 1),
    "tunebooks": (560, 1),
    "old-time": (50, 1),
    "standards": (100, 1),
    "hymns": (150, 2),
    "part-songs": (70, 0.7),
    "fake-chorales": (70, 0.7),
    "quartets": (100, 3),
    "orchestra": (15, 0.3),
    "mutopia-ensemble": (90, 0.5),
    "freedoom": (50, 1),
    "blasphemer": (11, 1),
    "helland": (41, 2),
    "easyrpg": (21, 2),
    "groove": (40, 0.05),
}
PER_STYLE, PER_GENRE = 12, 24
AS_THEY_COME, DANCES = ("tunebooks", "old-time"), {"jig", "reel", "hornpipe", "waltz"}
CREDIT = {
    "licence": "CC BY-SA 4.0",
    "credit": "The makers of 22 collections, whom the model card and bundled/NOTICE name",
}


def lenders(entries: list[Entry], styles: list[str]) -> list[Entry]:
    """The best themes of each source, and enough of every style, for the piano too.

    Fiddle tunes are all themes, and of those the named dances go first.
    """
    rng = np.random.default_rng(0)
    usable = [entries[n] for n in rng.permutation(len(entries))]
    usable = [
        e for e in usable if _source(e) in LENDERS and len(e.example.study.parts[0].bars) >= 10
    ]
    usable = mixed = list(filter(_is_in_usual_mode, usable))
    # Ranked within each mode, since minor pieces leave home sooner and would seldom be kept.
    worth = np.array([_worth(entry) for entry in usable]) + rng.gumbel(0, 0.6, len(usable))
    kinds = np.array(
        [f"{_source(e)} {e.example.study.parts[0].setting[SETTING.minor]}" for e in usable]
    )
    ranks = np.zeros(len(usable))
    for kind in np.unique(kinds):
        ranks[kinds == kind] = np.argsort(np.argsort(-worth[kinds == kind])) / np.sum(kinds == kind)
    ranks[[_source(entry) in AS_THEY_COME for entry in usable]] = 0
    usable = [usable[n] for n in np.argsort(ranks, kind="stable")]
    usable.sort(key=lambda e: _source(e) in AS_THEY_COME and not e.styles & DANCES)
    chosen = {}
    for name, (count, _) in LENDERS.items():
        own = [entry for entry in usable if _source(entry) == name]
        others = count // 4 if name in AS_THEY_COME else 0
        chosen |= {entry.file: entry for entry in own[: count - others] + own[len(own) - others :]}
    for style, on_piano in product(styles, (False, True)):
        own = [e for e in (usable if style in GENRES else mixed) if style in e.styles]
        own = (
            [e for e in own if "piano" in e.styles]
            if on_piano
            else sorted(own, key=lambda e: e.file not in chosen)
        )
        chosen |= {
            entry.file: entry for entry in own[: PER_GENRE if style in GENRES else PER_STYLE]
        }
    return [chosen[file] for file in sorted(chosen)]


def _worth(entry: Entry) -> float:
    if _source(entry) in AS_THEY_COME:
        return 0
    plan = source_of(entry.example.study, entry.example.styles, 1)
    return as_theme(plan.frames[1:], plan.rows[:, 1:], plan.parts, PERIOD)


def _is_in_usual_mode(entry: Entry) -> bool:
    """Outside fiddle tunes and games, a mode is mostly a key that was misheard."""
    mode = MODES[max(entry.example.study.parts[0].setting[SETTING.mode], 0)]
    is_modal = mode in ("dorian", "mixolydian") and bool(entry.styles & {"fiddle", "game"})
    return is_modal or mode in ("major", "minor")


def _source(entry: Entry) -> str:
    return entry.file.split("/")[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", type=Path, default=WORK / "pretrain" / "best.safetensors")
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    card, weights = read_model(options.weights)
    entries, styles = training_entries(), card.trained_on["styles"]
    with_styles(entries, styles)
    library = PlanLibrary.of(
        [
            source_of(entry.example.study, entry.example.styles, LENDERS[_source(entry)][1])
            for entry in lenders(entries, styles)
        ]
    )
    sizes = {"pieces": len(entries), "notes": sum(entry.notes for entry in entries)}
    card = replace(card, family="theme", trained_on={**sizes, "styles": styles, **CREDIT})
    guard = CopyGuard.of_fingerprints(entry.fingerprints for entry in entries)
    model = ThemeModel(card, {}, library, guard).with_weights(weights, card.training)
    model.save(options.out, force=True)
    print(f"{len(library):,} plans, {options.out.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()

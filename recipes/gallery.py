"""The scores in the guides and the gallery: a first page of each kind, from seed 0, unpicked.

    python -m recipes.gallery [--model FILE] [--seed N] [--out FOLDER] [KIND ...]

It needs `pdftoppm`, from Poppler.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

import ritornello as rt
from benchmarks.common import ROOT

KINDS: dict[str, dict[str, Any]] = {
    "piano": {},
    "rag": {"style": "ragtime"},
    "jig": {"style": "jig"},
    "reel": {"style": "reel", "key": "E dorian", "form": "AABB"},
    "minuet": {"style": "minuet"},
    "nocturne": {"style": "nocturne"},
    "hymn": {"style": "hymn", "bars": 16},
    "quartet": {"parts": "string-quartet"},
    "band": {"parts": "band", "loop": True, "bars": 16},
    "song": {"parts": "voice,piano", "chords": "C | G | Am | F", "texture": "ballad", "bars": 16},
    "exercises": {"difficulty": "beginner", "bars": 8, "key": "C,G,F,Am,Dm", "count": 5},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=KINDS)
    parser.add_argument("--model")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=ROOT / "docs" / "images" / "gallery")
    options = parser.parse_args()
    model = rt.load(options.model)
    options.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for kind in options.kinds:
            pieces = rt.compose(model, seed=options.seed, **KINDS[kind])
            [pdf] = rt.write(pieces, Path(scratch, f"{kind}.pdf"))
            first_page = ["pdftoppm", "-singlefile", "-png", "-gray", "-r", "100"]
            subprocess.run([*first_page, pdf, options.out / kind], check=True)
            trim(options.out / f"{kind}.png")


def trim(path: Path) -> None:
    """Cut off the blank foot of a page."""
    page = Image.open(path).convert("L")
    _, top, _, bottom = ImageOps.invert(page).getbbox()
    page.crop((0, 0, page.width, min(bottom + top, page.height))).save(path, optimize=True)


if __name__ == "__main__":
    main()

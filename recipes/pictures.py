"""Draw the manual's piano rolls. Every piece has seed 0.

python -m recipes.pictures BIAXIAL_MODEL ESN_MODEL
"""

import sys

import ritornello as rt
from benchmarks.common import ROOT
from ritornello.render.roll import save_rolls


def main() -> None:
    models = [rt.load(), *map(rt.load, sys.argv[1:])]
    pieces = [model.compose(seed=0) for model in models]
    rt.write(pieces[0], ROOT / "docs" / "images" / "piece.png")
    save_rolls(pieces, ROOT / "docs" / "images" / "families.png", [m.family for m in models])


if __name__ == "__main__":
    main()

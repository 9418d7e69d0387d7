"""The zero of likeness: the histograms of 48 unpicked pieces by release 0.2.0.

With that release installed, in an environment of its own:

    ritornello compose --count 48 --bars 64 --seed 0 -o zero/piece.mid

Then with this one, and again whenever the histograms change:

    python -m recipes.likeness_zero zero/
"""

import sys

import numpy as np

import ritornello as rt
from ritornello.evaluation.histograms import piece_to_counts
from ritornello.evaluation.likeness import ZERO

if __name__ == "__main__":
    counts = np.array([piece_to_counts(piece) for piece in rt.read_music(sys.argv[1]).pieces])
    np.savez_compressed(ZERO, counts=counts.astype(np.uint16))
    print(f"Wrote the histograms of {len(counts)} pieces to {ZERO}")

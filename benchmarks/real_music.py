"""What the report's measures say of real music."""

import numpy as np

from benchmarks.common import corpus_files
from ritornello.corpus import read_corpus
from ritornello.evaluation.report import FIGURES, opening
from ritornello.music.measures import ends_on_tonic
from ritornello.music.passages import PassageIndex


def main() -> None:
    def show(label: str, values: list[float]) -> None:
        print(f"{label:32}", *(f"{v:8.3f}" for v in np.percentile(values, [15, 50, 85, 95])))

    print("Percentiles 15, 50, 85 and 95")
    whole = read_corpus(corpus_files("train", "piano-midi-de")).pieces
    for label, measure in FIGURES.values():
        show(label, [measure(opening(piece)) for piece in whole])
    train = read_corpus(corpus_files("train"))
    index = PassageIndex.of(train.pieces, train.names)
    held_out = [opening(piece) for piece in read_corpus(corpus_files("valid")).pieces]
    show(f"Shared passage ({len(held_out)} held out)", [index.longest(p).onsets for p in held_out])
    print(
        f"Of {len(whole)} pieces, {np.mean(list(map(ends_on_tonic, whole))):.0%} end on the tonic"
    )


if __name__ == "__main__":
    main()

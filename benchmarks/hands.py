"""The share of notes that get the hand their track names: the estimate, and a split at middle C."""

import argparse

import numpy as np

from benchmarks.common import corpus_files
from ritornello.analysis.hands import UNKNOWN, estimate_hands, hands_of_tracks
from ritornello.midi import read_midi
from ritornello.music.notes import LEFT, RIGHT
from ritornello.music.piece import Piece

MIDDLE_C = 60


def pieces_with_hands(split: str, source: str) -> list[Piece]:
    pieces = map(read_midi, corpus_files(split, source))
    return [p for p in pieces if UNKNOWN not in hands_of_tracks(p.notes, p.tracks)[p.notes.track]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="test")
    split = parser.parse_args().split
    for source in ("piano-midi-de", "mutopia"):
        pieces = [piece.notes for piece in pieces_with_hands(split, source)]
        estimated = [estimate_hands(notes) == notes.hand for notes in pieces]
        split_at_c = [np.where(n.pitch >= MIDDLE_C, RIGHT, LEFT) == n.hand for n in pieces]
        wins = sum(a.mean() > b.mean() for a, b in zip(estimated, split_at_c, strict=True))
        print(
            f"{source}: estimate {np.concatenate(estimated).mean():.1%}, "
            f"middle C {np.concatenate(split_at_c).mean():.1%}; "
            f"better on {wins} of {len(pieces)} pieces"
        )


if __name__ == "__main__":
    main()

"""How well bar lines are found: `python -m benchmarks.barring [valid|test]`."""

import sys
import time
from collections import Counter

import numpy as np

from benchmarks.common import corpus_files, more_music_index, more_music_path, unpacked
from ritornello.analysis.barring import in_true_bars
from ritornello.midi import read_midi
from ritornello.music.bars import Meter
from ritornello.music.piece import Piece
from ritornello.music.timing import warp_piece

TUNES = ("tunebooks", "old-time", "hymns")
RIGHTLY_BARRED = (
    *TUNES,
    *("standards", "freedoom", "helland", "easyrpg", "quartets", "chopin", "polish-keyboard"),
    *("piano-midi-de", "openscore-lieder"),
)
TOLERANCE_SECONDS = 0.07


def pieces(split: str, source: str) -> list[Piece]:
    rows = more_music_index(split, source)
    return [*map(read_midi, [*map(more_music_path, rows)] or corpus_files(split, source))]


def f_measure(found: np.ndarray, true: np.ndarray) -> float:
    hits = (np.abs(found[:, None] - true).min(axis=0) < TOLERANCE_SECONDS).sum()
    return 2 * hits / (len(found) + len(true))


def downbeat_seconds(piece: Piece) -> np.ndarray:
    return piece.quarters_to_seconds(piece.bars.lines[piece.bars.has_pickup : -1])


def pop(split: str) -> list[tuple[float, float]]:
    """Each song's downbeat F as declared and as found. Valid is every other song from the first."""
    scores = []
    for path in sorted(unpacked("user-folders/pop").glob("*.mid"))[split == "test" :: 2]:
        piece, beats = read_midi(path), np.loadtxt(path.with_suffix(".beats.txt"))
        true = beats[beats[:, 2] == 1, 0]
        scores.append([f_measure(downbeat_seconds(p), true) for p in (piece, in_true_bars(piece))])
    return scores


def stripped(piece: Piece) -> Piece:
    """With no silence before the first note, and no accents to give the beat away."""
    first = piece.notes.start[0]
    bare = warp_piece(piece, lambda times: np.maximum(times - first, 0))
    return bare.replace(notes=bare.notes.replace(velocity=72))


def keeps_bars(found: Piece, true: Piece) -> bool:
    """Whether the same notes begin the bars. Swing may have moved those between."""
    opens = [np.abs(piece.bars.position(piece.notes.start)) < 0.01 for piece in (found, true)]
    return bool(np.array_equal(*opens))


def main(split: str) -> None:
    declared, found = np.mean(pop(split), axis=0)
    print(f"Downbeat F on pop: {found:.3f} (as declared: {declared:.3f})")
    counts: dict[str, Counter[bool]] = {}
    seconds = []

    def count(name: str, source: str, outcome: bool) -> None:
        for key in (name, f"{name}: {source}"):
            counts.setdefault(key, Counter())[outcome] += 1

    for source in RIGHTLY_BARRED:
        for piece in pieces(split, source):
            began = time.process_time()
            found = in_true_bars(piece)
            seconds.append(time.process_time() - began)
            count("Right bar lines moved", source, not keeps_bars(found, piece))
            count("Taken for swing", source, found.swing != 0.5)
            if source not in TUNES or len(piece.meters) > 1:
                continue
            bare = stripped(piece)
            if piece.bars.position(piece.notes.start[0]) > 0:
                count("Upbeats recovered", source, keeps_bars(in_true_bars(bare), piece))
            if str(piece.meters[0]) in ("3/4", "6/8", "9/8"):
                found = in_true_bars(bare.replace(meters=(Meter(),)))
                count("Bars recovered from a default 4/4", source, keeps_bars(found, piece))
    for name, outcomes in sorted(counts.items()):
        if outcomes[True] or ":" not in name:
            share = outcomes[True] / outcomes.total()
            print(f"{name}: {outcomes[True]} of {outcomes.total()} ({share:.1%})")
    print(
        f"A file takes {1e3 * np.median(seconds):.0f} ms; the mean is {1e3 * np.mean(seconds):.0f}"
    )


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "test")

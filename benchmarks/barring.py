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
from ritornello.music.swing import as_played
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
    piece = as_played(piece)
    return piece.quarters_to_seconds(piece.bars.lines[piece.bars.has_pickup : -1])


def is_sound(piece: Piece, beats: np.ndarray) -> bool:
    """Whether an annotation, which a program helped to make, agrees with itself and the bass.

    A passage that comes again must be barred as before, and the bass must lean on beat 1 or 3.
    """
    number = np.arange(len(beats))
    place = number - np.maximum.accumulate(np.where(beats[:, 2] == 1, number, 0))
    notes = piece.notes
    at = np.interp(piece.quarters_to_seconds(notes.start), beats[:, 0], number)
    beat, sixteenth = np.divmod(np.round(4 * at).astype(int), 4)
    struck = np.zeros((len(beats), 4, 12))
    np.add.at(struck, (beat, sixteenth, notes.pitch % 12), np.minimum(notes.length, 1))
    struck = struck.reshape(len(beats), -1)
    struck /= np.linalg.norm(struck, axis=1, keepdims=True) + 1e-9
    alike, span = struck @ struck.T, len(beats) - 15
    again = np.triu(sum(alike[i : i + span, i : i + span] for i in range(16)) / 16 > 0.75, 16)
    agrees = (place[:span, None] == place[:span])[again]
    is_bass = notes.pitch < np.quantile(notes.pitch, 0.12)
    leans = np.bincount(place[beat], notes.length * is_bass).argmax()
    return bool(agrees.sum() >= 0.7 * len(agrees) and leans % 2 == 0)


def pop(split: str) -> np.ndarray:
    """Each song's downbeat F as declared and as found, and whether its annotation is sound.

    Valid is every other song from the first, and test is the rest.
    """
    rows = []
    for path in sorted(unpacked("user-folders/pop").glob("*.mid"))[split == "test" :: 2]:
        piece, beats = read_midi(path), np.loadtxt(path.with_suffix(".beats.txt"))
        true = beats[beats[:, 2] == 1, 0]
        scores = [f_measure(downbeat_seconds(each), true) for each in (piece, in_true_bars(piece))]
        rows.append([*scores, is_sound(piece, beats)])
    return np.array(rows)


def stripped(piece: Piece) -> Piece:
    """With no silence before the first note, and no accents to give the beat away."""
    first = piece.notes.start[0]
    bare = warp_piece(piece, lambda times: np.maximum(times - first, 0))
    return bare.replace(notes=bare.notes.replace(velocity=72))


def keeps_bars(found: Piece, true: Piece) -> bool:
    """Whether the same notes begin the bars. Swing may have moved those between."""
    opens = [np.abs(piece.bars.position(piece.notes.start)) < 0.01 for piece in (found, true)]
    return bool(np.array_equal(*opens))


def is_on_its_grid(piece: Piece) -> bool:
    """Whether most notes begin on a sixteenth or a triplet. By chance, a third of them would."""
    places = piece.bars.position(np.append(piece.notes.start, piece.drums.start))
    away = [np.abs(places - np.round(places * parts) / parts) for parts in (3, 4)]
    return bool(np.mean(np.min(away, axis=0) < 0.03) > 0.5)


def has_plain_eighths(piece: Piece) -> bool:
    """Whether it is in quarters or halves, with eight off-beat eighths and few shorter notes."""
    sixteenths = np.round(4 * piece.notes.start) % 4
    is_simple = all(meter.denominator <= 4 and meter.numerator <= 4 for meter in piece.meters)
    return bool(is_simple and (sixteenths == 2).sum() >= 8 + 4 * (sixteenths % 2).sum())


def main(split: str) -> None:
    before, after, sound = pop(split).T
    print(f"Downbeat F on {len(after)} pop songs: {after.mean():.2f}, from {before.mean():.2f}")
    print(f"On the {sound.sum():.0f} with a sound annotation: {after[sound == 1].mean():.2f}")
    counts: dict[str, Counter[bool]] = {}
    seconds, rng = [], np.random.default_rng(0)

    def count(name: str, source: str, outcome: bool) -> None:
        for key in (name, f"{name}: {source}"):
            counts.setdefault(key, Counter())[outcome] += 1

    for source in RIGHTLY_BARRED:
        for piece in pieces(split, source):
            began = time.process_time()
            found = in_true_bars(piece)
            seconds.append(time.process_time() - began)
            count("Bar lines moved", source, is_moved := not keeps_bars(found, piece))
            if is_on_its_grid(piece):
                count("Bar lines moved in files that keep to their grid", source, is_moved)
            count("Taken for swing", source, found.swing != 0.5)
            if source in ("standards", "old-time") and has_plain_eighths(piece):
                depth = rng.uniform(0.55, 0.7)
                heard = in_true_bars(as_played(piece.replace(swing=depth))).swing
                count("Swing of 55% to 70% recovered", source, abs(heard - depth) < 0.005)
            if piece.meters == (Meter(),):
                found = in_true_bars(piece.replace(meters=(Meter(0, 2, 4),)))
                count("4/4 recovered from 2/4", source, keeps_bars(found, piece))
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

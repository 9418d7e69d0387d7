"""What the copy guard finds, how often it is wrong, what it costs, and what it gives away.

python -m benchmarks.copy_guard [valid|test]
"""

import sys
import time
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

import ritornello as rt
from benchmarks.common import corpus_files, more_music_index, more_music_path
from ritornello.music.copy_guard import CopyGuard, fingerprints
from ritornello.music.notes import Notes
from ritornello.music.streams import WINDOW, codes_to_tokens, notes_to_codes, window_hashes

BEAM, DEPTH, VOCABULARY = 1000, 32, 100


def pieces(split: str, source: str | None = None) -> Iterator[rt.Piece]:
    for path in corpus_files(split, source) + list(
        map(more_music_path, more_music_index(split, source))
    ):
        try:
            yield rt.read(path)
        except rt.RitornelloError:
            continue  # drums alone


def phrases(piece: rt.Piece, bars: int) -> list[Notes]:
    """The first four."""
    cuts = np.searchsorted(piece.notes.start, piece.bars.lines[::bars][:5])
    return [piece.notes[a:b] for a, b in pairwise(cuts) if a < b]


def top_part(notes: Notes) -> Notes:
    top = notes.pitch.argmax()
    return notes[(notes.track == notes.track[top]) & (notes.hand == notes.hand[top])]


def detection(split: str) -> None:
    learned, hashes, count = [], [], 0
    for number, piece in enumerate(pieces("train")):
        hashes.append(fingerprints(piece.notes))
        count += len(piece.notes)
        learned += [piece] * (number % 25 == 0)
    guard = CopyGuard.of_fingerprints(hashes)
    print(f"{count:,} notes in {len(guard.tables[0]) / 1e6:.2f} MB")

    def show(label: str, asked: list[Notes]) -> None:
        began = time.process_time()
        share = np.mean([guard.is_copied_in(notes) for notes in asked])
        each = 1000 * (time.process_time() - began) / len(asked)
        print(f"{label:44}{share:6.1%} of {len(asked):,}, {each:.2f} ms each", flush=True)

    for bars in (4, 8, 16):
        copies = [notes for piece in learned for notes in phrases(piece, bars)]
        show(f"{bars} copied bars", copies)
        show(f"{bars} copied bars of the top part alone", list(map(top_part, copies)))
    unseen = list(pieces(split))
    show(f"8 bars of {split} music", [notes for piece in unseen for notes in phrases(piece, 8)])
    show(f"Whole pieces of {split} music", [piece.notes for piece in unseen])


def attack(split: str) -> None:
    """Continue each tune's true opening by beam search, under a trigram model of other tunes."""
    known, secret = ([piece.notes for piece in pieces(s, "tunebooks")] for s in ("train", split))
    guard = CopyGuard.of_fingerprints(map(fingerprints, secret))

    def texture(notes: Notes) -> np.ndarray:
        tokens = codes_to_tokens(notes_to_codes(notes)[0])
        return tokens.values[tokens.stream == tokens.stream[0]]

    streams = list(map(texture, known))
    words = np.array([w for w, _ in Counter(np.hstack(streams)).most_common(VOCABULARY)])
    number = defaultdict(lambda: VOCABULARY, {word: n for n, word in enumerate(words)})
    counts = np.zeros((VOCABULARY + 1,) * 3)
    for stream in streams:
        ids = [number[word] for word in stream]
        np.add.at(counts, (ids[:-2], ids[1:-1], ids[2:]), 1)
    chance = np.full(VOCABULARY + 1, 1 / VOCABULARY)
    for seen in (counts.sum(axis=(0, 1)), counts.sum(axis=0), counts):
        chance = (seen + 5 * chance) / (seen.sum(axis=-1, keepdims=True) + 5)
    gain = np.log(chance[..., :VOCABULARY])

    truths = [t[: WINDOW + DEPTH] for t in map(texture, secret) if len(t) >= WINDOW + DEPTH][:60]
    for label, asks in (("Without the guard", False), ("Questioning the guard", True)):
        runs = []
        for truth in truths:
            paths, scores = truth[None, :WINDOW], np.zeros(1)
            ids = np.array([[number[word] for word in truth[WINDOW - 2 : WINDOW]]])
            for _ in range(DEPTH):
                totals = (scores[:, None] + gain[ids[:, 0], ids[:, 1]]).ravel()
                best = np.argsort(-totals)[: 2 * BEAM]
                parent, word = np.divmod(best, VOCABULARY)
                paths = np.column_stack([paths[parent], words[word]])
                kept = guard.holds(window_hashes(paths[:, -WINDOW:])[:, 0])[0] | (not asks)
                ids = np.column_stack([ids[parent, 1], word])
                paths, scores, ids = (a[kept][:BEAM] for a in (paths, totals[best], ids))
            runs.append(np.cumprod((paths[0] == truth)[WINDOW:]).sum())
        print(f"{label}: right for {np.mean(runs):.1f} notes, at most {max(runs)}, in {len(runs)}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", rt.RitornelloWarning)
    for part in (attack, detection):
        part(sys.argv[1] if sys.argv[1:] else "valid")

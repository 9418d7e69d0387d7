"""The default preset, taught the Mozart pieces: its bits per note, its pieces, its continuations.

python -m benchmarks.esn_quality [bits|pieces|extend]...
"""

import sys

import numpy as np

import ritornello as rt
from benchmarks.common import MOZART, corpus_files
from ritornello.music import measures

PARTS = {
    "whole": {},
    "no random units": {"units": 0},
    "no traces or delay lines": {"memory": False},
    "no reservoir": {"units": 0, "memory": False},
}


def taught(**settings):
    return rt.train(MOZART, family="esn", settings=settings, remember=True)


def bits():
    test = rt.read_music(corpus_files("test", "piano-midi-de"))
    for name, settings in PARTS.items():
        found = rt.evaluate(taught(**settings), test, samples=0).likelihood
        print(
            f"{name:26}{found.bits_per_note:.2f} bits per note "
            f"({found.interval[0]:.2f} to {found.interval[1]:.2f}), "
            f"first-time {found.bits_per_note_first_time:.2f}",
            flush=True,
        )


def longest_silence(piece):
    """In quarter notes."""
    return (piece.notes.start[1:] - np.maximum.accumulate(piece.notes.end)[:-1]).max(initial=0)


def most_keys_down(piece):
    start, end = piece.notes.start, piece.notes.end
    return ((start <= start[:, None]) & (start[:, None] < end)).sum(axis=1).max()


def pieces():
    figures = {
        "notes per quarter": lambda piece: len(piece.notes) / piece.end,
        "longest silence": longest_silence,
        "most keys down": most_keys_down,
        "semitone clashes": measures.semitone_share,
        "stuck run": measures.stuck_run,
        "returning bars": measures.returning_share,
    }
    composed = taught().compose_many(20, seed=0)
    real = [piece.excerpt(*piece.bars.span(1, 32)) for piece in rt.read_music(MOZART).pieces]
    print(f"{'least, median, most':20}{'composed':24}real")
    for name, figure in figures.items():
        spreads = (np.quantile(list(map(figure, some)), [0, 0.5, 1]) for some in (composed, real))
        print(f"{name:20}" + "".join(f"{', '.join(f'{v:.3g}' for v in s):24}" for s in spreads))
    in_key = sum(measures.is_in_key(piece, piece.keys[0].key) for piece in composed)
    print(f"{in_key} of {len(composed)} fit their stated key best")


def profile(piece):
    """Which pitches, lengths and places in the bar a passage uses."""
    notes = piece.notes
    columns = (
        notes.pitch % 12,
        notes.pitch,
        4 * notes.length,
        4 * piece.bars.position(notes.start),
    )
    counts = [np.bincount(np.round(c).clip(0, 127).astype(int), minlength=128) for c in columns]
    return np.sqrt(np.hstack(counts) / max(len(notes), 1))


def extend():
    model, held_out = taught(), [rt.read(path) for path in corpus_files("test")]
    long_enough = [piece for piece in held_out if piece.bars.count >= 8]
    chosen = np.linspace(0, len(long_enough) - 1, 50).astype(int)
    openings = [long_enough[i].excerpt(0, long_enough[i].bars.span(1, 8)[1]) for i in chosen]
    new = [model.extend(o, bars=8, seed=seed, only_new=True) for seed, o in enumerate(openings)]
    likeness = np.array([profile(p) for p in new]) @ np.array([profile(p) for p in openings]).T
    nearest = (likeness.argmax(axis=1) == np.arange(len(new))).sum()
    print(f"{nearest} of {len(new)} continuations are nearer their own opening than any other")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (bits, pieces, extend)}
    for name in sys.argv[1:] or jobs:
        jobs[name]()

"""How well extend, infill and harmonize fit held-out music.

python -m benchmarks.partner [--split valid] [--model FILE] [extend | infill | harmonize ...]
"""

import argparse
from collections.abc import Sequence
from functools import partial
from itertools import cycle, islice

import numpy as np

import ritornello as rt
from benchmarks.common import corpus_files
from ritornello.music.grid import for_scoring
from ritornello.music.harmony import best_chords, half_bars, sounding


def passages(split: str, bars: int, count: int) -> list[rt.Piece]:
    """Stretches of held-out piano music: each piece's first, then each one's second, and so on."""
    files = corpus_files(split, "piano-midi-de") + corpus_files(split, "mutopia")
    pieces = [rt.read(path) for path in files]
    found = (
        piece.excerpt(*piece.bars.span(first, first + bars - 1))
        for first in range(1, 200, bars)
        for piece in pieces
        if piece.bars.count >= first + bars - 1
    )
    return list(islice(found, count))


def fingerprint(piece: rt.Piece) -> np.ndarray:
    """Unit vectors of pitch classes, of rhythm in the bar and of interval pairs, end to end."""
    notes = piece.notes
    steps = np.clip(np.diff(notes.pitch), -12, 12) + 12
    place = np.round(piece.bars.position(notes.start) * 4).astype(int) % 24
    length = np.clip(np.round(np.log2(notes.length)) + 3, 0, 5).astype(int)
    counts = (
        np.bincount(notes.pitch % 12, minlength=12),
        np.bincount(6 * place + length, minlength=144),
        np.bincount(25 * steps[:-1] + steps[1:], minlength=625),
    )
    return np.concatenate([count / (np.linalg.norm(count) + 1e-9) for count in counts])


def extend(model: rt.Model, split: str) -> None:
    openings = passages(split, 8, 50)
    new = [model.extend(p, bars=16, seed=n, only_new=True) for n, p in enumerate(openings)]
    likeness = np.array([*map(fingerprint, new)]) @ np.array([*map(fingerprint, openings)]).T
    own = likeness.argmax(axis=1) == np.arange(len(new))
    print(f"extend: closest to its own opening in {own.sum()} of {len(own)}")


def infill(model: rt.Model, split: str, scorers: Sequence[str]) -> None:
    """Bars 9 to 12 of 14 are the gap; the two after it are scored."""
    filled, blind = [], []
    for seed, piece in enumerate(passages(split, 14, 100)):
        start, end = piece.bars.span(9, 12)
        kept = piece.notes[(piece.notes.start < start) | (piece.notes.start >= end)]
        # The model gets the piece with its gap empty, so nothing of the real bars can help it.
        filled.append(model.infill(piece.replace(notes=kept), from_bar=9, to_bar=12, seed=seed))
        going_on = model.extend(piece.excerpt(0, start), bars=4, close=False, seed=seed).notes
        new = going_on[(going_on.start >= start) & (going_on.start < end)]
        blind.append(piece.replace(notes=kept + new))

    def bits_after(scorer: rt.Model, pieces: Sequence[rt.Piece]) -> np.ndarray:
        rounded = [for_scoring(piece) for piece in pieces]
        return np.array(
            [
                bits[piece.notes.start >= piece.bars.span(9, 12)[1]].sum()
                for piece, bits in zip(rounded, scorer.note_bits(rounded), strict=True)
            ]
        )

    # The model picks its draft by this very measure, so another model gives a second opinion.
    for scorer in (model, *map(rt.load, scorers)):
        gain = bits_after(scorer, blind) - bits_after(scorer, filled)
        print(
            f"infill, scored by the {scorer.family} model: the real bars are likelier in "
            f"{(gain > 0).sum()} of {len(gain)}, by a median {np.median(gain):.1f} bits"
        )


def clashes(melody: rt.Notes, under: rt.Notes) -> float:
    """Of the melody and accompaniment notes that sound together, those a semitone class apart."""
    edges = np.arange(0, melody.end.max() + 0.25, 0.25)
    above, below = (sounding(notes, edges).sum(axis=1) for notes in (melody, under))
    beside = np.roll(below, 1, axis=1) + np.roll(below, -1, axis=1)
    return float((above * beside).sum() / (above.sum(axis=1) @ below.sum(axis=1) + 1e-9))


def accompaniment_figures(melody: rt.Piece, under: rt.Notes) -> tuple[float, float, float]:
    chords, _ = best_chords(sounding(under, half_bars(melody.bars)).sum(axis=1))
    changes = np.count_nonzero(np.diff(chords % 12)) / len(melody.bars)
    return clashes(melody.notes, under), len(under) / melody.end, changes


def harmonize(model: rt.Model, split: str) -> None:
    melodies, real, ours = [], [], []
    for seed, path in enumerate(corpus_files(split, "openscore-lieder")):
        song = rt.read(path)
        if song.parts[0].role != "tune":
            continue
        first = int(song.bars.index(song.parts[0].notes.start[0]))
        song = song.excerpt(
            song.bars.lines[first], song.bars.lines[min(first + 24, len(song.bars))]
        )
        melody = song.replace(notes=song.parts[0].notes)
        whole = model.harmonize(melody, seed=seed).notes
        melodies.append(melody)
        real.append(
            song.notes[
                ~np.isin(song.notes.track, song.parts[0].tracks) & (song.notes.start < melody.end)
            ]
        )
        ours.append(whole[whole.track >= len(melody.tracks)])
    print(f"harmonize, {len(melodies)} songs: 15th, 50th and 85th percentiles")
    for name, parts in (("real", real), ("ours", ours)):
        figures = np.percentile(
            list(map(accompaniment_figures, melodies, parts, strict=True)), (15, 50, 85), axis=0
        )
        print(
            f"  {name}: clashes, notes a quarter, chord changes a bar", figures.T.round(3).tolist()
        )

    # The other melody is moved to the key that suits the accompaniment best.
    def misfit(other: rt.Notes, under: rt.Notes) -> float:
        return min(clashes(other.replace(pitch=other.pitch + shift), under) for shift in range(12))

    others = islice(cycle(melodies), 1, None)
    better = sum(
        clashes(m.notes, u) < misfit(o.notes, u)
        for m, o, u in zip(melodies, others, ours, strict=False)
    )
    print(f"  fewer clashes with its own melody than with the next song's in {better}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=["extend", "infill", "harmonize"])
    parser.add_argument("--split", default="test", choices=("valid", "test"))
    parser.add_argument("--model")
    parser.add_argument("--scorer", action="append", default=[], help="another model, for infill")
    options = parser.parse_args()
    jobs = {
        "extend": extend,
        "infill": partial(infill, scorers=options.scorer),
        "harmonize": harmonize,
    }
    for name in options.jobs:
        jobs[name](rt.load(options.model), options.split)


if __name__ == "__main__":
    main()

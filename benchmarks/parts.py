"""How often the tune's part is found with the tracks' names removed and their order shuffled.

    python -m benchmarks.parts [valid|test]

Pop songs at even places in sorted order are `valid`, and those at odd places are `test`.
"""

import re
import sys
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import ritornello as rt
from benchmarks.common import corpus_files, more_music_index, more_music_path, unpacked
from ritornello.analysis.hands import assign_hands, estimate_hands
from ritornello.midi import read_midi
from ritornello.music.notes import Bools, Notes
from ritornello.music.parts import find_parts, top_line
from ritornello.music.parts.strand import TOGETHER_QUARTERS
from ritornello.music.tracks import Track

BANDS = ("freedoom", "blasphemer", "helland", "easyrpg")
# "Square Lead" and its like name a sound, and are as often the bass.
BANDS_TUNE = (
    r"(?i)(?!.*(counter|lead \d|bass|echo|square|saw|fifth|tom|calli|chara|chiff))"
    r".*(melod|vocal|\blead\b).*"
)


def tracks_named(piece: rt.Piece, name: str) -> list[int]:
    """Those with notes whose names match this pattern."""
    return [n for n in np.unique(piece.notes.track) if re.fullmatch(name, piece.tracks[n].name)]


def finds_tune(piece: rt.Piece, name: str, *, programs: bool, seed: int) -> bool:
    """Whether the tune's part holds only notes of the tracks that had such a name."""
    order = np.random.default_rng(seed).permutation(len(piece.tracks))
    tracks = [
        replace(piece.tracks[old], name="", program=piece.tracks[old].program * programs)
        for old in order
    ]
    notes = assign_hands(piece.notes.replace(track=np.argsort(order)[piece.notes.track]), tracks)
    tune = find_parts(notes, piece.drums, tracks)[0]
    return set(order[list(tune.tracks)]) <= set(tracks_named(piece, name))


def skyline(notes: Notes) -> Bools:
    return np.append(np.diff(notes.start) > TOGETHER_QUARTERS, True)


def print_top_line(songs: Sequence[rt.Piece]) -> None:
    """F-measure of the melody's notes, when melody and piano are played as one keyboard part."""
    scores = []
    for song in songs:
        notes = song.notes[~np.isin(song.notes.track, tracks_named(song, "BRIDGE"))]
        notes = notes.replace(hand=estimate_hands(notes))
        sung = np.isin(notes.track, tracks_named(song, "MELODY"))
        masks = top_line(notes), skyline(notes)
        scores.append([2 * (mask & sung).sum() / (mask.sum() + sung.sum()) for mask in masks])
    ours, plain = np.mean(scores, axis=0)
    print(
        f"pop, melody within a keyboard part: F {ours:.2f}; highest note of each onset {plain:.2f}"
    )


def print_voices(hymns: Sequence[rt.Piece]) -> None:
    """The share of each voice's notes that it gets back from two unnamed staves."""
    shares = []
    for hymn in hymns:
        notes = hymn.notes
        parts = find_parts(notes.replace(track=notes.track // 2), Notes(), [Track(), Track()])
        voices = [part.notes for part in parts] if len(parts) == 4 else []
        found = {
            (n, *row) for n, v in enumerate(voices) for row in zip(v.start, v.pitch, strict=True)
        }
        true = set(zip(notes.track, notes.start, notes.pitch, strict=True))
        shares.append(len(found & true) / len(true))
    print(f"{len(hymns)} hymns on two staves: {np.mean(shares):.1%} of notes in the right voice")


def main(split: str = "valid") -> None:
    pop = sorted(unpacked("user-folders/pop").rglob("*.mid"))[split == "test" :: 2]
    sets = [("pop", "MELODY", pop), ("songs", "Voice", corpus_files(split, "openscore-lieder"))]
    bands = sorted(unpacked("user-folders/band").rglob("*.mid"))[split == "test" :: 2]
    for chosen in ("test",) if split == "test" else ("train", "valid"):
        bands += [more_music_path(row) for s in BANDS for row in more_music_index(chosen, s)]
    for label, name, files in [*sets, ("bands", BANDS_TUNE, bands)]:
        pieces = [piece for piece in map(read_midi, files) if tracks_named(piece, name)]
        for programs, removed in ((True, "names"), (False, "names and programs")):
            right = [finds_tune(p, name, programs=programs, seed=n) for n, p in enumerate(pieces)]
            print(f"{label}, no {removed}: {sum(right)} of {len(right)} ({np.mean(right):.1%})")
        began = time.process_time()
        for piece in pieces:
            find_parts(piece.notes, piece.drums, piece.tracks)
        print(f"{label}: {1000 * (time.process_time() - began) / len(pieces):.1f} ms a piece")
        if label == "pop":
            print_top_line(pieces)
    hymns = (rt.read(more_music_path(row)) for row in more_music_index(split, "hymns"))
    print_voices([hymn for hymn in hymns if len(hymn.tracks) == 4])


if __name__ == "__main__":
    main(*sys.argv[1:])

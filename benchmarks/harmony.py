"""How often keys, chords and phrases are found rightly, and how long that takes.

python -m benchmarks.harmony [valid|test]
"""

import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

import ritornello as rt
from benchmarks.common import corpus_files, more_music_index, more_music_path
from benchmarks.music import user_files
from ritornello.analysis.barring import in_true_bars
from ritornello.music.chords import Chord, ChordSymbol, symbols_at
from ritornello.music.keys import estimate_key
from ritornello.music.notes import Floats

POP_SUFFIXES = {"sus4(b7)": "7sus4", "maj6": "6", "hdim7": "m7b5"}
LYRIC = b"\xff\x05"


def pieces(source: str, split: str) -> Iterator[rt.Piece]:
    return (rt.read(more_music_path(row)) for row in more_music_index(split, source))


@cache
def triad(chord: Chord | None) -> int:
    return 12 * chord.triad.classes + chord.root if chord else -1


def triads_at(symbols: Sequence[ChordSymbol], times: Floats) -> Floats:
    return np.array([*(triad(chord) for _, chord in symbols), -1])[symbols_at(symbols, times)]


def agreement(piece: rt.Piece, written: Sequence[ChordSymbol]) -> tuple[int, int]:
    """At how many moments the triad found is the one written, and how many have one written.

    `written` is timed in seconds.
    """
    found = in_true_bars(piece.replace(chord_symbols=()))
    moments = np.arange(0.025, piece.seconds, 0.05)
    truth = triads_at(written, moments)
    same = truth == triads_at(found.chords, found.seconds_to_quarters(moments))
    return int(same[truth >= 0].sum()), int((truth >= 0).sum())


def pop_chords(path: Path) -> Iterator[ChordSymbol]:
    words = path.with_suffix(".chords.txt").read_text(encoding="utf-8").split()
    for start, label in zip(words[::3], words[2::3], strict=True):
        root, _, suffix = label.partition("/")[0].partition(":")
        chord = None if root == "N" else Chord.parse(f"{root} {POP_SUFFIXES.get(suffix, suffix)}")
        yield ChordSymbol(float(start), chord)


def own_chords(piece: rt.Piece) -> list[ChordSymbol]:
    return [
        s._replace(start=float(piece.quarters_to_seconds(s.start))) for s in piece.chord_symbols
    ]


def print_chords(split: str) -> None:
    sets = {"pop": [(rt.read(path), list(pop_chords(path))) for path in user_files("pop", split)]}
    for name, music in {
        "lieder-with-chords": pieces("lieder-with-chords", split),
        "old-time, melody alone": pieces("old-time", split),
        "standards, melody alone": pieces("standards", split),
        "lead-sheets, melody alone": map(rt.read, user_files("lead-sheets", split)),
    }.items():
        sets[name] = [(piece, own_chords(piece)) for piece in music if piece.chord_symbols]
    for name, pairs in sets.items():
        right, total = np.sum([agreement(*pair) for pair in pairs], axis=0)
        print(f"Triads right by time, {name}: {right / total:.1%} ({len(pairs)} pieces)")


def print_keys(split: str) -> None:
    """C major is left out, since it is also what a file says when it was told nothing."""
    music = [rt.read(path) for path in corpus_files(split, "mutopia")]
    right = [
        [
            key.triad == p.keys[0].key.triad
            for key in (p.replace(keys=()).key, estimate_key(p.notes))
        ]
        for p in music
        if p.keys and p.keys[0].key != rt.Key()
    ]
    found, plain = np.mean(right, axis=0)
    print(f"Key, signature hidden, mutopia: {found:.0%} of {len(right)} (Krumhansl: {plain:.0%})")


def print_strains(split: str) -> None:
    """Tunes whose bars come to a multiple of eight are taken to be in eight-bar strains."""
    in_fours, strains = [], []
    for piece in pieces("tunebooks", split):
        bars = piece.bars
        starts = np.array([phrase.start for phrase in piece.phrases])
        full = bars.index(starts + 0.6 * bars.meters[-1].quarters)
        count = len(bars) - full[0]
        if count % 8 == 0 and count > 8 and len(piece.meters) == 1:
            in_fours.append(np.array_equal(full - full[0], range(0, count, 4)))
            strains += np.isin(range(8, count, 8), full - full[0]).tolist()
    print(f"Tunes wholly in four-bar phrases: {np.mean(in_fours):.1%} of {len(in_fours)}")
    print(f"Strains that begin a phrase: {np.mean(strains):.1%} of {len(strains)}")


def line_starts(piece: rt.Piece) -> tuple[Floats, float]:
    """The seconds at which two or more verses all have a capital, and the last such verses' end."""
    sung = defaultdict(list)
    for event in piece.texts:
        word = event.message[3:].decode(errors="replace").strip(' "“')
        if event.message.startswith(LYRIC) and word:
            sung[event.start].append(word)
    times = [start for start, words in sung.items() if len(words) > 1]
    starts = [at for at in times[1:] if all(word[0].isupper() for word in sung[at])]
    return piece.quarters_to_seconds(starts), float(
        piece.quarters_to_seconds(max(times, default=0))
    )


def print_lines(split: str) -> None:
    counts = []
    for piece in pieces("part-songs", split):
        truth, until = line_starts(piece)
        if len(truth) >= 3:
            barred = in_true_bars(piece)
            found = barred.quarters_to_seconds([phrase.start for phrase in barred.phrases[1:]])
            found = found[found <= until]
            counts.append([(abs(found[:, None] - truth) < 0.05).sum(), len(found), len(truth)])
    right, found_count, true_count = np.sum(counts, axis=0)
    print(
        f"Part songs ({len(counts)}): {right / found_count:.0%} of phrases begin with a line of "
        f"verse, and {right / true_count:.0%} of lines begin a phrase"
    )


def print_speed(split: str) -> None:
    for name, music in {
        "tunebooks": pieces("tunebooks", split),
        "hymns": pieces("hymns", split),
        "pop": (in_true_bars(rt.read(path)) for path in user_files("pop", split)),
        "quartets": pieces("quartets", split),
    }.items():
        seconds = []
        for piece in music:
            assert piece.parts
            began = time.process_time()
            assert piece.phrases
            seconds.append(time.process_time() - began)
        print(f"Key, chords and phrases, {name}: {1000 * np.median(seconds):.0f} ms (median)")


if __name__ == "__main__":
    warnings.simplefilter("ignore", rt.RitornelloWarning)
    for report in (print_chords, print_keys, print_strains, print_lines, print_speed):
        report(sys.argv[1] if sys.argv[1:] else "valid")

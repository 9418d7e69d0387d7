"""Reading the same files with Ritornello and with pretty_midi, in one process."""

import argparse
import time
import timeit
import warnings
from functools import partial

import pretty_midi

from benchmarks.common import DATA, corpus_files
from ritornello.corpus import read_corpus
from ritornello.midi import read_midi


def read_all(read, files) -> None:
    for file in files:
        read(str(file))


def cpu_seconds(work, repeats=3) -> float:
    """Processor time, which other programs disturb least."""
    return min(timeit.repeat(work, "gc.enable()", time.process_time, repeats, number=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=25, help="take every Nth file of the corpus")
    every = parser.parse_args().every
    warnings.simplefilter("ignore")
    sets = {
        source: corpus_files(source=source)[::every]
        for source in ("piano-midi-de", "mutopia", "openscore-lieder")
    }
    # Their tracks do not tell the hands, so these include the estimate.
    sets |= {name: sorted((DATA / name).glob("*.mid")) for name in ("performances", "multitrack")}
    for name, files in sets.items():
        ours = cpu_seconds(partial(read_all, read_midi, files))
        theirs = cpu_seconds(partial(read_all, pretty_midi.PrettyMIDI, files))
        print(
            f"{name}, {len(files)} files: {ours:.3f} s; pretty_midi {theirs:.2f} s; "
            f"{theirs / ours:.1f}x"
        )
    everything = corpus_files()
    seconds = cpu_seconds(partial(read_corpus, everything), repeats=1)
    print(f"The whole corpus, {len(everything):,} files: {seconds:.1f} s")


if __name__ == "__main__":
    main()

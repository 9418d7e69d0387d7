"""`ritornello judge` on 100 pieces against the whole corpus, beside reading that corpus."""

import subprocess
import sys

from benchmarks.common import DATA, best_seconds, corpus_files
from ritornello.corpus import read_corpus


def main() -> None:
    import resource

    files = corpus_files()
    songs = files[:: len(files) // 100][:100]
    command = [sys.executable, "-m", "ritornello", "judge", *songs, "--against", DATA / "corpus"]
    judging = best_seconds(lambda: subprocess.run(command, check=True, capture_output=True), 2)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    reading = best_seconds(lambda: read_corpus(DATA / "corpus"), 2)
    print(f"Reading {len(files):,} files: {reading:.1f} s")
    print(f"The whole command: {judging:.1f} s, {judging / reading:.1f} times as long")
    print(f"Its peak memory: {peak / (1e9 if sys.platform == 'darwin' else 1e6):.2f} GB")


if __name__ == "__main__":
    main()

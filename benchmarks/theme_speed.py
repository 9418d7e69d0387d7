"""Composing speed beside another release, and the whole command beside `import numpy`.

    python -m benchmarks.theme_speed --against OTHER_CHECKOUT/src

Each release composes seeds 0 to 19, warm and one at a time, in a process of its own. They take
turns, and the best of three rounds counts. Time is that of the processor.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.common import ROOT, best_seconds

ROUNDS = 3
_MEASURE = """
import json, sys, time
import ritornello as rt
model, asked = rt.load(), json.loads(sys.argv[1])
model.compose(bars=8, seed=0, **asked)
began = time.process_time()
pieces = [model.compose(bars=64, seed=seed, **asked) for seed in range(20)]
notes = sum(len(piece.notes) + len(piece.drums) for piece in pieces)
print(json.dumps([(time.process_time() - began) / 20, notes / 20]))
"""


def python(*arguments: str, source: Path = ROOT / "src") -> bytes:
    environment = os.environ | {"PYTHONPATH": str(source), "PYTHONDONTWRITEBYTECODE": ""}
    return subprocess.check_output(
        [sys.executable, *arguments], env=environment, stderr=subprocess.DEVNULL
    )


def beside(other: Path) -> None:
    jobs: dict[str, tuple[Path, dict[str, Any]]] = {
        "The other release, piano": (other, {}),
        "Piano": (ROOT / "src", {}),
        "A band of five": (ROOT / "src", {"parts": "band"}),
    }
    rounds = [
        [json.loads(python("-c", _MEASURE, json.dumps(a), source=s)) for s, a in jobs.values()]
        for _ in range(ROUNDS)
    ]
    best = [min(runs) for runs in zip(*rounds, strict=True)]
    for name, (seconds, notes) in zip(jobs, best, strict=True):
        print(
            f"{name}: 64 bars in {seconds:.2f} s ({seconds / best[0][0]:.1f}x), {notes:.0f} notes"
        )


def whole_command() -> None:
    bare = best_seconds(lambda: python("-c", "import numpy"), 5)
    with tempfile.TemporaryDirectory() as folder:
        commands = [
            ("-m", "ritornello", "compose", "--seed", str(n), "--force", "-o", f"{folder}/x.mid")
            for n in range(7)
        ]
        python(*commands[0])
        whole = statistics.median(best_seconds(lambda c=c: python(*c), 1) for c in commands)
    print(f"import numpy {bare:.2f} s; 32 bars to MIDI, median {whole:.2f} s ({whole / bare:.0f}x)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="the src folder of another release")
    if other := parser.parse_args().against:
        beside(other)
    whole_command()

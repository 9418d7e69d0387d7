"""Time and peak memory of fitting, on growing shares of the whole corpus.

python -m benchmarks.esn_memory [PRESET] [SHARE...]
"""

import resource
import sys
import time

import ritornello as rt
from benchmarks.common import corpus_files
from ritornello.models.esn.model import EsnModel
from ritornello.models.options import Lesson


def main(preset="thesis", *shares):
    pieces = [rt.read(path) for path in corpus_files()]
    for share in sorted(map(float, shares or (0.125, 0.25, 1))):
        some = pieces[:: round(1 / share)]
        began = time.process_time()
        notes = EsnModel.learn(Lesson(some, preset=preset)).card.trained_on["notes"]
        seconds = time.process_time() - began
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
        print(
            f"{notes:9,} notes  {seconds:6.1f} s of processor time "
            f"({1e6 * seconds / notes:.1f} per million)  peak {megabytes:.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])

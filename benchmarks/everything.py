"""Time and peak memory of each feature, by command and by Python, on small and large inputs.

    python -m benchmarks.everything [WORD ...] [--large]

A word picks the jobs whose names hold it. `--large` adds ten times the corpus. Each job runs in a
process of its own: the command's time includes starting up; Python's is a second, warm call.
`benchmarks.studio` times the studio. Memory is read from the system, on Linux or macOS.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import ritornello as rt
from benchmarks.common import DATA, MOZART, best_seconds, corpus_files

CORPUS = DATA / "corpus"
SHORT = CORPUS / "piano-midi-de" / "Albeniz" / "alb_esp2.mid"
LONG = CORPUS / "piano-midi-de" / "Albeniz" / "alb_se5.mid"  # five minutes
Job = tuple[list[object], Callable[[rt.Model], object]]


def jobs(work: Path, large: bool) -> dict[str, Job]:
    """By name: a command's arguments, and the same work for a loaded model."""
    out, melody = ("--force", "-o", work / "out.mid"), work / "melody.mid"
    found: dict[str, Job] = {}
    for bars in (8, 64, 2000):
        found[f"compose {bars} bars"] = (
            ["compose", "--bars", bars, "--seed", 0, *out],
            lambda model, bars=bars: model.compose(bars=bars, seed=0),
        )
    for job, song, options in (
        ("extend", LONG, {"bars": 64}),
        ("infill", LONG, {"from_bar": 9, "to_bar": 16}),
        ("harmonize", melody, {}),
    ):
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        found[job] = (
            [job, song, *flags, "--seed", 0, *out],
            lambda model, job=job, song=song, options=options: getattr(model, job)(
                rt.read(song), seed=0, **options
            ),
        )
    for ending in ("mid", "png", "wav", "mp3", "musicxml", "svg"):
        target = work / f"out.{ending}"
        found[f"convert to {ending}"] = (
            ["convert", LONG, "--force", "-o", target],
            lambda _, target=target: rt.write(rt.read(LONG), target),
        )
    folders = {"one file": SHORT, "Mozart": MOZART, "corpus": CORPUS}
    for name, music in (folders | {"10x corpus": work / "ten"} if large else folders).items():
        found[f"inspect {name}"] = ["inspect", music], lambda _, music=music: rt.read_music(music)
        found[f"judge against {name}"] = (
            ["judge", LONG, "--against", music],
            lambda _, music=music: rt.judge(LONG, against=music),
        )
        found[f"train 10 steps {name}"] = (
            ["train", music, "--steps", 10, "--force", "-o", work / "out.safetensors"],
            lambda _, music=music: rt.train(music, steps=10),
        )
        if music in (SHORT, MOZART):
            found[f"evaluate {name}"] = (
                ["evaluate", music, "--samples", 0],
                lambda model, music=music: rt.evaluate(model, music, samples=0),
            )
    return found


def prepare(work: Path, large: bool) -> None:
    from ritornello.models.theme.encoding import top_line

    song = rt.read(LONG)
    rt.write(
        song.replace(notes=song.notes[top_line(song.notes, song.notes.hand == 0)]),
        work / "melody.mid",
    )
    for number, path in enumerate(corpus_files() if large else ()):
        piece = rt.read(path)
        for shift in range(-5, 5):  # transposed, since exact copies would count once
            notes = piece.notes.replace(pitch=(piece.notes.pitch + shift).clip(0, 127))
            rt.write(piece.replace(notes=notes), work / "ten" / f"{number}-{shift}.mid")


def measure(*arguments: object) -> tuple[float, float, bytes]:
    """Seconds, peak megabytes and output of one Python process."""
    began = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(
            [sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, stderr=errors
        )
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            errors.seek(0)
            raise SystemExit(errors.read().decode(errors="replace"))
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - began, megabytes, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--commands-only", action="store_true")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.inside:
        _, call = jobs(options.inside, True)[options.words[0]]
        model = rt.load()
        print(json.dumps(best_seconds(lambda: call(model), 2)))
        return

    with tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder), options.large)
        print("| Job | Command, s | Peak MB | Python, s |\n|---|---|---|---|")
        for name, (command, _) in jobs(Path(folder), options.large).items():
            if any(word in name for word in options.words):
                seconds, megabytes, _ = measure("-m", "ritornello", *command)
                inside = ("-m", "benchmarks.everything", name, "--inside", folder)
                warm = "" if options.commands_only else f"{json.loads(measure(*inside)[2]):.2f}"
                print(f"| {name} | {seconds:.1f} | {megabytes:.0f} | {warm} |", flush=True)


if __name__ == "__main__":
    main()

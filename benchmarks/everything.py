"""Time and peak memory of each feature, by command, Python and studio, on small and large inputs.

    python -m benchmarks.everything [WORD ...] [--large]

A word picks the jobs whose names hold it. `--large` adds ten times the corpus. The command's time
includes starting up. Python's is that of a second call, unless the first is long; the studio's is
that of a request to a warm server. Memory is read from the system, on Linux or macOS.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import httpx2

import ritornello as rt
from benchmarks.browser import running_studio
from benchmarks.common import DATA, MOZART, best_seconds, corpus_files
from ritornello.corpus import source_paths

CORPUS = DATA / "corpus"
SHORT = CORPUS / "piano-midi-de" / "Albeniz" / "alb_esp2.mid"
LONG = CORPUS / "piano-midi-de" / "Albeniz" / "alb_se5.mid"  # five minutes
LONG_CALL_SECONDS = 15
COMMAND = ("-m", "ritornello")


class Job(NamedTuple):
    command: list[object]
    python: Callable[[], object]
    studio: Callable[[httpx2.Client], object] | None = None


def composing(work: Path) -> Iterator[tuple[str, Job]]:
    out = "--seed", 0, "--force", "-o", work / "out.mid"
    for family in ("theme", "biaxial", "esn"):
        path = "bundled" if family == "theme" else work / f"{family}.safetensors"
        for bars in (8, 64, 2000):
            yield (
                f"compose {bars} bars, {family}",
                Job(
                    ["compose", "-m", path, "--bars", bars, *out],
                    lambda path=path, bars=bars: rt.load(path).compose(bars=bars, seed=0),
                    partial(ask, "compose", bars=bars, seed=0) if family == "theme" else None,
                ),
            )
    for job, route, song, options in (
        ("extend", "extend", LONG, {"bars": 64}),
        ("infill", "rewrite", LONG, {"from_bar": 9, "to_bar": 16}),
        ("harmonize", "harmonize", work / "melody.mid", {}),
    ):
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]

        def call(job=job, song=song, options=options) -> rt.Piece:
            return getattr(rt.load(), job)(rt.read(song), seed=0, **options)

        def request(client, route=route, song=song, options=options) -> None:
            ask(f"{version_path(upload(song, client))}/{route}", client, seed=0, **options)

        yield job, Job([job, song, *flags, *out], call, request)


def converting(work: Path) -> Iterator[tuple[str, Job]]:
    for ending in ("mid", "png", "wav", "mp3", "musicxml", "svg"):
        target = work / f"out.{ending}"
        yield (
            f"convert to {ending}",
            Job(
                ["convert", LONG, "--force", "-o", target],
                lambda target=target: rt.write(rt.read(LONG), target, force=True),
                partial(download, ending),
            ),
        )


def studying(work: Path, name: str, music: Path) -> Iterator[tuple[str, Job]]:
    fits_studio, is_small = music.parent != work, music in (SHORT, MOZART)
    add = partial(add_folder, music) if fits_studio else None
    yield f"inspect {name}", Job(["inspect", music], lambda: rt.read_music(music), add)
    yield (
        f"judge against {name}",
        Job(["judge", LONG, "--against", music], lambda: rt.judge(LONG, against=music)),
    )
    for family in ("theme", "biaxial", "esn")[: 3 if is_small else 1]:
        # The least that can be asked, so that this is the cost of all but the learning itself.
        budget = {} if family == "esn" else {"minutes": 0.01}
        flags = [f"--family={family}", *(f"--{key}={value}" for key, value in budget.items())]
        yield (
            f"train {name}, {family}",
            Job(
                ["train", music, *flags, "--force", "-o", work / "out.safetensors"],
                partial(rt.train, music, family=family, **budget),
                partial(teach, music, family=family, **budget) if fits_studio else None,
            ),
        )
    if is_small:
        yield (
            f"evaluate {name}",
            Job(
                ["evaluate", music, "--samples", 0],
                lambda: rt.evaluate(rt.load(), music, samples=0),
            ),
        )


def jobs(work: Path, large: bool) -> dict[str, Job]:
    folders = {"one file": SHORT, "Mozart": MOZART, "corpus": CORPUS}
    found = dict([*composing(work), *converting(work)])
    for name, music in (folders | {"10x corpus": work / "ten"} if large else folders).items():
        found.update(studying(work, name, music))
    return found


def ask(route: str, client: httpx2.Client, **body: object) -> dict:
    last = client.post(route, json=body).raise_for_status().text.splitlines()[-1]
    if "result" not in json.loads(last):
        raise SystemExit(last)
    return json.loads(last)["result"]


def upload(song: Path, client: httpx2.Client) -> tuple[str, str]:
    piece = client.post("pieces?name=song.mid", content=song.read_bytes()).json()["piece"]
    return piece["id"], piece["version"]


def version_path(source: tuple[str, str]) -> str:
    return "pieces/{}/versions/{}".format(*source)


def download(ending: str, client: httpx2.Client) -> None:
    source = upload(LONG, client)
    if view := {"mid": "midi", "png": "sketch", "svg": "score"}.get(ending):
        path = f"{version_path(source)}/{view}"
    else:
        path = ask("exports", client, pieces=[source], form=ending)["address"]
    with client.stream("GET", path) as reply:
        for _ in reply.raise_for_status().iter_raw():
            pass


def add_folder(music: Path, client: httpx2.Client) -> str:
    paths = source_paths(music)
    names = json.dumps([path.relative_to(music.parent).as_posix() for path in paths])
    files = [("files", ("song.mid", path.read_bytes())) for path in paths]
    return client.post("folders", data={"names": names}, files=files).json()["id"]


def teach(music: Path, client: httpx2.Client, **asked: object) -> None:
    client.post("lesson", json={"folder": add_folder(music, client), "name": "timed", **asked})
    while (status := client.get("state").json()["lesson"])["state"] == "learning":
        time.sleep(0.1)
    if status["state"] != "done":
        raise SystemExit(status["error"])


def prepare(work: Path, names: list[str]) -> None:
    from ritornello.music.parts import top_line

    song = rt.read(LONG)
    melody = song.notes[top_line(song.notes)]
    rt.write(song.replace(notes=melody), work / "melody.mid")
    for family, budget in (("biaxial", {"steps": 200}), ("esn", {})):
        if any(name.endswith(f"bars, {family}") for name in names):
            rt.train(MOZART, family=family, **budget).save(work / f"{family}.safetensors")
    for number, path in enumerate(corpus_files() if any("10x" in n for n in names) else ()):
        piece = rt.read(path)
        for shift in range(-5, 5):  # transposed, since exact copies would count once
            notes = piece.notes.replace(pitch=(piece.notes.pitch + shift).clip(0, 127))
            rt.write(piece.replace(notes=notes), work / "ten" / f"{number}-{shift}.mid")


def wait(process: subprocess.Popen) -> tuple[int, float]:
    """Its exit status and its peak megabytes."""
    _, status, usage = os.wait4(process.pid, 0)
    return os.waitstatus_to_exitcode(status), usage.ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def measure(*arguments: object, status: int = 0, **more: str) -> tuple[float, float, str]:
    """Seconds, peak megabytes and last line of one Python process, with `more` environment."""
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | more,
    ) as child:
        output = child.stdout.read().decode(errors="replace")
        ended, megabytes = wait(child)
    if ended != status:
        raise SystemExit(output)
    return time.perf_counter() - began, megabytes, output.strip().rpartition("\n")[2]


@contextmanager
def warm_studio(library: Path) -> Iterator[httpx2.Client]:
    with (
        running_studio(library) as (address, process),
        httpx2.Client(base_url=f"{address}api/", timeout=None, trust_env=False) as client,
    ):
        while not client.get("state").json()["isWarm"]:
            time.sleep(0.2)
        yield client
        process.kill()
        print(f"The studio peaked at {wait(process)[1]:.0f} MB.")


def starting(work: Path) -> None:
    for name, arguments, status in (
        ("import numpy", ("-c", "import numpy"), 0),
        ("--help", (*COMMAND, "--help"), 0),
        ("a mistyped option", (*COMMAND, "compose", "--brs"), 2),
    ):
        print(f"{name}: {best_seconds(partial(measure, *arguments, status=status), 5):.3f} s")
    first = measure(*COMMAND, "compose", "-o", work / "first.mid", NUMBA_CACHE_DIR=str(work / "nb"))
    print(f"The first compose, which compiles: {first[0]:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.inside:
        call = jobs(options.inside, True)[options.words[0]].python
        first = best_seconds(call, 1)
        print(first if first > LONG_CALL_SECONDS else best_seconds(call, 1))
        return

    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        every = jobs(work, options.large)
        names = [name for name in every if any(word in name for word in options.words)]
        if any(word in "starting" for word in options.words):
            starting(work)
        # In a process of its own, since a child's peak memory starts at its parent's size.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(prepare, work, names).result()
        print("| Job | Command, s | Peak MB | Python, s | Studio, s |\n|---|---|---|---|---|")
        with warm_studio(work / "library") as client:
            for name in names:
                command, _, request = every[name]
                seconds, megabytes, _ = measure(*COMMAND, *command)
                python = float(measure("-m", "benchmarks.everything", name, "--inside", work)[2])
                studio = f"{best_seconds(partial(request, client), 1):.2f}" if request else ""
                row = name, f"{seconds:.1f}", f"{megabytes:.0f}", f"{python:.2f}", studio
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()

"""How fast sound is made beside another release, in how much memory, and how faithfully.

    python -m benchmarks.sound --against OTHER_CHECKOUT/src
    python -m benchmarks.sound --fluidsynth fluidsynth [--soundfont FILE]

Release 0.2.0 needs `pip install midirenderer`. Every figure comes from a process of its own, and
the releases take turns. Peak memory is as Linux counts it.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from pathlib import Path

import numpy as np
import soundfile

import ritornello as rt
from benchmarks.common import DATA, ROOT
from ritornello.music.piece import Event, Tempo, Track

PIECES = {
    "piano": DATA / "corpus" / "piano-midi-de" / "Beethoven" / "beethoven_les_adieux_1.mid",
    "band": DATA / "multitrack" / "arena-rock.mid",
}


def lasting(path: Path, minutes: float) -> rt.Piece:
    """The piece's notes and pedalling at one tempo, repeated or cut to this length."""
    piece = rt.read(path)
    bpm, step = 60 * piece.end / piece.seconds, float(piece.bars.lines[-1])
    shifts = np.arange(0, minutes * bpm, step).tolist()
    return piece.replace(
        notes=sum(map(piece.notes.shifted, shifts), rt.Notes()),
        drums=sum(map(piece.drums.shifted, shifts), rt.Notes()),
        pedals=tuple(
            p._replace(start=p.start + by, end=p.end + by) for by in shifts for p in piece.pedals
        ),
        tempos=(Tempo(0, bpm),),
    ).excerpt(0, minutes * bpm)


def measure(song: Path, target: Path) -> dict[str, float]:
    """One `rt.write` after a short one, while another thread notes how long it has to wait."""
    piece, waits, is_over = rt.read(song), [0.0], threading.Event()
    rt.write(piece.excerpt(0, 8), target, force=True)

    def tick() -> None:
        last = time.perf_counter()
        while not is_over.wait(0.01):
            waits.append(time.perf_counter() - last)
            last += waits[-1]
        waits.append(time.perf_counter() - last)

    (watcher := threading.Thread(target=tick)).start()
    wall, cpu = time.perf_counter(), time.process_time()
    rt.write(piece, target, force=True)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    is_over.set()
    watcher.join()
    return {"write s": wall, "write CPU s": cpu, "longest wait s": max(waits)}


def run(source: Path, *arguments: object) -> tuple[str, dict[str, float]]:
    began = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, "-W", "ignore", "-m", *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(source)},
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    assert child.stdout
    printed, (_, status, used) = child.stdout.read(), os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed with the source in {source}.")
    return printed, {
        "command s": time.perf_counter() - began,
        "command CPU s": used.ru_utime + used.ru_stime,
        "peak MB": used.ru_maxrss / 1024,
    }


def compare_speed(other: Path | None, repeats: int, folder: Path) -> None:
    sources = [ROOT / "src", *([other] if other else [])]
    print(f"{'':38}{'ours':>8}{'other':>8}{'ratio':>8}   (best of {repeats})")
    jobs = [(name, 5, ending) for name in PIECES for ending in (".wav", ".mp3")]
    for name, minutes, ending in [*jobs, ("piano", 36, ".wav")]:
        (song,) = rt.write(lasting(PIECES[name], minutes), folder / "song.mid", force=True)
        target = song.with_suffix(ending)
        trials: list[list[dict[str, float]]] = [[] for _ in sources]
        for _ in range(repeats if minutes == 5 else 1):
            for source, own in zip(sources, trials, strict=True):
                figures = {}
                if minutes == 5:
                    figures = json.loads(run(source, __spec__.name, "--measure", song, target)[0])
                command = ("ritornello", "convert", song, "-o", target, "--force")
                own.append(figures | run(source, *command)[1])
        for figure in trials[0][0]:
            best = [min(trial[figure] for trial in own) for own in trials]
            cells = "".join(f"{x:8.2f}" for x in [*best, *(best[0] / b for b in best[1:])])
            print(f"{name:6}{minutes:3} min {ending:6}{figure:18}{cells}", flush=True)


def compare_sound(fluidsynth: str, font: Path | None, folder: Path) -> None:
    """Three notes of every instrument, and every drum: levels in octave bands, ten a second."""
    from ritornello.render.sound.fonts import open_soundfont

    font, order = open_soundfont(font).path, np.arange(3 * 128)
    events = [Event(6.0 * program, bytes([0xC0, program])) for program in range(128)]
    plain = [(91, 0), (7, 100), (10, 64)]
    tracks = tuple(
        Track(channel=c, is_drum=c == 9, events=tuple(own)).with_events(
            Event(0, bytes([0xB0 | c, *control])) for control in plain
        )
        for c, own in ((0, events), (9, []))
    )
    velocities = np.tile([100, 50, 80], 128)
    notes = rt.Notes(48 + 12 * (order % 3), 2 * order, 2 * order + 1, velocities)
    drums = rt.Notes(35 + order[:47], 768 + 2 * order[:47], 769.9 + 2 * order[:47], 90, track=1)
    piece = rt.Piece(notes, tempos=(Tempo(0, 120),), tracks=tracks, drums=drums)
    (song,), theirs = rt.write(piece, folder / "all.mid"), folder / "theirs.wav"
    (ours,) = rt.write(piece, folder / "ours.wav", soundfont=font)
    options = ["-niq", "-R0", "-C0", "-r48000", "-Ofloat", "-F", theirs, font, song]
    subprocess.run([fluidsynth, *map(str, options)], check=True, capture_output=True)
    levels = []
    for path in (ours, theirs):
        frames = soundfile.read(path, round(piece.seconds) * 48_000, dtype="float32")[0]
        power = abs(np.fft.rfft(frames.reshape(-1, 4800, 2) * np.hanning(4800)[:, None], axis=1))
        bands = np.add.reduceat((power**2).sum(axis=2), 6 * 2 ** np.arange(9), axis=1)[:, :-1]
        levels.append(10 * np.log10(bands + 1e-12))
    heard = levels[1] > np.quantile(levels[1], 0.99) - 40
    apart = (levels[0] - levels[1])[heard]
    median, most = np.quantile(abs(apart - np.median(apart)), [0.5, 0.95])
    print(f"{font.name} against FluidSynth: median {median:.2f} dB apart, 95% within {most:.2f} dB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="the src folder of another release")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--fluidsynth", help="compare the sound with this program's instead")
    parser.add_argument("--soundfont", type=Path)
    parser.add_argument("--measure", type=Path, nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    warnings.simplefilter("ignore", rt.RitornelloWarning)
    with tempfile.TemporaryDirectory() as folder:
        if given.measure:
            print(json.dumps(measure(*given.measure)))
        elif given.fluidsynth:
            compare_sound(given.fluidsynth, given.soundfont, Path(folder))
        else:
            compare_speed(given.against, given.repeats, Path(folder))


if __name__ == "__main__":
    main()

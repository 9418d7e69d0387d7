"""Beat finding: `python -m benchmarks.beat [performances|retimed|clicks|speed]`.

The F-measure pairs found and true beats that lie within 70 ms of each other. Comparing with
librosa needs the `bench` extra.
"""

import sys
from collections.abc import Iterator

import numpy as np

from benchmarks import playing
from benchmarks.common import DATA, best_seconds, corpus_files
from ritornello.analysis.beat import has_no_click, on_beat
from ritornello.midi import read_midi
from ritornello.music.notes import Floats
from ritornello.music.piece import Piece, Tempo

WINDOW_SECONDS = 0.07
FRAMES_PER_SECOND = 100


def f_measure(found: Floats, true: Floats) -> float:
    """Over the span of the true beats. Beats are further apart than twice the window."""
    found = found[(found > true[0] - WINDOW_SECONDS) & (found < true[-1] + WINDOW_SECONDS)]
    hits = (np.abs(found[:, None] - true) <= WINDOW_SECONDS).any(axis=0).sum()
    return float(2 * hits / (len(found) + len(true)))


def beat_seconds(piece: Piece) -> list[Floats]:
    """When the beats fall, and the downbeats, while there is music."""
    first, last = piece.notes.start[[0, -1]]
    return [
        piece.quarters_to_seconds(beats[(beats > first - 0.2) & (beats < last + 0.2)])
        for beats in playing.beats_of(piece)
    ]


def scores(piece: Piece, true: list[Floats]) -> list[float]:
    return [f_measure(*pair) for pair in zip(beat_seconds(piece), true, strict=True)]


def librosa_beats(piece: Piece, bpm: float | None = None) -> Floats:
    """librosa's tracker on the notes' own onsets, weighted by velocity."""
    import librosa

    frames = np.round(piece.quarters_to_seconds(piece.notes.start) * FRAMES_PER_SECOND).astype(int)
    strength = np.convolve(np.bincount(frames, piece.notes.velocity), np.hanning(7), "same")
    return librosa.beat.beat_track(
        onset_envelope=strength,
        sr=FRAMES_PER_SECOND * 256,
        hop_length=256,
        bpm=bpm,
        trim=False,
        units="time",
    )[1]


def performances() -> None:
    print("beats, downbeats, librosa's beats; then the same, told the tempo (and we the meter)")
    rows = []
    for path in sorted((DATA / "performances").glob("*.mid")):
        text = path.with_name(f"{path.stem}_annotations.txt").read_text(encoding="utf-8")
        marks = [line.split("\t") for line in text.splitlines()]
        beats = np.array([float(mark[0]) for mark in marks])
        true = [beats, beats[[mark[2].startswith("db") for mark in marks]]]
        meter = next(mark[2].split(",")[1] for mark in marks if "/" in mark[2])
        piece, bpm = read_midi(path), 60 / np.median(np.diff(beats))
        found = on_beat(piece)
        told = on_beat(piece, tempo=bpm * (2 if meter.endswith("/2") else 1), meter=meter)
        rows.append(
            [
                *scores(found, true),
                f_measure(librosa_beats(piece), beats),
                *scores(told, true),
                f_measure(librosa_beats(piece, bpm), beats),
            ]
        )
        print(f"{path.stem[:28]:28}", np.round(rows[-1], 2), meter, "heard", found.meters[-1])
    print(f"{'mean':28}", np.round(np.mean(rows, axis=0), 3))


def steady_pieces(split: str) -> Iterator[Piece]:
    """The opening 32 bars of the split's piano pieces in one meter, each at one tempo."""
    for source in ("piano-midi-de", "mutopia"):
        for piece in map(read_midi, corpus_files(split, source)):
            piece = piece.excerpt(0, piece.bars.lines[min(32, len(piece.bars))])
            if len({meter[1:] for meter in piece.bars.meters}) == 1 and playing.has_true_bars(
                piece
            ):
                yield piece.replace(tempos=(Tempo(0, 60 * piece.end / piece.seconds),))


def retimed(split: str = "test") -> None:
    rng, rows = np.random.default_rng(0), []
    for piece in steady_pieces(split):
        bpm = piece.tempos[0].bpm * rng.uniform(0.85, 1.15)
        piece = piece.replace(tempos=(Tempo(0, bpm),))
        wrong, true = playing.as_recorded(piece), beat_seconds(piece)
        found = on_beat(wrong)
        told = on_beat(wrong, tempo=round(bpm, -1), meter=piece.bars.meters[0])
        row = [has_no_click(wrong)]
        for result in (found, told):
            in_place = _on_grid(result)[_on_grid(piece)].mean()
            row += [in_place > 0.95, *(score > 0.95 for score in scores(result, true))]
        rows.append(row)
    shares = np.mean(rows, axis=0).round(2)
    print(f"{len(rows)} pieces, {shares[0]} noticed. Back on a grid, on the beat, in the bar:")
    print(f"unaided {shares[1:4]}, told the meter and the tempo to the nearest ten {shares[4:]}")

    pieces = list(steady_pieces(split))
    for bpm in (80, 90, 100, 150, 160):  # in a simple ratio to the 120 that it is saved at
        wrong = [playing.as_recorded(piece.replace(tempos=(Tempo(0, bpm),))) for piece in pieces]
        print(f"played at exactly {bpm}: {np.mean(list(map(has_no_click, wrong))):.2f} noticed")


def _on_grid(piece: Piece) -> Floats:
    position = piece.bars.position(piece.notes.start) * 48
    return np.abs(position - np.round(position)) < 0.1


def clicks() -> None:
    rng = np.random.default_rng(0)
    alarms = [has_no_click(read_midi(path)) for path in corpus_files()]
    print(f"corpus: {sum(alarms)} alarms in {len(alarms)} files")
    pieces = list(steady_pieces("test"))
    for spread in (0.01, 0.02, 0.03):
        alarms = [has_no_click(playing.with_touch(piece, rng, spread)) for piece in pieces]
        print(f"to a click, {spread * 1000:.0f} ms astray: {sum(alarms)} alarms in {len(alarms)}")
    free = [playing.with_touch(playing.with_rubato(piece, rng, 0.5), rng, 0.01) for piece in pieces]
    print(
        f"freely: {sum(has_no_click(playing.as_recorded(p)) for p in free)} of {len(free)} noticed"
    )


def speed() -> None:
    piece = read_midi(next((DATA / "performances").glob("Schubert*.mid")))
    for count in (8, 30, len(piece.notes)):
        part = piece.replace(notes=piece.notes[:count])
        test, whole = (best_seconds(lambda: work(part)) for work in (has_no_click, on_beat))  # noqa: B023
        print(f"{count} notes, {part.seconds:.0f} s: {1e3 * test:.1f} ms, {1e3 * whole:.0f} ms")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("performances", "retimed", "clicks", "speed"):
        {"performances": performances, "retimed": retimed, "clicks": clicks, "speed": speed}[name]()

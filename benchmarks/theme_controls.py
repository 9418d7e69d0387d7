"""Whether each option of `compose` does what it says, on unpicked seeds.

python -m benchmarks.theme_controls [--model FILE] [--count 12] [CONTROL ...]
"""

import argparse
from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

import ritornello as rt
from benchmarks.styles import STYLES, style_classifier
from ritornello.models.theme.model import ThemeModel
from ritornello.music import measures
from ritornello.music.grid import for_scoring

Compose = Callable[..., list[rt.Piece]]


def median(measure: Callable[[rt.Piece], float], pieces: Sequence[rt.Piece]) -> str:
    return f"{np.median([measure(piece) for piece in pieces]):.3g}"


def notes_a_second(piece: rt.Piece) -> float:
    return len(piece.notes) / piece.seconds


def key(model: ThemeModel, compose: Compose) -> None:
    keys = [rt.Key.of(tonic, minor) for tonic in range(12) for minor in (False, True)]
    pieces = [(k, model.compose(key=str(k), seed=n)) for n, k in enumerate(keys * 2)]
    right = [measures.is_in_key(p, k) and measures.ends_on_tonic(p, k) for k, p in pieces]
    print(f"in the key and ending on its tonic: {sum(right)} of {len(right)}, all 24 keys twice")


def meter(model: ThemeModel, compose: Compose) -> None:
    def weight_on_lines(piece: rt.Piece, every: float) -> float:
        """The mean length of what is struck each `every` quarters."""
        on = piece.notes.start % every == 0
        return piece.notes.length[on].sum() / np.ceil(piece.end / every)

    for asked, other in (("3/4", 4), ("4/4", 3), ("6/8", 2), ("5/4", 4), ("7/8", 4)):
        pieces = compose(meter=asked)
        bar = rt.Meter.parse(asked).quarters
        felt = sum(weight_on_lines(p, bar) > weight_on_lines(p, other) for p in pieces)
        print(f"{asked}: bar lines outweigh lines each {other} quarters in {felt} of {len(pieces)}")


def tempo(model: ThemeModel, compose: Compose) -> None:
    for bpm in (50, 100, 180):
        pieces = compose(tempo=bpm)
        written = {piece.tempos[0].bpm for piece in pieces}
        density = median(lambda p: len(np.unique(p.notes.start)) / p.end, pieces)
        print(f"{bpm}: written as {written}; onsets a quarter {density}")


def form(model: ThemeModel, compose: Compose) -> None:
    for asked in ("AABA", "ABAB", "ABCD"):
        shared: dict[bool, list[float]] = {True: [], False: []}
        for piece in compose(form=asked):
            parts = [piece.excerpt(*piece.bars.span(8 * n + 1, 8 * n + 8)).notes for n in range(4)]
            sets = [set(zip(part.start.round(2), part.pitch, strict=True)) for part in parts]
            for a, b in combinations(range(4), 2):
                shared[asked[a] == asked[b]].append(len(sets[a] & sets[b]) / len(sets[a] | sets[b]))
        same, other = (f"{np.mean(shared[s]):.0%}" if shared[s] else "-" for s in (True, False))
        print(f"{asked}: notes shared by sections of one letter {same}, of two letters {other}")


def difficulty(model: ThemeModel, compose: Compose) -> None:
    for asked in ("easy", "medium", "hard"):
        pieces = compose(difficulty=asked)
        span = max(measures.hand_spans(piece).max(initial=0) for piece in pieces)
        print(f"{asked}: notes a second {median(notes_a_second, pieces)}, widest chord {span}")


def temperature(model: ThemeModel, compose: Compose) -> None:
    for asked in (0.6, 1.0, 1.4):
        pieces = compose(temperature=asked)
        bits = np.concatenate(model.note_bits([for_scoring(piece) for piece in pieces])).mean()
        print(
            f"{asked}: bits a note {bits:.2f}, in scale {median(measures.in_scale_share, pieces)}"
        )


def style(model: ThemeModel, compose: Compose) -> None:
    for asked in (*STYLES, "bach=0.7,ragtime=0.3", "bach=0.3,ragtime=0.7"):
        print(f"{asked}: taken for {style_classifier().heard(compose(style=asked))}")


def bars(model: ThemeModel, compose: Compose) -> None:
    for asked in (8, 500):
        pieces = model.compose_many(4, bars=asked, seed=0)
        print(
            f"{asked}: bars {[p.bars.count for p in pieces]}, "
            f"stuck {[measures.stuck_run(p) for p in pieces]}, "
            f"on the tonic {[measures.ends_on_tonic(p, p.keys[0].key) for p in pieces]}, "
            f"shared onsets {[model.passages.longest(p).onsets for p in pieces]}"
        )


CONTROLS = {f.__name__: f for f in (key, meter, tempo, form, difficulty, temperature, style, bars)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("controls", nargs="*", default=list(CONTROLS))
    parser.add_argument("--model")
    parser.add_argument("--count", type=int, default=12)
    options = parser.parse_args()
    model = rt.load(options.model)
    for name in options.controls:
        print(f"--{name}", flush=True)
        CONTROLS[name](model, lambda **asked: model.compose_many(options.count, seed=0, **asked))


if __name__ == "__main__":
    main()

"""Train a fresh judge against each composer, and with --bundle the one that Ritornello ships.

Tunes, hymns and bands are the theme model's too, each beside real music of its kind.
Writes judges.json, each fresh judge and, with --bundle, judge.safetensors.
"""

from argparse import Namespace
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import ritornello as rt
from benchmarks import music
from recipes import lab
from recipes.spoiling import spoil, wrong_notes
from recipes.tells import find_tells
from ritornello.evaluation.judge import compose_best, judge_pieces
from ritornello.evaluation.judge.model import Judge
from ritornello.evaluation.judge.training import train_judge
from ritornello.evaluation.report import opening
from ritornello.music.piece import Piece

KINDS = {  # the sets of real music, and the style that is asked for
    "tunes": (("jigs", "reels"), "fiddle"),
    "hymns": (("hymns",), "hymn"),
    "bands": (("games",), "game"),
}
COMPOSERS = ("theme", *KINDS, "biaxial", "esn", "thesis", "real")
BARS, BARS_OF_KINDS = 64, 32


def main() -> None:
    parser = lab.options(__doc__)
    parser.add_argument("--against", nargs="*", choices=COMPOSERS, default=COMPOSERS)
    parser.add_argument("--bundle", action="store_true")
    parser.add_argument("--theme", type=Path, help="a theme model; by default the bundled one")
    parser.add_argument("--biaxial", type=Path, help="a biaxial model")
    parser.add_argument("--pieces", type=int, default=1100, help="from the theme model")
    parser.add_argument("--kinds", type=int, default=300, help="of tunes, of hymns and of bands")
    parser.add_argument("--others", type=int, default=100, help="from each other composer")
    parser.add_argument("--real", type=int, help="use only this many real pieces")
    parser.add_argument("--steps", type=int, help="at most this many for each judge")
    asked = parser.parse_args()
    needed = [name for name in COMPOSERS[:-1] if asked.bundle or name in asked.against]
    if "biaxial" in needed and not asked.biaxial:
        parser.error("give --biaxial, a model from `ritornello train --family biaxial`")

    results: lab.Results = {}
    with lab.workers(asked.jobs) as pool, ThreadPoolExecutor(16) as waiting:
        composed = {name: waiting.submit(_compose, name, pool, asked) for name in needed}

        def trial(name: str) -> None:
            if name == "bundled":
                mixed = [piece for pieces in composed.values() for piece in pieces.result()]
                results[name] = pool.submit(_bundle, mixed, asked).result()
            else:
                pieces = composed[name].result() if name in composed else None
                results[name] = pool.submit(fresh_judge, name, pieces, asked).result()
            print(name, {k: v for k, v in results[name].items() if "auc" in k}, flush=True)
            lab.save_results(asked.out, "judges", dict(results))

        list(waiting.map(trial, [*asked.against, *["bundled"] * asked.bundle]))
        if asked.bundle and "theme" in asked.against:
            results["best of"] = pool.submit(_try_best_of, asked).result()
            lab.save_results(asked.out, "judges", results)


def fresh_judge(name: str, composed: list[Piece] | None, asked: Namespace) -> lab.Results:
    """A new judge's figures. Without `composed`, half of the real pieces stand in for them."""
    real = real_beside(name, asked)
    if composed is None:
        real, composed = real[::2], real[1::2]
    judge = train_judge(real, composed, seed=1, steps=asked.steps, device=asked.device)
    judge.save(asked.out / f"against-{name}.safetensors", force=True)
    return {**judge.card.trained_on, **judge.card.training, "tells": find_tells(real, composed)}


def real_pieces(most: int | None = None) -> list[Piece]:
    """The train split with a quarter of its songs: near the mix that the bundled model aims at."""
    songs = lab.files_of("train", "openscore-lieder")
    files = sorted(set(lab.files_of("train")) - set(songs)) + songs[::4]
    return lab.read(lab.shuffled(files)[:most])


def real_beside(name: str, asked: Namespace) -> list[Piece]:
    if name not in KINDS:
        return real_pieces(asked.real)
    return [p for kind in KINDS[name][0] for p in music.real(kind, "train", asked.kinds)]


def _compose(name: str, pool: Executor, asked: Namespace) -> list[Piece]:
    real, count = real_beside(name, asked), asked.pieces if name == "theme" else asked.others
    if name in KINDS:
        wishes = {"bars": BARS_OF_KINDS, "seed": 0, "style": KINDS[name][1]}
        return lab.start_composing(pool, asked.theme, real, asked.kinds, **wishes)()
    with TemporaryDirectory() as folder:
        model = getattr(asked, name, Path(folder) / "esn.safetensors")
        if name in ("esn", "thesis"):
            pool.submit(_train_esn, "thesis" if name == "thesis" else None, model).result()
        on_gpu = name == "biaxial" and asked.device != "cpu"
        return lab.start_composing(
            pool,
            model,
            real,
            count,
            bars=BARS,
            seed=0,
            at_once=256 if on_gpu else 32,
            device=asked.device if on_gpu else None,
        )()


def _train_esn(preset: str | None, path: Path) -> None:
    mozart = lab.read(lab.files_of("train", "piano-midi-de", composer="Mozart"))
    rt.train(mozart, family="esn", preset=preset).save(path, force=True)


def _bundle(composed: list[Piece], asked: Namespace) -> lab.Results:
    real = [piece for name in ("theme", *KINDS) for piece in real_beside(name, asked)]
    random = np.random.default_rng(0)
    spoiled = [spoil(opening(piece), random) for piece in real[: len(composed) // 4]]
    judge = train_judge(
        real, composed + spoiled, steps=asked.steps, find_bars=True, device=asked.device
    )
    judge.save(asked.out / "judge.safetensors", force=True)
    return {**judge.card.trained_on, **judge.card.training, **_try_on_held_out(judge)}


def _try_best_of(asked: Namespace, count: int = 40, best_of: int = 4) -> lab.Results:
    """What the fresh judge makes of new takes, unpicked and picked by the bundled judge."""
    model, options = rt.load(asked.theme), {"bars": 32, "seed": 10**6}
    picker, fresh = (Judge.load(asked.out / f"{n}.safetensors") for n in ("judge", "against-theme"))
    takes = {
        "unpicked": model.compose_many(count, **options),
        f"best of {best_of}": compose_best(model, count, best_of, judge=picker, **options),
    }
    return {
        name: float(np.mean([verdict.score for verdict in judge_pieces(pieces, judge=fresh)]))
        for name, pieces in takes.items()
    }


def _try_on_held_out(judge: Judge) -> lab.Results:
    """Scores of test pieces, and how often one spoiled bar in 32 is named among the weakest."""
    real, random = lab.read(lab.files_of("test")), np.random.default_rng(0)
    long = [opening(piece, 32) for piece in real if piece.bars.count >= 32] * 3
    bars = random.integers(1, 33, len(long)).tolist()
    marred = [
        wrong_notes(p, random, 0.5, p.bars.span(b, b)) for p, b in zip(long, bars, strict=True)
    ]
    named = [
        b in v.weakest_bars for v, b in zip(judge_pieces(marred, judge=judge), bars, strict=True)
    ]

    def percentiles(pieces: list[Piece]) -> list[float]:
        scores = [v.score for v in judge_pieces(pieces, judge=judge) if v.score is not None]
        return [float(score) for score in np.percentile(scores, [15, 50, 85])]

    return {
        "real_scores": percentiles(real),
        "spoiled_scores": percentiles([spoil(opening(piece), random) for piece in real]),
        "spoiled_bar_named": float(np.mean(named)),
        "spoiled_bars": len(named),
    }


if __name__ == "__main__":
    main()

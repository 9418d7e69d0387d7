"""Does reciprocal training help? A fresh judge, bits per note and the report, before and after.

Writes reciprocal.json, and with --keep the trained model, reciprocal.safetensors.
"""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import ritornello as rt
from recipes import lab
from recipes.judge import BARS, fresh_judge, real_pieces
from ritornello.evaluation.reciprocal import train_reciprocally
from ritornello.evaluation.report import measure_report
from ritornello.models.base import Model
from ritornello.models.options import Lesson
from ritornello.music.piece import Piece

REPORT_PIECES = 100


def main() -> None:
    parser = lab.options(__doc__)
    parser.add_argument("--theme", type=Path, help="a theme model; by default the bundled one")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--adapt-steps", type=int, default=300, help="in each round")
    parser.add_argument("--windows", type=int, default=32, help="windows of music in a batch")
    parser.add_argument("--pieces", type=int, default=1100, help="for each fresh judge")
    parser.add_argument("--real", type=int, help="use only this many real pieces")
    parser.add_argument("--steps", type=int, help="at most this many for each fresh judge")
    parser.add_argument("--keep", action="store_true")
    asked = parser.parse_args()
    real = real_pieces(asked)

    with lab.workers(asked.jobs) as pool, TemporaryDirectory() as folder:

        def saved(model: Model) -> Path:
            path = Path(folder) / f"{len(list(Path(folder).iterdir()))}.safetensors"
            model.save(path)
            return path

        def compose(
            model: Model, real: Sequence[Piece], count: int, *, bars: int, seed: int, **_: object
        ) -> list[Piece]:
            return lab.start_composing(pool, saved(model), real, count, bars=bars, seed=seed)()

        before = rt.load(asked.theme)
        lesson = Lesson(
            real,
            valid=lab.read(lab.files_of("valid")),
            settings={"windows": asked.windows},
            steps=asked.adapt_steps,
            device=asked.device,
        )
        after = train_reciprocally(before, lesson, asked.rounds, compose=compose)
        results: lab.Results = {"rounds": after.card.training.get("rounds")}
        print(results, flush=True)
        if asked.keep:
            after.save(asked.out / "reciprocal.safetensors")
        tasks = {}
        for name, model in (("after", after), ("before", before)):
            pieces = compose(model, real, asked.pieces, bars=BARS, seed=0)
            tasks[f"{name}: judge"] = pool.submit(fresh_judge, pieces, asked)
            some = pieces[:: max(len(pieces) // REPORT_PIECES, 1)]
            tasks[f"{name}: music"] = pool.submit(_measure, saved(model), some)
        for name, task in tasks.items():
            results[name] = task.result()
            lab.save_results(asked.out, "reciprocal", results)


def _measure(path: Path, composed: list[Piece]) -> lab.Results:
    model, real = rt.load(path), lab.read(lab.files_of("valid", "piano-midi-de"))
    report = measure_report(composed, real, training=model.passages)
    return {"likelihood": lab.bits(model, real), "report": report.to_dict()}


if __name__ == "__main__":
    main()

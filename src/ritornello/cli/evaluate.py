"""`ritornello evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import ritornello as rt
from ritornello.cli import options
from ritornello.cli.console import count_of, print_json, print_table, say, showing_progress, tell
from ritornello.cli.outputs import CHART_ENDINGS, check_target
from ritornello.options import Evaluating
lazy from ritornello.evaluation import Evaluation
lazy from ritornello.evaluation.charts import save_report_chart
lazy from ritornello.evaluation.likelihood import Interval, Likelihood
lazy from ritornello.evaluation.likeness import Likeness
lazy from ritornello.evaluation.report import Report


def evaluate(
    music: options.Music,
    model: options.ModelFile = None,
    *,
    asked: Evaluating,
    against: options.Against = None,
    per_piece: Annotated[bool, Option("--per-piece", help="List each piece's bits.")] = False,
    per_note: Annotated[bool, Option("--per-note", help="List each note's bits.")] = False,
    chart: Annotated[Path | None, Option(metavar="PNG", help="Draw the report here.")] = None,
    as_json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Measure a model against some music.

    How well it predicts MUSIC, and how its own pieces compare with it.
    """
    if asked.get("samples") == 0 and (chart or against or "bars" in asked):
        raise rt.RitornelloError(
            "--chart, --against and --bars are about composed pieces. Leave out --samples 0."
        )
    if chart:
        check_target(chart, force=force, inputs=[model], endings=CHART_ENDINGS)
    with showing_progress() as progress:
        asked["progress"] = progress
        result = rt.evaluate(rt.load(model), music, against=against or None, **asked)
    if as_json:
        print_json(result.to_dict(per_note=per_note))
    else:
        _print_likelihood(result.likelihood, per_piece, per_note)
        if result.report:
            _print_report(result, result.report)
    if chart and result.report:
        save_report_chart(result.report, chart)
        tell(f"Wrote {chart}")


def _print_likelihood(likelihood: Likelihood, per_piece: bool, per_note: bool) -> None:
    pieces = likelihood.pieces
    if per_note:
        print_table(
            [
                (piece.name, pitch, f"{start:g}", f"{end:g}", f"{bits:.3f}")
                for piece in pieces
                for pitch, start, end, bits in zip(
                    piece.notes.pitch, piece.notes.start, piece.notes.end, piece.bits, strict=True
                )
            ],
            ["Piece", "Pitch", "Start", "End", "Bits"],
        )
        say()
    if per_piece:
        print_table(
            [
                (
                    p.name,
                    len(p.notes),
                    f"{p.bits_per_note:.3f}",
                    f"{p.bits_per_note_first_time:.3f}",
                )
                for p in pieces
            ],
            ["Piece", "Notes", "Bits per note", "First-time"],
        )
        say()
    say(f"{count_of(len(pieces), 'piece')}, {count_of(likelihood.notes, 'note')}; lower is better")
    print_table(
        [
            ("Bits per note", _figure(likelihood.bits_per_note, likelihood.interval)),
            (
                f"In first-time bars ({likelihood.first_time_share:.0%} of notes)",
                _figure(likelihood.bits_per_note_first_time, likelihood.interval_first_time),
            ),
        ]
    )


def _figure(bits: float, interval: Interval | None) -> str:
    spread = f" (95% interval {interval[0]:.3f} to {interval[1]:.3f})" if interval else ""
    return f"{bits:.3f}{spread}"


def _print_report(result: Evaluation, report: Report) -> None:
    samples = count_of(len(result.samples), "unpicked piece")
    asked = "".join(f", {name} {value}" for name, value in result.asked.items())
    say(f"\n{samples} of {report.bars} bars, from seed {result.seed}{asked}")
    rows = report.rows() + (result.craft.rows() if result.craft else [])
    print_table(rows, ["Median (15th to 85th percentile)", "Composed", "Real"])
    if result.likeness:
        say(_likeness(result.likeness))
    if report.longest_passage is not None:
        say(f"Longest passage shared with the training music: {report.longest_passage}")


def _likeness(likeness: Likeness) -> str:
    least = f"Least alike: {', '.join(likeness.least_alike[:3])}"
    if likeness.value is None:
        return f"Likeness has no scale here, as its zero is much like this music. {least}"
    return f"Likeness: {likeness.value:.2f} (general piano music is 0, this music is 1). {least}"

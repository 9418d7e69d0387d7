"""Pre-train the bundled theme model on the corpus's train split.

    python -m recipes.pretrain --steps 4000 --out theme.safetensors

docs/model-card.md gives the whole recipe. Copy a result to src/ritornello/bundled/ only if
`benchmarks.theme_quality --split valid` finds it better than the one that is there.
"""

import argparse
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import ritornello as rt
from benchmarks.common import DATA, corpus_files, corpus_index
from ritornello.midi import read_midi
from ritornello.models.options import Lesson
from ritornello.models.theme.encoding.events import is_expressive
from ritornello.models.theme.model import ThemeModel
from ritornello.music.notes import Floats
from ritornello.music.piece import Piece

# Only one source has real dynamics and is all solo piano; another has few notes to a piece.
EMPHASIS = {"piano-midi-de": 3.0, "mutopia": 1.2, "openscore-lieder": 0.6}
FEWEST_PIECES = 8
CREDIT = {
    "licence": "CC BY-SA 4.0",
    "credit": "Bernd Krueger (piano-midi.de), Mutopia Project typesetters, OpenScore volunteers",
}


def composer(row: dict[str, str]) -> str:
    """One name for a composer whom the sources spell in several ways."""
    return (
        "clara-schumann"
        if row["composer"] == "Schumann Clara"
        else row["composer"].split()[0].lower()
    )


def style_names(rows: list[dict[str, str]], pieces: list[Piece]) -> list[tuple[str, ...]]:
    """Each piece's genre, its composer if well represented, and whether its dynamics are real."""
    counts: Counter[str] = Counter()
    for row in rows:
        counts[composer(row)] += 1 if row["style"] == "song" else 3
    known = {name for name, count in counts.items() if count >= 3 * FEWEST_PIECES} - {"traditional"}
    return [
        (
            *{row["style"]} - {"other"},
            *{composer(row)} & known,
            *["performed"] * is_expressive(piece.notes),
        )
        for row, piece in zip(rows, pieces, strict=True)
    ]


def corpus_lesson(every: int = 1, **fields: Any) -> tuple[Lesson, Floats]:
    """The train split with its styles, and each piece's emphasis."""
    rows = corpus_index("train")[::every]
    pieces = [read_midi(DATA / "corpus" / row["file"]).replace(title=row["file"]) for row in rows]
    valid = [read_midi(path) for path in corpus_files("valid", "piano-midi-de")]
    emphasis = np.array([EMPHASIS[row["file"].split("/")[0]] for row in rows])
    return Lesson(pieces, style_names(rows, pieces), valid, **fields), emphasis


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--device")
    parser.add_argument(
        "--settings", type=json.loads, default={}, help="changes to the preset, as JSON"
    )
    parser.add_argument("--every", type=int, default=1, help="use every nth piece, for a trial")
    parser.add_argument("--start", type=Path, help="go on from this model's weights")
    parser.add_argument("--checkpoint", type=Path)
    parser.add_argument("--resume", action="store_true")
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()

    lesson, emphasis = corpus_lesson(
        options.every,
        preset="large",
        settings=options.settings,
        minutes=options.minutes,
        steps=options.steps,
        device=options.device,
        checkpoint=options.checkpoint,
        resume=options.resume,
    )
    model = ThemeModel.pretrained(lesson, emphasis, options.start and rt.load(options.start))
    model.card = replace(model.card, trained_on={**model.card.trained_on, **CREDIT})
    model.save(options.out)
    print(
        "step, seconds, training loss, valid bits per note",
        *model.card.training["history"],
        sep="\n",
    )


if __name__ == "__main__":
    main()

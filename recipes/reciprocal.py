"""Train a pre-trained theme model reciprocally with a critic, beside a sample of its music.

    python -m recipes.reciprocal theme.safetensors --out practised.safetensors

The model is saved after every round. Measure it with `recipes.judge --theme` and
`benchmarks.theme_quality --model`.
"""

import argparse
from pathlib import Path

import ritornello as rt
from recipes.collection import sample_lesson
from recipes.judge import real_pieces
from ritornello.reciprocal.rounds import train_reciprocally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--steps", type=int, default=220, help="in each round")
    parser.add_argument("--device")
    parser.add_argument("--out", type=Path, required=True)
    asked = parser.parse_args()

    def keep(model: rt.Model) -> None:
        model.save(asked.out, force=True)
        print(model.card.training["rounds"][-1], flush=True)

    lesson = sample_lesson(steps=asked.steps, device=asked.device, on_best=keep)
    train_reciprocally(rt.load(asked.model), lesson, asked.rounds, real=real_pieces())


if __name__ == "__main__":
    main()

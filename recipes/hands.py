"""Train the estimate of hands on the train split's files whose tracks tell them."""

import numpy as np
import torch
from safetensors.numpy import save

from benchmarks.hands import pieces_with_hands
from ritornello.analysis.hands import CONTEXT, DILATIONS, WEIGHTS, describe_notes, left_logits
from ritornello.files import write_whole
from ritornello.music.notes import Notes

WIDTH = 32
STEPS = 2500
WINDOWS, WINDOW_NOTES = 12, 256
LEARNING_RATE = 6e-3


def as_played(notes: Notes, rng: np.random.Generator) -> Notes:
    """In another key, at another speed, and a little uneven."""
    start = (notes.start + rng.normal(0, 0.015, len(notes))) * (speed := 2 ** rng.uniform(-1, 1))
    length = notes.length * speed * rng.uniform(0.6, 1.1, len(notes))
    return notes.replace(pitch=notes.pitch + rng.integers(-3, 4), start=start, end=start + length)


def main() -> None:
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    features, hands = [], []
    for piece in pieces_with_hands("train", "piano-midi-de") + pieces_with_hands(
        "train", "mutopia"
    ):
        for notes in [piece.notes] + [as_played(piece.notes, rng)] * (rng.random() < 0.5):
            order, described = describe_notes(notes)
            features.append(described)
            hands.append(np.pad(notes.hand[order], CONTEXT, constant_values=-1))
    inputs, targets = np.concatenate(features), np.concatenate(hands)

    layers = len(DILATIONS)
    weights = {
        "in": torch.randn(inputs.shape[1], WIDTH) / inputs.shape[1] ** 0.5,
        "taps": torch.randn(layers, 3, WIDTH, WIDTH) / (3 * WIDTH) ** 0.5,
        "biases": torch.zeros(layers, WIDTH),
        "mixes": torch.randn(layers, WIDTH, WIDTH) / (layers * WIDTH) ** 0.5,
        "out": torch.zeros(WIDTH),
    }
    optimizer = torch.optim.AdamW([w.requires_grad_() for w in weights.values()], weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, STEPS, pct_start=0.1)
    window = np.arange(WINDOW_NOTES + 2 * CONTEXT)
    for _ in range(STEPS):
        rows = rng.integers(len(inputs) - len(window), size=(WINDOWS, 1)) + window
        hand = torch.from_numpy(targets[rows[:, CONTEXT:-CONTEXT]]).float()
        logits = left_logits(weights, torch.from_numpy(inputs[rows]))
        optimizer.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(logits, hand, hand >= 0).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1)
        optimizer.step()
        schedule.step()
    write_whole(WEIGHTS, save({name: w.detach().numpy() for name, w in weights.items()}))


if __name__ == "__main__":
    main()

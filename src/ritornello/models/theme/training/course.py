"""The course on which the theme network trains, from nothing or from another model's weights."""

import os
from collections.abc import Callable
from dataclasses import asdict
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ritornello.models.base import Arrays
from ritornello.models.options import Lesson
from ritornello.models.theme.network.answers import CHOICE
from ritornello.models.theme.network.likelihood import event_bits
from ritornello.models.theme.network.torch_backend import TorchNetwork
from ritornello.models.theme.settings import Settings
from ritornello.models.theme.training.dataset import Dataset
from ritornello.models.theme.training.examples import Examples
from ritornello.models.training import Recipe
from ritornello.models.training.hardware import choose_device
from ritornello.models.training.learner import Course, load_weights

VALID_NOTES = {"cpu": 6_000, "mps": 20_000, "cuda": 100_000}
# Hand and loudness count for less, so that they do not pull the network away from the notes.
CHOICE_WEIGHTS = (1.0, 1.0, 1.0, 0.5, 0.25)


def course_of(
    settings: Settings,
    start: Arrays,
    examples: Examples,
    validate: Callable[[TorchNetwork], float],
    *,
    seed: int,
    device: str | None,
) -> Course[TorchNetwork]:
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        network = TorchNetwork(settings.sizes, len(examples.examples[0].styles), settings.dropout)
    if start:
        load_weights(network, start)
    recipe = Recipe(
        optimizer="muon",
        learning_rate=settings.learning_rate,
        weight_decay=settings.weight_decay,
        batches_per_step=2 if choose_device(device).type == "cpu" else 1,
        prefetch_threads=max((os.cpu_count() or 1) - 2, 2),
        averaging=0.998,
        checks=12,
        patience_share=None,
    )
    batch = partial(examples.batch, settings.windows, settings.window_notes)
    return Course(network, batch, _loss, validate, recipe, asdict(settings))


def course_for(
    lesson: Lesson, settings: Settings, start: Arrays, dataset: Dataset
) -> Course[TorchNetwork]:
    """It is validated on the bare openings of the held-out pieces, and on their parts
    as planned."""
    examples, valid = dataset.split()
    most = VALID_NOTES[choose_device(lesson.device).type] // 2
    each = max(most // len(valid), 200)
    valid = valid[:: 1 + each * len(valid) // (2 * most)]
    bare = [example.bare._replace(events=example.bare.events[:, :each]) for example in valid]
    windows = min(most, 4 * sum(len(e.piece.notes) + len(e.piece.drums) for e in valid)) // 128 + 1
    planned = Examples(valid, np.ones(len(valid)))

    def validate(network: TorchNetwork) -> float:
        bits, rng = np.concatenate(event_bits(network, bare)).sum(), np.random.default_rng(0)
        notes = sum(stream.events.shape[1] for stream in bare)
        for first in range(0, windows, 4):  # the same each time, and too large to keep
            batch = planned.batch(min(4, windows - first), 128, rng)
            nats = network.nats(batch, [None] * settings.layers)
            bits += nats[..., : CHOICE.hand].sum() / np.log(2)
            notes += (batch["answers"][..., CHOICE.key] >= 0).sum()
        return float(bits / notes)

    return course_of(settings, start, examples, validate, seed=lesson.seed, device=lesson.device)


def _loss(network: TorchNetwork, batch: dict[str, Tensor]) -> Tensor:
    nats = network(batch)
    if "credit" in batch:  # of the model's own choices, in reciprocal training
        nats = nats * batch["credit"][..., None]
    nats = nats.sum((0, 1))
    total = sum(weight * nats[n] for n, weight in enumerate(CHOICE_WEIGHTS))
    bits: Tensor = total / (batch["answers"][..., CHOICE.gap] >= 0).sum().clamp(min=1) / np.log(2)
    return bits

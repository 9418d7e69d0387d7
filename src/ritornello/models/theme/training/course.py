"""The course on which the theme network trains, from nothing or from another model's weights."""

import os
from dataclasses import asdict
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ritornello.models.base import Arrays
from ritornello.models.options import Lesson
from ritornello.models.theme.encoding.events import bare_stream
from ritornello.models.theme.network.likelihood import event_bits
from ritornello.models.theme.network.torch_backend import TorchNetwork
from ritornello.models.theme.settings import Settings
from ritornello.models.theme.training.dataset import Dataset
from ritornello.models.theme.training.examples import draw_batch
from ritornello.models.training import Recipe
from ritornello.models.training.hardware import choose_device
from ritornello.models.training.learner import Course, load_weights
from ritornello.music.grid import for_scoring

VALID_NOTES = {"cpu": 6_000, "mps": 20_000, "cuda": 100_000}
# Hand and loudness count for less, so that they do not pull the network away from the notes.
CHOICE_WEIGHTS = (1.0, 1.0, 1.0, 0.5, 0.25)


def network_with(weights: Arrays, settings: Settings, styles: int) -> TorchNetwork:
    """A network with these weights. Styles that they do not know yet start with no effect."""
    network = TorchNetwork(settings.sizes, styles, settings.dropout)
    if weights:
        known = weights["style.weight"]
        grown = np.pad(known, ((0, 0), (0, styles - known.shape[1])))
        load_weights(network, weights | {"style.weight": grown})
    return network


def course_of(
    lesson: Lesson,
    settings: Settings,
    start: Arrays,
    dataset: Dataset,
) -> Course[TorchNetwork]:
    examples, valid = dataset.train, dataset.valid
    device = choose_device(lesson.device).type
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(lesson.seed)
        network = network_with(start, settings, len(examples[0].styles))

    each = max(VALID_NOTES[device] // len(valid), 200)
    valid = valid[:: 1 + each * len(valid) // (2 * VALID_NOTES[device])]
    streams = [bare_stream(for_scoring(piece.replace(notes=piece.notes[:each]))) for piece in valid]

    def validate(network: TorchNetwork) -> float:
        bits = np.concatenate(event_bits(network, streams))
        return float(bits.sum() / np.count_nonzero(bits[:, 0]))

    def loss(network: TorchNetwork, batch: dict[str, Tensor]) -> Tensor:
        nats = network(batch)
        if "credit" in batch:  # of the model's own choices, in practice
            nats = nats * batch["credit"][..., None]
        nats = nats.sum((0, 1))
        total = sum(weight * nats[n] for n, weight in enumerate(CHOICE_WEIGHTS))
        bits: Tensor = total / (batch["answers"][..., 2] >= 0).sum().clamp(min=1) / np.log(2)
        return bits

    recipe = Recipe(
        optimizer="muon",
        learning_rate=settings.learning_rate,
        weight_decay=settings.weight_decay,
        batches_per_step=2 if device == "cpu" else 1,
        prefetch_threads=max((os.cpu_count() or 1) - 2, 2),
        averaging=0.998,
        checks=12,
        patience_share=None,
    )
    batch = partial(draw_batch, examples, dataset.shares, settings.windows, settings.window_notes)
    return Course(network, batch, loss, validate, recipe, asdict(settings))

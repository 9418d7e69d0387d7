"""Building, scoring and training a biaxial network on frames."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor

from ritornello.models.base import Arrays
from ritornello.models.biaxial.context import WithContext
from ritornello.models.biaxial.frames import Batches, Frames, windows
from ritornello.models.biaxial.network import Biaxial, Published, State
from ritornello.models.biaxial.settings import Settings
from ritornello.models.options import Lesson
from ritornello.models.training import Outcome
from ritornello.models.training.engine import train
from ritornello.models.training.learner import Course, Tensors, load_weights, to_tensors
from ritornello.music.notes import KEY_COUNT, Floats

_SCORING_STEPS = 64


def build(settings: Settings, seed: int = 0) -> Biaxial:
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        return WithContext(settings) if settings.context else Published(settings)


def rebuild(settings: Settings, weights: Arrays) -> Biaxial:
    """A trained network. Its layers are checked first, so the settings cannot claim memory."""
    shapes = {name: array.shape for name, array in weights.items()}
    layers = {
        f"{axis}.layers.{n}.weight_hh_l0": (4 * size, size)
        for axis, sizes in (("time", settings.time_sizes), ("pitch", settings.pitch_sizes))
        for n, size in enumerate(sizes)
    }
    network = build(settings) if layers.items() <= shapes.items() else None
    if not network or shapes != {name: w.shape for name, w in network.state_dict().items()}:
        raise ValueError("The weights do not fit the settings.")
    if not all(
        array.dtype == np.float32 and np.isfinite(array).all() for array in weights.values()
    ):
        raise ValueError("The weights are not all numbers.")
    load_weights(network, weights)
    return network.eval()


@torch.no_grad()
def cell_nats(network: Biaxial, frames: Frames) -> Floats:
    """[steps, 88]: what each cell of a whole piece costs, from an empty memory."""
    nats = np.empty((len(frames), KEY_COUNT), np.float32)
    state: State = ()
    for first in range(0, len(frames), _SCORING_STEPS):
        steps = min(_SCORING_STEPS, len(frames) - first)
        batch = windows([(frames, first)], steps, network.recalls)
        costs, state = network(to_tensors(batch, network.device), state)
        nats[first : first + steps] = costs[0].cpu().numpy()
    return nats


def fit[Result](
    settings: Settings,
    pieces: Sequence[Frames],
    valid: Sequence[Frames],
    lesson: Lesson,
    finish: Callable[[Outcome], Result],
) -> Result:
    """Train with the engine. Losses are in bits per note, or for bare rolls in nats per step."""
    batches = Batches(pieces, settings)
    batches(np.random.default_rng(0))  # Numba compiles on first use, which is not learning time.
    started, valid = time.monotonic(), _within(valid, settings.valid_steps)
    scale = 1 / (settings.windows * settings.window * _nats_per_unit(pieces))

    def loss(network: Biaxial, batch: Tensors) -> Tensor:
        nats: Tensor = network(batch)[0]
        return nats.sum() * scale

    def validate(network: Biaxial) -> float:
        nats = sum(float(cell_nats(network, frames).sum()) for frames in valid)
        return nats / (sum(map(len, valid)) * _nats_per_unit(valid))

    network = build(settings, lesson.seed)
    course = Course(network, batches, loss, validate, settings.recipe, asdict(settings))
    return train(course, lesson, finish, started=started)


def _nats_per_unit(pieces: Sequence[Frames]) -> float:
    """What a loss of 1 comes to in nats per step."""
    if not pieces[0].has_strikes:
        return 1.0
    return math.log(2) * max(1, sum(frames.notes for frames in pieces)) / sum(map(len, pieces))


def _within(pieces: Sequence[Frames], steps: int) -> list[Frames]:
    """The whole pieces that fit in `steps`, drawn evenly; if none does, each one's opening."""
    kept, room = [], steps
    for index in np.random.default_rng(0).permutation(len(pieces)):
        if len(pieces[index]) <= room:
            kept.append(pieces[index])
            room -= len(pieces[index])
    return kept or [frames.opening(max(1, steps // len(pieces))) for frames in pieces]

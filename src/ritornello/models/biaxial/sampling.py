"""Drawing new steps from the network that training uses, for many seeds at once.

Key by key would take 88 small passes a step. Instead a step's random numbers are drawn first, the
whole step is guessed, and the pitch pass is run on the guess to give a new one, until it stops
changing. Each key depends only on those below it, so the lowest wrong key is put right by every
pass, and the result is exactly what key-by-key sampling would draw. It takes two or three passes.
"""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from ritornello.models.biaxial.bits import pack, unpack
from ritornello.models.biaxial.frames import Frames, look_back
from ritornello.models.biaxial.network import Biaxial, State
from ritornello.models.biaxial.recall import CLOCK, HORIZON
from ritornello.models.biaxial.steering import MOST_KEYS, InKey, Steering
from ritornello.models.rolls import PLAYED, STRUCK
from ritornello.models.training.hardware import cpu_threads
from ritornello.models.training.learner import Tensors, to_tensors
from ritornello.music.keys import Key
from ritornello.music.notes import KEY_COUNT, Bools, Floats, Ints

_OPENING_CHUNK = 64
_PIVOT = -2.5
_FEWEST_FOR_A_THREAD = 4  # takes; with fewer, Python's own share of a step is too great


@dataclass(frozen=True)
class Task:
    """Go on from `opening`, which may be empty, to the end of `clock` (`rolls.steps_in_bar`)."""

    opening: Frames
    clock: Ints
    temperature: float = 1.0
    home: float = KEY_COUNT / 2
    """The place on the keyboard that the music should stay around."""
    key: Key | None = None
    guarded: bool = True


def sample_on_cores(network: Biaxial, task: Task, seeds: Sequence[int]) -> Generator[Bools]:
    """`sample`, with the takes shared out. Threads that shared each sum would gain far less."""
    cores = torch.get_num_threads() if network.device.type == "cpu" else 1
    count = max(1, min(cores, len(seeds) // _FEWEST_FOR_A_THREAD))
    edges = [n * len(seeds) // count for n in range(count + 1)]
    own, *others = (sample(network, task, seeds[first:stop]) for first, stop in pairwise(edges))
    with cpu_threads(1), ThreadPoolExecutor(count) as pool:
        for _ in range(len(task.opening), len(task.clock)):
            coming = pool.map(next, others)
            yield np.concatenate([next(own), *coming])


@torch.inference_mode()
def sample(network: Biaxial, task: Task, seeds: Sequence[int]) -> Iterator[Bools]:
    """Yield each new step, [seeds, 88, 2]."""
    device, first, takes = network.device, len(task.opening), len(seeds)
    keys, rngs = torch.arange(KEY_COUNT, device=device), [np.random.default_rng(s) for s in seeds]
    packed = np.zeros((takes, 4, len(task.clock)), np.int64)
    packed[..., :first] = task.opening.packed
    pieces = [Frames(take, task.clock) for take in packed]
    ends_bar = np.append(task.clock[1:, CLOCK.place] == 0, True)
    steering, recent = Steering(takes, task.home), max(0, first - HORIZON)
    for step, heard in enumerate(unpack(task.opening.packed[:, recent:]), recent):
        steering.hear(np.tile(heard[:, STRUCK], (takes, 1)), ends_bar[step])
    in_key = InKey(takes, task.key) if task.key else None
    state = _listen(network, task.opening, keys, takes)

    for step in range(first, len(task.clock)):
        known = look_back([(frames, step) for frames in pieces], 1, network.recalls)
        if task.guarded and network.recalls:
            steering.withhold(known)
        thresholds = _thresholds(task, rngs, known["may_hold"][:, 0])
        if in_key:
            thresholds[..., PLAYED] -= in_key.leaning * ~known["may_hold"][:, 0]
        if task.guarded:
            thresholds[..., PLAYED] -= steering.leaning * ~known["may_hold"][:, 0]
            thresholds[steering.banned] = np.inf
        given = to_tensors(known | {"thresholds": thresholds[:, None]}, device)
        summary, state = network.along_time(given, keys, state)
        if task.guarded and steering.must_strike.any():
            _force_a_strike(network, summary, keys, given, steering.must_strike)
        most = MOST_KEYS if task.guarded else KEY_COUNT
        drawn = _settle(network, summary, keys, given, most)[:, 0].cpu().numpy()
        if step == first:  # The opening's notes keep their lengths.
            drawn[..., PLAYED] &= drawn[..., STRUCK]
        packed[..., step] = pack(drawn[:, None])[..., 0]
        steering.hear(drawn[..., STRUCK], ends_bar[step])
        if in_key:
            in_key.hear(drawn[..., PLAYED])
        yield drawn


def _listen(network: Biaxial, opening: Frames, keys: Tensor, takes: int) -> State:
    """The time layers' memory after the opening, once for each take."""
    state: State = ()
    for first in range(0, len(opening), _OPENING_CHUNK):
        known = look_back(
            [(opening, first)], min(_OPENING_CHUNK, len(opening) - first), network.recalls
        )
        state = network.along_time(to_tensors(known, network.device), keys, state)[1]
    return [(output.repeat(1, takes, 1), cell.repeat(1, takes, 1)) for output, cell in state]


def _thresholds(task: Task, rngs: Sequence[np.random.Generator], may_hold: Bools) -> Floats:
    """[takes, 88, 2]. A logit exceeds a logistic draw with exactly its own probability.

    Most keys are unlikely, so cooling their logits about zero would end in silence. They are
    cooled about the logit of a typical new note, which changes the notes but hardly their number.
    """
    draws = task.temperature * np.stack([rng.logistic(size=(KEY_COUNT, 2)) for rng in rngs])
    draws[..., PLAYED] += ~may_hold * _PIVOT * (1 - task.temperature)
    draws[..., STRUCK][~may_hold] = -np.inf
    return draws.astype(np.float32)


def _all_held(given: Tensors) -> Tensor:
    return torch.stack([given["may_hold"], torch.zeros_like(given["may_hold"])], -1)


def _force_a_strike(
    network: Biaxial, summary: Tensors, keys: Tensor, given: Tensors, takes: Bools
) -> None:
    """In these takes, make sure of the silent key that comes nearest to being struck."""
    margins = network.along_pitch(summary, keys, _all_held(given).float()) - given["thresholds"]
    nearest = margins[..., PLAYED].masked_fill(given["may_hold"], -torch.inf)[:, 0].argmax(1)
    which = torch.tensor(np.flatnonzero(takes), device=keys.device)
    given["thresholds"][which, 0, nearest[which]] = -torch.inf


def _settle(network: Biaxial, summary: Tensors, keys: Tensor, given: Tensors, most: int) -> Tensor:
    """The step [takes, 1, 88, 2] whose own logits, against the thresholds, give it again."""
    thresholds, guess = given["thresholds"], _all_held(given)
    settled, takes = torch.empty_like(guess), torch.arange(len(guess), device=guess.device)
    for _ in range(KEY_COUNT):
        drawn = network.along_pitch(summary, keys, guess.float()) > thresholds
        drawn &= (drawn[..., PLAYED] & (drawn[..., PLAYED].cumsum(-1) <= most))[..., None]
        settled[takes] = drawn
        moving = (drawn != guess).flatten(1).any(1).nonzero()[:, 0]
        if not len(moving):
            break
        guess = drawn
        if len(moving) < len(takes):
            takes, guess, thresholds = takes[moving], guess[moving], thresholds[moving]
            summary = {name: tensor[moving] for name, tensor in summary.items()}
    return settled

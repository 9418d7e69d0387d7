"""One step of learning: batches, gradients and an update, on any device."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ritornello.models.base import Arrays
from ritornello.models.training.chance import draw_from
from ritornello.models.training.hardware import Team, cpu_threads, has_bfloat16
from ritornello.models.training.optimizers import build_optimizers
from ritornello.models.training.recipe import Recipe

Tensors = dict[str, Tensor]


@dataclass(frozen=True)
class Course[Network: nn.Module]:
    """What a family hands to the engine. `batch` and `loss` may run in several threads at once."""

    network: Network
    batch: Callable[[np.random.Generator], Arrays]
    """A training batch that depends on nothing but the generator."""
    loss: Callable[[Network, Tensors], Tensor]
    """The mean loss of a batch, whose arrays have become tensors on the network's device."""
    validate: Callable[[Network], float]
    """The loss on held-out music. The network is in evaluation mode, without gradients."""
    recipe: Recipe = field(default_factory=Recipe)
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Plain JSON that a resumed run must share with its checkpoint."""


def to_tensors(arrays: Arrays, device: torch.device) -> Tensors:
    return {name: torch.tensor(array, device=device) for name, array in arrays.items()}


def weights_of(network: nn.Module) -> Arrays:
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


def load_weights(network: nn.Module, weights: Arrays) -> None:
    network.load_state_dict(to_tensors(weights, torch.device("cpu")))


class Learner[Network: nn.Module]:
    """A network and its optimisers. Nothing in a step waits for a GPU to finish."""

    def __init__(self, course: Course[Network], team: Team, seed: int) -> None:
        self.course, self.recipe, self.team, self.seed = course, course.recipe, team, seed
        self.device = team.device
        self.network = course.network.to(self.device).train()
        self.weights = [w for w in self.network.parameters() if w.requires_grad]
        self.optimizers = build_optimizers(self.network, self.recipe, self._each)
        self._start_averages()
        self.bfloat16 = self.recipe.bfloat16 and has_bfloat16(self.device)
        self._ahead: dict[int, Future[Tensors]] = {}

    def _start_averages(self) -> None:
        self.averages = [w.detach().clone() for w in self.weights if self.recipe.averaging]

    @contextmanager
    def working(self) -> Iterator[None]:
        """Start the threads.

        Threads that share one operation spin while they wait for each other, and so crawl beside
        any other busy program. Threads that each take a whole batch do not. Those come first;
        operations are shared only among the cores that are left when one is kept free.
        """
        cores = torch.get_num_threads()
        on_cpu = self.device.type == "cpu"
        count = min(self.recipe.batches_per_step, cores) if on_cpu else self.recipe.prefetch_threads
        cuda = [self.device] if self.device.type == "cuda" else []
        with (
            cpu_threads(max(1, (cores - 1) // count)),
            torch.random.fork_rng(cuda),
            torch.cuda.device(self.device if cuda else -1),
            ThreadPoolExecutor(count, initializer=lambda: torch.set_flush_denormal(True)) as pool,
        ):
            self._pool = pool
            yield

    def step(self, step: int, rate: float, also: Sequence[Arrays] = ()) -> Tensor:
        """Make update number `step`, and return its loss. The batches `also` join the course's."""
        seed = int(np.random.default_rng([self.seed, step, self.team.rank]).integers(2**62))
        if self.device.type == "cpu":
            torch.default_generator.manual_seed(seed)
            parts = list(self._pool.map(self._gradient_here, self._numbers(step)))
        else:
            torch.get_device_module(self.device).manual_seed(seed)
            for later in range(step, step + 2 * self.recipe.prefetch_threads):
                for number in set(self._numbers(later)) - self._ahead.keys():
                    self._ahead[number] = self._pool.submit(self._staged, number)
            parts = [self._gradient(self._ahead.pop(n).result()) for n in self._numbers(step)]
        parts += [self._gradient(to_tensors(batch, self.device)) for batch in also]
        mean = self.team.mean(parts)
        del parts  # each is as large as the network
        self._update(mean[1:], step, rate)
        return mean[0]

    def _each(self, change: Callable[[int], None], numbers: Sequence[int]) -> object:
        return list((self._pool.map if self.device.type == "cpu" else map)(change, numbers))

    def _numbers(self, step: int) -> range:
        """This process's batches. Two processes with one each see what one with two sees."""
        count = self.recipe.batches_per_step
        first = (step * self.team.size + self.team.rank) * count
        return range(first, first + count)

    def _staged(self, number: int) -> Tensors:
        rng = np.random.default_rng([self.seed, number])
        draw_from(rng)
        batch = {name: torch.from_numpy(array) for name, array in self.course.batch(rng).items()}
        if self.device.type != "cuda":
            return batch
        with torch.cuda.device(self.device):
            return {name: tensor.pin_memory() for name, tensor in batch.items()}

    def _gradient_here(self, number: int) -> list[Tensor]:
        return self._gradient(self._staged(number))

    def _gradient(self, batch: Tensors) -> list[Tensor]:
        """The loss, then every weight's gradient."""
        batch = {name: t.to(self.device, non_blocking=t.is_pinned()) for name, t in batch.items()}
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            loss = self.course.loss(self.network, batch)
        gradients = torch.autograd.grad(loss, self.weights, materialize_grads=True)
        # They are changed in place, and two weights that are added may share one.
        users = Counter(gradient.data_ptr() for gradient in gradients)
        own = ((g.clone() if users[g.data_ptr()] > 1 else g).contiguous() for g in gradients)
        return [loss.detach().float(), *own]

    @torch.no_grad()
    def _update(self, gradients: list[Tensor], step: int, rate: float) -> None:
        # A gradient that is not a number becomes zero, without asking the GPU whether it is one.
        scale = (self.recipe.clip_norm / nn.utils.get_total_norm(gradients)).clamp(max=1)
        clipped: dict[Tensor, Tensor] = {
            weight: gradient.mul_(scale).nan_to_num_(0, 0, 0)
            for weight, gradient in zip(self.weights, gradients, strict=True)
        }
        for optimizer in self.optimizers:
            optimizer.step([clipped[weight] for weight in optimizer.weights], rate)
        if self.averages:
            # The average forgets faster at first, or it would stay near the starting weights.
            share = max(1 - self.recipe.averaging, 9 / (step + 10))
            torch._foreach_lerp_(self.averages, list[Tensor](self.weights), share)

    def validate(self) -> tuple[float, Arrays]:
        """The validation loss, and the weights that it belongs to."""
        self._swap_averages()
        try:
            with torch.no_grad():
                return self.course.validate(self.network.eval()), weights_of(self.network)
        finally:
            self.network.train()
            self._swap_averages()

    @torch.no_grad()
    def _swap_averages(self) -> None:
        for weight, average in zip(self.weights, self.averages, strict=False):
            held = weight.clone()
            weight.copy_(average)
            average.copy_(held)

    def state(self) -> Arrays:
        """All that the next step depends on."""
        tensors = {f"network/{name}": value for name, value in self.network.state_dict().items()}
        return {name: value.cpu().numpy() for name, value in (tensors | self._memories()).items()}

    def restore(self, state: Arrays) -> None:
        load_weights(self.network, section(state, "network"))
        self._start_averages()
        for name, memory in self._memories().items():
            if name in state:
                memory.copy_(torch.tensor(state[name]))

    def _memories(self) -> Tensors:
        memories = {f"average/{index}": value for index, value in enumerate(self.averages)}
        for which, optimizer in enumerate(self.optimizers):
            for name, values in optimizer.state.items():
                memories |= {f"memory/{which}/{n}/{name}": value for n, value in enumerate(values)}
        return memories


def section(arrays: Arrays, name: str) -> Arrays:
    """The arrays whose names begin with `name/`, without that part."""
    prefix = f"{name}/"
    return {n.removeprefix(prefix): array for n, array in arrays.items() if n.startswith(prefix)}

"""How a network is to be trained, and what came of it."""

import os
from dataclasses import dataclass
from typing import Any, NamedTuple

from ritornello.errors import RitornelloError
from ritornello.models.base import Arrays

OPTIMIZERS = ("adamw", "muon", "adadelta")


@dataclass(frozen=True)
class Recipe:
    """The optimiser and its schedule. A share is a part of the budget, from 0 to 1."""

    optimizer: str = "adamw"
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    """Matrices only. Decoupled for AdamW and Muon; an L2 term for ADADELTA."""
    clip_norm: float = 1.0
    warm_up_share: float = 0.03
    decay_share: float = 0.6
    """The rate falls in a straight line to zero over this last share."""
    averaging: float = 0.0
    """Validate and keep a moving average of the weights with this decay per step; 0 for none."""
    batches_per_step: int = 1
    """Batches whose gradients each process averages. On a CPU each gets a thread of its own."""
    prefetch_threads: int = 4
    """Threads that build batches ahead of a GPU."""
    bfloat16: bool = True
    """Whether to use it where the hardware has it."""
    checks: int = 20
    """Validations per budget, beside a few early ones."""
    valid_share: float = 0.08
    """A budget in minutes skips validations that would take more of it than this."""
    patience_share: float | None = 0.3
    """Stop after this share without a better validation loss; None never stops early."""

    def __post_init__(self) -> None:
        if self.optimizer not in OPTIMIZERS:
            raise RitornelloError(
                f'No optimizer "{self.optimizer}". Choose from {", ".join(OPTIMIZERS)}.'
            )

    def rate_at(self, share: float) -> float:
        """The learning rate when this share of the budget is spent."""
        rising = share / self.warm_up_share if self.warm_up_share else 1
        falling = (1 - share) / self.decay_share if self.decay_share else 1
        return self.learning_rate * max(0.01, min(1, rising, falling))


class Check(NamedTuple):
    """One validation. A loss is None before the first step, or if it was not a number."""

    step: int
    seconds: float
    train_loss: float | None
    valid_loss: float | None


@dataclass(frozen=True)
class Outcome:
    """The best weights, named as in the network's `state_dict`, and figures for a model's card.

    `figures` holds `seed`, `steps`, `seconds`, `device`, `best_step`, `valid_loss`, `history`
    (a list of `Check`s as lists) and `stopped`: "budget", "no longer improving", "interrupted",
    or "not yet".
    """

    weights: Arrays
    figures: dict[str, Any]


def is_first_process() -> bool:
    """False in all but one of the processes that `torchrun` starts: only that one writes files."""
    return os.environ.get("RANK", "0") == "0"

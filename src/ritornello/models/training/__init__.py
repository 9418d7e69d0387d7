"""One training engine for every neural network. `engine.train` runs it; these need no PyTorch."""

from ritornello.models.training.held_out import Split, hold_out
from ritornello.models.training.recipe import Outcome, Recipe, is_first_process

__all__ = ["Outcome", "Recipe", "Split", "hold_out", "is_first_process"]

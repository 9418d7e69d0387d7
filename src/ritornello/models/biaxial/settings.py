"""The sizes and training choices of a biaxial model, and their presets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from ritornello.errors import RitornelloError
from ritornello.models.settings import DEFAULT_PRESET as DEFAULT_PRESET
from ritornello.models.settings import CheckedSettings, between, preset_named
from ritornello.models.training import Recipe


@dataclass(frozen=True)
class Settings(CheckedSettings):
    """docs/biaxial.md describes each."""

    time_sizes: Annotated[tuple[int, ...], between(1, 2048)] = (64,)
    pitch_sizes: Annotated[tuple[int, ...], between(1, 2048)] = (64,)
    context: bool = True
    recall: bool = True
    strikes: bool = True
    beat: bool = True
    dropout: Annotated[float, between(0, 0.9)] = 0.0
    optimizer: str = "muon"
    learning_rate: Annotated[float, between(1e-9, 100)] = 0.006
    weight_decay: Annotated[float, between(0, 10)] = 0.05
    averaging: Annotated[float, between(0, 0.99999)] = 0.98
    window: Annotated[int, between(2, 1024)] = 32
    windows: Annotated[int, between(1, 1024)] = 2
    batches: Annotated[int, between(1, 256)] = 2
    valid_steps: Annotated[int, between(16, 10**8)] = 6000

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.context and not (self.strikes and self.beat):
            raise RitornelloError("strikes and beat can be off only if context is. Turn it off.")
        if self.recall and not self.context:
            raise RitornelloError("recall needs context. Turn context on, or recall off.")

    @classmethod
    def of(cls, preset: str | None, changes: Mapping[str, Any]) -> Settings:
        """A preset with some of its values changed."""
        return preset_named(PRESETS, preset).changed(changes)

    @property
    def recipe(self) -> Recipe:
        recipe = Recipe(
            self.optimizer,
            self.learning_rate,
            self.weight_decay,
            averaging=self.averaging,
            batches_per_step=self.batches,
        )
        if self.optimizer == "adadelta":  # It sets its own rates.
            return replace(recipe, warm_up_share=0, decay_share=0, clip_norm=100)
        return recipe


_SLIDES = Settings(
    time_sizes=(200, 200),
    pitch_sizes=(100, 50),
    context=False,
    recall=False,
    dropout=0.5,
    optimizer="adadelta",
    learning_rate=1.0,
    weight_decay=1e-5,
    averaging=0.0,
    window=128,
    windows=1,
    batches=10,
    valid_steps=3000,
)
PRESETS = {
    DEFAULT_PRESET: Settings(),
    "no-recall": Settings(recall=False),
    "slides-small": replace(_SLIDES, time_sizes=(10, 10), pitch_sizes=(5, 5)),
    "slides-medium": replace(_SLIDES, time_sizes=(50, 50), pitch_sizes=(20, 10)),
    "slides-large": _SLIDES,
    "johnson": replace(_SLIDES, pitch_sizes=(100, 100), strikes=False, beat=False),
}

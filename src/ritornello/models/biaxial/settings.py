"""The sizes and training choices of a biaxial model, and their presets."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from ritornello.errors import RitornelloError
from ritornello.models.training import Recipe

DEFAULT_PRESET = "default"
MOST_LAYERS = 8
_LIMITS = {
    "time_sizes": (1, 2048),
    "pitch_sizes": (1, 2048),
    "dropout": (0, 0.9),
    "learning_rate": (1e-9, 100),
    "weight_decay": (0, 10),
    "averaging": (0, 0.99999),
    "window": (2, 1024),
    "windows": (1, 1024),
    "batches": (1, 256),
    "valid_steps": (16, 10**8),
}


@dataclass(frozen=True)
class Settings:
    """docs/biaxial.md describes each."""

    time_sizes: tuple[int, ...] = (64,)
    pitch_sizes: tuple[int, ...] = (64,)
    context: bool = True
    recall: bool = True
    strikes: bool = True
    beat: bool = True
    dropout: float = 0.0
    optimizer: str = "muon"
    learning_rate: float = 0.006
    weight_decay: float = 0.05
    averaging: float = 0.98
    window: int = 32
    windows: int = 2
    batches: int = 2
    valid_steps: int = 6000

    def __post_init__(self) -> None:
        for name, (low, high) in _LIMITS.items():
            value = getattr(self, name)
            values = value if isinstance(value, tuple) else (value,)
            if not 0 < len(values) <= MOST_LAYERS or not all(low <= v <= high for v in values):
                layers = f", for 1 to {MOST_LAYERS} layers" if isinstance(value, tuple) else ""
                raise RitornelloError(f"{name} is {value}. Give from {low} to {high:,}{layers}.")
        if self.context and not (self.strikes and self.beat):
            raise RitornelloError("strikes and beat can be off only if context is. Turn it off.")
        if self.recall and not self.context:
            raise RitornelloError("recall needs context. Turn context on, or recall off.")

    @classmethod
    def of(cls, preset: str | None, changes: Mapping[str, Any]) -> "Settings":
        """A preset with some of its values changed."""
        if (preset := preset or DEFAULT_PRESET) not in PRESETS:
            raise RitornelloError(
                f'The biaxial family has no preset "{preset}". Choose from {", ".join(PRESETS)}.'
            )
        return replace(PRESETS[preset], **{n: _checked(n, v) for n, v in changes.items()})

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


def _checked(name: str, value: Any) -> Any:
    defaults = asdict(Settings())
    if name not in defaults:
        raise RitornelloError(
            f'The biaxial family has no setting "{name}". Choose from {", ".join(defaults)}.'
        )
    default = defaults[name]
    if isinstance(default, tuple):
        value = tuple(value) if isinstance(value, list | tuple) else (value,)
        fits = all(type(size) is int for size in value)
    else:
        fits = type(value) is type(default) or (type(value), type(default)) == (int, float)
    if not fits:
        raise RitornelloError(f"{name} cannot be {value!r}. Give a value like {default!r}.")
    return value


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

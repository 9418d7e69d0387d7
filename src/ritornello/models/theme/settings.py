"""The theme family's settings and presets."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from ritornello.errors import RitornelloError
from ritornello.models.theme.network import Sizes

LARGEST = 4096


@dataclass(frozen=True)
class Settings(Sizes):
    dropout: float = 0.0
    learning_rate: float = 4e-4
    weight_decay: float = 0.0
    windows: int = 4  # in a batch
    window_notes: int = 96

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            kinds, low, high = (int, 1, LARGEST) if field.type is int else (int | float, 0, 0.99)
            if not isinstance(value, kinds) or not low <= value <= high:
                raise RitornelloError(
                    f"{field.name} is {value!r}. Give a value from {low} to {high}."
                )

    @property
    def sizes(self) -> Sizes:
        return Sizes(**{field.name: getattr(self, field.name) for field in fields(Sizes)})

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        if unknown := sorted(changes.keys() - asdict(self).keys()):
            raise RitornelloError(
                f'The theme family has no setting "{unknown[0]}". It has {", ".join(asdict(self))}.'
            )
        return replace(self, **changes)


ADAPTING = Settings()
# Presets learn from nothing. The bundled model is a large one.
PRESETS = {
    "small": Settings(96, 1, 128, 32, 16, 48, dropout=0.05, learning_rate=6e-3, weight_decay=0.05),
    "large": Settings(
        dropout=0.0, learning_rate=3e-3, weight_decay=0.05, windows=6, window_notes=128
    ),
}

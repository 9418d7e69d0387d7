"""The theme family's settings and presets."""

from dataclasses import dataclass, fields
from typing import Annotated

from ritornello.models.settings import CheckedSettings, between
from ritornello.models.theme.network.layers import Sizes

TEMPERATURE = 0.9


@dataclass(frozen=True)
class Settings(Sizes, CheckedSettings):
    dropout: Annotated[float, between(0, 0.99)] = 0.0
    learning_rate: Annotated[float, between(0, 0.99)] = 4e-4
    weight_decay: Annotated[float, between(0, 0.99)] = 0.0
    windows: int = 4  # in a batch
    window_notes: int = 96

    @property
    def sizes(self) -> Sizes:
        return Sizes(**{field.name: getattr(self, field.name) for field in fields(Sizes)})


ADAPTING = Settings()
# Presets learn from nothing. The bundled model is a large one.
PRESETS = {
    "small": Settings(
        96, 1, 128, 32, 16, 48, 0, dropout=0.05, learning_rate=6e-3, weight_decay=0.05
    ),
    "large": Settings(
        384,
        2,
        640,
        64,
        32,
        128,
        1024,
        dropout=0.1,
        learning_rate=2e-3,
        weight_decay=0.1,
        windows=16,
        window_notes=160,
    ),
}

"""The presets, and the settings that a user may change in them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from ritornello.checking import Option
from ritornello.models.settings import DEFAULT_PRESET as DEFAULT_PRESET
from ritornello.models.settings import CheckedSettings, between, preset_named


@dataclass(frozen=True, kw_only=True)
class Settings(CheckedSettings):
    """What every reservoir has. `sparsity` is the share of its weights that are zeroed."""

    units: Annotated[int, between(0, 512)]
    leak_rate: Annotated[float, between(1e-4, 1)]
    input_scaling: Annotated[float, between(1e-9, 100)]
    spectral_radius: Annotated[float, between(0, 10)]
    ridge: Annotated[float, between(1e-9, 10**9)]
    activation: Annotated[str, Option(choices=("tanh", "logistic"))] = "tanh"
    sparsity: Annotated[float, between(0, 0.999)] = 0.0


@dataclass(frozen=True, kw_only=True)
class KeyedSettings(Settings):
    """`units` are per key. Without `memory` there are no traces or delay lines."""

    memory: bool = True


@dataclass(frozen=True, kw_only=True)
class ThesisSettings(Settings):
    """`feedback` scales the output feedback weights; `degree` and `rules` govern sampling."""

    units: Annotated[int, between(0, 5000)] = 1000
    hands: bool = False
    feedback: Annotated[float, between(0, 100)] = 0.0
    washout: Annotated[int, between(0, 1_000_000)] = 300
    degree: Annotated[float, between(0.1, 10)] = 1.1
    rules: bool = True


PRESETS: dict[str, KeyedSettings | ThesisSettings] = {
    DEFAULT_PRESET: KeyedSettings(
        units=32, leak_rate=0.9, input_scaling=4.0, spectral_radius=0.5, ridge=20.0
    ),
    "thesis": ThesisSettings(leak_rate=0.025, input_scaling=2e-4, spectral_radius=0.1, ridge=1e-4),
    "thesis-logistic": ThesisSettings(
        leak_rate=0.03,
        input_scaling=2.25e-4,
        spectral_radius=0.01,
        ridge=1e-3,
        activation="logistic",
    ),
    "thesis-hands": ThesisSettings(
        leak_rate=0.02, input_scaling=2.3e-4, spectral_radius=0.02, ridge=0.1, hands=True
    ),
}
DEFAULT_GRID: dict[str, tuple[float, ...]] = {
    "leak_rate": (0.025, 0.1, 0.4),
    "input_scaling": (2e-4, 0.02, 2.0),
    "spectral_radius": (0.01, 0.1, 0.8),
    "ridge": (1e-4, 1e-3, 0.01, 0.1, 1.0, 10.0, 1e3, 1e5),
}


def choose_settings(preset: str, changes: Mapping[str, Any]) -> KeyedSettings | ThesisSettings:
    return preset_named(PRESETS, preset).changed(changes)

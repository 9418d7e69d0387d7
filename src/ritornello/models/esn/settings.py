"""The presets, and the settings that a user may change in them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from ritornello.errors import RitornelloError

_RANGES = {
    "leak_rate": (1e-4, 1),
    "input_scaling": (1e-9, 100),
    "spectral_radius": (0, 10),
    "ridge": (1e-9, 1e9),
    "sparsity": (0, 0.999),
    "feedback": (0, 100),
    "washout": (0, 1_000_000),
    "degree": (0.1, 10),
}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "a word"}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What every reservoir has. `sparsity` is the share of its weights that are zeroed."""

    units: int
    leak_rate: float
    input_scaling: float
    spectral_radius: float
    ridge: float
    activation: str = "tanh"
    sparsity: float = 0.0

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """These settings with checked changes."""
        present = asdict(self)
        ranges = _RANGES | {"units": (0, 5000 if isinstance(self, ThesisSettings) else 512)}
        for name, value in changes.items():
            if name not in present:
                raise RitornelloError(
                    f'This preset has no setting "{name}". Choose from {", ".join(present)}.'
                )
            kind = type(present[name])
            if type(value) is not kind and (kind, type(value)) != (float, int):
                raise RitornelloError(f"{name} is {value!r}. Give {_KINDS[kind]}.")
            if name in ranges and not ranges[name][0] <= value <= ranges[name][1]:
                low, high = ranges[name]
                raise RitornelloError(f"{name} is {value}. Give a value from {low:g} to {high:g}.")
            if name == "activation" and value not in ("tanh", "logistic"):
                raise RitornelloError(f'There is no activation "{value}". Choose tanh or logistic.')
        return replace(self, **{name: type(present[name])(v) for name, v in changes.items()})


@dataclass(frozen=True, kw_only=True)
class KeyedSettings(Settings):
    """`units` are per key. Without `memory` there are no traces or delay lines."""

    memory: bool = True


@dataclass(frozen=True, kw_only=True)
class ThesisSettings(Settings):
    """`feedback` scales the output feedback weights; `degree` and `rules` govern sampling."""

    units: int = 1000
    hands: bool = False
    feedback: float = 0.0
    washout: int = 300
    degree: float = 1.1
    rules: bool = True


DEFAULT_PRESET = "default"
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
    if preset not in PRESETS:
        raise RitornelloError(
            f'The esn family has no preset "{preset}". Choose from {", ".join(PRESETS)}.'
        )
    return PRESETS[preset].changed(changes)

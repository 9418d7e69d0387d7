"""What the settings of every family share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from ritornello.checking import Option, checked, declared

DEFAULT_PRESET = "default"


def between(low: float, high: float) -> Option:
    """The limits of a setting, both allowed: `layers: Annotated[int, between(0, 8)] = 2`."""
    return Option(within=(low, high))


@dataclass(frozen=True)
class CheckedSettings:
    """Each field is checked against its annotation. A bare `int` is a size: from 1 to 4,096."""

    def __post_init__(self) -> None:
        for name, option in declared(type(self)).items():
            if option == Option(kinds=(int,)):
                replace(option, within=(1, 4096)).checked(name, getattr(self, name))
        vars(self).update(checked(type(self), vars(self), "setting"))

    def changed(self, changes: Mapping[str, Any]) -> Self:
        return replace(self, **checked(type(self), changes, "setting"))


def preset_named[Chosen: CheckedSettings](
    presets: Mapping[str, Chosen], name: str | None
) -> Chosen:
    known = Option(choices=tuple(presets), kinds=(str,))
    return presets[known.checked("preset", name or DEFAULT_PRESET)]

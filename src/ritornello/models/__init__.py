"""The model families, behind one interface. A family is imported only when it is used."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from ritornello.checking import checked
from ritornello.extras import require
from ritornello.models.base import Model
from ritornello.options import FAMILIES as FAMILIES
from ritornello.options import Learning


def family_class(family: str | None) -> type[Model]:
    name = checked(Learning, {"family": family})["family"]
    found: type[Model] = getattr(import_module(f"{__name__}.{name}.model"), f"{name.title()}Model")
    return found


def check_can_learn(options: Mapping[str, Any]) -> None:
    """Refuse the `Training` options that need PyTorch, if it is not installed."""
    family = family_class(options.get("family"))
    if options.get("rounds"):
        require("train", "Training in rounds")
    elif family.family == "theme" and options.get("steps") != 0:
        otherwise = "Without it, `compose MUSIC` and `train --steps 0` take a style at once."
        require("train", "Training a theme model's weights", otherwise)

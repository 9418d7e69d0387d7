"""The model families, behind one interface. A family is imported only when it is used."""

from importlib import import_module

from ritornello.checking import checked
from ritornello.models.base import Model
from ritornello.options import FAMILIES as FAMILIES
from ritornello.options import Learning


def family_class(family: str | None) -> type[Model]:
    name = checked(Learning, {"family": family})["family"]
    found: type[Model] = getattr(import_module(f"{__name__}.{name}.model"), f"{name.title()}Model")
    return found

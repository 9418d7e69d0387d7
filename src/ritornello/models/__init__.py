"""The model families, behind one interface. A family is imported only when it is used."""

from importlib import import_module

from ritornello.errors import RitornelloError
from ritornello.models.base import Model

FAMILIES = {"theme": "ThemeModel", "biaxial": "BiaxialModel", "esn": "EsnModel"}
DEFAULT_FAMILY = "theme"


def family_class(family: str) -> type[Model]:
    if family not in FAMILIES:
        raise RitornelloError(f'There is no family "{family}". Choose from {", ".join(FAMILIES)}.')
    found: type[Model] = getattr(import_module(f"{__name__}.{family}.model"), FAMILIES[family])
    return found

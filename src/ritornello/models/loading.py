"""A model file to a model of its own family."""

from pathlib import Path

from ritornello.errors import RitornelloError
from ritornello.files import PathLike
from ritornello.models import FAMILIES, family_class
from ritornello.models.base import Model
from ritornello.models.storage import damaged, migrated, read_model

BUNDLED = Path(__file__).parent.parent / "bundled" / "theme.safetensors"


def load_model(path: PathLike) -> Model:
    card, arrays = read_model(path)
    if card.family not in FAMILIES:
        raise RitornelloError(
            f'{path} holds a "{card.family}", which is no model that composes. '
            "Give a model that `train` wrote."
        )
    family = family_class(card.family)
    try:
        return family.from_arrays(*migrated(card, arrays, family.migrations))
    except (KeyError, TypeError, ValueError) as error:
        raise damaged(path) from error

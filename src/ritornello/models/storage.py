"""Model files: plain arrays and a JSON card in one safetensors file, never a pickle.

Each family, and the judge, numbers its own formats. Its `migrations.py` lists the steps from one
format to the next, through which an older file passes when it is opened.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from ritornello.errors import RitornelloError
from ritornello.files import PathLike, replacing
from ritornello.models.fields import Layout

Arrays = dict[str, NDArray[Any]]
_ENTRY = "ritornello"


@dataclass(frozen=True)
class Card:
    """What a model is. Every value is plain JSON."""

    family: str
    settings: Mapping[str, Any]
    trained_on: Mapping[str, Any] = field(default_factory=dict)
    """`pieces` and `notes` (counts), and whatever else describes the music."""
    training: Mapping[str, Any] = field(default_factory=dict)
    """How learning went: `preset`, `seed`, `seconds`, and the family's figures."""
    fields: Mapping[str, Layout] = field(default_factory=dict)
    """By name, the layout of each table of fields that the arrays were made under."""
    format: int = 1


Migration = Callable[[Card, Arrays], tuple[Card, Arrays]]


def latest_format(migrations: Sequence[Migration]) -> int:
    return len(migrations) + 1


def migrated(card: Card, arrays: Arrays, migrations: Sequence[Migration]) -> tuple[Card, Arrays]:
    """A file's contents in the latest format. The first migration leads from format 1 to 2."""
    latest = latest_format(migrations)
    if card.format > latest:
        raise RitornelloError(
            f"This {card.family} file comes from a newer Ritornello (format {card.format}). "
            "Upgrade to open it."
        )
    for migration in migrations[card.format - 1 :]:
        card, arrays = migration(card, arrays)
    return replace(card, format=latest), arrays


def write_model(path: PathLike, card: Card, arrays: Mapping[str, NDArray[Any]]) -> None:
    header = json.dumps(asdict(card))
    packed = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with replacing(path) as scratch:
        try:
            save_file(packed, scratch, {_ENTRY: header})
        except SafetensorError as error:
            raise OSError(str(error).rpartition(": ")[2]) from error


def read_model(path: PathLike) -> tuple[Card, Arrays]:
    if not Path(path).is_file():
        raise RitornelloError(
            f"There is no model file {path}. Check the name, or make one with `train`."
        )
    try:
        with safe_open(path, framework="numpy") as file:
            header = (file.metadata() or {}).get(_ENTRY)
            if header is None:
                raise RitornelloError(f"{path} is another program's model. Make one with `train`.")
            # What a later release adds is left out, so that the format can be named as the cause.
            stored = dict(json.loads(header)).items()
            card = Card(**{name: value for name, value in stored if name in Card.__annotations__})
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except OSError as error:
        raise RitornelloError(f"Cannot read {path}: {error}. Check its permissions.") from error
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise damaged(path) from error
    tables = (card.settings, card.trained_on, card.training, card.fields)
    if not (
        isinstance(card.family, str)
        and type(card.format) is int
        and card.format >= 1
        and all(isinstance(table, dict) for table in tables)
        and all(isinstance(layout, dict) for layout in card.fields.values())
    ):
        raise damaged(path)
    return card, arrays


def damaged(path: PathLike) -> RitornelloError:
    return RitornelloError(
        f"{path} is damaged or is not a model file. Restore a copy, or train it again."
    )

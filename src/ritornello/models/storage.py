"""Model files: plain arrays and a JSON card in one safetensors file, never a pickle."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ritornello.errors import RitornelloError
from ritornello.files import PathLike, write_whole

FORMAT_VERSION = 1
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


def write_model(path: PathLike, card: Card, arrays: Mapping[str, NDArray[Any]]) -> None:
    header = json.dumps({"format": FORMAT_VERSION, **asdict(card)})
    packed = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    write_whole(path, save(packed, metadata={_ENTRY: header}))


def read_model(path: PathLike) -> tuple[Card, dict[str, NDArray[Any]]]:
    if not Path(path).is_file():
        raise RitornelloError(
            f"There is no model file {path}. Check the name, or make one with `train`."
        )
    try:
        with safe_open(path, framework="numpy") as file:
            header = (file.metadata() or {}).get(_ENTRY)
            if header is None:
                raise RitornelloError(f"{path} is another program's model. Make one with `train`.")
            fields = dict(json.loads(header))
            if (version := fields.pop("format")) > FORMAT_VERSION:
                raise RitornelloError(
                    f"{path} comes from a newer Ritornello (format {version}). Upgrade to open it."
                )
            return Card(**fields), {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except OSError as error:
        raise RitornelloError(f"Cannot read {path}: {error}. Check its permissions.") from error
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise damaged(path) from error


def damaged(path: PathLike) -> RitornelloError:
    return RitornelloError(
        f"{path} is damaged or is not a model file. Restore a copy, or train it again."
    )

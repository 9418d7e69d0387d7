"""Models that `compose` has learned, kept for the next call. Losing one costs only time."""

import hashlib
import json
import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ritornello.errors import RitornelloError, RitornelloWarning
from ritornello.files import cache_folder
from ritornello.models.base import Model
from ritornello.models.loading import load_model
from ritornello.progress import Progress, Update

MODELS_KEPT = 20
_PREFIX = "remembered-"  # the folder may hold the user's own models too


def remembered(recipe: object, learn: Callable[[], Model], progress: Progress) -> Model:
    """The model that `learn` made for this recipe before; or else a new one, now kept.

    Files appear whole or not at all, so commands can share the cache without a lock.
    """
    path = cache_folder() / "models" / f"{_PREFIX}{_digest(recipe)}.safetensors"
    if os.path.isfile(path):  # noqa: PTH113 (Path's raises where it may not look)
        try:
            model = load_model(path)
        except RitornelloError:
            _warn(f"The remembered model {path} cannot be used, so the style is learned again.")
        else:
            with suppress(OSError):
                os.utime(path)
            progress(Update("Remembering", 1, 1, "learned before"))
            return model
    model = learn()
    if model.card.training.get("stopped") == "interrupted":
        return model
    try:
        model.save(path, force=True)
        # What is read back is what the next call gets, so a seed gives both the same piece.
        model = load_model(path)
    except RitornelloError as error:
        _warn(f"This style will not be remembered; set RITORNELLO_CACHE to a folder. {error}")
    with suppress(OSError):
        ours = path.parent.glob(f"{_PREFIX}{'[0-9a-f]' * 32}.safetensors")
        for old in sorted(ours, key=lambda file: file.stat().st_mtime)[:-MODELS_KEPT]:
            old.unlink()
    return model


def _digest(recipe: object) -> str:
    """Other code or other bundled weights would learn another model, whatever the version says."""
    package = Path(__file__).parent
    files = sorted(
        file for ending in ("py", "npz", "safetensors") for file in package.rglob(f"*.{ending}")
    )
    installed = [((stat := file.stat()).st_size, stat.st_mtime) for file in files]
    described = json.dumps([recipe, installed], sort_keys=True, default=_plain)
    return hashlib.sha256(described.encode()).hexdigest()[:32]


def _plain(value: object) -> object:
    if not isinstance(value, Model):
        return str(value)
    return {name: hashlib.sha256(a.tobytes()).hexdigest() for name, a in value.to_arrays().items()}


def _warn(message: str) -> None:
    warnings.warn(message, RitornelloWarning, stacklevel=4)

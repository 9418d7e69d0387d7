"""The models that the studio plays with: the built-in one, and the styles that it was taught."""

from functools import lru_cache
from pathlib import Path

import ritornello as rt
from ritornello.models.base import Model
from ritornello.studio.entries import BUILT_IN, StyleEntry
from ritornello.studio.shelf import Shelf

MODEL_FILE = "model.safetensors"


class Models:
    def __init__(self, built_in: Model, styles: Shelf[StyleEntry]) -> None:
        self.built_in, self.styles = built_in, styles

    def get(self, id: str) -> Model:
        if id == BUILT_IN:
            return self.built_in
        self.styles.get(id)
        path = self.styles.folder(id) / MODEL_FILE
        return _loaded(path, path.stat().st_mtime_ns if path.exists() else 0)

    def name(self, id: str) -> str:
        return "Built-in" if id == BUILT_IN else self.styles.get(id).name


@lru_cache(maxsize=4)
def _loaded(path: Path, written: int) -> Model:
    """`written` is in the key because a style's file is replaced while it is being learned."""
    return rt.load(path)

"""`has_no_click` and `on_beat` by their older path. Their layer loads when one is asked for."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    if name not in ("has_no_click", "on_beat"):
        raise AttributeError(name)
    return getattr(import_module("ritornello.analysis.beat"), name)

"""Moved to `ritornello.jit`."""

from ritornello.jit import compiled

__all__ = ["compiled"]

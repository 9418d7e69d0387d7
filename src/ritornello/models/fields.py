"""Tables of named fields: the layout of a row of numbers, written down once.

    NOTE = Fields(pitch_class=12, is_held=1)
    row[NOTE.pitch_class + 4], row[NOTE.is_held], len(NOTE), row[NOTE["pitch_class"]]

A model file records the `layout` that its weights were learned under, and `rearranged` moves them
to today's by name. So fields may be added, dropped and reordered without a new format.
"""

from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

Layout = Mapping[str, int]
"""The width of each field, in order. Those of a nested table are named `outer.inner`."""


class Fields(ModuleType):
    """Each field's offset as an attribute, and its (offset, width) under `span`.

    A field is given by its width, or by the table that it holds. This is a module in name only:
    Numba takes a module's attributes for constants, so a kernel pays nothing for the names. There,
    `width` stands for `len`.
    """

    def __init__(self, **fields: int | Fields) -> None:
        super().__init__("fields")
        self.span: Any = ModuleType("spans")
        self.layout: dict[str, int] = {}
        self.width = 0
        for name, field in fields.items():
            if hasattr(self, name):
                raise ValueError(f"a field cannot be called {name}")
            offset = len(self)
            if isinstance(field, Fields):
                self.layout |= {f"{name}.{inner}": width for inner, width in field.layout.items()}
            else:
                self.layout[name] = field
            self.width = sum(self.layout.values())
            setattr(self, name, offset)
            setattr(self.span, name, (offset, len(self) - offset))

    def __len__(self) -> int:
        return self.width

    def __iter__(self) -> Iterator[str]:
        return iter(self.layout)

    def __getitem__(self, name: str) -> slice:
        offset, width = getattr(self.span, name)
        return slice(offset, offset + width)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> int: ...


def rearranged(
    array: NDArray[Any], stored: Layout, fields: Fields, missing: float = 0
) -> NDArray[Any]:
    """`array`, whose last axis has the layout `stored`, with that axis laid out as `fields`.

    What is new is filled with `missing`. A field whose width has changed keeps its first places.
    """
    widths = list(stored.values())
    if not all(type(w) is int and w > 0 for w in widths) or array.shape[-1:] != (sum(widths),):
        raise ValueError("an array does not fit the fields that are recorded for it")
    starts = dict(zip(stored, np.cumsum([0, *widths]).tolist(), strict=False))
    moved, offset = np.full((*array.shape[:-1], len(fields)), missing, array.dtype), 0
    for name, width in fields.layout.items():
        if name in stored:
            start, kept = starts[name], min(width, stored[name])
            moved[..., offset : offset + kept] = array[..., start : start + kept]
        offset += width
    return moved

"""Named values, declared as a class's annotations, and the one check that they all go through."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, Required, Union, cast, get_args, get_origin, get_type_hints

from ritornello.errors import RitornelloError

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
_NUMBERS = {int: Integral, float: Real}
_MOST_IN_A_LIST = 8


@dataclass(frozen=True)
class Option:
    """What `Annotated[type, Option(...)]` adds to a type. Only one with `help` is on a command."""

    help: str = ""
    metavar: str | None = None
    within: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    default: Any = None
    flag: str | None = None
    """Its spelling on a command, if that is not `--its-name`."""
    any_family: bool = False
    """Whether every family obeys it, and not only those that name it in `honours`."""
    kinds: tuple[Any, ...] = ()
    """The types that it was declared with. A command takes the first."""

    @classmethod
    def of(cls, annotation: Any) -> Option:
        if get_origin(annotation) is Required:
            (annotation,) = get_args(annotation)
        kind, about = annotation, cls()
        if get_origin(annotation) is Annotated:
            kind, about = get_args(annotation)
        is_union = get_origin(kind) in (Union, UnionType)
        return replace(about, kinds=get_args(kind) if is_union else (kind,))

    def checked(self, name: str, value: Any) -> Any:
        """The value, as a plain one of its declared type."""
        if get_origin(self.kinds[0]) is tuple:
            values = value if isinstance(value, list | tuple) else [value]
            if not 0 < len(values) <= _MOST_IN_A_LIST:
                raise RitornelloError(f"{name} is {value}. Give 1 to {_MOST_IN_A_LIST} values.")
            each = replace(self, kinds=get_args(self.kinds[0])[:1])
            return tuple(each.checked(name, one) for one in values)
        kind = next((kind for kind in self.kinds if _is_a(value, kind)), None)
        if kind is None:
            wanted = _KINDS.get(self.kinds[0], "another kind of value")
            raise RitornelloError(f"{name} is {value!r}. Give {wanted}.")
        if self.within and not self.within[0] <= value <= self.within[1]:
            low, high = self.within
            raise RitornelloError(f"{name} is {value}. Give a value from {low} to {high:,}.")
        if self.choices and value not in self.choices:
            choices = f"{', '.join(self.choices[:-1])} or {self.choices[-1]}"
            raise RitornelloError(f'There is no {name} "{value}". Choose {choices}.')
        return kind(value) if kind in _NUMBERS else value


def declared(table: type) -> dict[str, Option]:
    return _declared(cast(Hashable, table))


@cache
def _declared(table: Any) -> dict[str, Option]:
    hints = get_type_hints(table, include_extras=True)
    return {name: Option.of(annotation) for name, annotation in hints.items()}


def checked(table: type, values: Mapping[str, Any], noun: str = "option") -> dict[str, Any]:
    """The values, with the table's defaults, and without any that leave a choice open."""
    options = declared(table)
    found = {name: option.default for name, option in options.items() if option.default is not None}
    for name, value in (
        dict.fromkeys(getattr(table, "__required_keys__", ())) | {**values}
    ).items():
        if name not in options:
            raise RitornelloError(f'There is no {noun} "{name}". Choose from {", ".join(options)}.')
        if value is not None or NoneType not in options[name].kinds:
            found[name] = options[name].checked(name, value)
    return found


def _is_a(value: Any, kind: Any) -> bool:
    if isinstance(value, bool):
        return kind is bool
    return isinstance(value, _NUMBERS.get(kind) or get_origin(kind) or kind)

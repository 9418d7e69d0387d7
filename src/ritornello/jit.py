"""Compiling with Numba, with a cache on disk that cannot go stale.

Numba builds a kernel's constants and the kernels that it calls into its machine code, yet watches
only the kernel's own file. So here the code is filed under a digest of all that the kernel reads,
and an edit elsewhere compiles again just those kernels that it reaches.
"""

import hashlib
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


def _can_cache() -> bool:
    """False if both the installation and the user's cache are read-only: each run then compiles."""
    try:
        njit(cache=True)(_can_cache)
    except RuntimeError:
        return False
    return True


CACHING = _can_cache()


def compiled(signature: str | None = None, **options: Any) -> Callable[[Function], Function]:
    """`numba.njit`, cached. With a `signature`, it compiles at once and for those types alone."""

    def decorate(function: Function) -> Function:
        dispatcher: Any = njit(**options)(function)
        if CACHING and dispatcher is not function:  # NUMBA_DISABLE_JIT hands the function back
            dispatcher._cache = _Cache(function, options)
        if signature and dispatcher is not function:
            dispatcher.compile(signature)
            dispatcher.disable_compile()
        return cast(Function, dispatcher)

    return decorate


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        self._source = function, sorted(options.items())

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        """Plain text, so that the index still opens after a class that it speaks of has moved."""
        facts = _facts((self._source, signature), frozenset(), set())
        return codegen.magic_tuple(), hashlib.sha256(repr(list(facts)).encode()).hexdigest()


def _facts(value: Any, names: frozenset[str], seen: set[Any]) -> Iterator[object]:
    """All that compiled code can take from `value`, if it uses only these attribute `names`."""
    if hasattr(value, "py_func") and not isinstance(value, ModuleType):
        yield sorted(value.targetoptions.items())
        value = value.py_func
    value = getattr(value, "__wrapped__", value)
    within: Any = ()
    if isinstance(value, FunctionType):
        yield value.__qualname__
        if value not in seen and not _is_library(value.__module__):
            seen.add(value)
            names, known = frozenset(_names(value.__code__)), value.__globals__
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            read = [known[name] for name in sorted(names & known.keys())]
            within = value.__code__, value.__defaults__, *cells, *read
    elif isinstance(value, ModuleType):  # a table of fields is one too
        if (value, names) not in seen and not _is_library(value.__name__):
            seen.add((value, names))
            within = [vars(value)[name] for name in sorted(names & vars(value).keys())]
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names
        within = value.co_consts
    elif isinstance(value, np.ndarray):
        yield value.dtype.descr, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, tuple | list):
        yield len(value), getattr(value, "_fields", None)
        within = value
    elif isinstance(value, type):
        yield value, getattr(value, "_fields", None), getattr(value, "_field_defaults", None)
        within = list(getattr(value, "__members__", {}).values())
    else:  # a number or a text; or an argument's type, which may be that of a named tuple
        yield str(value), repr(value)
        within = [vars(value).get(name) for name in _TYPE_PARTS if hasattr(value, "is_precise")]
    for part in within:
        yield from _facts(part, names, seen)


_TYPE_PARTS = ("instance_class", "types", "dtype")


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in {"llvmlite", "math", "numba", "numpy"}

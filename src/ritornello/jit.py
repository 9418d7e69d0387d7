"""Compiling with Numba, with a cache on disk that cannot go stale.

Numba builds a kernel's constants and the kernels that it calls into its machine code, yet watches
only the kernel's own file. So here the code is filed under a digest of all that the kernel reads,
and an edit elsewhere compiles again just those kernels that it reaches.
"""

import hashlib
from collections.abc import Callable, Iterator
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys
from numba.extending import register_jitable


def _can_cache() -> bool:
    """False if both the installation and the user's cache are read-only: each run then compiles."""
    try:
        njit(cache=True)(_can_cache)
    except RuntimeError:
        return False
    return True


CACHING = _can_cache()


def compiled[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    """`numba.njit`, cached."""

    def decorate(function: Function) -> Function:
        dispatcher = cast(Any, njit)(no_cfunc_wrapper=True, **options)(function)
        if CACHING and dispatcher is not function:  # NUMBA_DISABLE_JIT hands the function back
            dispatcher._cache = _Cache(function, options)
        return cast(Function, dispatcher)

    return decorate


def is_cached(kernel: Any, types: tuple[Any, ...]) -> bool:
    """Whether its code for these types is on the disk."""
    if not CACHING:
        return False
    key = kernel._cache._index_key(types, kernel.targetctx.codegen())
    return key in kernel._cache._cache_file._load_index()


def inlaid[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    """For a function that only kernels call. With no way in from Python, it compiles far sooner."""

    def decorate(function: Function) -> Function:
        vars(function)["jit_options"] = _in_order(options)
        return register_jitable(no_cfunc_wrapper=True, **options)(function)

    return decorate


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        self._source = function, _in_order(options)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """As Numba's, but without first importing all of its compiler, and SciPy with that."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        """Plain text, so that the index still opens after a class that it speaks of has moved."""
        return codegen.magic_tuple(), _digest((self._source, signature), frozenset())


def _in_order(options: dict[str, Any]) -> list[tuple[str, Any]]:
    """A set of flags is in another order in each run."""
    return sorted((name, sorted(v) if isinstance(v, set) else v) for name, v in options.items())


def _digest(value: Any, names: frozenset[str]) -> str:
    return hashlib.sha256(repr(list(_facts(value, names, set()))).encode()).hexdigest()


@cache
def _digest_of(function: FunctionType) -> str:
    """Kept, since many kernels call the same few functions. None of them calls itself."""
    names, known = frozenset(_names(function.__code__)), function.__globals__
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    read = [known[name] for name in sorted(names & known.keys())]
    return _digest((function.__code__, function.__defaults__, *cells, *read), names)


def _facts(value: Any, names: frozenset[str], seen: set[Any]) -> Iterator[object]:
    """All that compiled code can take from `value`, if it uses only these attribute `names`."""
    if hasattr(value, "py_func") and not isinstance(value, ModuleType):
        yield _in_order(value.targetoptions)
        value = value.py_func
    value = getattr(value, "__wrapped__", value)
    within: Any = ()
    if isinstance(value, FunctionType):
        yield value.__qualname__, vars(value).get("jit_options")
        if not _is_library(value.__module__):
            yield _digest_of(value)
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

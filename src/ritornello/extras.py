"""The parts that are installed only on request."""

from importlib.util import find_spec

from ritornello.errors import RitornelloError

_EXTRAS = {
    "studio": ("The studio", ("fastapi", "uvicorn")),
    "jam": ("Playing with a keyboard", ("rtmidi",)),
}


def require(extra: str) -> None:
    """Refuse, with the install command, if an extra is missing. Nothing is imported."""
    job, modules = _EXTRAS[extra]
    for module in modules:
        if find_spec(module) is None:
            raise RitornelloError(
                f"{job} needs {module}, which is not installed. "
                f'In Ritornello\'s folder, run: pip install ".[{extra}]"'
            )

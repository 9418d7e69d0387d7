"""The parts that are installed only on request."""

import sys
from importlib.util import find_spec

from ritornello.errors import RitornelloError

_EXTRAS = {
    "train": ("Training", {"torch": "PyTorch"}),
    "studio": ("The studio", {"fastapi": "FastAPI", "uvicorn": "Uvicorn"}),
    "jam": ("Playing with a keyboard", {"rtmidi": "python-rtmidi"}),
}
_CPU_BUILD = (
    "Unless you have an NVIDIA card, install its much smaller CPU build first:\n"
    "  pip install torch --index-url https://download.pytorch.org/whl/cpu\n"
)


class NotInstalledError(RitornelloError):
    """An extra is missing."""


def is_installed(extra: str) -> bool:
    return not _missing(extra)


def require(extra: str, job: str | None = None, otherwise: str = "") -> None:
    """Refuse, with the install command, if an extra is missing. Nothing is imported."""
    if missing := _missing(extra):
        first = _CPU_BUILD if extra == "train" and sys.platform == "linux" else ""
        raise NotInstalledError(
            f"{job or _EXTRAS[extra][0]} needs {missing[0]}, which is not installed.\n{first}"
            f'In Ritornello\'s folder, run:\n  pip install ".[{extra}]"\n{otherwise}'.strip()
        )


def _missing(extra: str) -> list[str]:
    return [name for module, name in _EXTRAS[extra][1].items() if find_spec(module) is None]

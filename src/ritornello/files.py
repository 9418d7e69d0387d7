"""Writing a file whole or not at all, and the folders for caches and settings."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy from platformdirs import user_cache_path, user_config_path

from ritornello.errors import RitornelloError

PathLike = str | os.PathLike[str]


def check_free(path: PathLike, force: bool) -> None:
    if not force and os.path.lexists(path):
        raise RitornelloError(
            f"{path} exists. Choose another name, or add --force (force=True in Python)."
        )


def scratch_in(folder: Path, ending: str = "") -> Path:
    return folder / f".{secrets.token_hex(6)}.part{ending}"


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path, which takes the place and permissions of `path` if all goes well."""
    target = Path(path)
    scratch = scratch_in(target.parent, target.suffix)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch(0o600 if target.exists() else 0o666)
        mode = (target if target.exists() else scratch).stat().st_mode
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        with suppress(OSError):  # a disk that keeps no permissions
            scratch.chmod(stat.S_IMODE(mode))
        scratch.replace(target)
    except OSError as error:
        raise RitornelloError(
            f"Cannot write {target}: {error.strerror or error}. Free space or choose another place."
        ) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_whole(path: PathLike, data: bytes) -> None:
    """Write `data` so that a crash leaves either the old file or the new one."""
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def cache_folder() -> Path:
    """`RITORNELLO_CACHE`, or the user's cache folder. It may not exist yet."""
    return Path(os.environ.get("RITORNELLO_CACHE") or user_cache_path("ritornello"))


def settings_folder() -> Path:
    """`RITORNELLO_SETTINGS`, or the user's folder of settings. It may not exist yet."""
    return Path(os.environ.get("RITORNELLO_SETTINGS") or user_config_path("ritornello"))

"""Writing a file whole or not at all, and the folder for what can be made again."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ritornello.errors import RitornelloError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block ends without an error."""
    target = Path(path)
    scratch = target.parent / f".{secrets.token_hex(6)}.part{target.suffix}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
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
    from platformdirs import user_cache_path

    return Path(os.environ.get("RITORNELLO_CACHE") or user_cache_path("ritornello"))

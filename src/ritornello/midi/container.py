"""Finding the tracks in a file, whatever wraps them and whatever their headers claim."""

import re
import struct
from typing import NamedTuple

from ritornello.errors import RitornelloError

MOST_BYTES = 16 * 2**20
MOST_TRACKS = 1_000
_LONGEST_WRAPPER = 4096
_CHUNK_NAME = re.compile(rb"[ -~]{4}")


class Container(NamedTuple):
    sequential: bool
    """Type 2: the tracks follow one another."""
    division: int
    tracks: list[bytes]


def open_container(data: bytes) -> Container:
    if not data:
        raise RitornelloError("It is an empty file. Save or download it again.")
    if len(data) > MOST_BYTES:
        raise RitornelloError(
            f"It is larger than the limit of {MOST_BYTES >> 20} MB. Split it into shorter pieces."
        )
    start = data.find(b"MThd\0\0\0", 0, _LONGEST_WRAPPER)
    if start < 0:
        raise RitornelloError("It is not MIDI. Export or download it again as a .mid file.")
    if len(data) < start + 14:
        raise RitornelloError("It is cut short and has no notes. Save or download it again.")
    kind, _, division = struct.unpack_from(">3H", data, start + 8)

    tracks: list[bytes] = []
    at = start + 14
    for _ in range(MOST_TRACKS + 1):
        if not _is_chunk(data, at):
            at = data.find(b"MTrk", at)
        if at < 0:
            return Container(kind == 2, division, tracks)
        end = _stated_end(data, at)
        if data.startswith(b"MTrk", at):
            if end != len(data) and not _is_chunk(data, end):
                following = data.find(b"MTrk", at + 8)
                end = following if following >= 0 else len(data)
            tracks.append(data[at + 8 : end])
        at = end
    raise RitornelloError(f"It has more than {MOST_TRACKS:,} tracks. Merge or delete some.")


def _stated_end(data: bytes, at: int) -> int:
    return at + 8 + int.from_bytes(data[at + 4 : at + 8])


def _is_chunk(data: bytes, at: int) -> bool:
    """Whether a track, or a maker's own chunk that fits in the file, begins here."""
    return data.startswith(b"MTrk", at) or (
        _CHUNK_NAME.match(data, at) is not None and _stated_end(data, at) <= len(data)
    )

"""Track bytes to columns of messages.

Nearly every message is a delta time, perhaps a status byte, and two data bytes, so it has exactly
three bytes below 128. A regular expression passes over runs of these; the rare others are
rewritten into that shape one by one; NumPy then decodes the whole file at once.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.midi.codes import (
    BEND,
    CONTROL,
    END,
    ESCAPE,
    META,
    PRESSURE,
    PROGRAM,
    SYSEX,
    number_to_bytes,
)
from ritornello.music.notes import Bools, Ints

MOST_MESSAGES = 3_000_000
MOST_IRREGULAR = 500_000

_RUN = re.compile(rb"(?:[\x80-\xff]{0,3}[\0-\x7f][\x80-\xbf\xe0-\xef]?[\0-\x7f][\0-\x7f]){1,256}")
_NUMBER = re.compile(rb"[\x80-\xff]{0,3}[\0-\x7f]")
_END_OF_TRACK = bytes([META, END, 0])
_SYSTEM_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}
_NOTHING = b"\xf4\0\0"


@dataclass(frozen=True)
class Messages:
    """Every message of a file, track after track.

    A meta message has its kind in `first`. Meta and system-exclusive messages have their bodies
    in `bodies`, by row.
    """

    chunk: Ints
    tick: Ints
    status: Ints
    first: Ints
    second: Ints
    bodies: dict[int, bytes]
    broken: frozenset[int]
    """The chunks that could not be read to their end."""

    def in_time(self, which: Bools) -> Ints:
        """These rows, in order of time."""
        rows = np.flatnonzero(which)
        return rows[np.argsort(self.tick[rows], kind="stable")]

    def controllers(self, *numbers: int) -> Ints:
        """The rows that set these controllers, in order of time."""
        is_wanted = np.logical_or.reduce([self.first == number for number in numbers])
        return self.in_time(is_wanted & (self.status & 0xF0 == CONTROL))

    def to_bytes(self, rows: Ints) -> list[bytes]:
        """Each of these messages as a file holds it, without its time."""
        columns = (self.status[rows], self.first[rows], self.second[rows])
        packed = np.stack(columns, axis=1).astype(np.uint8).tobytes()
        found = [packed[at : at + 3] for at in range(0, len(packed), 3)]
        for index in np.flatnonzero((columns[0] >= PROGRAM) & (columns[0] & 0xF0 != BEND)).tolist():
            status = found[index][0]
            found[index] = found[index][: 1 if status in (SYSEX, ESCAPE) else 2]
            if status >= SYSEX:
                body = self.bodies[int(rows[index])]
                found[index] += number_to_bytes(len(body)) + body
        return found


def decode(tracks: Sequence[bytes], *, sequential: bool) -> Messages:
    """With `sequential`, the tracks are joined end to end as chunk 0."""
    bodies: list[bytes] = []
    parts: list[bytes] = []
    sizes, broken = [], set()
    for index, track in enumerate(tracks):
        before = len(parts)
        if not _regularise(track, parts, bodies):
            broken.add(0 if sequential else index)
        sizes.append(sum(map(len, parts[before:])))
    data = np.frombuffer(b"".join(parts), dtype=np.uint8)
    low = np.flatnonzero(data < 0x80)
    if len(low) > 3 * MOST_MESSAGES:
        raise _too_many(MOST_MESSAGES)
    delta_end, first, second = low.reshape(-1, 3).T

    delta = data[delta_end].astype(np.int64)
    delta_start = np.append(0, second[:-1] + 1)
    for place in (1, 2, 3):
        longer = np.flatnonzero(delta_end - place >= delta_start)
        delta[longer] += (data[delta_end[longer] - place] & 0x7F).astype(np.int64) << 7 * place

    # Running status outlives meta and system messages, as it does in players.
    stated = data[first - 1]
    sets_status = (stated >= 0x80) & (stated < SYSEX)
    running = stated[np.maximum.accumulate(np.where(sets_status, np.arange(len(stated)), 0))]
    status = np.where(stated >= SYSEX, stated, running).astype(np.int64)

    tick = np.cumsum(delta)
    chunk = np.zeros_like(tick)
    if not sequential:
        chunk = np.searchsorted(np.cumsum(sizes), second, "right")
        tick -= (tick - delta)[np.searchsorted(chunk, np.arange(chunk.max(initial=-1) + 1))][chunk]
    with_body = np.flatnonzero((status == META) | (status == SYSEX) | (status == ESCAPE))
    return Messages(
        chunk,
        tick,
        status,
        data[first].astype(np.int64),
        data[second].astype(np.int64),
        dict(zip(with_body.tolist(), bodies, strict=True)),
        frozenset(broken),
    )


def _regularise(track: bytes, parts: list[bytes], bodies: list[bytes]) -> bool:
    """Add the track to `parts`, with two data bytes to every message. False if it breaks off."""
    at = data_bytes = 0  # how many data bytes the running status takes
    while at < len(track):
        if len(parts) > 2 * MOST_IRREGULAR or len(bodies) > MOST_IRREGULAR:
            raise _too_many(MOST_IRREGULAR)
        if data_bytes == 2 and (run := _RUN.match(track, at)):
            parts.append(run[0])
            at = run.end()
            continue
        delta = _NUMBER.match(track, at)
        if delta is None or (at := delta.end()) == len(track):
            return False
        status = track[at]
        if status in (META, SYSEX, ESCAPE):
            kind = track[at + 1] & 0x7F if status == META and at + 1 < len(track) else 0
            if kind == END and (at + 3 >= len(track) or not track.endswith(_END_OF_TRACK)):
                parts.append(delta[0] + _NOTHING)
                break
            length = _NUMBER.match(track, at + 1 + (status == META))
            if length is None or (at := length.end() + _bytes_to_number(length[0])) > len(track):
                return False
            bodies.append(track[length.end() : at])
            parts.append(b"%b%c%c\0" % (delta[0], status, kind))
        elif status > SYSEX:
            parts.append(delta[0] + _NOTHING)
            at += 1 + _SYSTEM_DATA_BYTES.get(status, 0)
        else:
            if status >= 0x80:
                data_bytes = 1 if status & 0xF0 in (PROGRAM, PRESSURE) else 2
                at += 1
            values = bytes(min(value, 0x7F) for value in track[at : at + data_bytes])
            if not values or len(values) < data_bytes:
                return False
            parts.append(track[delta.start() : at] + values.ljust(2, b"\0"))
            at += data_bytes
    return True


def _bytes_to_number(septets: bytes) -> int:
    number = 0
    for septet in septets:
        number = number << 7 | septet & 0x7F
    return number


def _too_many(limit: int) -> RitornelloError:
    return RitornelloError(f"It has more than {limit:,} messages. Split it into shorter pieces.")

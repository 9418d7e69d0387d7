"""What holds for all tracks: the clock, tempos, meters, keys and the origin."""

import json
from typing import Any

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.midi import codes
from ritornello.midi.messages import Messages
from ritornello.music.bars import EPSILON, Meter
from ritornello.music.keys import MODES, Key
from ritornello.music.notes import Floats
from ritornello.music.piece import KeyChange, Tempo

_DEFAULT_MICROSECONDS = 500_000
_SHORTEST_BEAT_POWER = 6  # a 64th note


def bytes_to_text(body: bytes) -> str:
    """Files name no encoding: new ones use UTF-8, and old ones mostly Latin-1."""
    try:
        text = body.decode()
    except UnicodeDecodeError:
        text = body.decode("latin-1")
    return "".join(letter if letter.isprintable() else " " for letter in text).strip()


class Conductor:
    """Reads a file's meta messages. `times` has every message's time in quarter notes."""

    def __init__(self, messages: Messages, division: int) -> None:
        self._messages = messages
        self._metas: dict[int, list[tuple[int, bytes]]] = {}
        rows = messages.in_time(messages.status == codes.META)
        for row, kind in zip(rows.tolist(), messages.first[rows].tolist(), strict=True):
            self._metas.setdefault(kind, []).append((row, messages.bodies[row]))
        self._paces = [
            (row, pace)
            for row, body in self.of_kind(codes.TEMPO)
            if len(body) >= 3 and (pace := int.from_bytes(body[:3]))
        ]
        if not division & (0xFF if division & 0x8000 else 0x7FFF):
            raise RitornelloError("Its header gives no time unit. Save or download it again.")
        self.times: Floats = (
            self._frames_to_quarters(division) if division & 0x8000 else messages.tick / division
        )

    def of_kind(self, kind: int) -> list[tuple[int, bytes]]:
        """The row and body of each such meta message, in order of time."""
        return self._metas.get(kind, [])

    def tempos(self, end: float) -> tuple[Tempo, ...]:
        paces = _changes({0.0: _DEFAULT_MICROSECONDS} | self._by_time(self._paces, end))
        microseconds = np.array(list(paces.values()))
        exact = codes.MICROSECONDS_A_MINUTE / microseconds
        # A file can only come near most tempos; 90 is what was meant by 89.99995.
        meant = exact.round(2)
        bpm = np.where(abs(codes.MICROSECONDS_A_MINUTE / meant - microseconds) <= 0.5, meant, exact)
        return tuple(map(Tempo, paces, bpm.tolist(), strict=True))

    def meters(self, end: float) -> tuple[Meter, ...]:
        stated = [
            (row, (body[0], 2 ** body[1]))
            for row, body in self.of_kind(codes.METER)
            if len(body) >= 2 and body[0] and body[1] <= _SHORTEST_BEAT_POWER
        ]
        meters: list[Meter] = []
        for start, signature in ({0.0: (4, 4)} | self._by_time(stated, end)).items():
            if meters and meters[-1][1:] == signature:
                # Said again inside a bar, a meter moves the bar line.
                bars = (start - meters[-1].start) / meters[-1].quarters
                if abs(bars - round(bars)) < EPSILON:
                    continue
            meters.append(Meter(start, *signature))
        return tuple(meters)

    def keys(self, end: float) -> tuple[KeyChange, ...]:
        stated = [
            (row, Key(sharps, bool(body[1])))
            for row, body in self.of_kind(codes.KEY)
            if len(body) >= 2 and abs(sharps := int.from_bytes(body[:1], signed=True)) <= 7
        ]
        keys = self._by_time(stated, end)
        for time, tag in self.tags():
            if tag in MODES and time in keys:
                keys[time] = Key.signed(keys[time].sharps, tag)
        return tuple(KeyChange(*change) for change in _changes(keys).items())

    def tags(self) -> list[tuple[float, str]]:
        """The time and words of each event that `TAG_PREFIX` opens."""
        return [
            (float(self.times[row]), bytes_to_text(body.removeprefix(codes.TAG_PREFIX)))
            for row, body in self.of_kind(codes.PRIVATE)
            if body.startswith(codes.TAG_PREFIX)
        ]

    def origin(self) -> dict[str, Any]:
        for _, body in self.of_kind(codes.TEXT):
            if body.startswith(codes.ORIGIN_PREFIX):
                try:
                    return dict(json.loads(body.removeprefix(codes.ORIGIN_PREFIX)))
                except ValueError, TypeError, RecursionError:
                    continue
        return {}

    def _by_time[Value](self, stated: list[tuple[int, Value]], end: float) -> dict[float, Value]:
        """The last value stated at each time before the end."""
        times = self.times[[row for row, _ in stated]].tolist()
        return {time: value for time, (_, value) in zip(times, stated, strict=True) if time < end}

    def _frames_to_quarters(self, division: int) -> Floats:
        """SMPTE time counts frames of film; the tempos turn it into quarter notes."""
        frames = 256 - (division >> 8)
        per_second = (30_000 / 1001 if frames == 29 else frames) * (division & 0xFF)
        now = self._messages.tick * 1e6 / per_second
        starts = np.append(0, now[[row for row, _ in self._paces]])
        paces = np.array([_DEFAULT_MICROSECONDS, *(pace for _, pace in self._paces)])
        quarters = np.append(0, np.cumsum(np.diff(starts) / paces[:-1]))
        tempo = np.searchsorted(starts, now, side="right") - 1
        times: Floats = quarters[tempo] + (now - starts[tempo]) / paces[tempo]
        return times


def _changes[Value](values: dict[float, Value]) -> dict[float, Value]:
    """Without the values that only repeat the one before."""
    before = [None, *values.values()]
    return {time: v for (time, v), last in zip(values.items(), before, strict=False) if v != last}

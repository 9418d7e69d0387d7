"""The sustain pedal, which belongs to a channel.

`Piece.pedals` say when it is down. A pedal that is ever part way down also leaves its depths
among a track's events, and those are written wherever they agree with `Piece.pedals`.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import groupby

from ritornello.errors import RitornelloError
from ritornello.midi import codes
from ritornello.midi.messages import Messages
from ritornello.music.notes import Floats, Ints
from ritornello.music.tracks import Pedal, Track

DOWN_FROM = 64
MOST_PEDALS = 1_000_000


def read_pedals(
    messages: Messages, times: Floats, part: Ints, tracks: Sequence[Track], end: float
) -> list[Pedal]:
    """A pedal that is never lifted is lifted at `end`."""
    rows = messages.controllers(codes.SUSTAIN, codes.RESET_CONTROLLERS)
    rows = rows[part[rows] >= 0]
    is_down = (messages.first[rows] == codes.SUSTAIN) & (messages.second[rows] >= DOWN_FROM)
    addresses = [track.address for track in tracks]
    spans: dict[tuple[int, int], list[tuple[float, float]]] = {address: [] for address in addresses}
    since: dict[tuple[int, int], float] = {}
    for owner, time, down in zip(
        part[rows].tolist(), times[rows].tolist(), is_down.tolist(), strict=True
    ):
        address = addresses[owner]
        if down:
            since.setdefault(address, time)
        elif address in since:
            spans[address].append((since.pop(address), time))
    for address, start in since.items():
        spans[address].append((start, end))
    if sum(len(spans[address]) for address in addresses) > MOST_PEDALS:
        raise RitornelloError(
            f"It is pedalled more than {MOST_PEDALS:,} times. Split it into shorter pieces."
        )
    return [
        Pedal(start, stop, index)
        for index, address in enumerate(addresses)
        for start, stop in spans[address]
        if start < min(stop, end)
    ]


def pedal_depths(
    spans: Sequence[tuple[int, int]], depths: Sequence[tuple[int, int]], end: int
) -> list[tuple[int, int]]:
    """One channel's ticks and depths, from when its pedal is down and the depths it was given.

    After the last note, at `end`, any depth agrees.
    """
    merged: list[list[int]] = []
    for down, up in sorted(spans):
        if merged and down < merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], up)
        else:
            merged.append([down, max(up, down + 1)])
    edges = [tick for span in merged for tick in span]
    written: dict[int, list[int]] = {}
    for index, tick in enumerate(edges):
        written.setdefault(tick, []).append(0 if index % 2 else 127)
    for tick, grouped in groupby(sorted(depths, key=lambda depth: depth[0]), lambda d: d[0]):
        given = [depth for _, depth in grouped]
        agrees = tick >= end or (given[-1] >= DOWN_FROM) == bisect_right(edges, tick) % 2
        if agrees and (min(given) < DOWN_FROM) >= (0 in written.get(tick, ())):
            written[tick] = given
    if depths and depths[-1][1] >= DOWN_FROM and edges[-1:] == [end] and written[end] == [0]:
        del written[end]  # the player never lifted it
    return [(tick, depth) for tick in sorted(written) for depth in written[tick]]

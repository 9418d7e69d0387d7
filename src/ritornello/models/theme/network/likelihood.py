"""What whole streams cost, a stretch at a time."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any, Protocol

import numpy as np
from threadpoolctl import threadpool_limits

from ritornello.models.storage import Arrays
from ritornello.models.theme.encoding.grid import REST, Bytes
from ritornello.models.theme.encoding.tables import EVENT, Stream
from ritornello.models.theme.features.inputs import empty_inputs, inputs_of
from ritornello.models.theme.features.memory import fresh_memory
from ritornello.models.theme.features.steps import walk
from ritornello.models.theme.network.answers import CHOICE, answers_of
from ritornello.models.theme.network.layers import Sizes
from ritornello.music.notes import Floats

STRETCH, TOGETHER = 16, 32  # few enough steps for every key's facts to stay in the cache
_FEWEST_TOGETHER = 4


class Scorer(Protocol):
    sizes: Sizes
    styles: int

    def nats(self, batch: Arrays, states: list[Any]) -> Floats:
        """[piece, step, choice], and 0 where nothing is asked. It moves `states` on."""


def event_bits(
    network: Scorer, streams: Sequence[Stream], styles: Bytes | None = None
) -> list[Floats]:
    """Bits [event, choice] of each stream, from an empty memory. `styles` is [stream, style]."""
    if styles is None:
        styles = np.zeros((len(streams), network.styles), np.uint8)
    order = np.argsort([-stream.events.shape[1] for stream in streams], kind="stable")
    bits: dict[int, Floats] = {}
    for first in range(0, len(order), TOGETHER):
        group = order[first : first + TOGETHER]
        bits.update(
            zip(group, _together(network, [streams[n] for n in group], styles[group]), strict=True)
        )
    return [bits[n] for n in range(len(streams))]


def event_bits_on_all_cores(network: Scorer, streams: Sequence[Stream]) -> list[Floats]:
    """Each core takes whole streams, since one step's products are too small to share."""
    order = np.argsort([stream.events.shape[1] for stream in streams])
    cores = min(os.cpu_count() or 1, -(-len(streams) // _FEWEST_TOGETHER))
    shares = [order[first::cores] for first in range(cores)]
    with threadpool_limits(1 if len(shares) > 1 else None, "blas"), ThreadPoolExecutor() as pool:
        done = pool.map(lambda share: event_bits(network, [streams[n] for n in share]), shares)
        bits = dict(zip(chain(*shares), chain(*done), strict=True))
    return [bits[n] for n in range(len(streams))]


def _together(network: Scorer, streams: list[Stream], styles: Bytes) -> list[Floats]:
    """The streams are in order of falling length, so those that have ended drop off the end."""
    counts = [stream.events.shape[1] for stream in streams]
    memories = [fresh_memory(stream) for stream in streams]
    answers = np.full((len(streams), counts[0] + STRETCH, len(CHOICE)), -1)
    for n, stream in enumerate(streams):
        answers[n, : counts[n]] = answers_of(stream)
    inputs, nats = empty_inputs(len(streams), min(STRETCH, counts[0] + 1)), np.zeros(answers.shape)
    states: list[Any] = [None] * network.sizes.layers
    for first in range(0, counts[0], STRETCH):
        live, steps = (
            sum(count > first for count in counts),
            slice(first, first + inputs.context.shape[1]),
        )
        for n in range(live):
            walk(memories[n], first, min(steps.stop, counts[n]), inputs_of(inputs, n))
        arrays = inputs._asdict() | {"answers": answers[:, steps], "style": styles[:, None]}
        states = [state and tuple(part[:, :live] for part in state) for state in states]
        nats[:live, steps] = network.nats({name: a[:live] for name, a in arrays.items()}, states)
    return [nats[n, :count] / np.log(2) for n, count in enumerate(counts)]


def bits_by_note(stream: Stream, bits: Floats) -> Floats:
    """Each note's key and length and the gaps that led to it, from low to high at each start."""
    sounding = np.flatnonzero(stream.events[EVENT.key] != REST)
    gaps = np.diff(np.cumsum(bits[:, CHOICE.gap])[sounding - 1], prepend=0)
    order = np.lexsort(stream.events[[EVENT.key, EVENT.time]][:, sounding])
    notes: Floats = (bits[sounding, : CHOICE.gap].sum(axis=1) + gaps)[order]
    return notes

"""What whole pieces cost, a stretch at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ritornello.models.theme.encoding.events import Stream
from ritornello.models.theme.encoding.tables import (
    EVENT,
    REST,
    Bytes,
)
from ritornello.models.theme.features.inputs import empty_inputs, inputs_of
from ritornello.models.theme.features.steps import walk
from ritornello.models.theme.network.torch_backend import TorchNetwork
from ritornello.models.theme.training.examples import CHOICES, answers_of, memory_of
from ritornello.music.notes import Floats

STRETCH, TOGETHER = 64, 16


@torch.no_grad()
def event_bits(
    net: TorchNetwork, streams: Sequence[Stream], styles: Bytes | None = None
) -> list[Floats]:
    """Bits [event, choice] of each stream, from an empty memory. `styles` is [stream, style]."""
    if styles is None:
        styles = np.zeros((len(streams), net.get_parameter("style.weight").shape[1]), np.uint8)
    order = np.argsort([-stream.events.shape[1] for stream in streams], kind="stable")
    bits: dict[int, Floats] = {}
    for first in range(0, len(order), TOGETHER):
        group = order[first : first + TOGETHER]
        bits.update(
            zip(group, _together(net, [streams[n] for n in group], styles[group]), strict=True)
        )
    return [bits[n] for n in range(len(streams))]


def _together(net: TorchNetwork, streams: list[Stream], styles: Bytes) -> list[Floats]:
    """The streams are in order of falling length, so those that have ended drop off the end."""
    device = next(net.parameters()).device
    counts = [stream.events.shape[1] for stream in streams]
    memories = [memory_of(stream) for stream in streams]
    answers = np.full((len(streams), counts[0] + STRETCH, CHOICES), -1)
    for n, stream in enumerate(streams):
        answers[n, : counts[n]] = answers_of(stream)
    inputs, nats = empty_inputs(len(streams), STRETCH), np.zeros(answers.shape)
    states: list[Any] = [None] * net.sizes.layers
    for first in range(0, counts[0], STRETCH):
        live, steps = sum(count > first for count in counts), slice(first, first + STRETCH)
        for n in range(live):
            walk(memories[n], first, min(steps.stop, counts[n]), inputs_of(inputs, n))
        arrays = inputs._asdict() | {"answers": answers[:, steps], "style": styles[:, None]}
        batch = {name: torch.from_numpy(array[:live]).to(device) for name, array in arrays.items()}
        states = [
            state and tuple(part[:, :live].contiguous() for part in state) for state in states
        ]
        nats[:live, steps] = net(batch, states).cpu().numpy()
    return [nats[n, :count] / np.log(2) for n, count in enumerate(counts)]


def bits_by_note(stream: Stream, bits: Floats) -> Floats:
    """Each note's key and length and the gaps that led to it, from low to high at each start."""
    sounding = np.flatnonzero(stream.events[EVENT.key] != REST)
    gaps = np.diff(np.cumsum(bits[:, 2])[sounding - 1], prepend=0)
    order = np.lexsort(stream.events[[EVENT.key, EVENT.time]][:, sounding])
    notes: Floats = (bits[sounding, :2].sum(axis=1) + gaps)[order]
    return notes

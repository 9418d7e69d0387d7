"""What whole pieces cost, a stretch at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ritornello.models.theme.encoding import Score
from ritornello.models.theme.examples import CHOICES, answers_of, memory_of
from ritornello.models.theme.layout import KEY, REST, TIME, Bytes
from ritornello.models.theme.steps import walk
from ritornello.models.theme.trainable import Trainable
from ritornello.models.theme.views import empty_views, views_of
from ritornello.music.notes import Floats

STRETCH, TOGETHER = 64, 16


@torch.no_grad()
def event_bits(
    net: Trainable, scores: Sequence[Score], styles: Bytes | None = None
) -> list[Floats]:
    """Bits [event, choice] of each score, from an empty memory. `styles` is [score, style]."""
    if styles is None:
        styles = np.zeros((len(scores), net.get_parameter("style.weight").shape[1]), np.uint8)
    order = np.argsort([-score.events.shape[1] for score in scores], kind="stable")
    bits: dict[int, Floats] = {}
    for first in range(0, len(order), TOGETHER):
        group = order[first : first + TOGETHER]
        bits.update(
            zip(group, _together(net, [scores[n] for n in group], styles[group]), strict=True)
        )
    return [bits[n] for n in range(len(scores))]


def _together(net: Trainable, scores: list[Score], styles: Bytes) -> list[Floats]:
    """The scores are in order of falling length, so those that have ended drop off the end."""
    device = next(net.parameters()).device
    counts = [score.events.shape[1] for score in scores]
    memories = [memory_of(score) for score in scores]
    answers = np.full((len(scores), counts[0] + STRETCH, CHOICES), -1)
    for n, score in enumerate(scores):
        answers[n, : counts[n]] = answers_of(score)
    views, nats = empty_views(len(scores), STRETCH), np.zeros(answers.shape)
    states: list[Any] = [None] * net.sizes.layers
    for first in range(0, counts[0], STRETCH):
        live, steps = sum(count > first for count in counts), slice(first, first + STRETCH)
        for n in range(live):
            walk(memories[n], first, min(steps.stop, counts[n]), views_of(views, n))
        arrays = views._asdict() | {"answers": answers[:, steps], "style": styles[:, None]}
        batch = {name: torch.from_numpy(array[:live]).to(device) for name, array in arrays.items()}
        states = [
            state and tuple(part[:, :live].contiguous() for part in state) for state in states
        ]
        nats[:live, steps] = net(batch, states).cpu().numpy()
    return [nats[n, :count] / np.log(2) for n, count in enumerate(counts)]


def bits_by_note(score: Score, bits: Floats) -> Floats:
    """Each note's key and length and the gaps that led to it, from low to high at each start."""
    sounding = np.flatnonzero(score.events[KEY] != REST)
    gaps = np.diff(np.cumsum(bits[:, 2])[sounding - 1], prepend=0)
    order = np.lexsort(score.events[[KEY, TIME]][:, sounding])
    notes: Floats = (bits[sounding, :2].sum(axis=1) + gaps)[order]
    return notes

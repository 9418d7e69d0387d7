"""How well a rewritten passage leads on: the likelihood of the real notes that follow it."""

import numpy as np

from ritornello.models.theme.encoding.events import bare_stream
from ritornello.models.theme.encoding.tables import (
    EVENT,
    quarters_to_slots,
)
from ritornello.models.theme.features.inputs import empty_inputs, inputs_of
from ritornello.models.theme.features.steps import skim, walk
from ritornello.models.theme.network import layers
from ritornello.models.theme.network.numpy_backend import NumpyNetwork
from ritornello.models.theme.training.examples import answers_of, memory_of
from ritornello.music.grid import for_scoring
from ritornello.music.piece import Piece

BARS_AFTER = 2
HEARD_BEFORE = 96  # notes


def drafts_for(gap: range, piece: Piece) -> int:
    """How many drafts to choose among. A long gap finds its way without, and would cost most."""
    return int(np.clip(48 // len(gap), 1, 6)) if gap.stop < len(piece.bars) else 1


def log_chance_after(network: NumpyNetwork, piece: Piece, bar: int, styles: int) -> float:
    """The log-probability of the first bars from index `bar` on, given all before them."""
    lines = piece.bars.lines
    notes = piece.notes[piece.notes.start < lines[min(bar + BARS_AFTER, len(lines) - 1)]]
    stream = bare_stream(for_scoring(piece.replace(notes=notes)))
    stop = stream.events.shape[1]
    after = int(np.searchsorted(stream.events[EVENT.time], quarters_to_slots(lines[bar])))
    first = max(after - HEARD_BEFORE, 0)
    memory, inputs = memory_of(stream), empty_inputs(1, stop - first)
    skim(memory, first)
    walk(memory, first, stop, inputs_of(inputs, 0))

    style = np.zeros((1, 1, styles), np.uint8)
    x = layers.listen(network, inputs, style, [None] * network.sizes.layers)[:, after - 1 - first :]
    inputs = inputs_of(inputs, (slice(None), slice(after - 1 - first, None)))
    keys = layers.key_logits(network, x, inputs)
    lengths, x = layers.length_logits(network, x, inputs)
    answers = answers_of(stream)[after - 1 :]
    answers[0, :2] = -1  # of the passage's last note, only the gap that follows it counts
    choices = (
        (keys, inputs.key_allowed),
        (lengths, inputs.length_allowed),
        (layers.gap_logits(network, x, inputs), inputs.gap_allowed),
    )
    total = 0.0
    for (logits, allowed), answer in zip(choices, answers.T, strict=False):
        odds = np.where(allowed, logits, -np.inf)[0, answer >= 0]
        total += float(odds[np.arange(len(odds)), answer[answer >= 0]].sum())
        total -= float(np.logaddexp.reduce(odds, axis=1).sum())
    return total

"""The biaxial LSTM as published (Johnson 2017; Vuong and Evans's slides).

For key k at step t, with v the pair (played, struck):

    x[t, k] = position, pitch class, v[t-1, k-12 .. k+12], pitch-class counts at t-1, beat
    h[t, k] = time LSTMs(x[t, k]; their state at t-1, k)               one set of weights, all keys
    g[t, k] = pitch LSTMs(h[t, k], v[t, k-1]; their state at t, k-1)   from low keys to high
    p(play), p(strike again | play) = sigmoid(W g[t, k] + b)

We depart from it in three ways: there are 88 keys, the play bias starts at the odds of a key
being down, and a note at its longest cannot be held.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ritornello.models.biaxial.recall import CLOCK
from ritornello.models.biaxial.settings import Settings
from ritornello.models.biaxial.traces import TRACE
from ritornello.models.kernels import lstm_run
from ritornello.models.training.chance import Dropout
from ritornello.models.training.learner import Tensors
from ritornello.models.training.recurrent import LSTM
from ritornello.music.notes import KEY_COUNT, LOWEST_KEY

State = Sequence[tuple[Tensor, Tensor]]
"""Each time layer's memory; empty at the start of a piece."""
OCTAVE = 12
PLAY_BIAS = -3.5


class Stack(nn.Module):
    """LSTM layers of any sizes over [length, batch, size], with dropout after each."""

    def __init__(self, inputs: int, sizes: Sequence[int], dropout: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(LSTM(*pair) for pair in pairwise([inputs, *sizes]))
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, state: State = ()) -> tuple[Tensor, State]:
        after = []
        for index, layer in enumerate(self.layers):
            if state and x.shape[:2] == (1, KEY_COUNT):
                # One step of one piece. The whole layer would first rearrange its weights.
                before = [part[0] for part in state[index]]
                output, cell = torch.lstm_cell(x[0], before, *_weights(layer))
                x, memory = output[None], (output[None], cell[None])
            else:
                x, memory = layer(x, state[index] if state else None)
            x = self.dropout(x)
            after.append(memory)
        return x, after

    def along_steps(self, x: Tensor, state: State) -> tuple[Tensor, State]:
        """Over the steps of [windows, steps, keys, size]."""
        y, state = self(x.transpose(0, 1).flatten(1, 2), state)
        return y.unflatten(1, (len(x), -1)).transpose(0, 1), state

    def along_keys(self, x: Tensor) -> Tensor:
        """Over the keys of [windows, steps, keys, size]."""
        if x.shape[:2] == (1, 1) and x.is_cpu and torch.is_inference_mode_enabled():
            return self._along_one_step(x[0, 0])[None, None]
        y: Tensor = self(x.flatten(0, 1).transpose(0, 1))[0]
        return torch.unflatten(y.transpose(0, 1), 0, x.shape[:2])

    def _along_one_step(self, x: Tensor) -> Tensor:
        """The same sums as `forward`, whose layers are slow to set up for a single sequence."""
        for layer in self.layers:
            from_input, recurrent, bias, more_bias = _weights(layer)
            gates = functional.linear(x, from_input, bias + more_bias)
            x = torch.from_numpy(lstm_run(gates.numpy(), recurrent.T.contiguous().numpy()))
        return x


def _weights(layer: Any) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    return layer.weight_ih_l0, layer.weight_hh_l0, layer.bias_ih_l0, layer.bias_hh_l0


class Biaxial(nn.Module, ABC):
    """Two passes, so that sampling can repeat the second while it settles a step.

    Tensors begin [windows, steps]. `keys` lists the run of keys to predict, the same for all.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.recalls = settings.recall

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @abstractmethod
    def along_time(self, known: Tensors, keys: Tensor, state: State) -> tuple[Tensors, State]:
        """All that the past says about each key, from `frames.look_back`."""

    @abstractmethod
    def along_pitch(self, summary: Tensors, keys: Tensor, roll: Tensor) -> Tensor:
        """The logits to play and to strike again, each key seeing only the roll below it."""

    def forward(self, batch: Tensors, state: State = ()) -> tuple[Tensor, State]:
        """The nats [windows, steps, keys] that each cell of `frames.windows` costs."""
        keys, roll = batch["keys"], batch["roll"]
        summary, state = self.along_time(batch, keys, state)
        logits, pairs = self.along_pitch(summary, keys, roll).float(), roll[:, :, keys]
        nats = functional.binary_cross_entropy_with_logits(logits, pairs, reduction="none")
        decides = pairs[..., 0] * batch["may_hold"][:, :, keys]
        return (nats[..., 0] + decides * nats[..., 1]) * batch["weight"][:, :, keys], state


def beat_bits(clock: Tensor) -> Tensor:
    """The step within the bar as four bits of ±1, lowest first."""
    return (
        2.0 * ((clock[..., CLOCK["place"]].long() >> torch.arange(4, device=clock.device)) & 1) - 1
    )


def by_class(x: Tensor) -> Tensor:
    """Sum [windows, steps, 88, size] over octaves; row c holds the keys k with k % 12 == c."""
    return torch.unflatten(functional.pad(x, (0, 0, 0, -KEY_COUNT % OCTAVE)), 2, (-1, OCTAVE)).sum(
        2
    )


def from_each_class(classes: Tensor) -> Tensor:
    """[windows, steps, 12, size] to [windows, steps, 12, 12 * size]: all rows, own row first."""
    return torch.cat([classes, classes[:, :, :-1]], 2).unfold(2, OCTAVE, 1).flatten(3)


class Published(Biaxial):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.parts, self.beat = 1 + settings.strikes, settings.beat
        inputs = 1 + OCTAVE + (2 * OCTAVE + 1) * self.parts + OCTAVE + 4 * self.beat
        self.time = Stack(inputs, settings.time_sizes, settings.dropout)
        below = settings.time_sizes[-1] + self.parts
        self.pitch = Stack(below, settings.pitch_sizes, settings.dropout)
        self.output = nn.Linear(settings.pitch_sizes[-1], self.parts, bias=False)
        self.bias = nn.Parameter(torch.tensor([PLAY_BIAS, 0.0]))

    def inputs(self, known: Tensors, keys: Tensor) -> Tensor:
        pairs = known["traces"][
            ..., [TRACE.was_played, TRACE.was_struck][: self.parts]
        ]  # [.., 88, parts]
        vicinity = functional.pad(pairs, (0, 0, OCTAVE, OCTAVE)).unfold(2, 2 * OCTAVE + 1, 1)
        parts = [
            (2 * keys / (KEY_COUNT - 1) - 1)[:, None],
            functional.one_hot((keys + LOWEST_KEY) % OCTAVE, OCTAVE),
            vicinity.flatten(3)[:, :, keys],
            from_each_class(by_class(pairs[..., :1]))[:, :, keys % OCTAVE],
            *[beat_bits(known["clock"])[:, :, None]] * self.beat,
        ]
        return torch.cat([part.expand(*pairs.shape[:2], len(keys), -1) for part in parts], -1)

    def along_time(self, known: Tensors, keys: Tensor, state: State) -> tuple[Tensors, State]:
        past, state = self.time.along_steps(self.inputs(known, keys), state)
        return {"past": past}, state

    def along_pitch(self, summary: Tensors, keys: Tensor, roll: Tensor) -> Tensor:
        below = functional.pad(roll[..., : self.parts], (0, 0, 1, 0))[:, :, keys]
        x = torch.cat([summary["past"], below.to(summary["past"].dtype)], -1)
        # Without the strike bit, striking again has one chance for all notes: its bias.
        logits = functional.pad(self.output(self.pitch.along_keys(x)), (0, 2 - self.parts))
        return logits + self.bias

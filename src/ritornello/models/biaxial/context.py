"""The default network: the biaxial LSTM with wider inputs, short cuts and recall.

An LSTM layer costs as much as several hundred more inputs, and learns slowly what those say
outright. So, beyond the published inputs:

    x[t, k] = relu(traces of the keys within an octave + of each pitch class, counted from k's
                   + the recent rhythm and the meter + what recall proposes + a vector for k)
    h[t, k] = time LSTMs(x)
    z[t, k] = relu(x + h + the notes below k at t, by distance and by pitch class + recall's votes)
    g[t, k] = pitch LSTMs(z)
    logits  = a + sum of b[i] * the log odds of vote i,   where a, b = W relu(z + g)

A + between unlike things adds learned linear maps of them.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ritornello.models.biaxial import traces, votes
from ritornello.models.biaxial.network import (
    OCTAVE,
    PLAY_BIAS,
    Biaxial,
    Stack,
    State,
    beat_bits,
    by_class,
    from_each_class,
)
from ritornello.models.biaxial.settings import Settings
from ritornello.models.training.chance import Dropout
from ritornello.models.training.learner import Tensors
from ritornello.music.notes import KEY_COUNT

_METER_FEATURES = 36
_BELOW_FEATURES = 2 * OCTAVE + 1


class WithContext(Biaxial):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        size, mixed, recall = settings.time_sizes[0], settings.pitch_sizes[0], settings.recall
        planes = len(traces.TRACE) + recall * votes.PLANES
        self.proposed = 2 * recall  # Only the first head's proposal is seen far from its keys.
        wide, summed = self.proposed + traces.WIDE.stop - traces.WIDE.start, planes - traces.COUNTS
        self.votes = votes.Votes() if recall else None
        self.keys = nn.Embedding(KEY_COUNT, size)
        self.classes = nn.Embedding(OCTAVE, size)
        self.from_key = nn.Linear(planes + 1, size)
        self.from_vicinity = nn.Linear((2 * OCTAVE + 1) * wide, size, bias=False)
        self.from_classes = nn.Linear(OCTAVE * summed, size, bias=False)
        whole = traces.PULSE_STEPS + _METER_FEATURES + summed + recall * votes.OVERVIEW
        self.from_step = nn.Sequential(nn.Linear(whole, size), nn.ReLU(), nn.Linear(size, size))
        self.time = Stack(size, settings.time_sizes, settings.dropout)
        self.from_past = nn.Linear(size + settings.time_sizes[-1], mixed)
        self.from_below = nn.Linear(4 * _BELOW_FEATURES, mixed, bias=False)
        if recall:
            self.from_votes = nn.Linear(votes.FEATURES, mixed, bias=False)
        self.pitch = Stack(mixed, settings.pitch_sizes, settings.dropout)
        self.from_pitch = nn.Linear(settings.pitch_sizes[-1], mixed)
        self.output = nn.Linear(mixed, 2 + recall * votes.ODDS)
        self.dropout = Dropout(settings.dropout)
        self.below: Tensor = nn.Buffer(_below(), persistent=False)
        for table in (self.keys, self.classes):
            nn.init.zeros_(table.weight)
        nn.init.constant_(self.output.bias[:1], PLAY_BIAS)

    def along_time(self, known: Tensors, keys: Tensor, state: State) -> tuple[Tensors, State]:
        planes, whole = known["traces"], [known["pulse"], _meter(known["clock"])]
        summary: Tensors = {}
        if self.votes:
            proposed, overview, summary = self.votes.propose(known, keys)
            planes, whole = torch.cat([proposed, planes], -1), [*whole, overview]
        classes = by_class(planes[..., : -traces.COUNTS])  # [windows, steps, 12, planes]
        step = self.from_step(torch.cat([*whole, classes.sum(2) / 4], -1))
        shared = self.from_classes(from_each_class(classes)) + self.classes.weight

        around = keys[0] + torch.arange(len(keys) + 2 * OCTAVE, device=keys.device)
        wide = torch.cat([planes[..., : self.proposed], known["traces"][..., traces.WIDE]], -1)
        wide = functional.pad(wide, (0, 0, OCTAVE, OCTAVE)).index_select(2, around)
        kernel = self.from_vicinity.weight.view(-1, 1, 2 * OCTAVE + 1, wide.shape[-1])
        x = functional.conv2d(wide.permute(0, 3, 1, 2), kernel.permute(0, 3, 1, 2))
        own = torch.cat([planes, known["may_hold"][..., None]], -1).index_select(2, keys)
        x = x.permute(0, 2, 3, 1) + self.from_key(own) + self.keys(keys)
        x = x + (shared + step[:, :, None]).index_select(2, keys % OCTAVE)
        x = self.dropout(x.relu_())  # [windows, steps, keys, size]
        past, state = self.time.along_steps(x, state)
        summary["past"] = self.from_past(torch.cat([x, past], -1))
        summary["was_played"] = known["traces"][..., traces.TRACE.was_played]
        return summary, state

    def along_pitch(self, summary: Tensors, keys: Tensor, roll: Tensor) -> Tensor:
        played, struck = roll.unbind(-1)
        released, bass = summary["was_played"] * (1 - played), played * (played.cumsum(-1) == 1)
        notes = torch.stack([played, struck, released, bass], 2)  # [windows, steps, 4, 88]
        below = torch.tensordot(notes, self.below.index_select(1, keys), 1)
        z = summary["past"] + self.from_below(below.transpose(2, 3).flatten(3))
        if self.votes:
            cast = self.votes.cast(summary, keys, roll)
            z = z + self.from_votes(cast)
        z = self.dropout(z.relu_())
        out: Tensor = self.output((z + self.from_pitch(self.pitch.along_keys(z))).relu_())
        if not self.votes:
            return out
        boosts = out[..., 2:] * cast[..., : votes.ODDS]
        return out[..., :2] + torch.unflatten(boosts, 3, (2, -1)).sum(-1)


def _meter(clock: Tensor) -> Tensor:
    place, bar, beat, step = clock[..., None].unbind(-2)
    bar, beat = bar.clamp(min=1), beat.clamp(min=1)
    upto = torch.arange(16, device=clock.device)
    return torch.cat(
        [
            beat_bits(clock),
            *(place % 16 == upto, place % 6 == upto[:6], bar - place == upto[1:3]),
            *(place % beat == 0, bar % 3 == 0, beat % 3 == 0, place / bar, bar.log() - 2.5),
            *(torch.exp(-step / 4), torch.exp(-step / 32), torch.exp(-step / 256)),
        ],
        -1,
    )


def _below() -> Tensor:
    """[a note's key, a key above it, features]: their distance, its pitch class, and a count."""
    distance = (torch.arange(KEY_COUNT)[None] - torch.arange(KEY_COUNT)[:, None])[..., None]
    classes = torch.arange(OCTAVE)
    features = [distance == classes + 1, distance % OCTAVE == classes, distance * 0 + 0.5]
    return torch.cat(features, -1) * (distance > 0)

"""The speed baseline: the slides' largest model as one would first write it in float32 PyTorch."""

import torch
from torch import Tensor, nn
from torch.nn import functional

KEYS = 88


class PlainBiaxial(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.time = nn.LSTM(79, 200, num_layers=2, dropout=0.5)
        self.lower, self.upper = nn.LSTM(202, 100), nn.LSTM(100, 50)
        self.output, self.dropout = nn.Linear(50, 2), nn.Dropout(0.5)
        self.optimizer = torch.optim.Adadelta(self.parameters(), rho=0.95, weight_decay=1e-5)
        nn.init.constant_(self.output.bias, -3.5)

    def inputs(self, before: Tensor, steps: Tensor) -> Tensor:
        """[steps, pieces, 88, 2] to [steps, pieces * 88, 79]."""
        keys = torch.arange(KEYS, device=before.device)
        classes = functional.one_hot(keys % 12).float()
        counts = (before[..., 0] @ classes)[..., (keys[:, None] + keys[:12]) % 12]
        vicinity = functional.pad(before, (0, 0, 12, 12)).unfold(2, 25, 1).flatten(3)
        beat = (steps[:, None, None, None] >> keys[:4]) & 1
        parts = [keys[:, None] / KEYS, classes, vicinity, counts, beat]
        return torch.cat([part.expand(*before.shape[:3], -1) for part in parts], -1).flatten(1, 2)

    def learn(self, roll: Tensor) -> None:
        """One update on a roll [steps + 1, windows, 88, 2]."""
        target = roll[1:].flatten(0, 1).transpose(0, 1)  # [88, steps * windows, 2]
        past, _ = self.time(self.inputs(roll[:-1], torch.arange(len(roll) - 1, device=roll.device)))
        past = self.dropout(past).view(-1, KEYS, 200).transpose(0, 1)
        below = functional.pad(target[:-1], (0, 0, 0, 0, 1, 0))
        x = self.dropout(self.lower(torch.cat([past, below], -1))[0])
        logits = self.output(self.dropout(self.upper(x)[0]))
        nats = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
        self.optimizer.zero_grad()
        (nats[..., 0] + target[..., 0] * nats[..., 1]).sum(0).mean().backward()
        self.optimizer.step()

    @torch.inference_mode()
    def sample(self, steps: int, pieces: int = 1) -> Tensor:
        """[steps, pieces, 88, 2], key by key."""
        roll, memory = self.output.bias.new_zeros(steps + 1, pieces, KEYS, 2), None
        for step in range(steps):
            x = self.inputs(roll[step : step + 1], torch.tensor([step], device=roll.device))
            past, memory = self.time(x, memory)
            past, pair = past.view(1, pieces, KEYS, -1), roll.new_zeros(1, pieces, 2)
            lower = upper = None
            for key in range(KEYS):
                x, lower = self.lower(torch.cat([past[:, :, key], pair], -1), lower)
                x, upper = self.upper(x, upper)
                pair = torch.bernoulli(torch.sigmoid(self.output(x)))
                pair[..., 1] *= pair[..., 0]
                roll[step + 1, :, key] = pair[0]
        return roll[1:]

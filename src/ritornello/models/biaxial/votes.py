"""Turning recall's proposals into votes on each key, with learned trust.

A small network scores each slot from its match counts, once per head, and a softmax over the
slots gives trust w[h, c]. The vote of head h for state s (silent, held, new) on key k is

    sum over slots c of  w[h, c] * exp(-penalty[k, c]) * (slot c proposes s on key k)

The first heads have no penalty: they show the time layers a whole proposed step. The strict heads
pay for every key below k on which the slot has already proved wrong in this step. The lenient
heads pay only for wrong keys nearby, in this step and the last few, so one hand can repeat while
the other moves on.
"""

import torch
from torch import Tensor, nn

from ritornello.models.biaxial import recall
from ritornello.models.training.learner import Tensors
from ritornello.music.notes import KEY_COUNT

WHOLE_HEADS, KEY_HEADS, HIDDEN = 3, 4, 48
PLANES = 2 * WHOLE_HEADS
OVERVIEW = HIDDEN
ODDS = 2 * KEY_HEADS * 2
FEATURES = ODDS + 2 * KEY_HEADS * 4
_FLOOR = 1e-3


class Votes(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.read = nn.Linear(len(recall.MATCH), HIDDEN)
        self.slots = nn.Embedding(recall.SLOTS, HIDDEN)
        self.compare = nn.Linear(2 * HIDDEN, HIDDEN)
        self.trust = nn.Linear(HIDDEN, WHOLE_HEADS + 2 * KEY_HEADS)
        nn.init.zeros_(self.slots.weight)
        above = torch.arange(KEY_COUNT)[None] - torch.arange(KEY_COUNT)[:, None]
        lenient = (above > 0) * 1.2 * torch.exp(-above.abs() / 12)
        self.penalties: Tensor = nn.Buffer(
            torch.stack([2.0 * (above > 0), lenient], 1), persistent=False
        )
        self.nearby: Tensor = nn.Buffer(0.12 * torch.exp(-above.abs() / 5), persistent=False)

    def propose(self, known: Tensors, keys: Tensor) -> tuple[Tensor, Tensor, Tensors]:
        """Proposed steps [.., 88, PLANES], their match [.., OVERVIEW], and what `cast` needs."""
        hidden = torch.relu(self.read(known["matches"].log1p() - 1) + self.slots.weight)
        rivals = hidden.mean(2, keepdim=True).expand_as(hidden)
        hidden = hidden + torch.relu(self.compare(torch.cat([hidden, rivals], -1)))
        trust = (2 * self.trust(hidden)).float().transpose(2, 3).softmax(-1)  # [.., heads, slots]
        proposals = known["proposals"].float()  # [.., slots, 88]
        played, struck = proposals.clamp(max=1), (proposals - recall.HELD).relu_()
        whole = trust[:, :, :WHOLE_HEADS]
        planes = torch.stack([whole @ struck, whole @ played], 3).flatten(2, 3).transpose(2, 3)
        kept = {
            "trust": trust[:, :, WHOLE_HEADS:].unflatten(2, (2, KEY_HEADS)),
            "played": played,
            "struck": struck,
            "doubt": known["misses"].float() @ self.nearby[:, keys],
        }
        return planes, (whole[:, :, :1] @ hidden)[:, :, 0], kept

    def cast(self, kept: Tensors, keys: Tensor, roll: Tensor) -> Tensor:
        """[windows, steps, keys, FEATURES]. The first ODDS are log odds to play or to strike."""
        played, struck = kept["played"], kept["struck"]
        with torch.no_grad():
            wrong = (played - roll[:, :, None, :, 0]).abs_()
            wrong = torch.maximum(wrong, (struck - roll[:, :, None, :, 1]).abs_(), out=wrong)
            penalties = wrong @ self.penalties[:, 0, keys], wrong @ self.penalties[:, 1, keys]
            penalties[1].add_(kept["doubt"])
            chosen = keys.expand(*played.shape[:3], -1)
            played, struck = played.gather(3, chosen), struck.gather(3, chosen)
        sums = []
        for trust, penalty in zip(kept["trust"].unbind(2), penalties, strict=True):
            fit = penalty.float().clamp_(max=30).neg_().exp_()  # [.., slots, keys]
            sums.append([(trust @ part).float() for part in (fit, fit * played, fit * struck)])
        total, play, new = (torch.cat(parts, 2) for parts in zip(*sums, strict=True))
        scale = 1 / (total + 1e-8)  # [.., heads, keys]
        play, new = play * scale, new * scale
        logs = [(share.relu() + _FLOOR).log() for share in (play, 1 - play, new, play - new)]
        evidence = [(total + 1e-8).log() / 6, total.detach().sqrt()]
        features = [(logs[0] - logs[1]) / 4, (logs[2] - logs[3]) / 4, play, new, *evidence]
        return torch.cat(features, 2).transpose(2, 3)

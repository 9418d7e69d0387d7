"""An LSTM that keeps its small gradients on a GPU."""

from typing import Any

import torch
from torch import Tensor, nn


class LSTM(nn.LSTM):
    """Asked for bfloat16, PyTorch runs cuDNN's LSTM in float16, where they round to zero."""

    def forward(self, x: Tensor, state: Any = None) -> Any:  # type: ignore[override]
        if not x.is_cuda:
            return super().forward(x, state)
        with torch.autocast("cuda", enabled=False):
            return super().forward(x.float(), state)

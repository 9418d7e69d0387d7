"""The device, the CPU's threads, and the other processes under `torchrun`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor, distributed

from ritornello.errors import RitornelloError


def choose_device(name: str | None = None) -> torch.device:
    """The named device; without a name, or with "auto", a GPU if there is one."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present = ["cuda"] * bool(gpus) + ["mps"] * torch.backends.mps.is_available() + ["cpu"] + gpus
    chosen = present[0] if name in (None, "auto") else name
    if chosen not in present:
        raise RitornelloError(f'There is no device "{name}" here. Choose {" or ".join(present)}.')
    if chosen == "cuda":
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)) % len(gpus))
    return torch.device(chosen)


def has_bfloat16(device: torch.device) -> bool:
    """Whether it is in the hardware: emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


@contextmanager
def cpu_threads(count: int) -> Iterator[None]:
    """Limit the threads that share one operation."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class Team:
    """The processes that `torchrun` started, or this one alone."""

    def __init__(self, device: torch.device, *, alone: bool = False) -> None:
        self.rank = 0 if alone else int(os.environ.get("RANK", 0))
        self.size = 1 if alone else int(os.environ.get("WORLD_SIZE", 1))
        self.device = device

    @contextmanager
    def joined(self) -> Iterator[None]:
        if self.size == 1:
            yield
            return
        on_cuda = self.device.type == "cuda"
        distributed.init_process_group("cpu:gloo,cuda:nccl" if on_cuda else "gloo")
        try:
            yield
        finally:
            distributed.destroy_process_group()

    def agree[T](self, value: T) -> T:
        """The first process's value. Clocks differ, and all must take the same decisions."""
        values = [value]
        if self.size > 1:
            distributed.broadcast_object_list(values, device=torch.device("cpu"))
        return values[0]

    def mean(self, parts: Sequence[list[Tensor]]) -> list[Tensor]:
        """The mean of every process's parts. It takes the place of the first."""
        totals = parts[0]
        for part in parts[1:]:
            torch._foreach_add_(totals, part)
        if self.size > 1:
            shared = torch.cat([total.reshape(-1) for total in totals])
            shared = shared if shared.is_cuda else shared.cpu()
            distributed.all_reduce(shared)
            for total, summed in zip(
                totals, torch.split(shared, [t.numel() for t in totals]), strict=True
            ):
                total.copy_(summed.view(total.shape))
        torch._foreach_div_(totals, len(parts) * self.size)
        return totals

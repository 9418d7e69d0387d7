"""Batches for a GPU, built by processes. Threads would keep it waiting for Python's lock."""

import mmap
import threading
from collections.abc import Callable
from multiprocessing import get_context
from multiprocessing.connection import Connection
from queue import SimpleQueue

import numpy as np

from ritornello.models.base import Arrays
from ritornello.models.theme.training.examples import Examples


def in_processes(
    examples: Examples, windows: int, steps: int, threads: int
) -> Callable[[np.random.Generator], Arrays]:
    """`examples.batch`, with a forked process for each of the threads that will call it.

    A thread's next batch overwrites its last.
    """
    window = examples.batch(1, steps, np.random.default_rng(0))
    context, idle, own = get_context("fork"), SimpleQueue(), threading.local()
    for _ in range(threads):
        shared = {
            name: np.ndarray((windows, *a.shape[1:]), a.dtype, mmap.mmap(-1, windows * a.nbytes))
            for name, a in window.items()
        }
        ours, theirs = context.Pipe()
        context.Process(target=_serve, args=(examples, shared, theirs), daemon=True).start()
        theirs.close()
        idle.put((ours, shared))

    def batch(rng: np.random.Generator) -> Arrays:
        if not hasattr(own, "pipe"):
            own.pipe, own.shared = idle.get_nowait()
        own.pipe.send(rng)
        own.pipe.recv()
        return own.shared

    return batch


def _serve(examples: Examples, shared: Arrays, pipe: Connection) -> None:
    windows, steps, _ = shared["answers"].shape
    while True:
        rng = pipe.recv()
        for n in range(windows):  # one at a time stays in the cache
            for name, array in examples.batch(1, steps, rng).items():
                shared[name][n] = array[0]
        pipe.send(None)

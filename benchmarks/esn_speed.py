"""The thesis's job beside reservoirpy: 1,000 units, the Mozart roll, fit and predict.

Every contender is given its reservoir and the roll ready made, and runs twice on one thread. The
second run is timed, in processor seconds, so no compiling is counted. Needs the `bench` extra.
"""

import importlib
import time

import numpy as np
from jax.experimental.sparse import BCOO
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

import ritornello as rt
from benchmarks.common import MOZART
from ritornello.models.esn import ridge
from ritornello.models.esn.settings import choose_settings
from ritornello.models.esn.thesis import ThesisNetwork


def ours(network, roll, split):
    [fit] = ridge.fit(network, roll, split, [network.settings.ridge])
    return fit.errors["network"][:2]


def peer(network, frames, split, backend):
    nodes = importlib.import_module(
        {"NumPy": "reservoirpy", "JAX": "reservoirpy.jax"}[backend] + ".nodes"
    )
    settings, inputs = network.settings, network.reservoir.input_weights.astype(float)
    weights = network.reservoir.weights.T.astype(float, order="C")
    if settings.sparsity:
        weights = csr_array(weights)
        weights = BCOO.from_scipy_sparse(weights) if backend == "JAX" else weights
    reservoir = nodes.Reservoir(
        settings.units, lr=settings.leak_rate, W=weights, Win=inputs[1:].T.copy(), bias=inputs[0]
    )
    rows = np.hstack([frames[:-1], reservoir.run(frames[:-1])])
    readout = nodes.Ridge(ridge=settings.ridge)
    readout.fit(rows[settings.washout : split], frames[settings.washout + 1 : split + 1])
    miss = np.asarray(readout.run(rows[split:])) - frames[split + 1 :]
    return np.sqrt(np.square(miss).mean(axis=0)).mean(), np.abs(miss).mean()


def main():
    thesis = choose_settings("thesis", {})
    roll, split = ridge.split_roll(rt.read_music(MOZART).pieces, (), thesis)
    frames = roll.window(0, len(roll)).astype(float)
    print(f"{len(roll):,} steps\n{'':44}seconds  RMSE      absolute")

    def race(name, changes, work, *given):
        network = ThesisNetwork.untrained(thesis.changed(changes), roll.pitches, 0)
        with threadpool_limits(1):
            work(network, *given)
            began = time.process_time()
            rmse, absolute = work(network, *given)
        print(
            f"{name:44}{time.process_time() - began:7.2f}  {rmse:.6f}  {absolute:.6f}", flush=True
        )

    race("Ritornello, dense", {}, ours, roll, split)
    race("Ritornello, dense, input scaling 0.002", {"input_scaling": 0.002}, ours, roll, split)
    for backend in ("NumPy", "JAX"):
        race(f"reservoirpy on {backend}, dense", {}, peer, frames, split, backend)
        name = f"reservoirpy on {backend}, 0.1% connected"
        race(name, {"sparsity": 0.999}, peer, frames, split, backend)


if __name__ == "__main__":
    main()

"""Choosing one option at each step, when changing one's mind has a price."""

import numpy as np

from ritornello.music.notes import Floats, Ints


def cheapest_path(costs: Floats, change: Floats | float, *, is_staying_free: bool = True) -> Ints:
    """Viterbi's algorithm over `costs` [steps, options].

    `change` is the price of any change of option, of each [from, to], or of each [step, from, to].
    """
    steps, options = costs.shape
    prices = np.broadcast_to(
        change * (1 - is_staying_free * np.eye(options)), (steps, options, options)
    )
    totals = costs.astype(float)
    for step in range(1, steps):
        totals[step] += (totals[step - 1, :, None] + prices[step]).min(axis=0)
    path = np.full(steps, totals[-1].argmin())
    for step in range(steps - 1, 0, -1):
        path[step - 1] = (totals[step - 1] + prices[step, :, path[step]]).argmin()
    return path

"""Training the thesis's readout by ridge regression, and its errors beside two baselines.

    Wout = Y X' (X X' + ridge I)^-1

Only X X' and Y X' are kept, so memory does not grow with the music, and one pass through it
serves every ridge value.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.models.esn.joined import JoinedRoll
from ritornello.models.esn.settings import ThesisSettings
from ritornello.models.esn.stream import Stream, condensed
from ritornello.models.esn.thesis import ThesisNetwork
from ritornello.music.notes import Floats
from ritornello.music.piece import Piece
from ritornello.progress import Progress, Update, silent

TRAINING_SHARE = 0.8


class Errors(NamedTuple):
    """One step ahead, on validation data. `mean` and `std` describe the output itself.

    `rmse` is the thesis's equation 6. The column that its tables call RMSE is `absolute`.
    """

    rmse: float
    absolute: float
    mean: float
    std: float


class Fit(NamedTuple):
    """`errors` has those of the "network", of its readout with "no_reservoir", and of repeating
    the "last_frame". It is empty if Ctrl-C ended the work early."""

    network: ThesisNetwork
    errors: dict[str, Errors]


def split_roll(
    pieces: Sequence[Piece], valid: Sequence[Piece], settings: ThesisSettings
) -> tuple[JoinedRoll, int]:
    """The roll, and the step where validation begins: at `valid`, or else after 80%."""
    roll = JoinedRoll.of([piece.notes for piece in (*pieces, *valid)], hands=settings.hands)
    split = int(roll.offsets[len(pieces)]) if valid else int(TRAINING_SHARE * len(roll))
    if not settings.washout < split < len(roll) - 1:
        raise RitornelloError(
            f"Too little music: {split} steps would train, and the first {settings.washout} "
            "are washed out. Give more music, or lower the setting washout."
        )
    return roll, split


def fit(
    network: ThesisNetwork,
    roll: JoinedRoll,
    split: int,
    ridges: Sequence[float],
    progress: Progress = silent,
) -> list[Fit]:
    """Per ridge value, train on the steps before `split` and predict the rest."""
    reservoir, basis = condensed(network.taught)
    stream, keys = Stream(reservoir, roll), len(roll.pitches)
    stream.skip(network.settings.washout)
    gram = np.zeros((1 + 2 * keys + reservoir.units,) * 2)

    def reported(stop: int) -> Iterator[Floats]:
        done = stream.step
        for rows in stream.rows(stop):
            yield rows
            done += len(rows)
            progress(Update("Learning", done, len(roll) - 1))

    def solve(features: int, ridge: float) -> Floats:
        normal = gram[:features, :features] + ridge * np.eye(features)
        return np.linalg.solve(normal, gram[:features, -keys:])

    def trained(readout: Floats) -> ThesisNetwork:
        return replace(
            network, readout=np.vstack([readout[: 1 + keys], basis @ readout[1 + keys :]])
        )

    try:
        for rows in reported(split):
            gram += _products(rows, keys, min(ridges) / split)
        readouts = [solve(len(gram) - keys, ridge) for ridge in ridges]
        plain = [solve(1 + keys, ridge) for ridge in ridges]
        state = (basis @ stream.state).astype(np.float32)
        every = [*readouts, *plain, np.eye(1 + keys, keys, k=-1)]
        errors = _errors(
            (np.array([rows[:, : len(readout)] @ readout for readout in every]), rows[:, -keys:])
            for rows in (block.astype(float) for block in reported(len(roll) - 1))
        )
        networks = [trained(readout) for readout in readouts]
        if network.settings.feedback:
            errors[: len(ridges)] = _errors(_fed_back(networks, state, roll, split))
    except KeyboardInterrupt:
        if not gram.any():
            raise
        return [Fit(trained(solve(len(gram) - keys, ridge)), {}) for ridge in ridges]
    return [
        Fit(each, {"network": own, "no_reservoir": without, "last_frame": errors[-1]})
        for each, own, without in zip(networks, errors, errors[len(ridges) :], strict=False)
    ]


def _products(rows: Floats, keys: int, ridge_per_step: float) -> Floats:
    """Single precision is twice as fast, and will do while its rounding is far below the ridge.

    The roll's own columns are whole numbers, which it sums exactly.
    """
    rounding = np.finfo(np.float32).eps * np.square(rows[::16, 1 + keys : -keys]).sum(axis=1).max()
    rows = rows if rounding < 0.01 * ridge_per_step else rows.astype(float)
    return rows.T @ rows


def _fed_back(
    networks: Sequence[ThesisNetwork], state: Floats, roll: JoinedRoll, split: int
) -> Iterator[tuple[Floats, Floats]]:
    """Once trained, a network is fed its own outputs, so it can only go a step at a time."""
    frames = roll.window(split, len(roll))
    carried = [(state, frames[0])] * len(networks)
    for step, frame in enumerate(frames[:-1]):
        carried = [each.step(frame, *last) for each, last in zip(networks, carried, strict=True)]
        yield np.array([[output] for _, output in carried]), frames[step + 1, None].astype(float)


def _errors(blocks: Iterable[tuple[Floats, Floats]]) -> list[Errors]:
    """Per predictor, from blocks of outputs [predictors, steps, keys] and targets [steps, keys]."""
    steps, sums = 0, np.zeros(())
    for outputs, targets in blocks:
        miss = outputs - targets
        parts = (np.square(miss), np.abs(miss), outputs, np.square(outputs))
        steps, sums = steps + len(targets), sums + [part.sum(axis=1) for part in parts]
    squared, absolute, mean, power = sums / steps
    figures = np.array([np.sqrt(squared), absolute, mean, np.sqrt(np.abs(power - mean**2))])
    return [Errors(*row) for row in figures.mean(axis=-1).T.tolist()]

"""Composing as the thesis does: sampling by degree, and its three musical rules."""

from collections.abc import Callable

import numpy as np

from ritornello.models.esn.joined import STEPS_PER_QUARTER
from ritornello.models.esn.thesis import ThesisNetwork
from ritornello.music.notes import LEFT, RIGHT, Floats, Ints, Notes

KEYS_PER_HAND = 6


def sample_frame(
    output: Floats, held: Ints, degree: float, rng: np.random.Generator, *, rules: bool
) -> Ints:
    """A key sounds if |y|^degree exceeds a uniform draw, in the hand that the sign of y gives.

    `held` is how many steps each key has sounded. With `rules`, a held key has a lower degree
    (equation 9) and a second draw after one step, and each hand keeps a chain of thirds.
    """
    draws = rng.random((2, len(output)))
    if not rules:
        return np.where(np.abs(output) ** degree > draws[0], np.sign(output), 0).astype(np.int8)
    chance = np.abs(output) ** (1 + (degree - 1) / (held % 8 + 1))
    drawn = (chance > draws[0]) | ((held == 1) & (chance > draws[1]))
    frame = np.zeros(len(output), dtype=np.int8)
    for sign in (1, -1):
        frame[_chain_of_thirds(np.where(drawn, sign * output, 0))] = sign
    return frame


def _chain_of_thirds(strength: Floats) -> list[int]:
    """The strongest key, then each time the strongest 3 or 4 semitones from one already chosen."""
    left = sorted(np.flatnonzero(strength > 0).tolist(), key=lambda key: -strength[key])
    chosen = left[:1]
    while len(chosen) < KEYS_PER_HAND:
        thirds = (k for k in left if k not in chosen and any(abs(k - c) in (3, 4) for c in chosen))
        if (key := next(thirds, None)) is None:
            break
        chosen.append(key)
    return chosen


def generate(
    network: ThesisNetwork,
    given: Ints,
    steps: int,
    degree: float,
    rng: np.random.Generator,
    tick: Callable[[float], None],
) -> Ints:
    """The `steps` frames that follow those `given`. `tick` hears the share that is done."""
    settings = network.settings
    state: Floats = np.zeros(settings.units, dtype=np.float32)
    output: Floats = np.zeros(len(network.pitches))
    held = np.zeros(len(network.pitches), dtype=int)
    # The readout never learned from a state that was still leaving zero.
    lead_in = np.zeros((max(min(settings.washout, 2000) - len(given), 1), len(held)))
    roll = np.vstack([lead_in, given, np.zeros((steps, len(held)))]).astype(np.int8)
    for step, frame in enumerate(roll):
        if new := step >= len(roll) - steps:
            heard = output if settings.hands else np.maximum(output, 0)
            frame[:] = sample_frame(heard, held, degree, rng, rules=settings.rules)
        held = (held + 1) * (frame != 0)
        # An output past full strength is clipped, so that feedback cannot run away.
        state, output = network.step(frame, state, output.clip(-1, 1) if new else frame)
        tick(step / len(roll))
    return roll[-steps:]


def frames_to_notes(frames: Ints, pitches: range) -> Notes:
    """Each run of one sign in a column is a note."""
    padded = np.pad(frames.T, ((0, 0), (1, 1)))
    changes = padded[:, 1:] != padded[:, :-1]
    column, start = np.nonzero(changes & (padded[:, 1:] != 0))
    end = np.nonzero(changes & (padded[:, :-1] != 0))[1]
    hand = np.where(frames[start, column] > 0, RIGHT, LEFT)
    return Notes(
        column + pitches.start, start / STEPS_PER_QUARTER, end / STEPS_PER_QUARTER, hand=hand
    )

"""The chance of each chord on each beat of a tune. `recipes/harmonizer.py` trains the network.

Its state x is [beat, pitch class, channel]. Each layer looks along the tune and then across it:

    x[t, p] += W relu(A x[t - reach, p] + B x[t, p] + C x[t + reach, p])
    x[t, p] += U relu(Σ_q I[q - p] D x[t, q] + J[q - p] D mean_t x[t, q])

Only intervals have weights, so a transposed tune gets transposed chords and no key is needed. The
state of a pitch class ends as the odds of the chords on that root.
"""

from collections.abc import Callable, Collection, Mapping
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load_file

from ritornello.models.loading import BUNDLED
from ritornello.models.theme.encoding.tables import Stream
from ritornello.models.theme.plan.beats import Beats, degrees_heard, places_heard
from ritornello.music.notes import Floats, Ints

WEIGHTS = BUNDLED.with_name("harmonizer.safetensors")
MANNERS = ("published", "fiddle", "standard", "hymn", "classical", "game")
"""What it is told of the chords that are wanted. "published" is as on a lead sheet."""
SECOND_OPINIONS = (("classical",), ("classical", "hymn"))
"""Published chords are so few that, in that manner alone, the network is too sure of itself."""
REACHES = ((1, 0), (2, 0), (0, 1), (0, 2), (0, 4), (1, 0), (0, 1), (2, 0))  # in beats and bars
_relu = partial(np.maximum, 0)
_INTERVALS = (np.arange(12)[:, None] - np.arange(12)) % 12


def neighbours(count: Ints) -> Ints:
    """[layer, before or after, beat], given the beats in each one's bar. At an end it is itself."""
    here = np.arange(len(count))
    other = here + (np.array(REACHES) @ [np.ones_like(count), count])[:, None] * [[-1], [1]]
    return np.where((other >= 0) & (other < len(count)), other, here)


class Heard(NamedTuple):
    """The network's input: one tune, or several end to end."""

    degrees: Any  # [beat, pitch class, feature]
    places: Any  # [beat, feature]
    links: Any  # `neighbours`
    tunes: Any  # [beat, tune]: 1 where the beat is of that tune


def chord_logits(
    weights: Mapping[str, Any], heard: Heard, take: Callable[..., Any], relu: Callable[..., Any]
) -> tuple[Any, Any]:
    """Those of [beat, chord number] and of a change on each beat, in NumPy or in PyTorch.

    `take` picks rows.
    """

    def across(values: Any, by_interval: Any) -> Any:
        circulant = by_interval[_INTERVALS].swapaxes(1, 2).reshape(12 * values.shape[-1], -1)
        return (values.reshape(len(values), -1) @ circulant).reshape(len(values), 12, -1)

    degrees, places, links, tunes = heard
    state = across(degrees, weights["degrees"]) + (places @ weights["places"])[:, None]
    names = "taps", "told", "mixes", "down", "intervals", "whole", "up"
    for (before, after), *layer in zip(links, *(weights[name] for name in names), strict=True):
        taps, told, mix, down, intervals, whole, up = layer
        along = take(state, before) @ taps[0] + state @ taps[1] + take(state, after) @ taps[2]
        state = state + relu(along + (places @ told)[:, None]) @ mix
        few = state @ down
        means = (tunes / tunes.sum(0)).T @ few.reshape(len(few), -1)
        overall = across(means.reshape(len(means), 12, -1), whole).reshape(len(means), -1)
        state = state + relu(across(few, intervals) + (tunes @ overall).reshape(few.shape)) @ up
    quality, inversion, change = (state @ weights[name] for name in ("quality", "bass", "change"))
    chords = quality[..., None] + inversion[..., None, :]
    return chords.reshape(len(state), -1), change.mean((1, 2))


def with_manners(places: Floats, manners: Collection[str]) -> Floats:
    told = [True, *(name in manners for name in MANNERS)]
    return np.hstack([places, np.tile(told, (len(places), 1))])


def chord_chances(tune: Stream, beats: Beats, manners: Collection[str]) -> tuple[Floats, Floats]:
    """[beat, chord number], counted from the tonic, and each beat's log odds of a change."""
    degrees, places = degrees_heard(tune, beats).astype(np.float32), places_heard(tune, beats)
    links, whole = neighbours(beats.per_bar), np.ones((len(places), 1), np.float32)
    chances, changes = [], []
    for told in (manners, *(SECOND_OPINIONS if "published" in manners else ())):
        heard = Heard(degrees, with_manners(places, told).astype(np.float32), links, whole)
        logits, change = chord_logits(_weights(), heard, partial(np.take, axis=0), _relu)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=float)
        chances.append(odds / odds.sum(axis=1, keepdims=True))
        changes.append(change)
    return np.mean(chances, axis=0), changes[0]


@cache
def _weights() -> Mapping[str, Any]:
    return {name: array.astype(np.float32) for name, array in load_file(WEIGHTS).items()}

"""The theme network, written once over a few operations that PyTorch and NumPy both supply.

    x = Linear(context) + Linear(style)
    x = mix(x + LSTM(norm(x)))                  for each layer
    key    ~ choose(mix(x), keys, classes)
    x = mix(x + Linear(struck))
    length ~ choose(x, lengths)
    hand, loudness ~ MLP(x, touch)
    gap    ~ choose(mix(x + Linear(held)), gaps)

`mix` is a residual two-layer perceptron. `choose` scores each candidate from its own facts, with
weights that all candidates share, so what is learned of one key holds for every key; `x` sets
what to look for. Past loudness reaches only the MLP, so that music which was typed without
dynamics teaches the same notes as music that was played.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Protocol

from ritornello.models.settings import between
from ritornello.models.theme.encoding.grid import GAPS, KEYS, LENGTH_COUNT, LOUDNESS_LEVELS
from ritornello.models.theme.features.inputs import READ_BY, SHAPES, Inputs
from ritornello.models.theme.network.answers import CHOICE
from ritornello.music.notes import LEFT, RIGHT

Array = Any
"""A tensor or an array whose first two axes are [piece, step]."""
IMPOSSIBLE = -1e4
ANCHORS = SHAPES["anchors"][0]


@dataclass(frozen=True)
class Sizes:
    width: int = 192
    layers: int = 2
    mix_width: int = 256
    key_width: int = 64
    time_width: int = 24
    touch_width: int = 96
    block_width: Annotated[int, between(0, 4096)] = 0  # of the mix after each LSTM; 0 for none

    def linear_layers(self, styles: int) -> dict[str, tuple[int, int]]:
        """Inputs and outputs by name. The LSTMs, `lstm0` and on, have `width` of each."""
        width, key, time = self.width, self.key_width, self.time_width
        layers = {name: (len(READ_BY[name]), width) for name in ("context", "struck", "held")}
        mixes = dict.fromkeys(("key", "length", "gap"), self.mix_width)
        mixes |= {f"block{n}": self.block_width for n in range(self.layers) if self.block_width}
        for name, inner in mixes.items():
            layers |= {f"{name}_up": (width, inner), f"{name}_down": (inner, width)}
        return layers | {
            "style": (styles, width),
            "key_facts": (len(READ_BY["key_facts"]), key),
            "class_facts": (len(READ_BY["class_facts"]), key),
            "key_deep": (key, key // 2),
            "key_out": (width, key + key // 2 + KEYS),
            "interval_out": (width, ANCHORS * 2 * KEYS),
            "length_facts": (len(READ_BY["length_facts"]), time),
            "length_out": (width, 2 * time + LENGTH_COUNT),
            "gap_facts": (len(READ_BY["gap_facts"]), time),
            "gap_out": (width, 2 * time + GAPS),
            "touch_facts": (len(READ_BY["touch_facts"]), self.touch_width),
            "touch_in": (width, self.touch_width),
            "touch_deep": (self.touch_width, self.touch_width),
            "touch_out": (self.touch_width, 2 + 2 * LOUDNESS_LEVELS),
        }

    def shapes(self, styles: int) -> dict[str, tuple[int, ...]]:
        """Every weight's shape, under the name that PyTorch gives it."""
        layers = {f"{name}.{{}}": sizes for name, sizes in self.linear_layers(styles).items()}
        for n in range(self.layers):
            layers |= {
                f"lstm{n}.{{}}_{part}_l0": (self.width, 4 * self.width) for part in ("ih", "hh")
            }
        weights = {name.format("weight"): sizes[::-1] for name, sizes in layers.items()}
        return {**weights, **{name.format("bias"): sizes[1:] for name, sizes in layers.items()}}


class Operations(Protocol):
    sizes: Sizes

    def linear(self, name: str, x: Array) -> Array:
        """An affine map of the last axis. Bytes count as 0 to 1."""

    def lstm(self, layer: int, x: Array, state: Any) -> tuple[Array, Any]:
        """Outputs and the (hidden, cell) state, each [1, piece, width]. None is the empty state."""

    def relu(self, x: Array) -> Array: ...

    def norm(self, x: Array) -> Array:
        """Scale the last axis to a root mean square of one."""

    def drop(self, x: Array) -> Array: ...

    def where(self, condition: Array, x: Array, other: Array) -> Array: ...

    def from_anchors(self, x: Array, anchors: Array) -> Array:
        """For each key, the sum over anchors `a` of `x[..., a, KEYS + key - anchors[a]]`."""


def listen(ops: Operations, inputs: Inputs, style: Array, states: list[Any]) -> Array:
    """Take in these steps, replacing each layer's entry in `states`."""
    x = ops.drop(ops.linear("context", inputs.context) + ops.linear("style", style))
    for layer in range(ops.sizes.layers):
        heard, states[layer] = ops.lstm(layer, ops.norm(x), states[layer])
        x = x + ops.drop(heard)
        if ops.sizes.block_width:
            x = _mix(ops, f"block{layer}", x)
    return x


def key_logits(ops: Operations, x: Array, inputs: Inputs) -> Array:
    x = ops.norm(_mix(ops, "key", x))
    out, wide, steps = ops.linear("key_out", x), ops.sizes.key_width, x.shape[:2]
    by_class = ops.linear("class_facts", inputs.classes) + out[..., None, :wide]  # [..., 12, wide]
    by_key = ops.linear("key_facts", inputs.keys).reshape(*steps, -1, 12, wide)  # octaves of those
    hidden = ops.relu(by_key + by_class[..., None, :, :]).reshape(*steps, KEYS, wide)
    intervals = ops.linear("interval_out", x).reshape(*steps, ANCHORS, 2 * KEYS)
    scores = _weigh(ops.relu(ops.linear("key_deep", hidden)), out[..., wide:])
    return scores + ops.from_anchors(intervals, inputs.anchors)


def length_logits(ops: Operations, x: Array, inputs: Inputs) -> tuple[Array, Array]:
    """The logits, and `x` once it knows the key."""
    x = _mix(ops, "length", x + ops.linear("struck", inputs.struck))
    return _choose(ops, "length", ops.norm(x), inputs.lengths), x


def gap_logits(ops: Operations, x: Array, inputs: Inputs) -> Array:
    x = _mix(ops, "gap", x + ops.linear("held", inputs.held))
    return _choose(ops, "gap", ops.norm(x), inputs.gaps)


def touch_logits(ops: Operations, x: Array, inputs: Inputs) -> tuple[Array, Array]:
    """Logits of the hand [..., 2] and, for each hand, of the loudness [..., 2, level]."""
    hidden = ops.relu(ops.linear("touch_in", ops.norm(x)) + ops.linear("touch_facts", inputs.touch))
    out = ops.linear("touch_out", ops.relu(ops.linear("touch_deep", hidden)))
    return out[..., :2], out[..., 2:].reshape(*x.shape[:2], 2, LOUDNESS_LEVELS)


def all_logits(ops: Operations, batch: Mapping[str, Array], states: list[Any]) -> list[Array]:
    """Those of each choice of known steps, in the order of `CHOICE`.

    The impossible are far down.
    """
    inputs = Inputs(*(batch[name] for name in Inputs._fields))
    x = listen(ops, inputs, batch["style"], states)
    keys = key_logits(ops, x, inputs)
    lengths, x = length_logits(ops, x, inputs)
    hands, loudness = touch_logits(ops, x, inputs)
    is_left = batch["answers"][..., CHOICE["hand"]] == LEFT
    return [
        ops.where(inputs.key_allowed > 0, keys, IMPOSSIBLE),
        ops.where(inputs.length_allowed > 0, lengths, IMPOSSIBLE),
        ops.where(inputs.gap_allowed > 0, gap_logits(ops, x, inputs), IMPOSSIBLE),
        hands,
        ops.where(is_left, loudness[..., LEFT, :], loudness[..., RIGHT, :]),
    ]


def _mix(ops: Operations, name: str, x: Array) -> Array:
    hidden = ops.relu(ops.linear(f"{name}_up", ops.norm(x)))
    return x + ops.drop(ops.linear(f"{name}_down", hidden))


def _choose(ops: Operations, name: str, x: Array, facts: Array) -> Array:
    out, wide = ops.linear(f"{name}_out", x), ops.sizes.time_width
    hidden = ops.relu(ops.linear(f"{name}_facts", facts) + out[..., None, :wide])
    return _weigh(hidden, out[..., wide:])


def _weigh(hidden: Array, out: Array) -> Array:
    """Score `hidden` [..., candidate, wide] by the weights and then the biases in `out`."""
    wide = hidden.shape[-1]
    return (hidden @ out[..., :wide, None])[..., 0] + out[..., wide:]

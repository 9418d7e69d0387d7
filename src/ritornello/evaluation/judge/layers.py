"""The judge's network, written once over a few operations that PyTorch and NumPy both supply.

    x = embedded categories + W amounts                       per note
    x = x + W2 gelu(W1 norm[x(i-d); x(i); x(i+d)])            for d = 1, 2, 4, 8
    b = mean of x over the bar + W log(1 + notes) + position  per bar
    evidence = w . attention(b)                               per bar

An excerpt's log-odds of being real are the mean of its bars' evidence, so a weak bar can be named.
"""

from collections.abc import Iterator
from types import ModuleType
from typing import Any, Protocol

from ritornello.evaluation.excerpts import EXCERPT_BARS
from ritornello.evaluation.judge.features import AMOUNTS, CATEGORIES, CLASSES, NoteFeatures
from ritornello.music.notes import Floats

Array = Any
"""A tensor or an array."""
WIDTH, HEADS = 32, 4
DISTANCES = (1, 2, 4, 8)
NORM_EPSILON = 1e-5


def _layers() -> Iterator[tuple[str, tuple[int, ...]]]:
    """How each layer's names begin, and its outputs and inputs. A norm has only outputs."""
    yield "amounts.", (WIDTH, len(AMOUNTS))
    for n in range(len(DISTANCES)):
        yield f"norms.{n}.", (WIDTH,)
        yield f"contexts.{n}.0.", (WIDTH, 3 * WIDTH)
        yield f"contexts.{n}.2.", (WIDTH, WIDTH)
    yield "density.", (WIDTH, 1)
    yield "bars.norm1.", (WIDTH,)
    yield "bars.self_attn.in_proj_", (3 * WIDTH, WIDTH)
    yield "bars.self_attn.out_proj.", (WIDTH, WIDTH)
    yield "bars.norm2.", (WIDTH,)
    yield "bars.linear1.", (2 * WIDTH, WIDTH)
    yield "bars.linear2.", (WIDTH, 2 * WIDTH)
    yield "evidence.", (1, WIDTH)


LAYERS = dict(_layers())
SHAPES = {
    "categories.weight": (len(CATEGORIES) * CLASSES, WIDTH),
    "position": (EXCERPT_BARS, WIDTH),
    **{f"{name}weight": shape for name, shape in LAYERS.items()},
    **{f"{name}bias": shape[:1] for name, shape in LAYERS.items()},
}


class Network(Protocol):
    @property
    def library(self) -> ModuleType:
        """`numpy` or `torch`, for the functions that they spell alike."""

    @property
    def position(self) -> Array: ...

    def embed(self, categories: Array, owner: Array) -> Array:
        """The sum of each note's embedded categories. `owner` is the number of its excerpt."""

    def linear(self, name: str, x: Array) -> Array: ...

    def norm(self, name: str, x: Array) -> Array: ...

    def gelu(self, x: Array) -> Array: ...

    def softmax(self, x: Array) -> Array: ...

    def drop(self, x: Array) -> Array: ...

    def sums(self, x: Array, group: Array, groups: int) -> Array:
        """The sum of the rows in each group, [groups, width]. Rows are in the order of `group`."""

    def weigh(self, features: NoteFeatures) -> Floats:
        """`bar_evidence`, from arrays to an array."""


def bar_evidence(
    ops: Network, bar: Array, notes: Array, categories: Array, amounts: Array
) -> Array:
    """Each bar's evidence of being real, [excerpts, 8], from `NoteFeatures`."""
    library, owner = ops.library, bar // EXCERPT_BARS
    x = ops.drop(ops.embed(categories, owner) + ops.linear("amounts.", amounts))  # [notes, width]
    place = library.ones_like(owner).cumsum(0) + owner  # it skips one between excerpts
    for n, distance in enumerate(DISTANCES):
        here = ops.norm(f"norms.{n}.", x)
        before, after = (_neighbour(ops, here, place, shift) for shift in (distance, -distance))
        hidden = ops.linear(f"contexts.{n}.0.", library.hstack([before, here, after]))
        x = x + ops.linear(f"contexts.{n}.2.", ops.gelu(hidden))
    sums = ops.sums(x, bar, len(notes) * EXCERPT_BARS).reshape(*notes.shape, WIDTH)
    notes = library.asarray(notes[..., None], dtype=library.float32)
    bars = sums / notes.clip(1) + ops.linear("density.", library.log1p(notes) - 2)
    bars = ops.drop(bars) + ops.position  # [excerpts, 8, width]
    bars = bars + _attend(ops, ops.norm("bars.norm1.", bars))
    hidden = ops.linear("bars.linear1.", ops.norm("bars.norm2.", bars)).clip(0)
    return ops.linear("evidence.", bars + ops.linear("bars.linear2.", hidden))[..., 0]


def _neighbour(ops: Network, x: Array, place: Array, shift: int) -> Array:
    """The note `shift` places earlier, or zeros where that lies outside the excerpt."""
    is_inside = ops.library.roll(place, shift) == place - shift
    return ops.library.roll(x, shift, 0) * is_inside[:, None]


def _attend(ops: Network, bars: Array) -> Array:
    heads = ops.linear("bars.self_attn.in_proj_", bars).reshape(*bars.shape[:2], 3, HEADS, -1)
    query, key, value = (heads[:, :, n].swapaxes(1, 2) for n in range(3))  # [excerpts, head, 8, _]
    shares = ops.softmax(query @ key.swapaxes(2, 3) * (WIDTH / HEADS) ** -0.5)
    heard = (shares @ value).swapaxes(1, 2).reshape(bars.shape)
    return ops.linear("bars.self_attn.out_proj.", heard)

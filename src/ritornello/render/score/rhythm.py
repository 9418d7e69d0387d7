"""Note values, ties and tuplets: cutting a bar's spans where its beats must show.

A bar is a tree: 4/4 is two halves of two quarters, 6/8 two groups of three eighths. A span is one
value if it fills whole branches, or makes one of the dotted and syncopated figures that readers
know. Otherwise it is cut between branches and tied.
"""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ritornello.render.score.timeline import QUARTER

_NAMES = ("breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "128th", "256th")
_LENGTHS = {8 * QUARTER / 2**index: index for index in range(len(_NAMES))}
_TUPLETS = ((3, 2), (5, 4), (7, 4))


class Tuplet(NamedTuple):
    start: float
    end: float
    actual: int
    normal: int

    @property
    def unit(self) -> str:
        """The value that it has `actual` of."""
        return _NAMES[_LENGTHS[(self.end - self.start) / self.normal]]


class Value(NamedTuple):
    """One symbol, timed from the downbeat."""

    start: int
    end: int
    name: str
    dots: int
    flags: int
    tuplet: Tuplet | None


class _Node(NamedTuple):
    start: float
    end: float
    tuplet: Tuplet | None = None


@lru_cache(maxsize=4096)
def spell_rhythm(
    cuts: tuple[int, ...], rests: tuple[bool, ...], numerator: int, denominator: int
) -> tuple[tuple[Value, ...], ...]:
    """The symbols for each span between `cuts`, in ticks from the downbeat."""
    unit = 4 * QUARTER / denominator
    bar = _Node(0, max(numerator * unit, cuts[-1]))
    return tuple(
        tuple(_spell(start, end, is_rest, bar, cuts, unit))
        for (start, end), is_rest in zip(pairwise(cuts), rests, strict=True)
    )


def _spell(
    start: float, end: float, is_rest: bool, node: _Node, cuts: tuple[int, ...], unit: float
) -> list[Value]:
    whole = (start, end) == node[:2] and _value(start, end, node.tuplet)
    if whole:
        return [whole]
    children = _children(node, cuts, unit)
    for child in children:
        if child.start <= start and end <= child.end:
            return _spell(start, end, is_rest, child, cuts, unit)
    edges = [child.start for child in children] + [node.end]
    value = _value(start, end, children[0].tuplet)
    if value and _is_familiar(start, end, is_rest, edges, children[0].tuplet):
        return [value]
    inside = [edge for edge in edges if start < edge < end]
    cut = inside[-1] if start in edges and not is_rest else inside[0]
    before, after = (
        _spell(*span, is_rest, node, cuts, unit) for span in ((start, cut), (cut, end))
    )
    return before + after


def _is_familiar(
    start: float, end: float, is_rest: bool, edges: list[float], tuplet: Tuplet | None
) -> bool:
    """Whether a span over several branches reads well as one symbol."""
    if start in edges and end in edges:
        opens_beat = start == edges[0] and end - start <= QUARTER
        return not is_rest or opens_beat or tuplet is not None
    branch = edges[1] - edges[0]
    halves = {(left + right) / 2 for left, right in pairwise(edges)}
    if _written(branch, tuplet) not in _LENGTHS or not {start, end} <= {*edges, *halves}:
        return False
    if is_rest:
        return start == edges[0] and end - start < QUARTER
    return start in edges or len(edges) == 3 or end - start == branch


def _written(length: float, tuplet: Tuplet | None) -> float:
    return length * tuplet.actual / tuplet.normal if tuplet else length


def _value(start: float, end: float, tuplet: Tuplet | None) -> Value | None:
    for dots, share in enumerate((1, 1.5)):
        index = _LENGTHS.get(_written(end - start, tuplet) / share)
        if index is not None:
            return Value(round(start), round(end), _NAMES[index], dots, max(index - 3, 0), tuplet)
    return None


def _children(node: _Node, cuts: tuple[int, ...], unit: float) -> list[_Node]:
    start, end, tuplet = node
    length = end - start
    inside = [cut - start for cut in cuts if start < cut < end]
    sizes = [length / 2] * 2
    if length > unit and not tuplet:
        sizes = [unit * count for count in _groups(round(length / unit))]
    is_duple = sizes == [length / 2] * 2 and length in _LENGTHS
    if is_duple and inside and not tuplet and length / 2 not in inside:
        for actual, normal in _TUPLETS:
            finest = length / actual / (1 if length > QUARTER else 16 if actual == 3 else 2)
            fits = all(cut % finest == 0 and cut % (length / 64) for cut in inside)
            if fits and length <= QUARTER * (2 if actual == 3 and len(inside) == 2 else 1):
                sizes, tuplet = [length / actual] * actual, Tuplet(start, end, actual, normal)
                break
    edges = [start + sum(sizes[:count]) for count in range(len(sizes) + 1)]
    return [_Node(left, right, tuplet) for left, right in pairwise(edges)]


def _groups(count: int) -> list[int]:
    """How a bar of so many units divides: 6 as 3 + 3, 5 as 3 + 2, 7 as 4 + 3."""
    if count % 2 and count % 3 == 0:
        return [count // 3] * 3
    return [(count + 1) // 2, count // 2]

"""A roll as bit masks, on which comparing two steps takes a few instructions.

A packed roll is int64, [4, steps]: two words of played keys, then two of struck keys. The low
word holds keys 0 to 62 and answers for 0 to 43; the high word holds 25 to 87 and answers for 44
to 87. Thanks to the overlap, each can be transposed by an octave without looking at the other.
"""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

from ritornello.music.notes import Bools, Ints

PLAYED_WORDS, STRUCK_WORDS = 0, 2
HIGH_FIRST_KEY = 25
_WORD_KEYS = 63
_OWN_LOW, _OWN_HIGH = 2**44 - 1, 2**63 - 2**19
_KEY_VALUES = np.stack(
    [np.pad(1 << np.arange(_WORD_KEYS), (n, HIGH_FIRST_KEY - n)) for n in (0, HIGH_FIRST_KEY)], 1
)


def pack(roll: Bools) -> Ints:
    """[..., steps, 88, 2] to [..., 4, steps]."""
    words = roll.swapaxes(-1, -2) @ _KEY_VALUES  # [..., steps, played or struck, low or high]
    packed: Ints = words.reshape(*roll.shape[:-2], 4).swapaxes(-1, -2).copy()
    return packed


def unpack(packed: Ints) -> Bools:
    """[4, steps] to [steps, 88, 2]."""
    bits = (packed[..., None] >> np.arange(_WORD_KEYS)) & 1 > 0  # [4, steps, 63]
    return np.concatenate([bits[::2, :, :HIGH_FIRST_KEY], bits[1::2]], axis=2).transpose(1, 2, 0)


def _count(context: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


count: Any = intrinsic(_count)
"""The number of set bits, in compiled code."""


@njit(inline="always")
def own(word: int, half: int, shift: int) -> int:
    """The keys that the low (0) or high (1) word answers for, after moving up by `shift`."""
    return ((word << max(shift, 0)) >> max(-shift, 0)) & (_OWN_HIGH if half else _OWN_LOW)


@njit(inline="always")
def lowest_key(word: int, half: int) -> int:
    return int(count((word - 1) & ~word)) + half * HIGH_FIRST_KEY

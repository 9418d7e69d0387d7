"""Which hand plays each note: from the tracks where they tell, else by an estimate.

The estimate is a stack of dilated convolutions over the notes in playing order, which sees
`CONTEXT` notes to either side. `recipes/hands.py` trains it.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from ritornello.music.names import says, says_only
from ritornello.music.notes import LEFT, RIGHT, Floats, Ints, Notes
from ritornello.music.tracks import Track

WEIGHTS = Path(__file__).parent.parent / "bundled" / "hands.safetensors"
DILATIONS = (1, 2, 4, 8, 16, 1, 2, 4)
CONTEXT = sum(DILATIONS)
UNKNOWN = -1

_NAMED = {
    RIGHT: r"right|r\.? ?h|upper|up|treble|rechts|rechte|droite|destra|derecha|dx",
    LEFT: r"left|l\.? ?h|lower|down|bass|links|linke|gauche|sinistra|izquierda|sx",
}
_MELODY = r"voice|vocals?|melody"
_TOGETHER_QUARTERS = 0.04
_LEGATO_QUARTERS = 0.125
_WIDEST_REACH = 16
_LOWEST_MELODY = 52
_NOTES_AT_ONCE = 20_000


def assign_hands(notes: Notes, tracks: Sequence[Track]) -> Notes:
    hand = hands_of_tracks(notes, tracks)[notes.track]
    if (hand == UNKNOWN).any():
        # A singer's notes say nothing about the pianist's hands.
        sung = np.array([says(track.name, _MELODY) for track in tracks])[notes.track]
        heard = ~sung | (hand == UNKNOWN)
        hand[heard] = np.where(hand[heard] == UNKNOWN, estimate_hands(notes[heard]), hand[heard])
    return notes.replace(hand=hand)


def hands_of_tracks(notes: Notes, tracks: Sequence[Track]) -> Ints:
    """Each track's hand, or `UNKNOWN` where the tracks do not tell.

    A melody counts as the right hand. Of just two parts that their names do not tell apart, the
    higher is the right hand, provided that one hand could play each.
    """
    hands = np.array([_named_hand(track.name) for track in tracks])
    sounding = np.flatnonzero(np.bincount(notes.track))
    if not {RIGHT, LEFT} <= set(hands[sounding]):
        # With no partner, "Wake Up" or "Unchained Melody" is only the title of a song.
        hands[[not _is_plain(track.name) for track in tracks]] = UNKNOWN
    if len(sounding) == 2 and set(hands[sounding]) != {RIGHT, LEFT}:
        first, second = (notes[notes.track == track] for track in sounding)
        if _fits_one_hand(first) and _fits_one_hand(second):
            higher = first.pitch.mean() >= second.pitch.mean()
            hands[sounding] = (RIGHT, LEFT) if higher else (LEFT, RIGHT)
    return hands


def estimate_hands(notes: Notes) -> Ints:
    """Each note's likely hand, from pitches and times alone. A single line stays in one hand."""
    if not len(notes):
        return notes.hand.copy()
    overlaps = notes.end[:-1] > np.minimum(notes.start[1:] + _LEGATO_QUARTERS, notes.end[1:])
    if not (overlaps | (np.diff(notes.start) < _TOGETHER_QUARTERS)).any():
        return np.full(len(notes), RIGHT if np.median(notes.pitch) >= _LOWEST_MELODY else LEFT)
    order, features = describe_notes(notes)
    scores = [
        left_logits(_weights(), features[first : first + _NOTES_AT_ONCE + 2 * CONTEXT])
        for first in range(0, len(notes), _NOTES_AT_ONCE)
    ]
    return np.where(np.concatenate(scores) > 0, LEFT, RIGHT)[np.argsort(order)]


def describe_notes(notes: Notes) -> tuple[Ints, Floats]:
    """The notes' order, chord by chord from below, and their features in it, padded."""
    chord = np.cumsum(np.diff(notes.start, prepend=-np.inf) > _TOGETHER_QUARTERS) - 1
    order = np.lexsort((notes.pitch, chord))
    pitch, start, end = notes.pitch[order].astype(float), notes.start[order], notes.end[order]
    lowest = np.flatnonzero(np.diff(chord, prepend=-1))
    highest = np.append(lowest[1:], len(notes)) - 1
    columns = [
        np.ones(len(notes)),
        (pitch - 62) / 12,
        (pitch - np.median(pitch)) / 12,
        np.log2(np.clip(end - start, 1 / 32, 8)) / 2 + 0.5,
        (pitch - pitch[lowest][chord]) / 12,
        (pitch[highest][chord] - pitch) / 12,
    ]
    for shift in (-3, -2, -1, 1, 2, 3):
        other = np.clip(np.arange(len(notes)) + shift, 0, len(notes) - 1)
        columns += [
            (pitch[other] - pitch) / 12,
            np.exp(-abs(pitch[other] - pitch)),
            chord[other] == chord,
            np.tanh(2 * (start[other] - start)),
            np.tanh(4 * (end[other] - end)),
            np.tanh(4 * (np.minimum(end[other], end) - np.maximum(start[other], start))),
        ]
    return order, np.pad(np.stack(columns, axis=1, dtype=np.float32), ((CONTEXT, CONTEXT), (0, 0)))


def left_logits(weights: Mapping[str, Any], features: Any) -> Any:
    """[..., notes + 2 * CONTEXT, features] to [..., notes], in NumPy or in PyTorch."""
    state = (features @ weights["in"]).clip(0)
    for layer, reach in enumerate(DILATIONS):
        before, here, after = weights["taps"][layer]
        middle = state[..., reach:-reach, :]
        mixed = state[..., : -2 * reach, :] @ before + state[..., 2 * reach :, :] @ after
        mixed = mixed + middle @ here + weights["biases"][layer]
        state = middle + mixed.clip(0) @ weights["mixes"][layer]
    return state @ weights["out"]


@cache
def _weights() -> Mapping[str, Any]:
    return load_file(WEIGHTS)


def _fits_one_hand(notes: Notes) -> bool:
    lowest = np.flatnonzero(np.diff(notes.start, prepend=-np.inf) > _TOGETHER_QUARTERS)
    spans = np.maximum.reduceat(notes.pitch, lowest) - np.minimum.reduceat(notes.pitch, lowest)
    return bool(np.mean(spans > _WIDEST_REACH) < 0.15)


def _named_hand(name: str) -> int:
    found = [hand for hand, words in _NAMED.items() if says(name, words)]
    if not found and says(name, _MELODY):
        return RIGHT
    return found[0] if len(found) == 1 else UNKNOWN


def _is_plain(name: str) -> bool:
    """Whether the name says nothing but which part this is."""
    return says_only(name, "|".join([*_NAMED.values(), _MELODY, "piano|hand|staff|lead"]))

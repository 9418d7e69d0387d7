"""Which hand plays each note: from the tracks where they tell, else by an estimate."""

import re
from collections.abc import Sequence

import numpy as np

from ritornello.music.notes import LEFT, RIGHT, Ints, Notes
from ritornello.music.piece import Track

_NAMED = {
    RIGHT: r"right|r\.? ?h|upper|up|treble|rechts|rechte|droite|destra|derecha|dx",
    LEFT: r"left|l\.? ?h|lower|down|links|linke|gauche|sinistra|izquierda|sx",
}
_MELODY = r"voice|vocals?|melody"
_PIANO_PROGRAMS = range(8)


def assign_hands(notes: Notes, tracks: Sequence[Track]) -> Notes:
    hand = hands_of_tracks(notes, tracks)[notes.track]
    unknown = hand < 0
    if unknown.any():
        hand[unknown] = estimate_hands(notes[unknown])
    return notes.replace(hand=hand)


def hands_of_tracks(notes: Notes, tracks: Sequence[Track]) -> Ints:
    """Each track's hand, or -1 where the tracks do not tell.

    A melody counts as the right hand. Of just two unnamed parts, the higher is the right hand.
    """
    hands = np.array([_named_hand(track.name) for track in tracks])
    counts = np.bincount(notes.track, minlength=len(tracks))
    sounding = np.flatnonzero(counts)
    if (hands[sounding] == hands[sounding[0]]).all() and len(sounding) == 2:
        means = np.bincount(notes.track, notes.pitch)[sounding] / counts[sounding]
        hands[sounding] = (RIGHT, LEFT) if means[0] >= means[1] else (LEFT, RIGHT)
    return hands


def _named_hand(name: str) -> int:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_\d]", " ", name).lower()
    found = [hand for hand, names in _NAMED.items() if re.search(rf"\b({names})\b", words)]
    if not found and re.search(rf"\b({_MELODY})\b", words):
        return RIGHT
    return found[0] if len(found) == 1 else -1


def estimate_hands(notes: Notes) -> Ints:
    return np.where(notes.pitch >= 60, RIGHT, LEFT)

"""What a guitarist's left hand can hold."""

from functools import cache
from itertools import combinations

import numpy as np

from ritornello.music.instruments import Instrument
from ritornello.music.notes import LOWEST_KEY, Notes

_STRINGS = tuple(pitch - LOWEST_KEY for pitch in (40, 45, 50, 55, 59, 64))
_LEGATO = 0.12  # quarters: a note that overlaps the next by less is not held with it


def is_guitar(instrument: Instrument) -> bool:
    return "guitar" in instrument.family


@cache
def is_on_frets(keys: tuple[int, ...]) -> bool:
    """Whether a guitarist can stop these keys, from low to high, within four frets."""
    for strings in combinations(_STRINGS, len(keys)):
        frets = [key - string for key, string in zip(keys, strings, strict=True) if key != string]
        if not frets or (min(frets) > 0 and max(frets) - min(frets) < 4):
            return True
    return False


def fretted(notes: Notes) -> Notes:
    """What is out of reach is let go or left out. A bass note first tries the octave above.

    The top note has the first claim, then the bass, then what is struck, then what still rings.
    """
    keys, ends = (notes.pitch - LOWEST_KEY).tolist(), notes.end.tolist()
    if not keys or min(keys) < _STRINGS[0]:  # a guitar that goes lower is tuned in some other way
        return notes
    times, firsts = np.unique(notes.start, return_index=True)
    ringing: list[int] = []
    for time, group in zip(times.tolist(), np.split(np.arange(len(keys)), firsts[1:]), strict=True):
        bass, *above = sorted(group.tolist(), key=keys.__getitem__)
        claims = [bass, *above[::-1], *(n for n in ringing if ends[n] > time + _LEGATO)]
        ringing = [max(claims, key=keys.__getitem__)]
        for n in (n for n in claims if n != ringing[0]):
            grip = [keys[m] for m in ringing]
            for key in (keys[n], keys[n] + 12)[: 1 + (n == bass)]:
                if key < grip[0] and key not in grip and is_on_frets(tuple(sorted([*grip, key]))):
                    keys[n] = key
                    ringing.append(n)
                    break
            else:
                ends[n] = time
    end = np.array(ends)
    pitch, kept = np.add(keys, LOWEST_KEY), end > notes.start
    return Notes(
        *(c[kept] for c in (pitch, notes.start, end, notes.velocity, notes.hand, notes.track))
    )

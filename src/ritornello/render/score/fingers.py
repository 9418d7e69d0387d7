"""The finger that each hand starts an exercise with."""

from itertools import accumulate

from ritornello.music.keys import Key
from ritornello.music.notes import RIGHT
from ritornello.render.score.heads import Head
from ritornello.render.score.spelling import step_of

_REACH = 4  # letters from the thumb to the little finger


def add_starting_fingers(heads: list[Head], hand: int, key: Key) -> None:
    """Finger the first note or chord, so that the hand stays put for as long as it can."""
    if not heads:
        return
    heads = sorted(heads, key=lambda head: (head.start, head.pitch))
    chord = [head for head in heads if head.start == heads[0].start]
    steps = [step_of(head) for head in heads]
    spans = list(zip(accumulate(steps, min), accumulate(steps, max), strict=True))
    low, high = max(
        (span for span in spans if span[1] - span[0] <= _REACH), key=lambda s: s[1] - s[0]
    )
    if steps[len(chord) - 1] - steps[0] > _REACH:
        places = {chord[0]: 0, chord[-1]: _REACH}
    else:
        # Where there is room, the hand lies on the key's first five notes.
        tonic = low - (low - 4 * key.fifths) % 7
        bottom = tonic if high - tonic <= _REACH else low if hand == RIGHT else high - _REACH
        places = {head: step_of(head) - bottom for head in chord}
    for head, place in places.items():
        head.finger = 1 + place if hand == RIGHT else 5 - place

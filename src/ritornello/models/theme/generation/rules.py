"""What the sampler holds a part to: throughout, and at each time."""

from typing import NamedTuple

from ritornello.models.fields import Fields

NEVER_STRIKE, MAY_STRIKE, MUST_STRIKE = range(3)
ANY_TONE = 0xFFF
# The columns of a guide [slot, column], which says what a part may do at each time.
GUIDE = Fields(
    onset=1,
    like=1,  # where it may strike, it does just if it did so many slots earlier
    keeps_figure=1,  # and as many notes as it did then
    tones=1,  # the pitch classes of the keys, as a mask over keys modulo 12
    top_tones=1,  # and of the highest that is struck
    chord=1,  # and of the chord, and of its scale
    scale=1,
    unchordal=1,  # the price of any other note of the scale on top, in tenths of a nat
    floor=1,  # the lowest and highest key that keep clear of the other parts
    ceiling=1,
    reach=1,  # the lowest key that the right hand can add to the tune that it holds
    hold=1,  # a note that starts here lasts at least this long, if it can
    limit=1,  # and no longer than this
)


class Rules(NamedTuple):
    span: int = 12  # semitones in one hand's chord
    fingers: int = 5
    has_hands: bool = True
    grid: int = 1  # lengths are multiples of this many slots
    scale: int = ANY_TONE  # no other keys, as a mask over keys modulo 12
    leads_voices: bool = False  # no parallel fifths or octaves
    doubling: float = 0.0  # the price of a note of the chord that another part has already
    is_square: bool = False  # no syncopation: a note between beats leads to one on the next
    leap: int = 0  # a line's widest easy one; 0 if the part is no line
    repeating: float = 0.0  # the price of the same note again
    strictness: float = 1.0  # how much the prices of a line's moves count
    first: int = 0  # no new note before this slot

"""The impressionists' harmony: sixths, sevenths and ninths for their colour, and no leading note.

The chords that are counted from real pieces are triads and sevenths, and so cannot show it.
"""

import numpy as np

from ritornello.models.theme.encoding.grid import Table
from ritornello.models.theme.encoding.tables import BAR, CHORD
from ritornello.models.theme.plan.harmony import as_timeline
from ritornello.music.chords import Chord

# What a chord with a major third becomes, by its degree in a major and in a minor key.
_MAJOR_CHORDS = (
    {0: "69", 5: "maj7", 7: "9sus4", 3: "maj7", 8: "maj7"},
    {0: "add9", 3: "69", 7: "m7", 8: "maj7", 10: "add9", 1: "maj7"},
)
_DOMINANT, _LEADING_NOTE = 7, 11


def coloured(chords: Table, bars: Table) -> Table:
    starts, roots, tones, basses = chords[1:-1, : CHORD.bass + 1].T.tolist()
    keys = bars[np.searchsorted(bars[:, BAR.line], starts, side="right") - 1, BAR.local_key]
    plain = map(Chord, roots, tones, basses, strict=True)
    return as_timeline(starts, list(map(in_colour, plain, keys.tolist(), strict=True)))


def in_colour(chord: Chord, local_key: int) -> Chord:
    is_minor, tonic = divmod(local_key, 12)
    degree, steps = (chord.root - tonic) % 12, chord.triad.steps
    if degree == _LEADING_NOTE and 6 in steps:
        degree, steps = _DOMINANT, (0, 4, 7)
    if 3 in steps:
        suffix = "m7b5" if 6 in steps else "m7" if degree else "m(add9)"
    else:
        suffix = _MAJOR_CHORDS[is_minor].get(degree, "9")
    rich = Chord.of(tonic + degree, suffix)
    return rich._replace(bass=chord.bass) if chord.bass in rich.triad.pitch_classes else rich

"""Which part has the tune, and which notes of a keyboard part are its tune."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ritornello.music.notes import RIGHT, Bools, Floats, Notes
from ritornello.music.parts.strand import LEGATO_QUARTERS, MELODY_WORDS, Strand, onsets_of

_SPAN_QUARTERS = 4
_BACKING_WORDS = r"bass?e?|chords?|pad|harmony|backing|counter\w*|accomp\w*|rhythm|echo|arp\w*"
_FAMILY_LEANINGS = {"voice": 1.0, "pad": -1.0, "bass": -3.0, "percussion": -6.0, "effect": -6.0}
_NEIGHBOURS = 8


def tunefulness(strands: Sequence[Strand], everyone: Sequence[Strand]) -> Floats:
    """How much each strand is like the tune of the piece that `everyone` plays."""
    starts = np.concatenate([s.notes.start for s in everyone])
    spans = len(np.unique(starts // _SPAN_QUARTERS))
    loudness = np.mean([s.notes.velocity.mean() for s in everyone])
    return np.array([_tunefulness(strand, spans, loudness) for strand in strands])


def _tunefulness(strand: Strand, spans: int, loudness: float) -> float:
    notes, tops = strand.notes, strand.tops
    active = len(np.unique(notes.start // _SPAN_QUARTERS))
    moves = abs(np.diff(tops, append=tops[-1]))
    pitch = float(tops.mean())
    is_singer = strand.instrument.family == "voice" and strand.is_line
    return float(
        3 * np.log(min(active / spans, 0.7))  # it plays for most of the piece
        - 3 * np.sqrt(strand.thick)  # one note at a time
        + 2 * np.mean((moves > 0) & (moves <= 2))  # by step
        - 2 * np.mean(moves > 5)
        - 4 * max(np.mean(moves == 0) - 0.4, 0)
        - 1.5 * max(np.log2(3 * active / len(tops)), 0)  # not in long notes throughout
        + 0.2 * min(pitch - 66, 0)  # high, but not as high as a sparkle
        + 0.1 * np.clip(pitch - 66, 0, 12)
        - 0.15 * max(pitch - 80, 0)
        + np.clip((notes.velocity.mean() - loudness) / 20, -1, 1)
        + _FAMILY_LEANINGS.get(strand.instrument.family, 0) * (is_singer or not _is_sung(strand))
        + 4 * (strand.says(MELODY_WORDS) and not is_singer)
        - 3 * (strand.says(_BACKING_WORDS) and not is_singer)
    )


def _is_sung(strand: Strand) -> bool:
    return strand.instrument.family == "voice"


def top_line(notes: Notes) -> Bools:
    """Which notes of a keyboard part are its tune: at most one at each onset.

    A held note covers the figuration under it, and accompaniment does not fill the tune's rests.
    """
    line = np.zeros(len(notes), dtype=bool)
    if not len(notes):
        return line
    onsets = onsets_of(notes)
    chord = np.searchsorted(onsets, np.arange(len(notes)), side="right")
    tops = np.lexsort((notes.length, notes.pitch, chord))[np.append(onsets[1:], len(notes)) - 1]
    if np.mean(notes.hand[tops] == RIGHT) > 0.2:
        tops = tops[notes.hand[tops] == RIGHT]
    kept, held_pitch, held_until = [], 0, -np.inf
    columns = (tops, notes.pitch[tops], notes.start[tops], notes.end[tops])
    for index, pitch, start, end in zip(*(column.tolist() for column in columns), strict=True):
        if pitch >= held_pitch or held_until <= start + min(LEGATO_QUARTERS, (end - start) / 2):
            kept.append(index)
            held_pitch, held_until = pitch, end
    pitches = notes.pitch[kept]
    around = sliding_window_view(np.pad(pitches, _NEIGHBOURS, mode="reflect"), 2 * _NEIGHBOURS + 1)
    line[kept] = pitches > np.quantile(around, 0.75, axis=1) - 10
    return line

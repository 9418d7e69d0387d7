"""Which part has the tune, and which notes of a keyboard part are its tune."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ritornello.music.instruments import PIANO
from ritornello.music.notes import RIGHT, Bools, Floats, Ints, Notes
from ritornello.music.parts.strand import LEGATO_QUARTERS, MELODY_WORDS, Strand

_BACKING_WORDS = r"bass?e?|chords?|pad|harmony|backing|counter\w*|accomp\w*|rhythm|echo|arp\w*"
_FAMILY_LEANINGS = {"violin": 1.0, "pad": -1.0, "bass": -3.0, "percussion": -6.0, "effect": -6.0}
_SECOND_WORDS = r"2|ii|se[ck][ou]nd[oa]?"
_NEIGHBOURS = 8
_DEEPEST_DIP = 10  # semitones under the upper quartile of the neighbours
_FEW_NOTES = 0.1
_PLAIN_LINE = 0.03  # the share of onsets at which more than one note may sound


def tunefulness(strands: Sequence[Strand]) -> Floats:
    """How much each of a piece's strands is like its tune. Their order plays no part."""
    spans = [s.spans for s in strands]
    active = np.array([len(own) for own in spans])
    presence = active / len(np.unique(np.concatenate(spans)))
    onsets = np.array([len(s.onsets) for s in strands])
    loudness = np.array([s.notes.velocity.mean() for s in strands])
    return np.asarray(
        3 * np.log(np.minimum(presence, 0.75))  # it plays for most of the piece
        - 1.5 * np.maximum(np.log2(3 * active / onsets), 0)  # not in long notes throughout
        + np.clip((loudness - loudness.mean()) / 20, -1, 1)
        - 0.3 * np.minimum(_under_its_like(strands, presence), 5)
        + [_shapeliness(s) + _billing(s) for s in strands]
    )


def _under_its_like(strands: Sequence[Strand], presence: Floats) -> Floats:
    """By how many semitones each lies under another line of its section, as an alto does."""
    pitch = np.array([s.pitch for s in strands])
    family = np.array([s.instrument.family for s in strands])
    leads = np.array([s.is_line and not s.instrument.has_hands for s in strands]) & (presence > 0.5)
    return np.asarray(np.max((pitch - pitch[:, None]) * (leads & (family == family[:, None])), 1))


def _shapeliness(strand: Strand) -> float:
    moves = abs(np.diff(strand.tops, append=strand.tops[-1]))
    pitch = float(strand.tops.mean())
    return float(
        -3 * np.sqrt(strand.thick)  # one note at a time
        + 2 * np.mean((moves > 0) & (moves <= 2))  # by step
        - 2 * np.mean(moves > 5)
        - 4 * max(np.mean(moves == 0) - 0.4, 0)
        + 0.2 * min(pitch - 66, 0)  # high, but not as high as a sparkle
        + 0.1 * min(max(pitch - 66, 0), 12)
        - 0.15 * max(pitch - 80, 0)
        # A piano's sound may stand for a singer, who keeps to a narrow compass.
        - 0.5 * strand.instrument.has_hands * np.clip(strand.tops.std() - 4.5, 0, 3)
    )


def _billing(strand: Strand) -> float:
    """What its instrument and its name say."""
    if strand.is_named_tune:
        return 20  # the user's word outweighs all else
    if strand.is_singer:
        return 2.5
    named = 4 * strand.says(MELODY_WORDS) - 3 * strand.says(_BACKING_WORDS)
    return _FAMILY_LEANINGS.get(strand.instrument.family, 0) + named - strand.says(_SECOND_WORDS)


def top_line(notes: Notes) -> Bools:
    """Which notes of a keyboard part are its tune: at most one at each onset.

    A held note covers the figuration under it, and accompaniment does not fill the tune's rests.
    """
    line = np.zeros(len(notes), dtype=bool)
    if not len(notes):
        return line
    # The left hand has the tune only where the right has next to nothing to play.
    right = np.flatnonzero(notes.hand == RIGHT)
    among = right if len(right) > _FEW_NOTES * len(notes) else np.arange(len(notes))
    hand = Strand("", PIANO, notes[among])
    chord = np.searchsorted(hand.onsets, np.arange(len(among)), side="right")
    rising = among[np.lexsort((hand.notes.length, hand.notes.pitch, chord))]
    tops = rising[np.append(hand.onsets[1:], len(among)) - 1]
    if hand.thick < _PLAIN_LINE:
        line[tops] = True
    else:
        kept = _uncovered(notes, tops)
        line[kept] = _keeps_to_its_register(notes.pitch[kept])
    return line


def _uncovered(notes: Notes, tops: Ints) -> list[int]:
    """Those of these notes that are not struck under an earlier one that is still held."""
    kept, held_pitch, held_until = [], 0, -np.inf
    columns = (tops, notes.pitch[tops], notes.start[tops], notes.end[tops])
    for index, pitch, start, end in zip(*(column.tolist() for column in columns), strict=True):
        if pitch >= held_pitch or held_until <= start + min(LEGATO_QUARTERS, (end - start) / 2):
            kept.append(index)
            held_pitch, held_until = pitch, end
    return kept


def _keeps_to_its_register(pitches: Ints) -> Bools:
    around = sliding_window_view(np.pad(pitches, _NEIGHBOURS, mode="reflect"), 2 * _NEIGHBOURS + 1)
    return np.asarray(pitches > np.quantile(around, 0.75, axis=1) - _DEEPEST_DIP)

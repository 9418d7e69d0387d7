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
_INTRODUCTION = 3  # spans of four quarters
_PHRASE = 16  # notes
_NEIGHBOURS = 8
_DEEPEST_DIP = 10  # semitones under the upper quartile of the neighbours
_FEW_NOTES = 0.1
_PLAIN_LINE = 0.03  # the share of onsets at which more than one note may sound


def tunefulness(strands: Sequence[Strand], *, in_band: bool = False) -> Floats:
    """How much each of a piece's strands is like its tune. Their order plays no part."""
    spans = [s.spans for s in strands]
    active = np.array([len(own) for own in spans])
    played = np.unique(np.concatenate(spans))
    presence = active / len(played)
    # A song's tune sits out the introduction, which its fills and counter-melodies play.
    waits = (
        np.searchsorted(played, [own[0] for own in spans]).clip(max=_INTRODUCTION) / _INTRODUCTION
    )
    variety = np.array([_variety(s.tops) for s in strands])
    onsets = np.array([len(s.onsets) for s in strands])
    loudness = np.array([s.notes.velocity.mean() for s in strands])
    return np.asarray(
        # It plays for most of the piece, though a band passes it round.
        3 * np.log(0.75 * np.minimum(presence / (0.4 if in_band else 0.75), 1))
        - 1.5 * np.maximum(np.log2(3 * active / onsets), 0)  # not in long notes throughout
        + np.clip((loudness - loudness.mean()) / 20, -1, 1)
        - 0.3 * np.minimum(_under_its_like(strands, presence), 5)
        + np.minimum(np.log2(3 * variety / variety.max()), 0)  # it is no ostinato
        + 1.5 * waits * (presence > 0.3) * any(not s.is_line for s in strands)
        - 6 * np.array([_is_the_bass(s, strands) for s in strands])
        + [_shapeliness(s) + _billing(s, in_band) for s in strands]
    )


def _variety(tops: Ints) -> int:
    """How many different figures of four notes a line has."""
    return len(np.unique(np.convolve(tops, 128 ** np.arange(4))))


def _is_the_bass(strand: Strand, strands: Sequence[Strand]) -> bool:
    return strand.instrument.family == "bass" and any(
        s.pitch > strand.pitch and s.instrument.family not in ("bass", "percussion", "effect")
        for s in strands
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
        + strand.instrument.has_hands * _singability(strand.tops)
    )


def _singability(tops: Ints) -> float:
    """A piano's sound may stand for a singer, who has narrow phrases and repeats notes."""
    compass = np.ptp(sliding_window_view(tops, min(_PHRASE, len(tops))), axis=1).mean()
    repeats = np.mean(np.diff(tops, append=tops[-1]) == 0)
    return float(6 * min(repeats - 0.15, 0) - 0.25 * np.clip(compass - 12, 0, 6))


def _billing(strand: Strand, in_band: bool) -> float:
    """What its instrument and its name say."""
    if strand.is_named_tune:
        return 20  # the user's word outweighs all else
    if strand.is_singer:
        # A band's slow voices are its backing.
        return 0 if in_band and len(strand.onsets) < 3 * len(strand.spans) else 2.5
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

"""`Strand`: some notes on their way to being a part, with what can be measured of them."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ritornello.music.instruments import Instrument
from ritornello.music.instruments.names import track_words
from ritornello.music.notes import Floats, Ints, Notes

TOGETHER_QUARTERS = 0.04
LEGATO_QUARTERS = 0.2
"""A note that is released within this of the next one's start has made way for it."""

MELODY_WORDS = r"melod\w*|mel|tune|voice|vocals?|lead"


@dataclass(frozen=True, eq=False)
class Strand:
    """A track, several tracks that one player plays, or one voice of a track."""

    name: str
    instrument: Instrument
    notes: Notes

    def says(self, words: str) -> bool:
        return re.search(rf"\b(?:{words})\b", self.words) is not None

    @cached_property
    def words(self) -> str:
        return track_words(self.name)

    @cached_property
    def pitch(self) -> float:
        return float(self.notes.pitch.mean())

    @property
    def track(self) -> int:
        """The track of its first note."""
        return int(self.notes.track[0])

    @property
    def is_named_tune(self) -> bool:
        return re.fullmatch(r"(?:main |lead )?(?:melod\w+|tune)(?: 1)?", self.words) is not None

    @property
    def is_singer(self) -> bool:
        return self.instrument.family == "voice" and self.is_line

    @cached_property
    def onsets(self) -> Ints:
        """The index of the first note of each group that is struck together."""
        return np.flatnonzero(np.diff(self.notes.start, prepend=-np.inf) > TOGETHER_QUARTERS)

    @cached_property
    def tops(self) -> Ints:
        """The highest pitch struck at each onset."""
        return np.maximum.reduceat(self.notes.pitch, self.onsets)

    @cached_property
    def sounding(self) -> Ints:
        """How many notes sound at each onset."""
        notes = self.notes
        # A player's legato overlaps by less than an eighth, and by less than half of the note.
        legato = np.clip(0.45 * notes.length, LEGATO_QUARTERS, 0.45)
        ends = np.maximum(notes.end - legato, notes.start + 2 * TOGETHER_QUARTERS)
        released = np.searchsorted(np.sort(ends), notes.start[self.onsets], side="right")
        counts: Ints = np.append(self.onsets[1:], len(notes)) - released
        return counts

    @cached_property
    def thick(self) -> float:
        """The share of onsets at which more than one note sounds."""
        return float(np.mean(self.sounding > 1))

    @cached_property
    def is_line(self) -> bool:
        """Double stops and the odd divided note leave a line a line."""
        if self.instrument.family in ("violin", "viola", "cello", "bass"):
            return self.thick < 0.75
        return self.is_mostly_line if self.instrument.is_line else self.thick < 0.15

    @property
    def is_mostly_line(self) -> bool:
        """As a tune is whose chorus is doubled in thirds."""
        return self.thick < 0.4

    @cached_property
    def spans(self) -> Floats:
        """Which of the piece's stretches of four quarters it plays in."""
        return np.unique(self.notes.start // 4)

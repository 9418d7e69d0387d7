"""Markers, which name sections in some files and chords in others."""

import re

import numpy as np

from ritornello.midi import codes
from ritornello.midi.conductor import Conductor, bytes_to_text
from ritornello.music.chords import ChordSymbol, symbols_at
from ritornello.music.notes import Notes
from ritornello.music.piece import Section
from ritornello.music.tracks import Text

CHORDS_TAG, SECTION_TAG = "chords", "section "
"""We tag a file whose markers include chords, and each section that is named like a chord."""
SPELLINGS = -1
"""The `Text.track` of a marker that is written only in place of the chord that it spells."""
_REHEARSAL_MARK = re.compile(r"[A-H][1-4]?")
_LONGEST_USUAL_CHORD = 8  # quarters


def read_marks(
    conductor: Conductor, notes: Notes, end: float
) -> tuple[tuple[Section, ...], tuple[ChordSymbol, ...], list[Text]]:
    """The sections, the chords, and each chord's marker if we would spell it otherwise."""
    marks = [
        Section(float(conductor.times[row]), bytes_to_text(body))
        for row, body in conductor.of_kind(codes.MARKER)
        if conductor.times[row] <= end
    ]
    tags = set(conductor.tags())
    is_tagged = (0.0, CHORDS_TAG) in tags
    sections, symbols, labels = [], [], []
    for mark in marks:
        tag = (mark.start, SECTION_TAG + mark.label)
        symbol = None if tag in tags else ChordSymbol.match(*mark)
        tags.discard(tag)
        if symbol is None:
            sections.append(mark)
        else:
            symbols.append(symbol)
            labels.append(mark.label)
    if not is_tagged and (len(symbols) <= len(sections) or not _are_chords(symbols, labels, notes)):
        return tuple(marks), (), []
    spellings = [
        Text(symbol.start, codes.meta_message(codes.MARKER, label.encode()), SPELLINGS)
        for symbol, label in zip(symbols, labels, strict=True)
        if label != symbol.label
    ]
    return tuple(sections), tuple(symbols), spellings


def _are_chords(symbols: list[ChordSymbol], labels: list[str], notes: Notes) -> bool:
    """Letters alone are chords only if they come as often as chords do, and fit the notes."""
    unlike_letters = sum(not _REHEARSAL_MARK.fullmatch(label) for label in labels)
    if unlike_letters >= max(2, 0.2 * len(labels)):
        return True
    letters = "".join(dict.fromkeys(label[0] for label in labels))
    spans = np.diff([symbol.start for symbol in symbols])
    if len(symbols) < 2 or "ABCDEFG".startswith(letters) or not len(notes):
        return False
    members = np.zeros((len(symbols) + 1, 12), dtype=bool)
    for index, symbol in enumerate(symbols):
        members[index, list(symbol.chord.pitch_classes) if symbol.chord else []] = True
    fit = np.average(
        members[symbols_at(symbols, notes.start), notes.pitch % 12], weights=notes.length
    )
    is_likely = np.median(spans) <= _LONGEST_USUAL_CHORD and letters not in "ABCDEFG"
    return bool(fit > (0.4 if is_likely else 0.65))

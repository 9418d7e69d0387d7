"""Between chord symbols and phrases, and their timelines. The tonic here is a pitch class."""

from collections.abc import Sequence
from itertools import groupby
from typing import cast

import numpy as np

from ritornello.models.theme.encoding.grid import Table, quarters_to_slots, slots_to_quarters
from ritornello.models.theme.encoding.tables import CHORD, PHRASE, filled, timeline
from ritornello.music.cadences import CADENCES
from ritornello.music.chords import Chord, ChordSymbol, classes_to_mask
from ritornello.music.harmony import CHORD_SHAPES
from ritornello.music.keys import Key
from ritornello.music.phrases import Phrase

_PLAIN = np.array([classes_to_mask(shape) for shape in CHORD_SHAPES])


def chord_row(start: int, chord: Chord | None, tonic: int) -> list[int]:
    if chord is None:
        return cast(list[int], filled(CHORD, start=start).tolist())
    above_tonic, above_root = chord.transposed(-tonic), chord.transposed(-chord.root).classes
    kind = int(np.bitwise_count(_PLAIN ^ above_root).argmin())
    return [start, above_tonic.root, above_tonic.classes, above_tonic.bass, kind]


def chord_table(symbols: Sequence[ChordSymbol], tonic: int, lead_in: float = 0) -> Table:
    """Of several symbols in one slot the last counts, and a repeated one is no change."""
    starts = quarters_to_slots([symbol.start + lead_in for symbol in symbols]).tolist()
    chords = dict(zip(starts, (symbol.chord for symbol in symbols), strict=True))
    changes = [next(run) for _, run in groupby(chords.items(), key=lambda entry: entry[1])]
    return timeline(CHORD, [chord_row(start, chord, tonic) for start, chord in changes])


def table_to_symbols(chords: Table, key: Key, lead_in: float = 0) -> tuple[ChordSymbol, ...]:
    symbols: list[ChordSymbol] = []
    for start, root, tones, bass, _ in chords[1:-1].tolist():
        chord = Chord(root, tones, bass).transposed(key.tonic).spelled(key) if root >= 0 else None
        if not symbols or chord != symbols[-1].chord:
            symbols.append(ChordSymbol(max(float(slots_to_quarters(start)) - lead_in, 0), chord))
    return tuple(symbols)


def phrase_table(phrases: Sequence[Phrase], tonic: int, lead_in: float = 0) -> Table:
    rows = [
        [
            *quarters_to_slots([phrase.start + lead_in, phrase.arrival + lead_in]).tolist(),
            CADENCES.index(phrase.cadence),
            (phrase.key.tonic - tonic) % 12,
        ]
        for phrase in phrases
    ]
    return timeline(PHRASE, rows)

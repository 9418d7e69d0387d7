"""What is in a piece, as plain values: its bars, key, parts, phrases and chords."""

from collections import Counter
from typing import Any

import numpy as np

from ritornello.analysis.barring import in_true_bars, upbeat_of
from ritornello.analysis.beat import has_no_click
from ritornello.music.bars import EPSILON
from ritornello.music.chords import symbols_at
from ritornello.music.instruments import instrument_of
from ritornello.music.parts import Part
from ritornello.music.phrases import Phrase
from ritornello.music.piece import Piece


def summarize(as_read: Piece, *, with_harmony: bool = True) -> dict[str, Any]:
    """Times are in quarter notes under the true bar lines. Bars and tracks count from 1."""
    piece = in_true_bars(as_read)
    meters = Counter(map(str, piece.bars.meters))
    upbeat = upbeat_of(piece)
    counts = Counter((piece.notes + piece.drums).track.tolist())
    summary = {
        "notes": len(piece.notes),
        "bars": piece.bars.count,
        "pickup": piece.bars.has_pickup,
        "upbeat": str(upbeat) if upbeat else None,
        "seconds": as_read.seconds,
        "meter": meters.most_common(1)[0][0],
        "meters": list(meters),
        "tempo": round(60 * piece.end / piece.seconds, 1),
        "swing": piece.swing,
        "key": str(piece.key) if len(piece.notes) else None,
        "no_click": has_no_click(as_read),
        "parts": [_part(part) for part in piece.parts],
        "tracks": [
            {
                "number": index + 1,
                "name": track.name,
                "program": track.program,
                "instrument": instrument_of(track.program, is_drum=track.is_drum).name,
                "drums": track.is_drum,
                "notes": counts[index],
            }
            for index, track in enumerate(piece.tracks)
        ],
        "remarks": piece.remarks,
        "origin": piece.origin,
    }
    return summary | _harmony(piece) if with_harmony else summary


def _part(part: Part) -> dict[str, Any]:
    return {
        "name": part.name,
        "instrument": part.instrument.name,
        "role": part.role,
        "low": part.low,
        "high": part.high,
        "is_line": part.is_line,
        "notes": len(part.notes),
        "tracks": [track + 1 for track in part.tracks],
    }


def _harmony(piece: Piece) -> dict[str, Any]:
    bars = piece.bars
    chords = piece.chords if len(piece.notes) else ()
    progression = _progression(piece) if chords else ["N.C."] * len(bars)
    return {
        "chords_written": bool(piece.chord_symbols),
        "chords": [
            {"start": c.start, "bar": int(bars.index(c.start)) + bars.first, "chord": c.label}
            for c in chords
        ],
        "phrases": [_phrase(phrase, piece, progression) for phrase in piece.phrases],
    }


def _progression(piece: Piece) -> list[str]:
    """Each bar's chords: the one that sounds at its start, and those that follow within it."""
    lines, labels = piece.bars.lines, ["N.C.", *(symbol.label for symbol in piece.chords)]
    opening = symbols_at(piece.chords, lines[:-1]) + 1
    closing = np.searchsorted([symbol.start for symbol in piece.chords], lines[1:] - EPSILON)
    return [" ".join(labels[a : b + 1]) for a, b in zip(opening, closing, strict=True)]


def _phrase(phrase: Phrase, piece: Piece, progression: list[str]) -> dict[str, Any]:
    """As musicians count, a phrase's bars leave out its upbeat and hold the next one's."""
    bars = piece.bars
    first, after = np.searchsorted(bars.downbeats, np.array([phrase.start, phrase.end]) - 0.05)
    first = min(first, len(bars) - 1)
    after = max(after, first + 1)
    return {
        "start": phrase.start,
        "end": phrase.end,
        "from_bar": int(first) + bars.first,
        "to_bar": int(after) - 1 + bars.first,
        "cadence": phrase.cadence,
        "key": str(phrase.key),
        "chords": " | ".join(progression[first:after]),
    }

"""A piece played backward."""

from collections.abc import Sequence
from dataclasses import replace

from ritornello.music.bars import EPSILON, Meter
from ritornello.music.chords import ChordSymbol
from ritornello.music.piece import KeyChange, Pedal, Piece, Tempo


def reverse(piece: Piece) -> Piece:
    """The pitched notes mirrored in time, bar lines on bar lines: each release becomes a strike."""
    bars, notes = piece.bars, piece.notes
    end = float(bars.lines[-1])
    meters: list[Meter] = []
    for meter, line in zip(bars.meters[::-1], bars.lines[:0:-1].tolist(), strict=True):
        in_step = (
            meters and (end - line - meters[-1].start + EPSILON) % meter.quarters < 2 * EPSILON
        )
        if not in_step or meters[-1][1:] != meter[1:]:
            meters.append(meter._replace(start=end - line))
    pedals = [Pedal(max(end - p.end, 0), end - p.start, p.track) for p in piece.pedals]
    symbols = piece.chord_symbols
    if symbols and symbols[0].start > 0:
        symbols = (ChordSymbol(0.0, None), *symbols)
    return Piece(
        notes.replace(start=(end - notes.end).clip(0), end=end - notes.start),
        tuple(meters),
        _mirrored(piece.tempos, end),
        _mirrored(piece.keys, end),
        tuple(sorted(pedal for pedal in pedals if pedal.end > 0)),
        tuple(replace(track, events=()) for track in piece.tracks),
        title=piece.title,
        chord_symbols=_mirrored(symbols, end),
        swing=piece.swing,
        true_bars=piece.true_bars,
        file_name=piece.file_name,
    )


def _mirrored[Change: (Tempo, KeyChange, ChordSymbol)](
    changes: Sequence[Change], end: float
) -> tuple[Change, ...]:
    backward: list[Change] = [change for change in changes if change.start < end][::-1]
    starts = [0.0, *(end - change.start for change in backward)]
    return tuple(c._replace(start=start) for c, start in zip(backward, starts, strict=False))

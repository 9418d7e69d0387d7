"""A piece played backward."""

from collections.abc import Sequence
from typing import TypeVar

from ritornello.music.bars import EPSILON, Meter
from ritornello.music.piece import KeyChange, Pedal, Piece, Tempo, Track

_Change = TypeVar("_Change", Tempo, KeyChange)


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
    return Piece(
        notes.replace(start=(end - notes.end).clip(0), end=end - notes.start),
        tuple(meters),
        _mirrored(piece.tempos, end),
        _mirrored(piece.keys, end),
        tuple(sorted(pedal for pedal in pedals if pedal.end > 0)),
        tuple(Track(t.name, t.program, t.channel, t.is_drum) for t in piece.tracks),
        title=piece.title,
    )


def _mirrored(changes: Sequence[_Change], end: float) -> tuple[_Change, ...]:
    backward: list[_Change] = [change for change in changes if change.start < end][::-1]
    starts = [0.0, *(end - change.start for change in backward)]
    return tuple(c._replace(start=start) for c, start in zip(backward, starts, strict=False))

"""Scores played as a person might, with the truth kept: material to train and test beat finding."""

import numpy as np

from ritornello.analysis.beat.retime import with_tempos
from ritornello.music.bars import Meter
from ritornello.music.notes import Floats, Notes
from ritornello.music.piece import Piece, Tempo


def beats_of(piece: Piece) -> tuple[Floats, Floats]:
    """A piece's beats, through its last bar line, and its downbeats, in quarter notes."""
    bars = piece.bars
    beats = [
        np.arange(downbeat, end - 1e-6, meter.beat)
        for downbeat, end, meter in zip(bars.downbeats, bars.lines[1:], bars.meters, strict=True)
    ]
    return np.concatenate([*beats, bars.lines[-1:]]), bars.downbeats


def has_true_bars(piece: Piece) -> bool:
    """Whether the downbeat is the heaviest place in the bar. Not so if a pickup went unmarked."""
    place = np.round(piece.bars.position(piece.notes.start) * 12).astype(int)
    return bool(len(place) > 30 and np.bincount(place, piece.notes.length).argmax() == 0)


def melody_of(piece: Piece) -> Piece:
    """Only the notes that are the highest sounding when they begin, one at a time."""
    notes, kept, until, top = piece.notes, [], 0.0, 0
    for index in np.flatnonzero(np.diff(notes.start, append=np.inf) > 0.02):
        if notes.hand[index] == 0 and (notes.start[index] > until or notes.pitch[index] > top):
            kept.append(index)
            until, top = notes.end[index] - 0.1, notes.pitch[index]
    return piece.replace(notes=notes[np.array(kept, dtype=int)])


def _wander(rng: np.random.Generator, quarters: Floats, every: float) -> Floats:
    knots = np.arange(0, quarters[-1] + 2 * every, every)
    return np.interp(quarters, knots, rng.normal(size=len(knots)))


def with_rubato(piece: Piece, rng: np.random.Generator, freedom: float) -> Piece:
    """The piece under a tempo that drifts, breathes and now and then waits. `freedom` is 0 to 1."""
    quarters = np.arange(0, piece.end + 0.5, 0.25)
    paces = np.diff(piece.quarters_to_seconds(quarters)) / 0.25
    quarters = quarters[:-1]
    sway = sum(
        size * _wander(rng, quarters, every)
        for size, every in ((0.1, 32), (0.1, 4), (0.08, 1), (0.1, 0.25))
    )
    for place in rng.choice(piece.bars.lines, rng.poisson(len(piece.bars) / 8)):
        before = place - quarters
        sway += rng.exponential(0.5) * np.exp(-np.abs(before) / rng.uniform(0.3, 2)) * (before > 0)
    bpm = 60 / paces / np.exp(freedom * sway + rng.normal(0, 0.19))
    return piece.replace(tempos=tuple(map(Tempo, quarters.tolist(), bpm.tolist(), strict=True)))


def with_touch(piece: Piece, rng: np.random.Generator, spread_seconds: float) -> Piece:
    """Uneven starts, lengths and loudness."""
    notes = piece.notes
    start, end = piece.quarters_to_seconds([notes.start, notes.end])
    chord = np.unique(notes.start, return_inverse=True)[1]
    late = 0.8 * rng.normal(size=len(notes))[chord] + 0.6 * rng.normal(size=len(notes))
    length = (end - start) * rng.uniform(0.6, 1.1) * rng.lognormal(0, rng.uniform(0, 0.4), len(end))
    if rng.random() < 0.4:  # the pedal does the holding
        length = np.minimum(length, rng.lognormal(-1, 0.6, len(end)))
    start = np.maximum(start + spread_seconds * late, 0)
    loudness = 64 + rng.uniform(0, 1.2) * (notes.velocity - 64)
    loudness += rng.normal(0, rng.uniform(0, 7), len(notes))
    return piece.replace(
        notes=notes.replace(
            start=piece.seconds_to_quarters(start),
            end=piece.seconds_to_quarters(start + np.maximum(length, 0.03)),
            velocity=np.clip(loudness, 1, 127),
        )
    )


def as_recorded(piece: Piece) -> Piece:
    """What a sequencer keeps of it: the same seconds, called 4/4 at 120."""
    bare = Piece(piece.notes, tempos=piece.tempos, drums=Notes())
    return with_tempos(bare, (Tempo(),)).replace(meters=(Meter(),))

"""Whether a file's notes keep to its own beat.

Where in the quarter note do the notes begin? Playing to a click heaps them on a few subdivisions;
playing without one spreads them evenly. The test is a likelihood ratio between the two.
"""

from functools import cache

import numpy as np

from ritornello.music.notes import Floats, Ints
from ritornello.music.piece import Piece, Tempo

FEWEST_ONSETS = 4
_BINS = 240
_STRAYS = 0.15  # the share of notes that may fall anywhere: ornaments, rolls, odd tuplets
_SPREADS = (0.004, 0.012, 0.03, 0.05, 0.08)  # in quarter notes, from typed in to loosely played
_LAGS = (-0.04, 0.0, 0.04)  # a player's or a keyboard's steady delay
_FEELS: tuple[dict[float, int], ...] = (
    {0: 1},
    {0: 3, 1 / 2: 2},
    {0: 4, 1 / 4: 1, 1 / 2: 3, 3 / 4: 1},
    {0: 2, 1 / 3: 1, 2 / 3: 1},
    *({step / parts: 1 for step in range(parts)} for parts in (4, 5, 6)),  # even runs
    {0: 3, 0.6: 2},  # light swing; full swing is the triplet above
    {0: 4, 0.3: 1, 1 / 2: 3, 0.8: 1},  # swung sixteenths
    {step / 24: 1 + 3 * (step % 6 == 0) for step in range(24) if step % 3 == 0 or step % 4 == 0},
)
_EVIDENCE = 4.0  # nats that a click must win by, and more for each onset:
_EVIDENCE_PER_ONSET = 0.015
_SHARE_OF_PROMISE = 0.2  # and this much of what notes that really kept to it would win by
_ASKED_OF_A_FEW = 0.5  # the most that one onset has to give
_RATIOS = (3 / 5, 2 / 3, 3 / 4, 4 / 5, 5 / 6, 7 / 8, 9 / 8, 6 / 5, 5 / 4, 4 / 3, 3 / 2)
_TUPLETS = (1 / 3, 1 / 6, 2 / 5, 1 / 5)  # real subdivisions, so no sign of a wrong tempo
_PULSES = np.setdiff1d(np.outer(_RATIOS, [1, 1 / 2, 1 / 4]), _TUPLETS)
_PULSE_ONSETS, _PULSE_NOTES, _PULSE_COHERENCE = 32, 600, 0.4


@cache
def _log_densities() -> Floats:
    """For each way of keeping to a click, how much likelier than chance each phase is."""
    rows = []
    for feel in _FEELS:
        for spread in _SPREADS:
            for lag in _LAGS:
                away = (np.arange(_BINS)[:, None] / _BINS - list(feel) - lag + 0.5) % 1 - 0.5
                density = np.exp(-0.5 * (away / spread) ** 2) @ list(feel.values())
                rows.append(np.log(_STRAYS + (1 - _STRAYS) * density / density.mean()))
    logs = np.array(rows)
    promised = (np.exp(logs) * logs).mean(axis=1, keepdims=True)
    handicapped: Floats = logs - _SHARE_OF_PROMISE * promised
    return handicapped


def _keeps_another_pulse(piece: Piece) -> bool:
    """Whether the weight of the notes recurs at a simple ratio to the beat, and not at the beat.

    Playing at 90 that was saved at 120 falls on triplets, but stresses every fourth one.
    """
    notes = piece.notes
    # Whoever chose a meter other than a sequencer's default also set its tempo.
    is_default = all(str(meter) == "4/4" for meter in piece.meters)
    if not is_default or len(np.unique(notes.start)) < _PULSE_ONSETS:
        return False
    meter = piece.meters[-1]
    own = [0.5, 1, 2, meter.beat, meter.quarters]
    start, weight = notes.start[:_PULSE_NOTES], np.minimum(notes.length[:_PULSE_NOTES], 4)
    # Nothing but fives, at the tempo that a sequencer gives by default, is playing at 150 or 75.
    pulses = [*own, *_PULSES, *[2 / 5, 1 / 5] * (piece.tempos == (Tempo(),))]
    turns = np.exp(2j * np.pi * start / np.array(pulses)[:, None])
    coherence = np.abs((turns * weight).sum(axis=1)) / weight.sum()
    return bool(
        coherence[len(own) :].max() > max(_PULSE_COHERENCE, 3 * coherence[: len(own)].max())
    )


def has_no_click(piece: Piece, offset: float = 0.0) -> bool:
    """True if the tempo map says nothing of the beat. Under four onsets are too few to tell.

    The notes may keep to a grid that lies `offset` quarters after the file's.
    """
    starts = np.append(piece.notes.start, piece.drums.start)
    onsets = np.unique(np.round(starts * 8)).size  # a chord's notes are one piece of evidence
    if onsets < FEWEST_ONSETS:
        return False
    if _keeps_another_pulse(piece):
        return True
    changes = np.array([meter.start for meter in piece.meters])
    since_change = starts - changes[np.searchsorted(changes, starts, side="right") - 1]
    # After a pickup of odd length, some files count from the bar line and some from time 0.
    phases = (
        np.round(np.stack([starts, since_change, since_change - offset]) * _BINS).astype(int)
        % _BINS
    )
    # Free playing near the file's tempo starts in step with it, and drifts away only later.
    later = phases[:, starts >= np.median(starts)]
    return (
        _fit(phases) < min(_EVIDENCE / onsets, _ASKED_OF_A_FEW) + _EVIDENCE_PER_ONSET
        or _fit(later) < _EVIDENCE_PER_ONSET
    )


def _fit(phases: Ints) -> float:
    """Nats for each note by which the best way of keeping to a click beats chance."""
    counts = np.stack([np.bincount(row, minlength=_BINS) for row in phases], axis=1)
    # Not a matrix product: its threads would spin, for every file, beside any busy program.
    return float(np.einsum("wb,bn->wn", _log_densities(), counts).max() / phases.shape[1])

"""Clips for the listening test, real and composed, treated so that only their notes differ."""

import io
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import soundfile

from ritornello.analysis.barring import in_true_bars
from ritornello.errors import RitornelloError
from ritornello.evaluation.excerpts import EXCERPT_BARS, Cut, compose_like, list_cuts, pair_cuts
from ritornello.models.base import Model
from ritornello.music.bars import EPSILON
from ritornello.music.grid import on_keyboard, one_per_key
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece, Tempo
from ritornello.progress import Progress, Update
lazy from ritornello.render.audio import SAMPLE_RATE, piece_to_samples

CLIP_SECONDS = 15
FADE_SECONDS = 1.5
LOUDNESS = 0.08
"""Root mean square, of full scale."""
SLOWEST, FASTEST = 50, 132
COMPOSED_BARS = 32
_PIECES_PER_PAIR = 6
_DIVISIONS = np.array([2, 4, 3, 6, 8])
"""Of a quarter note, the plainest first."""
_SLACK = 0.012  # quarters a note by which a division must fit better than each plainer one
_TOGETHER_SECONDS = 0.045


@dataclass(frozen=True)
class Clip:
    """`piece` has one tempo, one velocity, no pedal and no title. `source` says whence it came."""

    piece: Piece
    is_composed: bool
    source: str

    def to_dict(self) -> dict[str, Any]:
        notes = self.piece.notes
        return {
            "is_composed": self.is_composed,
            "source": self.source,
            "bpm": self.piece.tempos[0].bpm,
            "notes": np.column_stack([notes.pitch, notes.start, notes.end]).tolist(),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Clip:
        notes, bpm = Notes.from_rows(stored["notes"]), float(stored["bpm"])
        in_time = SLOWEST <= bpm <= FASTEST and notes.start[0] >= 0 and (notes.length > 0).all()
        if not (in_time and notes.end.max() <= _quarters(FASTEST) + 1):
            raise ValueError("not a clip")
        piece = Piece(on_keyboard(notes), tempos=(Tempo(0, bpm),))
        return cls(piece, bool(stored["is_composed"]), str(stored["source"]))


def choose_clips(
    model: Model,
    real: Sequence[Piece],
    names: Sequence[str],
    pairs: int,
    *,
    seed: int,
    progress: Progress,
) -> list[Clip]:
    """Up to `pairs` unpicked clips of each kind, matched in meter and in place in the piece."""
    random = np.random.default_rng(seed)
    sample = random.permutation(len(real))[: _PIECES_PER_PAIR * pairs]
    real = list(map(_evened, _barred([real[i] for i in sample], progress)))
    names, cuts = [names[i] for i in sample], _long_cuts(real)
    usable = [real[n] for n in sorted({cut.piece for cut in cuts})] or real
    takes = compose_like(model, usable, pairs, bars=COMPOSED_BARS, seed=seed, progress=progress)
    composed = list(map(_evened, takes))
    matched = pair_cuts(cuts, _long_cuts(composed), random)
    if not matched:
        raise RitornelloError(
            f"No piece gives {CLIP_SECONDS} seconds in a meter that the model wrote in. "
            "Give longer pieces, or more of them."
        )
    clips: list[Clip] = []
    uses = np.zeros(len(real)), np.zeros(len(composed))
    while matched and len(clips) < 2 * pairs:
        # A piece heard twice could be recognised, so the least used go first.
        pair = min(matched, key=lambda pair: uses[0][pair[0].piece] + uses[1][pair[1].piece])
        matched.remove(pair)
        ours, theirs = pair
        uses[0][ours.piece] += 1
        uses[1][theirs.piece] += 1
        take = composed[theirs.piece]
        clips.append(_clip(real[ours.piece], ours, False, names[ours.piece]))
        clips.append(_clip(take, theirs, True, f"seed {take.origin['seed']} in {theirs.meter}"))
    return clips


def clip_to_wav(clip: Clip) -> bytes:
    length = CLIP_SECONDS * SAMPLE_RATE
    samples = piece_to_samples(clip.piece)[:length]  # [samples, channels]
    samples = np.pad(samples, ((0, length - len(samples)), (0, 0)))
    fade = np.minimum(np.arange(length)[::-1] / (FADE_SECONDS * SAMPLE_RATE), 1)
    gain = min(LOUDNESS / (samples.std() + 1e-9), 0.99 / (np.abs(samples).max() + 1e-9))
    file = io.BytesIO()
    soundfile.write(file, samples * gain * fade[:, None], SAMPLE_RATE, format="WAV")
    return file.getvalue()


def _barred(pieces: Sequence[Piece], progress: Progress) -> list[Piece]:
    barred = list(pieces)
    for index, piece in enumerate(pieces):
        progress(Update("Finding the bar lines", index, len(pieces)))
        with suppress(RitornelloError):
            barred[index] = in_true_bars(piece)
    return barred


def _evened(piece: Piece) -> Piece:
    """The piece with no trace of a player's timing or touch, whoever wrote them.

    A chord is struck at once, each quarter is cut into equal parts, and a note ends as one begins.
    """
    if not len(notes := piece.notes):
        return piece
    is_new = np.diff(piece.quarters_to_seconds(notes.start), prepend=-1) > _TOGETHER_SECONDS
    chord = np.cumsum(is_new) - 1
    onsets = np.bincount(chord, notes.start) / np.bincount(chord)
    quarter = np.floor(onsets + 0.5 / _DIVISIONS.max()).astype(int)
    rounded = np.rint(onsets * _DIVISIONS[:, None]) / _DIVISIONS[:, None]  # [divisions, onsets]
    costs = [
        np.bincount(quarter, abs(times - onsets) + rank * _SLACK)
        for rank, times in enumerate(rounded)
    ]
    start = rounded[np.argmin(costs, axis=0)[quarter], np.arange(len(onsets))][chord]
    marks = np.union1d(start, np.arange(np.ceil(notes.end.max()) + 2))
    end = marks[np.searchsorted(marks, np.maximum(notes.end - 0.1, start + EPSILON))]
    return piece.replace(notes=one_per_key(on_keyboard(notes.replace(start=start, end=end))))


def _quarters(bpm: float) -> float:
    return CLIP_SECONDS * bpm / 60


def _tempo(piece: Piece, cut: Cut) -> int:
    """A tempo that depends on the notes alone: the busier they are, the slower."""
    start, end = piece.bars.lines[[cut.first, cut.first + EXCERPT_BARS]]
    starts = piece.notes.start[slice(*np.searchsorted(piece.notes.start, [start, end]))]
    onsets_per_quarter = max(len(np.unique(starts)), 1) / (end - start)
    return int(np.clip(FASTEST / math.pow(onsets_per_quarter, 0.4), SLOWEST, FASTEST))


def _long_cuts(pieces: Sequence[Piece]) -> list[Cut]:
    return [cut for cut in list_cuts(pieces) if _fills_a_clip(pieces[cut.piece], cut)]


def _fills_a_clip(piece: Piece, cut: Cut) -> bool:
    """Silence after an ending, or a long one before an entry, would make a clip stand out."""
    start, quarters = piece.bars.lines[cut.first], _quarters(_tempo(piece, cut))
    early = np.diff(np.searchsorted(piece.notes.start, [start, start + quarters / 4]))
    return bool(early[0] and start + quarters <= piece.end)


def _clip(piece: Piece, cut: Cut, is_composed: bool, source: str) -> Clip:
    bpm, start = _tempo(piece, cut), float(piece.bars.lines[cut.first])
    notes = piece.excerpt(start, start + _quarters(bpm)).notes
    plain = Piece(Notes(notes.pitch, notes.start, notes.end), tempos=(Tempo(0, bpm),))
    return Clip(plain, is_composed, f"{source}, from bar {cut.first + piece.bars.first}")

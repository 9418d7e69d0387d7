"""Call and response: from a phrase as it was played to the model's answer. Times are seconds."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ritornello.analysis.beat import on_beat
from ritornello.analysis.hands import assign_hands
from ritornello.checking import checked
from ritornello.errors import RitornelloError
from ritornello.models.base import Model
from ritornello.models.options import fresh_seed
from ritornello.music.bars import Bars, Meter
from ritornello.music.grid import on_keyboard, one_per_key
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece, Tempo, Track
from ritornello.music.swing import as_played
from ritornello.options import Answering
from ritornello.progress import Progress, silent

PAUSE_SECONDS = 0.9
"""With no key down for this long, a phrase is over."""
THINK_AFTER_SECONDS = 0.1
"""The answer is begun this far into a silence, in case it turns out to be the pause."""
HEARD_NOTES, HEARD_SECONDS = 400, 60
FEWEST_BARS, MOST_BARS = 2, 8
_SHORTEST_SECONDS = 0.02
_CHORD_SECONDS = 0.06
_LONGEST_REST_SECONDS = 3
_EARLY_QUARTERS = 0.2  # a note this near the bar line belongs to the next bar
_TRIES = 4
_PLAYERS = (Track("You", channel=0), Track("Ritornello", channel=1))


class Stroke(NamedTuple):
    pitch: int
    start: float
    end: float
    velocity: int


def answer(
    model: Model,
    phrase: Sequence[Stroke],
    manner: Answering,
    *,
    seed: int | None = None,
    progress: Progress = silent,
) -> list[Stroke]:
    """What the model plays back, from time 0: by default about as long as the phrase."""
    asked: dict[str, Any] = checked(Answering, manner)
    asked |= {"only_new": True, "progress": progress}
    call = phrase_to_piece(phrase, asked.pop("tempo", None), asked.pop("meter", None))
    asked.setdefault("bars", int(np.clip(call.bars.count, FEWEST_BARS, MOST_BARS)))
    asked["close"] = False if "close" in model.honours else None
    first_seed = asked.get("seed", fresh_seed()) if seed is None else seed
    for attempt in range(_TRIES):
        asked["seed"] = first_seed + attempt
        reply = as_played(model.extend(call, **asked))
        if len(reply.notes):
            notes = one_per_key(reply.notes)
            start, end = reply.quarters_to_seconds([notes.start, notes.end])
            columns = (notes.pitch, start - start[0], end - start[0], notes.velocity)
            return list(map(Stroke, *(column.tolist() for column in columns), strict=True))
    return []


def rehearse(model: Model, manner: Answering, progress: Progress = silent) -> None:
    """Answer a phrase unheard: bad options are refused, and the first real answer is not slow."""
    starts = np.cumsum([0, 0.41, 0.23, 0.31, 0.52, 0.37, 0.19, 0.44]).tolist()
    phrase = [Stroke(60 + 2 * (n % 3), start, start + 0.15, 70) for n, start in enumerate(starts)]
    answer(model, phrase, manner, seed=0, progress=progress)


def phrase_to_piece(phrase: Sequence[Stroke], tempo: float | None, meter: str | None) -> Piece:
    """The end of a phrase, in the bars that it was played in."""
    if not phrase:
        raise RitornelloError("The phrase has no notes. Play some, then pause.")
    played = _to_notes(phrase)[-HEARD_NOTES:]
    played = played[played.start >= played.start[-1] - HEARD_SECONDS]
    played = played.shifted(-played.start[0])
    bpm = tempo or _likely_bpm(played)
    notes = on_keyboard(_in_quarters(played, bpm))
    notes = notes.replace(end=np.minimum(notes.end, notes.start[-1] + 4))
    tracks = _PLAYERS[:1]
    signature = Meter() if meter is None else Meter.parse(meter)
    piece = Piece(assign_hands(notes, tracks), (signature,), (Tempo(0, bpm),), tracks=tracks)
    return on_beat(piece, tempo=tempo, meter=meter).replace(true_bars=True)


def duet_to_piece(
    yours: Sequence[Stroke],
    answers: Sequence[Stroke],
    tempo: float | None = None,
    meter: str | None = None,
) -> Piece:
    """Both players, each on a track. Each turn begins on a bar line, with no silence before it."""
    if not yours:
        raise RitornelloError("Nothing has been played, so there is nothing to keep.")
    played = _to_notes(yours) + _to_notes(answers).replace(track=1)
    signature = Meter() if meter is None else Meter.parse(meter)
    bpm = tempo or _likely_bpm(_to_notes(yours))
    notes, line = Notes(), 0.0
    rests = played.start[1:] - np.maximum.accumulate(played.end)[:-1]
    changes = np.flatnonzero((np.diff(played.track) != 0) | (rests > _LONGEST_REST_SECONDS)) + 1
    for first, stop in pairwise([0, *changes, len(played)]):
        turn = _in_quarters(played[first:stop].shifted(-played.start[first]), bpm)
        notes += turn.shifted(line)
        line += Bars.covering([signature], turn.start[-1] + _EARLY_QUARTERS).lines[-1]
    piece = Piece(assign_hands(notes, _PLAYERS), (signature,), (Tempo(0, bpm),), tracks=_PLAYERS)
    if meter and not tempo:
        piece = on_beat(piece, meter=meter)
    return piece.replace(title="Duet", true_bars=bool(tempo or meter))


def _to_notes(strokes: Sequence[Stroke]) -> Notes:
    notes = Notes.from_rows(strokes)
    return notes.replace(end=np.maximum(notes.end, notes.start + _SHORTEST_SECONDS))


def _in_quarters(played: Notes, bpm: float) -> Notes:
    return played.replace(start=played.start * bpm / 60, end=played.end * bpm / 60)


def _likely_bpm(played: Notes) -> float:
    """From 70 to 140, with the usual gap a plain note value: a few notes tell no more."""
    gaps = np.diff(played.start)
    gaps = gaps[gaps > _CHORD_SECONDS]
    bpm = 60 / float(np.median(gaps)) if len(gaps) else 100
    return float(70 * 2 ** (np.log2(bpm / 70) % 1))

"""From played notes to written ones."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ritornello.music.grid import one_per_key
from ritornello.music.notes import Bools, Floats, Notes
from ritornello.music.piece import Piece
from ritornello.render.score.ends import next_onsets, place_ends
from ritornello.render.score.starts import Starts, place_starts
from ritornello.render.score.timeline import QUARTER, Timeline

_WRITTEN_STEP = QUARTER // 24
_STACCATO_SHARE, _STACCATO_SECONDS = 0.56, 0.35


@dataclass(eq=False)
class Head:
    """One written note, in ticks. On the page it may be several, tied."""

    pitch: int
    start: int
    end: int
    velocity: int
    is_staccato: bool = False
    is_rolled: bool = False
    graces: list[Head] = field(default_factory=list)
    fifths: int = 0  # its name, on the line of fifths: F is -1, C is 0, F sharp is 6
    finger: int = 0


def _on_step(ticks: Floats, step: int) -> Bools:
    near: Bools = np.abs((ticks + step / 2) % step - step / 2) < 4
    return near


def is_composed(piece: Piece) -> bool:
    """Whether a model wrote all of it. An edit has an origin too, and holds someone's own notes."""
    return bool(piece.origin) and ("form" in piece.origin or not piece.length)


def is_written(notes: Notes, timeline: Timeline) -> bool:
    """Whether every note already begins and ends where notation can put it."""
    start, end = timeline.ticks([notes.start, notes.end])
    starts_fit = _on_step(start, QUARTER // 8) | _on_step(start, QUARTER // 12)
    return bool(starts_fit.all() and _on_step(end, _WRITTEN_STEP).all() and (end - start > 8).all())


def exact_heads(notes: Notes, timeline: Timeline) -> list[Head]:
    """A staff's notes just as they are."""
    notes = one_per_key(notes)
    ticks = np.round(timeline.ticks([notes.start, notes.end]) / _WRITTEN_STEP).astype(int)
    start, end = (ticks * _WRITTEN_STEP).tolist()
    return list(map(Head, notes.pitch.tolist(), start, end, notes.velocity.tolist(), strict=True))


def find_starts(notes: Notes, piece: Piece, timeline: Timeline) -> tuple[Starts, bool]:
    """Where the notes are written to begin, and whether they were typed in rather than played."""
    start, end = timeline.ticks([notes.start, notes.end])
    is_typed = bool(np.mean(_on_step(start, QUARTER // 48) | _on_step(start, QUARTER // 5)) > 0.75)
    seconds = piece.quarters_to_seconds(notes.start)
    return place_starts(start, end, seconds, timeline, is_typed), is_typed


def tidied_heads(
    notes: Notes, piece: Piece, pedals: Floats, timeline: Timeline, is_line: bool
) -> list[Head]:
    """A staff's notes as their player would have read them. `pedals` is [presses, 2] in ticks."""
    if not len(notes):
        return []
    notes = one_per_key(notes)
    start, end = timeline.ticks([notes.start, notes.end])
    seconds = piece.quarters_to_seconds([notes.start, notes.end])
    starts, is_typed = find_starts(notes, piece, timeline)

    # Under the pedal a short note sounds on, and so is written up to the next one.
    lifted = np.append(0, pedals[:, 1])[np.searchsorted(pedals[:, 0], end)]
    sounded = np.maximum(end, np.minimum(lifted, next_onsets(starts, timeline)))
    played = np.maximum(sounded - np.where(starts.is_rolled, starts.tick, start), QUARTER / 32)
    ends = place_ends(starts, played, sounded, timeline, is_typed, is_line)
    is_brief = seconds[1] - seconds[0] < _STACCATO_SECONDS
    if is_composed(piece):  # an eighth and its rest are a staccato quarter
        following = next_onsets(starts, timeline)
        is_beat = np.isin(starts.tick, [beat for bar in timeline.bars for beat in bar.beats])
        is_half = (following - starts.tick == QUARTER) & (ends - starts.tick == QUARTER // 2)
        ends = np.where(is_beat & is_half & is_brief, following, ends)
    length = ends - starts.tick
    is_staccato = is_brief & (played < _STACCATO_SHARE * length)
    is_staccato &= (length >= QUARTER // 3) & (length <= QUARTER)

    columns = (notes.pitch, starts.tick, ends, notes.velocity, is_staccato, starts.is_rolled)
    return with_graces(
        map(Head, *(column.tolist() for column in columns), strict=True), starts.is_grace
    )


def with_graces(struck_heads: Iterable[Head], are_graces: Bools) -> list[Head]:
    """The heads in order, with each grace note hung on the note that it leads to."""
    heads: list[Head] = []
    graces: list[Head] = []
    struck: set[tuple[int, int]] = set()
    for head, is_grace in zip(struck_heads, are_graces, strict=True):
        if is_grace:
            head.end = head.start
            graces.append(head)
        elif (head.pitch, head.start) not in struck:
            head.graces, graces = graces, []
            heads.append(head)
            struck.add((head.pitch, head.start))
    return sorted(heads, key=lambda head: (head.start, head.pitch))

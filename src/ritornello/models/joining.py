"""Joining new notes to a user's piece, which comes back exactly as it was given."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ritornello.analysis.beat import on_beat
from ritornello.errors import RitornelloError
from ritornello.midi.codes import DRUM_CHANNEL
from ritornello.music.bars import EPSILON, Bars
from ritornello.music.harmony import pedalled_share, pedalling
from ritornello.music.notes import HAND_NAMES, LEFT, RIGHT, Bools, Floats, Notes
from ritornello.music.piece import PIANO_TRACKS, Piece, Tempo

NEARBY_NOTES = 100  # whose loudness new notes match
ACCOMPANIMENT_LEVEL = 0.8  # of the melody's velocity
MOST_CHORDS = 0.1  # the share of a melody's onsets that may have several notes
EARLY = 0.06  # quarters: notes this close are played together


class Given:
    """A user's piece, and the same music `on_beat`, which is what a model gets.

    The two differ only for a recording made with no click; they then share a clock in seconds.
    """

    def __init__(self, piece: Piece, tempo: float | None, meter: str | None) -> None:
        if not len(piece.notes):
            raise RitornelloError("The piece has no notes. Give one that has some.")
        self.piece, self.on_beat = piece, on_beat(piece, tempo=tempo, meter=meter)
        self.has_click = self.on_beat is piece
        if self.has_click and (tempo or meter):
            raise RitornelloError(
                "This piece already keeps to its own tempo and meter. Leave out those options: "
                "they are for playing that was recorded with no click."
            )

    def extended(self, write: Callable[[Piece], list[Notes]], only_new: bool) -> list[Piece]:
        start = float(self.on_beat.bars.lines[-1])
        going_on = self.on_beat.replace(tempos=_resumed(self.on_beat, start))
        piece = going_on if self.has_click else self.piece
        takes = []
        for new in write(self.on_beat):
            new = _matched(new, self.on_beat.notes[-NEARBY_NOTES:])
            whole = _pedalled(piece, going_on, new, start, np.inf)
            whole = whole.replace(notes=piece.notes + _retimed(new, going_on, piece))
            first = float(_moved(np.array(start), going_on, piece))
            takes.append(whole.excerpt(first, whole.end) if only_new else whole)
        return takes

    def infilled(
        self,
        write: Callable[[Piece, range, int | None], list[Notes]],
        from_bar: int,
        to_bar: int,
        hand: str | None,
    ) -> list[Piece]:
        if hand not in (None, *HAND_NAMES):
            raise RitornelloError(f'There is no hand "{hand}". Choose left or right.')
        which, piece = None if hand is None else HAND_NAMES.index(hand), self.piece
        span = np.array(piece.bars.span(from_bar, to_bar))
        start, end = _moved(span, piece, self.on_beat)
        first, last = self.on_beat.bars.index([start, end - 2 * EPSILON])
        kept = piece.notes[~_within(piece.notes, span, which)]
        old = self.on_beat.notes
        inside = _within(old, np.array([start, end]), None)
        before = int(np.searchsorted(old.start, start))
        nearby = (
            old[inside]
            if inside.any()
            else old[max(before - NEARBY_NOTES, 0) : before + NEARBY_NOTES]
        )
        takes = []
        for new in write(self.on_beat, range(first, last + 1), which):
            new = _matched(new, nearby)
            whole = piece if hand else _pedalled(piece, self.on_beat, new, start, end)
            new = _retimed(new, self.on_beat, piece)
            new = new[(new.start >= span[0] - EPSILON) & (new.start < span[1] - EPSILON)]
            new = new.replace(end=np.minimum(new.end, span[1]))
            takes.append(whole.replace(notes=kept + _clear_of(new, kept)))
        return takes

    def harmonized(self, write: Callable[[Piece], list[Notes]]) -> list[Piece]:
        melody, piece = self.on_beat.notes, self.piece
        together = (np.diff(melody.start) < EARLY) & (np.diff(melody.pitch) != 0)
        if together.sum() > MOST_CHORDS * len(melody):
            bar = int(piece.bars.index(piece.notes.start[together.argmax()])) + piece.bars.first
            raise RitornelloError(
                f"This piece has chords (the first in bar {bar}), but harmonize needs a melody. "
                "Pick its track with --tracks, or rewrite one hand with infill."
            )
        used = {DRUM_CHANNEL, *(track.channel for track in piece.tracks)}
        free = sorted(range(16), key=used.__contains__)
        piano = [replace(track, channel=free[hand]) for hand, track in enumerate(PIANO_TRACKS)]
        takes = []
        for new in write(self.on_beat):
            level = ACCOMPANIMENT_LEVEL * np.interp(new.start, melody.start, melody.velocity)
            accents = 0.4 * (new.velocity - new.velocity.sum() / max(len(new), 1))
            new = new.replace(
                velocity=np.clip(level + accents, 1, 127), track=len(piece.tracks) + new.hand
            )
            new = _retimed(_with_feel(new, melody), self.on_beat, piece)
            takes.append(piece.replace(notes=piece.notes + new, tracks=(*piece.tracks, *piano)))
        return takes


def _within(notes: Notes, span: Floats, hand: int | None) -> Bools:
    inside: Bools = (notes.start >= span[0] - EPSILON) & (notes.start < span[1] - EPSILON)
    return inside if hand is None else inside & (notes.hand == hand)


def _moved(times: Floats, source: Piece, target: Piece) -> Floats:
    return (
        times if source is target else target.seconds_to_quarters(source.quarters_to_seconds(times))
    )


def _retimed(notes: Notes, source: Piece, target: Piece) -> Notes:
    return notes.replace(
        start=_moved(notes.start, source, target), end=_moved(notes.end, source, target)
    )


def _resumed(piece: Piece, start: float) -> tuple[Tempo, ...]:
    """The tempo map, back at the pace of the last bars from `start` if it has just slowed down."""
    pace = piece.usual_bpm(piece.notes[-NEARBY_NOTES:])
    last = piece.tempos[-1]
    return (
        (*piece.tempos, Tempo(start, pace))
        if last.start < start and last.bpm != pace
        else piece.tempos
    )


def _matched(new: Notes, nearby: Notes) -> Notes:
    """Give each hand's new notes the track, loudness, dynamic range and feel of those nearby."""
    velocity, track = new.velocity.astype(float), new.track.copy()
    for hand in (RIGHT, LEFT):
        mine = new.hand == hand
        model = nearby[nearby.hand == hand] if (nearby.hand == hand).any() else nearby
        if mine.any():
            accents = velocity[mine] - velocity[mine].mean()
            scale = min(model.velocity.std() / (accents.std() + 1e-9), 1.5)
            velocity[mine] = model.velocity.mean() + scale * accents
            track[mine] = np.bincount(model.track).argmax()
    return _with_feel(new.replace(velocity=np.clip(velocity.round(), 1, 127), track=track), nearby)


def _with_feel(new: Notes, played: Notes) -> Notes:
    """Delay the sixteenths between beats, or hurry them, as steadily as the player does: swing."""
    nearest = np.round(played.start * 4)
    lateness = played.start - nearest / 4
    offsets = np.zeros(5)
    for phase in (1, 2, 3):
        late = lateness[nearest % 4 == phase]
        is_triplets = len(late) and np.isclose(abs(np.median(late)), 1 / 12, atol=0.01)
        if len(late) >= 4 and late.std() < 0.03 and not is_triplets:
            offsets[phase] = np.median(late)

    def swung(times: Floats) -> Floats:
        return times + np.interp(times % 1, np.arange(5) / 4, offsets)

    return new.replace(start=swung(new.start), end=swung(new.end))


def _clear_of(new: Notes, kept: Notes) -> Notes:
    """Drop new notes on a key that a kept note holds: written to a file, they would change it."""
    near = kept[(kept.end > new.start.min(initial=np.inf)) & (kept.start < new.end.max(initial=0))]
    clear = np.ones(len(new), dtype=bool)
    for pitch in np.intersect1d(near.pitch, new.pitch):
        old, mine = near[near.pitch == pitch], new.pitch == pitch
        latest_end = np.append(-np.inf, np.maximum.accumulate(old.end))
        clear[mine] = (
            latest_end[np.searchsorted(old.start, new.end[mine] - EARLY)] <= new.start[mine] + EARLY
        )
    return new[clear]


def _pedalled(piece: Piece, source: Piece, new: Notes, start: float, end: float) -> Piece:
    """The piece with this span of `source` pedalled for its new notes, as much as the rest is."""
    if not piece.pedals or not len(new):
        return piece
    bars = Bars.covering(source.meters, float(new.end.max()))
    tracks = sorted({pedal.track for pedal in piece.pedals})
    fresh = pedalling(new, bars, pedalled_share(piece.pedals, piece.end), tracks)
    start, end = _moved(np.array([start, end]), source, piece)
    pedals = [
        pedal._replace(start=float(down), end=float(min(up, end)))
        for pedal in fresh
        for down, up in [_moved(np.array(pedal[:2]), source, piece)]
        if start <= down < end
    ]
    pedals += [p._replace(end=min(p.end, float(start))) for p in piece.pedals if p.start < start]
    pedals += [p._replace(start=max(p.start, float(end))) for p in piece.pedals if p.end > end]
    return piece.replace(pedals=tuple(sorted(pedals)))

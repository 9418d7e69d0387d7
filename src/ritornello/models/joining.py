"""Joining new notes to a user's piece, which comes back exactly as it was given."""

from collections.abc import Callable

import numpy as np

from ritornello.analysis.barring import BARS_FIT, in_true_bars_aloud
from ritornello.analysis.barring.grid import grid_offset
from ritornello.analysis.beat import has_no_click
from ritornello.errors import RitornelloError
from ritornello.music.bars import EPSILON, Bars
from ritornello.music.controllers import with_new_notes
from ritornello.music.harmony import pedalled_share, pedalling
from ritornello.music.notes import HAND_NAMES, LEFT, RIGHT, Bools, Floats, Notes
from ritornello.music.piece import PIANO_TRACKS, Piece, Tempo
from ritornello.music.swing import same_moments
from ritornello.music.timing import warp_notes
from ritornello.music.tracks import new_track

NEARBY_NOTES = 100  # whose loudness new notes match
ACCOMPANIMENT_LEVEL = 0.8  # of the melody's velocity
EARLY = 0.06  # quarters: notes this close are played together
_FOREVER = 1e9


class Given:
    """A user's `piece`, and the same sound `barred` truly, which is what a model gets.

    Bar numbers are those of `barred`. The two are one object if the piece's own bars fit.
    """

    def __init__(self, piece: Piece, tempo: float | None, meter: str | None) -> None:
        piece.check_pitched()
        barred = in_true_bars_aloud(piece, tempo=tempo, meter=meter)
        self.has_click = barred is piece or not has_no_click(piece, grid_offset(piece))
        if self.has_click and tempo:
            raise RitornelloError(
                "This piece already keeps to its own tempo. Leave out that option: "
                "it is for playing that was recorded with no click."
            )
        # How the piece was composed will not be true of its edit.
        self.piece = piece.replace(origin={} if barred is piece else {BARS_FIT: False})
        self.barred = self.piece if barred is piece else barred.replace(origin={})

    def extended(self, write: Callable[[Piece], list[Notes]], only_new: bool) -> list[Piece]:
        start = float(self.barred.bars.lines[-1])
        first = float(same_moments(self.barred, self.piece)(np.array([start]))[0])
        going_on = self.barred.replace(tempos=_resumed(self.barred, start))
        piece = going_on if self.barred is self.piece else self.piece
        if self.has_click and piece is not going_on:
            resumed = going_on.tempos[len(self.barred.tempos) :]
            piece = piece.replace(tempos=(*piece.tempos, *(Tempo(first, t.bpm) for t in resumed)))
        takes = []
        for new in write(self.barred):
            new = _matched(new, self.barred.notes[-NEARBY_NOTES:])
            whole = _pedalled(piece, going_on, new, start, _FOREVER)
            whole = with_new_notes(whole, _retimed(new, going_on, piece), first)
            if only_new:
                whole = whole.excerpt(first, whole.end)
                if self.has_click:
                    whole = whole.replace(meters=(self.barred.meters[-1]._replace(start=0.0),))
            takes.append(whole)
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
        which = None if hand is None else HAND_NAMES.index(hand)
        piece, bars, old = self.piece, self.barred.bars, self.barred.notes
        start, end = bars.span(from_bar, to_bar)
        span = same_moments(self.barred, piece)(np.array([start, end]))
        # A bar line that was found runs through the middle of its chord.
        slack = 0 if self.barred is piece else EARLY
        kept = piece.notes[~_within(piece.notes, span - slack, which)]
        inside = _within(old, np.array([start, end]), None)
        before = int(np.searchsorted(old.start, start))
        nearby = (
            old[inside]
            if inside.any()
            else old[max(before - NEARBY_NOTES, 0) : before + NEARBY_NOTES]
        )
        takes = []
        for new in write(self.barred, range(from_bar - bars.first, to_bar - bars.first + 1), which):
            new = _matched(new, nearby)
            whole = piece if hand else _pedalled(piece, self.barred, new, start, end)
            new = _retimed(new, self.barred, piece)
            new = new[_within(new, span, None)]
            new = new.replace(end=np.minimum(new.end, span[1]))
            takes.append(with_new_notes(whole.replace(notes=kept), _clear_of(new, kept), *span))
        return takes

    def harmonized(self, write: Callable[[Piece], list[Notes]]) -> list[Piece]:
        melody, piece = self.barred.notes, self.piece
        tracks = piece.tracks
        for hand in PIANO_TRACKS:
            tracks = (*tracks, new_track(tracks, hand.name))
        takes = []
        for new in write(self.barred):
            level = ACCOMPANIMENT_LEVEL * np.interp(new.start, melody.start, melody.velocity)
            accents = 0.4 * (new.velocity - new.velocity.sum() / max(len(new), 1))
            new = new.replace(
                velocity=np.clip(level + accents, 1, 127), track=len(piece.tracks) + new.hand
            )
            new = _retimed(_with_feel(new, melody), self.barred, piece)
            takes.append(with_new_notes(piece.replace(tracks=tracks), new, 0.0))
        return takes


def _within(notes: Notes, span: Floats, hand: int | None) -> Bools:
    inside: Bools = (notes.start >= span[0] - EPSILON) & (notes.start < span[1] - EPSILON)
    return inside if hand is None else inside & (notes.hand == hand)


def _retimed(new: Notes, source: Piece, target: Piece) -> Notes:
    """New notes on the target's clock. Their own sixteenths decide which beats are not swung."""
    if source is target:
        return new
    return warp_notes(new, same_moments(source.replace(notes=new, drums=Notes()), target))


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
    """Delay the sixteenths between beats, or hurry them, as steadily as the player does."""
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
    moved = same_moments(source, piece)
    start, end = moved(np.array([start, end]))
    pedals = [
        pedal._replace(start=float(down), end=float(min(up, end)))
        for pedal in fresh
        for down, up in [moved(np.array(pedal[:2]))]
        if start <= down < end
    ]
    pedals += [p._replace(end=min(p.end, float(start))) for p in piece.pedals if p.start < start]
    pedals += [p._replace(start=max(p.start, float(end))) for p in piece.pedals if p.end > end]
    return piece.replace(pedals=tuple(sorted(pedals)))

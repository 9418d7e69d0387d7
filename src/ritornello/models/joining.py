"""Joining new notes to a user's piece, which comes back exactly as it was given."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ritornello.analysis.barring import BARS_FIT, in_true_bars_aloud, remembering
from ritornello.analysis.barring.grid import grid_offset
from ritornello.analysis.beat import has_no_click
from ritornello.analysis.hands import hands_of_tracks
from ritornello.corpus import TrackChoice, chosen_tracks
from ritornello.errors import RitornelloError
from ritornello.models.drafts import Draft, NewPart, new_pedals, with_tracks
from ritornello.music.bars import EPSILON, Bars
from ritornello.music.chords import symbols_at
from ritornello.music.controllers import with_new_notes
from ritornello.music.harmony import pedalled_share, pedalling
from ritornello.music.notes import HAND_NAMES, LEFT, RIGHT, Bools, Floats, Notes
from ritornello.music.parts import Part
from ritornello.music.piece import KeyChange, Piece, Tempo
from ritornello.music.swing import same_moments
from ritornello.music.timing import warp_notes
from ritornello.music.tracks import Pedal, Track

NEARBY_NOTES = 100  # whose loudness new notes match
NEARBY_BARS = 4  # a part that plays so near is playing
ACCOMPANIMENT_LEVEL = 0.8  # of the melody's velocity
EARLY = 0.06  # quarters: notes this close are played together
_FOREVER = 1e9


class Given:
    """A user's `piece`, and the same sound `barred` truly, which is what a model gets.

    Bar numbers are those of `barred`. The two are one object if the piece's own bars fit.
    """

    def __init__(
        self, piece: Piece, tempo: float | None, meter: str | None, has_chart: bool = False
    ) -> None:
        self.has_chart = has_chart
        if not len(piece.notes) + len(piece.drums):
            piece.check_pitched()
        barred = in_true_bars_aloud(piece, tempo=tempo, meter=meter)
        self.has_click = barred is piece or not has_no_click(piece, grid_offset(piece))
        if self.has_click and tempo:
            raise RitornelloError(
                "This piece already keeps to its own tempo. Leave out that option: "
                "it is for playing that was recorded with no click."
            )
        # Little of how the piece was composed will be true of its edit.
        still_true = {name: piece.origin[name] for name in ("key", "loop") if name in piece.origin}
        self.piece = piece.replace(
            origin=still_true | ({} if barred is piece else {BARS_FIT: False})
        )
        self.barred = self.piece if barred is piece else barred.replace(origin=still_true)

    def extended(
        self, write: Callable[[Piece], list[Draft]], only_new: bool = False
    ) -> list[Piece]:
        start = float(self.barred.bars.lines[-1])
        first = float(same_moments(self.barred, self.piece)(np.array([start]))[0])
        going_on = self.barred.replace(tempos=_resumed(self.barred, start))
        piece = going_on if self.barred is self.piece else self.piece
        if self.has_click and piece is not going_on:
            resumed = going_on.tempos[len(self.barred.tempos) :]
            piece = piece.replace(tempos=(*piece.tempos, *(Tempo(first, t.bpm) for t in resumed)))
        takes = []
        for draft in write(self.barred):
            new = self._on_own_tracks(draft, start, start)
            barred = going_on.replace(meters=going_on.meters + draft.meters)
            own = barred if piece is going_on else piece
            whole = _pedalled(own, barred, new, start, _FOREVER)
            new = _retimed(new, barred, own)
            whole = with_new_notes(whole, new, float(new.start.min(initial=first)))
            whole = _marked(whole, draft, barred, always=bool(draft.sections) or self.has_chart)
            if only_new:
                whole = whole.excerpt(first, whole.end)
                if self.has_click:
                    whole = whole.replace(meters=(self.barred.meters[-1]._replace(start=0.0),))
            takes.append(whole)
        return takes

    def playing(
        self, start: float, end: float, tracks: TrackChoice | None, hand: int | None = None
    ) -> list[int]:
        """Which of the parts are to be written: those named, or those that play about this span."""
        parts, bars = self.barred.parts, self.barred.bars
        if tracks is not None:
            named = set(chosen_tracks(self.barred, tracks))
            chosen = [n for n, part in enumerate(parts) if named & set(part.tracks)]
        else:
            starts = (self.barred.notes + self.barred.drums).start
            reach = NEARBY_BARS * bars.meters[-1].quarters
            earliest = (
                starts[starts < start].max(initial=0) - 2 * reach
                if start == end
                else starts[starts < start].max(initial=start) - reach
            )
            latest = starts[starts >= end].min(initial=end) + reach
            chosen = [
                n
                for n, (*_, notes, _) in enumerate(parts)
                if ((notes.end > earliest) & (notes.start < latest)).any()
            ]
        if hand is None:
            return chosen
        keyboards = [n for n in chosen if parts[n].instrument.has_hands and not parts[n].is_line]
        pitched = [n for n in chosen if parts[n].role != "drums"]
        if chosen := keyboards or [n for n in pitched if round(parts[n].notes.hand.mean()) == hand]:
            return chosen
        raise RitornelloError(
            f"No part of this piece has a {HAND_NAMES[hand]} hand. Leave that "
            "option out, or use add."
        )

    def infilled(
        self,
        write: Callable[[Piece, range, list[int], int | None], list[Draft]],
        from_bar: int,
        to_bar: int,
        hand: str | None,
        tracks: TrackChoice | None,
    ) -> list[Piece]:
        piece, bars, parts = self.piece, self.barred.bars, self.barred.parts
        start, end = bars.span(from_bar, to_bar)
        which = None if hand is None else HAND_NAMES.index(hand)
        chosen = self.playing(start, end, tracks, which)
        if (
            which is None
            and tracks is not None
            and len(named := chosen_tracks(self.barred, tracks)) == 1
        ):
            hands = np.unique(self.barred.notes.hand[self.barred.notes.track == named[0]])
            which = int(hands[0]) if len(hands) == 1 and len(parts[chosen[0]].tracks) > 1 else None
        span = same_moments(self.barred, piece)(np.array([start, end]))
        # A bar line that was found runs through the middle of its chord.
        slack = 0 if self.barred is piece else EARLY
        everything = piece.notes + piece.drums
        goes, own_track = np.zeros(len(everything), bool), None
        for part in (parts[n] for n in chosen):
            mine = np.isin(everything.track, part.tracks) & _within(everything, span - slack)
            if which is not None and part.instrument.has_hands and not part.is_line:
                mine, own_track = _of_hand(piece, everything, mine, part, which)
            goes |= mine
        kept = everything[~goes]
        is_stroke = np.array([track.is_drum for track in piece.tracks])[kept.track]
        piece = piece.replace(notes=kept[~is_stroke], drums=kept[is_stroke])
        if own_track:
            piece = piece.replace(tracks=(*piece.tracks, own_track))
        takes = []
        gap = range(from_bar - bars.first, to_bar - bars.first + 1)
        for draft in write(self.barred, gap, chosen, which):
            new = self._on_own_tracks(draft, start, end)
            if own_track:
                new = new.replace(track=len(piece.tracks) - 1)
            whole = piece if which is not None else _pedalled(piece, self.barred, new, start, end)
            new = _retimed(new, self.barred, self.piece)
            new = new[_within(new, span)]
            new = new.replace(end=np.minimum(new.end, span[1]))
            for part in (parts[n] for n in chosen if parts[n].role != "drums"):
                is_own = np.isin(new.track, part.tracks) | bool(own_track)
                new = new[~is_own] + _clear_of(new[is_own], kept[np.isin(kept.track, part.tracks)])
            whole = with_new_notes(whole, new, *span)
            takes.append(_marked(whole, draft, self.barred, end, always=self.has_chart))
        return takes

    def accompanied(self, write: Callable[[Piece], list[Draft]]) -> list[Piece]:
        """The piece with new parts, which follow its loudness from a little below."""
        lead, piece, takes = self.barred.parts[0].notes, self.piece, []
        for draft in write(self.barred):
            parts = []
            for new, seat in draft.parts:
                share = (
                    1
                    if seat.role in ("drums", "bass") or seat.instrument.family == "voice"
                    else ACCOMPANIMENT_LEVEL
                )
                level = share * np.interp(new.start, lead.start, lead.velocity)
                accents = (0.8 if seat.role == "drums" else 0.4) * (
                    new.velocity - new.velocity.sum() / max(len(new), 1)
                )
                parts.append(NewPart(new.replace(velocity=np.clip(level + accents, 1, 127)), seat))
            tracks, new = with_tracks(piece.tracks, parts)
            moved = same_moments(self.barred, piece)
            pedals = new_pedals(new, tracks, self.barred.bars, draft.pedal)
            pedals = tuple(Pedal._make([*moved(np.array(p[:2])).tolist(), p.track]) for p in pedals)
            whole = piece.replace(tracks=tracks, pedals=tuple(sorted(piece.pedals + pedals)))
            whole = with_new_notes(whole, _retimed(_with_feel(new, lead), self.barred, piece), 0.0)
            takes.append(_marked(whole, draft, self.barred, always=True))
        return takes

    def _on_own_tracks(self, draft: Draft, start: float, end: float) -> Notes:
        """Each part's new notes, as its old ones are in this span or nearest to it."""
        own, joined = {part.name: part.notes for part in self.barred.parts}, Notes()
        for new, seat in draft.parts:
            old = own.get(seat.name, self.barred.notes)
            first, stop = np.searchsorted(old.start, [start, end])
            reach = 0 if stop > first else NEARBY_NOTES
            new = _matched(new, old[max(first - reach, 0) : stop + reach])
            joined += _by_sound(new, old, start) if seat.role == "drums" else new
        return joined


def _of_hand(
    piece: Piece, notes: Notes, mine: Bools, part: Part, hand: int
) -> tuple[Bools, Track | None]:
    """Which of a keyboard's notes are one hand's, and a new track for that hand if it needs one.

    On a shared track the hands are a guess, which new notes would change. On a track of their own
    they are known again, and are then all that the next edit of these bars takes out.
    """
    told = hands_of_tracks(piece.notes, piece.tracks)[notes.track] == hand
    if (mine & told).any() or (
        len(part.tracks) > 1 and told[np.isin(notes.track, part.tracks)].all()
    ):
        return mine & told, None
    is_known = (hands_of_tracks(piece.notes, piece.tracks)[list(part.tracks)] == hand).any()
    old = piece.tracks[part.tracks[0]]
    track = replace(old, name=f"Piano {HAND_NAMES[hand]}", events=())
    return mine & (notes.hand == hand), None if is_known else track


def _marked(
    piece: Piece, draft: Draft, source: Piece, end: float = _FOREVER, *, always: bool
) -> Piece:
    """The piece with the draft's sections and keys, and its chords if the piece states any."""
    moved = (
        same_moments(source, piece)
        if source.meters != piece.meters or source.tempos[:1] != piece.tempos[:1]
        else np.asarray
    )

    def timed(marks: Any) -> Any:
        starts = moved(np.array([mark.start for mark in marks], float)).tolist()
        return tuple(mark._replace(start=start) for mark, start in zip(marks, starts, strict=True))

    symbols, new = piece.chord_symbols, timed(draft.chords)
    if new and (symbols or always):
        old, stop = symbols or timed(source.chords), float(moved(np.array([end]))[0])
        later = [
            s._replace(start=max(s.start, stop)) for s in old[max(int(symbols_at(old, stop)), 0) :]
        ]
        symbols = (
            *(s for s in old if s.start < new[0].start - EPSILON),
            *new,
            *later * (stop < piece.end - EPSILON),
        )
    keys = piece.keys or (KeyChange(0, source.key),) * bool(draft.keys)
    sections = {section.start: section for section in timed(draft.sections) + piece.sections}
    return remembering(piece, source).replace(
        chord_symbols=symbols,
        sections=tuple(sorted(sections.values())),
        keys=keys + timed(draft.keys),
    )


def _within(notes: Notes, span: Floats) -> Bools:
    inside: Bools = (notes.start >= span[0] - EPSILON) & (notes.start < span[1] - EPSILON)
    return inside


def _retimed(new: Notes, source: Piece, target: Piece) -> Notes:
    """New notes on the target's clock. Their own sixteenths decide which beats are not swung."""
    if source is target:
        return new
    return warp_notes(new, same_moments(source.replace(notes=new, drums=Notes()), target))


def _resumed(piece: Piece, start: float) -> tuple[Tempo, ...]:
    """The tempo map, back at the pace of the last bars from `start` if it has just slowed down."""
    pace = piece.usual_bpm((piece.notes + piece.drums)[-NEARBY_NOTES:])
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


def _by_sound(new: Notes, kit: Notes, start: float) -> Notes:
    """A kit may have a track for each drum. A stroke goes where its like is, nearest to `start`."""
    track = new.track.copy()
    for sound in np.intersect1d(new.pitch, kit.pitch):
        like = kit[kit.pitch == sound]
        track[new.pitch == sound] = like.track[np.abs(like.start - start).argmin()]
    return new.replace(track=track)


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
    tracks = sorted({pedal.track for pedal in piece.pedals})
    new = new[np.isin(new.track, tracks)]
    if not len(new):
        return piece
    bars = Bars.covering(source.meters, float(new.end.max()))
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

"""What a full score and its parts share: values, spellings, repeats and headings."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ritornello.music.keys import Key
from ritornello.music.notes import Floats, Notes
from ritornello.music.piece import Piece
from ritornello.render.score import marks
from ritornello.render.score.drums import drum_voices
from ritornello.render.score.heads import exact_heads, is_composed, is_written, tidied_heads
from ritornello.render.score.marks import Mark
from ritornello.render.score.parts import Player, is_exercise, seat_players
from ritornello.render.score.repeats import Folding, find_repeats
from ritornello.render.score.scraps import mend_scraps
from ritornello.render.score.spelling import bar_keys, spell
from ritornello.render.score.tempo import tempo_marks
from ritornello.render.score.timeline import QUARTER, Bar, Timeline
from ritornello.render.score.voices import Voices, in_order, let_go, split_voices, without_fragments


class DraftPart(NamedTuple):
    player: Player
    staves: list[Voices]  # at sounding pitch
    pedals: Floats


class Draft(NamedTuple):
    """All times are ticks on the page, where a repeated passage stands once."""

    piece: Piece
    timeline: Timeline
    keys: list[Key]  # of each bar
    parts: list[DraftPart]
    headings: list[Mark]
    chords: list[Mark]
    phrases: list[int]
    dynamics: list[Mark] | None = None  # if all parts have the same

    @classmethod
    def of(cls, piece: Piece, *, is_score: bool, with_repeats: bool) -> Draft:
        """A piece that `is_score` keeps its values. Any other gets those of a copyist."""
        timeline, parts = Timeline.of(piece), []
        for player in seat_players(piece):
            pedals = marks.pedal_spans(player.pedals, timeline)
            staves = [
                _voices(staff.notes, player, piece, pedals, timeline, is_score)
                for staff in player.staves
            ]
            parts.append(DraftPart(player, staves, pedals))
        keys = bar_keys(piece, timeline)
        pitched = (part for part in parts if not part.player.instrument.is_drum)
        spell(
            [in_order(staff) for part in pitched for staff in part.staves],
            keys,
            piece.chord_symbols,
            timeline,
        )
        headings = [] if is_exercise(piece) else marks.section_marks(piece, timeline)
        headings += tempo_marks(piece, timeline)
        chords = marks.chord_marks(piece, timeline) if _shows_chords(piece) else []
        starts = timeline.ticks([phrase.start for phrase in piece.phrases]) - QUARTER / 10
        draft = cls(piece, timeline, keys, parts, headings, chords, starts.astype(int).tolist())
        draft = draft._folded(with_repeats)
        return draft._with_dynamics() if piece.origin else draft

    def _with_dynamics(self) -> Draft:
        """Composed parts grow and fade together, and a beginner has one level to keep."""
        pitched = (part for part in self.parts if not part.player.instrument.is_drum)
        heads = [head for part in pitched for staff in part.staves for head in in_order(staff)]
        dynamics = marks.dynamic_marks(heads, self.timeline, is_composed=True)
        is_beginner = self.piece.origin.get("difficulty") == "beginner"
        return self._replace(dynamics=dynamics[:1] if is_beginner else dynamics)

    def _folded(self, with_repeats: bool) -> Draft:
        played = self.timeline
        staves = [in_order(staff) for part in self.parts for staff in part.staves]
        sections, tempos = (
            [mark for mark in self.headings if mark.kind == kind] for kind in ("section", "tempo")
        )
        keys = [Mark(b.start, "key", str(k)) for b, k in zip(played.bars, self.keys, strict=True)]
        states, starts = [tempos, self.chords, keys], [mark.tick for mark in sections]
        fold = Folding(find_repeats(staves, states, starts, played) if with_repeats else [])
        last = max((head.end for staff in staves for head in staff), default=0)
        short = played.end - played.upbeat  # the last bar makes up for the upbeat, if it can
        end = short if played.bars[-1].start < last <= short else played.end
        indices, bars = zip(*fold.bars(played, end), strict=True)
        arrivals = [tick for repeat in fold.repeats for tick in (repeat.start, repeat.resumed)]
        chords = [mark for mark in marks.restated(self.chords, arrivals, played) if mark.tick < end]
        parts = [
            DraftPart(
                player,
                [(fold.heads(upper), fold.heads(lower)) for upper, lower in own],
                np.vectorize(fold.moved, otypes=[float])(pedals),
            )
            for player, own, pedals in self.parts
        ]
        return Draft(
            self.piece,
            played.rebarred(bars),
            [self.keys[index] for index in indices],
            parts,
            [_at_its_upbeat(mark, bars) for mark in fold.marks(self.headings)],
            fold.marks(chords),
            [fold.moved(tick) for tick in self.phrases if fold.keeps(tick)],
        )


def _at_its_upbeat(mark: Mark, bars: Sequence[Bar]) -> Mark:
    """A section's label stands over its upbeat, if that is a bar of its own."""
    before = bars[max(bisect_left(bars, mark.tick, key=lambda bar: bar.start) - 1, 0)]
    is_after_upbeat = mark.kind == "section" and before.downbeat < before.start
    return mark._replace(tick=before.start) if is_after_upbeat else mark


def _voices(
    notes: Notes, player: Player, piece: Piece, pedals: Floats, timeline: Timeline, is_score: bool
) -> Voices:
    if player.instrument.is_drum:
        return drum_voices(notes, piece, timeline)
    if is_score and is_written(notes, timeline):
        return split_voices(exact_heads(notes, timeline))
    is_line = player.part.is_line and len(player.staves) == 1
    voices = split_voices(tidied_heads(notes, piece, pedals, timeline, is_line))
    voices = without_fragments(voices, timeline)
    let_go(voices)
    if piece.origin:  # a player's triplet rests are meant, and a model's are slips
        for voice, other in (voices, voices[::-1]):
            mend_scraps(voice, other, timeline, may_move=is_composed(piece))
    return voices


def _shows_chords(piece: Piece) -> bool:
    """Chords that were only the composer's plan stay off an exercise, a hymn and a quartet."""
    is_part_writing = len(piece.parts) > 2 and all(part.is_line for part in piece.parts)
    is_plan = piece.origin and not piece.origin.get("chords")
    return not (is_plan and (is_exercise(piece) or is_part_writing))

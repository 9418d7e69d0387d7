"""Every decision about a score, before any of it is written down."""

from typing import NamedTuple

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.music.keys import Key
from ritornello.music.notes import Floats
from ritornello.music.piece import Piece
from ritornello.render.score import marks
from ritornello.render.score.clefs import Clef, choose_clefs
from ritornello.render.score.drums import drum_voices
from ritornello.render.score.fingers import add_starting_fingers
from ritornello.render.score.heads import Head, exact_heads, is_written, tidied_heads
from ritornello.render.score.lines import Lines, lay_out
from ritornello.render.score.marks import Mark
from ritornello.render.score.parts import Player, StaffPlan, is_exercise, seat_players
from ritornello.render.score.repeats import Folding, find_repeats
from ritornello.render.score.slurs import add_slurs
from ritornello.render.score.spelling import accidentals, bar_keys, spell, transposed
from ritornello.render.score.tempo import tempo_marks
from ritornello.render.score.timeline import Timeline
from ritornello.render.score.voices import Voices, join_voices, let_go, split_voices

_DANCE_NOTES_A_SECOND = 3.3


class Staff(NamedTuple):
    bars: list[Lines]
    clefs: dict[int, Clef]
    signed: set[Head]  # those that show an accidental
    marks: list[Mark]

    @property
    def clef_changes(self) -> dict[int, Clef]:
        """Without the changes that are only octave signs."""
        names = [None, *(clef.name for clef in self.clefs.values())]
        pairs = zip(self.clefs.items(), names, strict=False)
        return {tick: clef for (tick, clef), before in pairs if clef.name != before}


class WrittenPart(NamedTuple):
    """Its heads, keys and chord symbols are at the pitch that the player reads."""

    player: Player
    keys: list[Key]  # of each bar
    staves: list[Staff]


class Score(NamedTuple):
    title: str
    timeline: Timeline
    parts: list[WrittenPart]
    is_extract: bool  # one player's part of a larger score


def notate(piece: Piece, *, part: str | None = None, with_repeats: bool = True) -> Score:
    """The full score, or the named part with the full score's repeats."""
    played = Timeline.of(piece)
    players = seat_players(piece, closed=part is None)
    shown = [player for player in players if part in (None, player.part.name)]
    if not shown:
        names = ", ".join(player.part.name for player in players)
        raise RitornelloError(f'The piece has no part named "{part}". Choose one of {names}.')
    pedals = [marks.pedal_spans(player.pedals, played) for player in players]
    voices = [
        [_voices(staff, player, piece, spans, played) for staff in player.staves]
        for player, spans in zip(players, pedals, strict=True)
    ]
    staves = [[_in_order(staff) for staff in own] for own in voices]
    keys = bar_keys(piece, played)
    pitched = (own for p, own in zip(players, staves, strict=True) if not p.instrument.is_drum)
    spell([staff for own in pitched for staff in own], keys, played)

    tempos, chords = tempo_marks(piece, played), marks.chord_marks(piece, played)
    chords = chords if _shows_chords(piece) else []
    sections = [] if is_exercise(piece) else marks.section_marks(piece, played)
    every_staff = [staff for own in staves for staff in own]
    signatures = [
        Mark(bar.start, "key", str(key)) for bar, key in zip(played.bars, keys, strict=True)
    ]
    states = [[mark for mark in tempos if mark.kind == "tempo"], chords, signatures]
    starts = [mark.tick for mark in sections]
    folding = Folding(find_repeats(every_staff, states, starts, played) if with_repeats else [])
    last = max((head.end for staff in every_staff for head in staff), default=0)
    short = played.end - played.upbeat  # the last bar makes up for the upbeat, if it can
    bars = folding.bars(played, short if played.bars[-1].start < last <= short else played.end)
    timeline, keys = played.rebarred([bar for _, bar in bars]), [keys[index] for index, _ in bars]
    chords = folding.marks(
        marks.restated(chords, [t for r in folding.repeats for t in (r.start, r.resumed)], played)
    )
    phrases = [
        folding.moved(tick - 0.1 * played.bars[0].beat)
        for tick in played.ticks([phrase.start for phrase in piece.phrases]).tolist()
        if folding.keeps(tick)
    ]

    parts = []
    for player, own, spans in zip(players, voices, pedals, strict=True):
        if any(player is other for other in shown):
            own = [(folding.heads(upper), folding.heads(lower)) for upper, lower in own]
            spans = np.array([[*map(folding.moved, span)] for span in spans.tolist()]).reshape(
                -1, 2
            )
            parts.append(written := _written(player, own, keys, timeline))
            _add_expression(written, own, spans, phrases, piece, timeline)
    parts[0].staves[0].marks.extend(folding.marks(sections + tempos))
    if reader := _chord_reader(parts):
        fifths = [own.sharps - key.sharps for own, key in zip(reader.keys, keys, strict=True)]
        reader.staves[0].marks.extend(
            marks.transposed_chord(mark, fifths[timeline.bar_of(mark.tick)])
            for mark in chords
            if mark.tick < timeline.end
        )
    is_extract = len(shown) < len(players)
    title = " – ".join(filter(None, [piece.title, shown[0].name * is_extract]))  # noqa: RUF001
    return Score(title, timeline, parts, is_extract)


def _voices(
    staff: StaffPlan, player: Player, piece: Piece, pedals: Floats, timeline: Timeline
) -> Voices:
    """A score that was read keeps its values. Any other notes get those that a copyist writes."""
    if player.instrument.is_drum:
        return drum_voices(staff.voices[0], piece, timeline)
    is_score = piece.true_bars and not piece.origin
    is_exact = is_score and all(is_written(notes, timeline) for notes in staff.voices)
    is_line = player.is_shared or (player.part.is_line and len(player.staves) == 1)
    heads = [
        exact_heads(notes, timeline)
        if is_exact
        else tidied_heads(notes, piece, pedals, timeline, is_line)
        for notes in staff.voices
    ]
    voices = (heads[0], heads[1]) if player.is_shared else split_voices(heads[0])
    if not is_exact:
        for together in [(voice,) for voice in voices] if player.is_shared else [voices]:
            let_go(together)
    return voices


def _in_order(voices: Voices) -> list[Head]:
    return sorted(voices[0] + voices[1], key=lambda head: (head.start, head.pitch))


def _written(
    player: Player, voices: list[Voices], concert: list[Key], timeline: Timeline
) -> WrittenPart:
    up, is_drum = player.instrument.transposition, player.instrument.is_drum
    keys = [Key() if is_drum else transposed(key, up) for key in concert]
    staves = []
    for plan, own in zip(player.staves, voices, strict=True):
        heads = _in_order(own)
        struck: list[list[Head]] = [[] for _ in timeline.bars]
        for head, bar in zip(heads, timeline.bar_of([head.start for head in heads]), strict=True):
            for one in (*head.graces, head):
                one.pitch += up
                one.fifths += keys[bar].sharps - concert[bar].sharps
                one.fifths += 12 * (one.fifths < -15) - 12 * (one.fifths > 19)  # no triple signs
                struck[bar].append(one)
        bars = lay_out(
            own if player.is_shared or is_drum else join_voices(*own, timeline), timeline
        )
        signed = set() if is_drum else accidentals(struck, keys, timeline)
        staves.append(Staff(bars, choose_clefs(bars, timeline, plan.clefs), signed, []))
    return WrittenPart(player, keys, staves)


def _add_expression(
    part: WrittenPart,
    voices: list[Voices],
    pedals: Floats,
    phrases: list[int],
    piece: Piece,
    timeline: Timeline,
) -> None:
    """Dynamics, slurs, pedal and fingers. Hymns and dance tunes are printed without them."""
    player, heads = part.player, [_in_order(own) for own in voices]
    if is_exercise(piece) and player.instrument.has_hands:
        for staff, own in zip(player.staves, heads, strict=True):
            add_starting_fingers(own, int(staff.clefs[0].sign == "F"), part.keys[0])
    is_tune = len(piece.parts) == 1 and player.part.is_line and len(heads) == 1
    if player.is_shared or (is_tune and len(piece.notes) > _DANCE_NOTES_A_SECOND * piece.seconds):
        return
    together = [head for own in heads for head in own]
    part.staves[0].marks.extend(marks.dynamic_marks(together, timeline))
    part.staves[-1].marks.extend(marks.pedal_marks(pedals, together, timeline))
    if player.part.role in ("tune", "solo", "inner"):
        add_slurs(part.staves[0].bars, phrases, player.instrument, timeline)


def _shows_chords(piece: Piece) -> bool:
    """Chords that were only the composer's plan stay off an exercise, a hymn and a quartet."""
    is_part_writing = len(piece.parts) > 2 and all(part.is_line for part in piece.parts)
    is_plan = piece.origin and not piece.origin.get("chords")
    return not (is_plan and (is_exercise(piece) or is_part_writing))


def _chord_reader(parts: list[WrittenPart]) -> WrittenPart | None:
    """The top part that is in the concert key, or else the top one that has pitches."""
    pitched = [part for part in parts if not part.player.instrument.is_drum]
    return min(pitched, key=lambda p: p.player.instrument.transposition % 12 > 0, default=None)

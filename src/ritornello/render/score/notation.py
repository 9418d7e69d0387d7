"""A full score or one part, symbol by symbol, before any of it is written down."""

import re
from dataclasses import replace
from typing import NamedTuple

from ritornello.music.instruments import CHOIR
from ritornello.music.keys import Key
from ritornello.music.piece import Piece
from ritornello.render.score import marks
from ritornello.render.score.clefs import BASS, TREBLE, Clef, choose_clefs
from ritornello.render.score.draft import Draft, DraftPart
from ritornello.render.score.fingers import add_starting_fingers
from ritornello.render.score.heads import Head
from ritornello.render.score.lines import Lines, lay_out
from ritornello.render.score.marks import Mark
from ritornello.render.score.parts import Player, is_exercise
from ritornello.render.score.slurs import add_slurs
from ritornello.render.score.spelling import accidentals, transposed
from ritornello.render.score.timeline import Timeline
from ritornello.render.score.voices import in_order, join_voices

_FIDDLE_TUNES = ("jig", "reel", "hornpipe")
_DANCE_NOTES_A_SECOND = 2.6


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


def notate(draft: Draft, part: str | None = None) -> Score:
    """The full score, or the part of this name."""
    chosen = [own for own in draft.parts if part in (None, own.player.part.name)]
    parts = [_written(own, draft) for own in _in_short_score(chosen)]
    is_hymn = parts[0].player.is_shared
    parts[0].staves[0].marks.extend(
        m for m in draft.headings if not (is_hymn and m.kind == "section")
    )
    pitched = [own for own in parts if not own.player.instrument.is_drum]
    # Chord symbols stand over the top part that is in the concert key, if there is one.
    for reader in sorted(pitched, key=lambda own: own.player.instrument.transposition % 12 > 0)[:1]:
        for mark in draft.chords:
            bar = int(draft.timeline.bar_of(mark.tick))
            fifths = reader.keys[bar].sharps - draft.keys[bar].sharps
            reader.staves[0].marks.append(marks.transposed_chord(mark, fifths))
    is_extract = len(chosen) < len(draft.parts)
    words = [_title(draft.piece), chosen[0].player.name * is_extract]
    return Score(" \N{EN DASH} ".join(filter(None, words)), draft.timeline, parts, is_extract)


def _title(piece: Piece) -> str:
    """A file's name has underscores for spaces, and a composed title has b and # for signs."""
    title = piece.title.replace("_", " ") if piece.title == piece.file_name else piece.title
    for sign, letter in ("♭b", "♯#") if piece.origin else ():
        title = re.sub(rf"(?<= in [A-G]){letter}(?= |$)", sign, title)
    return title


def _in_short_score(parts: list[DraftPart]) -> list[DraftPart]:
    """Four singers share two staves, as in a hymn book."""
    if len(parts) != len(CHOIR) or not all(part.player.sings for part in parts):
        return parts
    soprano, alto, tenor, bass = sorted(parts, key=lambda part: part.player.voice_order)
    pairs = ("Soprano Alto", soprano, alto, TREBLE), ("Tenor Bass", tenor, bass, BASS)
    return [
        upper._replace(
            player=upper.player._replace(
                name=name, staves=(upper.player.staves[0]._replace(clefs=(clef,)),), is_shared=True
            ),
            staves=[(in_order(upper.staves[0]), in_order(lower.staves[0]))],
        )
        for name, upper, lower, clef in pairs
    ]


def _written(part: DraftPart, draft: Draft) -> WrittenPart:
    player, timeline = part.player, draft.timeline
    up, is_drum = player.instrument.transposition, player.instrument.is_drum
    keys = [Key() if is_drum else transposed(key, up) for key in draft.keys]

    def as_read(head: Head, bar: int) -> Head:
        fifths = head.fifths + keys[bar].sharps - draft.keys[bar].sharps
        fifths += 12 * (fifths < -15) - 12 * (fifths > 19)  # no triple signs
        graces = [as_read(grace, bar) for grace in head.graces]
        return replace(head, pitch=head.pitch + up, fifths=fifths, graces=graces)

    staves, heads = [], []
    for plan, sounding in zip(player.staves, part.staves, strict=True):
        upper, lower = (
            list(
                map(
                    as_read,
                    voice,
                    timeline.bar_of([head.start for head in voice]).tolist(),
                    strict=True,
                )
            )
            for voice in sounding
        )
        heads.append(own := in_order((upper, lower)))
        if is_exercise(draft.piece) and player.instrument.has_hands:
            add_starting_fingers(own, int(plan.clefs[0] == BASS), keys[0])
        is_kept = player.is_shared or is_drum
        bars = lay_out((upper, lower) if is_kept else join_voices(upper, lower, timeline), timeline)
        signed = set() if is_drum else accidentals(own, keys, timeline)
        staves.append(Staff(bars, choose_clefs(bars, timeline, plan.clefs), signed, []))
    if not (player.is_shared or _is_dance_tune(draft)):  # those are printed plain
        together = [head for own in heads for head in own]
        own_dynamics = (
            marks.dynamic_marks(together, timeline, is_composed=False)
            if draft.dynamics is None
            else marks.on_entries(draft.dynamics, together)
        )
        staves[0].marks.extend(own_dynamics)
        staves[-1].marks.extend(marks.pedal_marks(part.pedals, together, timeline))
        if player.part.role in ("tune", "solo", "inner"):
            add_slurs(staves[0].bars, draft.phrases, player.instrument, timeline)
    return WrittenPart(player, keys, staves)


def _is_dance_tune(draft: Draft) -> bool:
    (player, staves, _), *others = draft.parts
    is_quick = len(draft.piece.notes) > _DANCE_NOTES_A_SECOND * draft.piece.seconds
    is_alone = player.part.is_line and len(staves) == 1 and not others
    return (is_quick and is_alone) or draft.piece.origin.get("style") in _FIDDLE_TUNES

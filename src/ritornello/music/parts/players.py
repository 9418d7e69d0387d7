"""Join the tracks that one player plays: two hands, or a violin's bowed and plucked notes."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import reduce
from operator import add

import numpy as np

from ritornello.music.parts.strand import MELODY_WORDS, Strand
from ritornello.music.parts.tune import tunefulness
from ritornello.music.tracks import Track

_HAND_WORDS = (
    r"right|left|[rl] ?h|upper|lower|up|down|top|bottom|treble|bass (?:clef|staff)"
    r"|rechte?s?|linke?s?|droite|gauche|destra|sinistra|derecha|izquierda|pedal\w*"
)
KEYBOARD_WORDS = r"piano\w*|fortepian\w*|klavier|organ\w*|orgel|harpsichord|keys|keyboard"
_PLAYER_WORDS = f"{_HAND_WORDS}|{KEYBOARD_WORDS}"
_PLAYING_STYLE = re.compile(r" ?\b(?:pizz|pizzicato|arco|tremolo|muted|con sord\w*)\b")
_ACOUSTIC_PIANOS = range(4)
_FEW_NOTES = 0.02
_MOST_STAVES = 4
_MIDDLE_C = 60
_SINGERS_RESTS = 0.12


def join_players(strands: Sequence[Strand], tracks: Sequence[Track]) -> list[Strand]:
    """One strand for each player, from one for each track."""
    players: defaultdict[Hashable, list[Strand]] = defaultdict(list)
    for strand in strands:
        players[_player(strand, strands)].append(strand)
    joined = []
    for group in players.values():
        apart = _not_the_keyboard(group, tracks) if group[0].instrument.has_hands else []
        joined += apart
        if rest := [strand for strand in group if strand not in apart]:
            joined.append(_joined(rest))
    return joined


def _player(strand: Strand, strands: Sequence[Strand]) -> Hashable:
    """A key that is the same for tracks that may have one player."""
    instrument = strand.instrument
    if instrument.has_hands:
        program = 0 if instrument.program in _ACOUSTIC_PIANOS else instrument.program
        return program, strand.says("se[ck]ond[oa]|sec")  # a duet has two players
    if instrument.can_solo and strand.says(_HAND_WORDS) and len(strands) <= 3:
        return instrument
    plain = _PLAYING_STYLE.sub("", strand.words)
    if plain and plain != strand.words:
        return next((other for other in strands if other.words == plain), plain)
    return strand


def _not_the_keyboard(group: Sequence[Strand], tracks: Sequence[Track]) -> list[Strand]:
    """Those of a keyboard's tracks that are lines of their own, which only have its sound."""
    named = [s for s in group if s.says(MELODY_WORDS) and not s.says(_HAND_WORDS)]
    if len(group) == 1 or group[0].instrument.family != "keyboard":
        return named
    hands = [s for s in group if s.says(_HAND_WORDS)]
    # Voices that are drawn out of the hands onto tracks of their own stay on the hands' channel.
    channels = {tracks[s.track].address for s in hands}
    if named and not hands and any(s.says(KEYBOARD_WORDS) for s in group):
        # The names tell the parts apart, as in "Melody", "Fills" and "Piano".
        return [s for s in group if s in named or (s.name and not s.says(KEYBOARD_WORDS))]
    total = sum(len(s.notes) for s in group)
    scores = dict(zip(group, tunefulness(group), strict=True))
    best = max(group, key=scores.__getitem__)
    sings = best.is_mostly_line and any(_accompanies(s, best) for s in group if s is not best)
    rest = [s for s in group if s not in named]
    lines = [
        s
        for s in rest
        if (s.is_line or (s is best and sings))
        and not s.says(_PLAYER_WORDS)
        and tracks[s.track].address not in channels
        and len(s.notes) > _FEW_NOTES * total
    ]
    keyboard = [s for s in rest if s not in lines]
    if not keyboard:
        return named + lines if len(group) > 2 or named else []
    if len(keyboard) > _MOST_STAVES and len({tracks[s.track].address for s in keyboard}) > 2:
        # A whole band that was saved without its sounds.
        return [s for s in group if s in named or not s.says(_PLAYER_WORDS)]
    if len(keyboard) == 1 and lines and not all(_accompanies(keyboard[0], s) for s in lines):
        # The other hand is the bass under it, or else the line that is least like a tune.
        lowest = min(lines, key=lambda s: s.pitch)
        under = lowest.pitch < keyboard[0].pitch - 5 and keyboard[0].pitch > _MIDDLE_C - 3
        lines.remove(lowest if under else min(lines, key=scores.__getitem__))
    return named + lines


def _accompanies(strand: Strand, line: Strand) -> bool:
    """Whether it is a whole keyboard part beside this line, and not the line's other hand.

    It has a bass, and either reaches up into the line's register or plays on through its rests.
    """
    low, high = np.quantile(strand.notes.pitch, [0.1, 0.9])
    if low >= _MIDDLE_C - 3 or line.pitch <= low:
        return False
    alone = np.mean(~np.isin(strand.spans, line.spans))
    return bool((high > _MIDDLE_C + 3 and line.pitch < high + 3) or alone > _SINGERS_RESTS)


def _joined(group: Sequence[Strand]) -> Strand:
    if len(group) == 1:
        return group[0]
    main = max(group, key=lambda s: (not _PLAYING_STYLE.search(s.words), len(s.notes)))
    name = "" if main.instrument.can_solo else main.name
    return Strand(name, main.instrument, reduce(add, (strand.notes for strand in group)))

"""Tempo words and metronome marks."""

from bisect import bisect

import numpy as np

from ritornello.music.paths import cheapest_path
from ritornello.music.piece import Piece
from ritornello.music.swing import STRAIGHT
from ritornello.render.score.marks import Mark
from ritornello.render.score.timeline import Timeline

_NEW_TEMPO = 1.2  # the log of the tempo, summed over bars, that a new mark must account for
_SLOWING = 0.85
# Each word, and the beats a minute at which the next takes over.
_WORDS = {"Largo": 54, "Adagio": 70, "Andante": 92, "Moderato": 112, "Allegro": 168, "Presto": 1e9}
_BAND_WORDS = {"Slowly": 80, "Moderately": 126, "Brightly": 160, "Fast": 1e9}
_SWING_WORDS = {"Slow Swing": 96, "Medium Swing": 176, "Fast Swing": 1e9}
_DANCES = ("jig", "reel", "hornpipe", "polka", "waltz", "march")
_PLAIN_BEATS = {0.5: "♪", 0.75: "♪.", 1: "♩", 1.5: "♩."}


def tempo_marks(piece: Piece, timeline: Timeline) -> list[Mark]:
    """A word and a count of felt beats for each lasting tempo. Rubato is left to the player."""
    edges = timeline.quarters([*(bar.start for bar in timeline.bars), timeline.end])
    bpm = 60 * np.diff(edges) / np.diff(piece.quarters_to_seconds(edges))
    if timeline.upbeat and len(bpm) > 1:
        bpm[0] = bpm[1]  # a pickup may hold the silence before a recording
    levels = np.linspace(np.log(bpm.min()), np.log(bpm.max()), 24)
    path = cheapest_path(np.minimum(np.abs(np.log(bpm)[:, None] - levels), 0.4), _NEW_TEMPO)
    firsts = np.flatnonzero(np.diff(path, prepend=-1))
    marks = []
    for first, tempos in zip(firsts, np.split(bpm, firsts[1:]), strict=True):
        bar = timeline.bars[first]
        beat = bar.meter.beat if bar.meter.beat in (0.5, 0.75, 1.5, 2, 3) else 1.0
        count = max(round(np.median(tempos) / beat), 1)
        # Three quick eighths are felt as one beat, and a long beat's quarters are felt too.
        felt = count / 2 if beat == 0.5 else count * beat**0.5 if beat >= 2 else count
        marks.append(Mark(bar.start, "tempo", _word(piece, felt), beat, count))
    usual = marks[-1].per_minute * marks[-1].beat
    if len(bpm) > firsts[-1] + 4 and bpm[-1] < _SLOWING * usual and bpm[-2] < 0.99 * usual:
        marks.append(Mark(timeline.bars[-2].start, "words", "rit."))
    return marks


def _word(piece: Piece, count: float) -> str:
    is_swung = piece.swing != STRAIGHT
    if (style := piece.origin.get("style")) in _DANCES:
        return str(style).title() + ", Swing" * is_swung
    words = _SWING_WORDS if is_swung else _BAND_WORDS if len(piece.drums) else _WORDS
    return list(words)[min(bisect(list(words.values()), count), len(words) - 1)]


def in_plain_text(mark: Mark) -> str:
    """A tempo in signs that every font has; many SVG viewers ignore embedded fonts."""
    beat = 1 if mark.beat >= 2 else mark.beat
    return f"{mark.text}  {_PLAIN_BEATS[beat]} = {round(mark.per_minute * mark.beat / beat)}"

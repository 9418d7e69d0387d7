"""Named accompaniments: a figure, written once, and moved onto each chord.

A figure gives each beat's steps, with | between beats: 1 is the chord's bass, and 3, 5, 8 and t
its third, fifth, octave and tenth; > leads to the next bass; l, m and h are the low, middle and
high notes of a close chord, and c is all of it; - holds on, and . is a rest.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ritornello.models.theme.encoding.events import in_order, sounding_events
from ritornello.models.theme.encoding.grid import LONGEST, REST, Table
from ritornello.models.theme.encoding.tables import BAR, CHORD, EVENT, NO_EVENTS, SETTING, Stream
from ritornello.models.theme.generation.brief import Brief, Voice
from ritornello.models.theme.generation.difficulty import grid_of
from ritornello.music.chords import Chord
from ritornello.music.notes import LEFT, LOWEST_KEY, RIGHT


class Figures(NamedTuple):
    bass: str  # the left hand, or a bass
    chords: str  # the right hand
    alone: str  # the left hand, when the right has the tune


class Texture(NamedTuple):
    duple: Figures
    triple: Figures
    compound: Figures
    tempos: tuple[int, int]
    meter: str = "4/4"
    pedal: float = 0.0
    swing: float = 0.5
    has_bass_line: bool = True
    syncopation: float = 0.0  # of a new tune over it


def _left(figure: str, chords: str = ".") -> Figures:
    return Figures(figure, chords, figure)


_OOM_PAH_PAH = Figures("1|.|.|5|.|.", ".|c|c", "1|c|c|5|c|c")
_BLOCK = Figures("1|-|-|-", "c|-|-|-", "c|-|-|-")
_LILT = Figures("1 - .|5 - .", ". c c", "1 c c|5 c c")
TEXTURES = {
    "ballad": Texture(
        _left("1 5|8 5|t 5|8 5", "c|-|c|-"),
        _left("1 5|8 t|8 5", "c|-|-"),
        _left("1 5 8|t 8 5", "c"),
        (60, 80),
        pedal=0.9,
        has_bass_line=False,
        syncopation=0.4,
    ),
    "pop": Texture(
        Figures("1 -|- 1|1 -|- 1", "c|c|c|c", "1 -|- 5|8 -|5 -"),
        Figures("1 -|- 1|1 -", "c|c|c", "1 -|- 5|8 -"),
        Figures("1 - 1|1 - 1", "c c c", "1 - 5|8 - 5"),
        (88, 124),
        pedal=0.4,
        syncopation=0.7,
    ),
    "waltz": Texture(
        Figures("1|.|.|.", ".|c|c|c", "1|c|c|c"), _OOM_PAH_PAH, _LILT, (120, 168), "3/4", 0.5
    ),
    "stride": Texture(Figures("1|.|5|.", ".|c .", "1|c .|5|c ."), _OOM_PAH_PAH, _LILT, (120, 170)),
    "ragtime": Texture(
        Figures("1 .|5 .", ". c", "1 c|5 c|1 c|c 5|1 c|5 c|1 c|1 >"),
        _OOM_PAH_PAH,
        _LILT,
        (72, 88),
        "2/4",
        syncopation=1,
    ),
    "nocturne": Texture(
        _left("1 5 8|t 8 5", "c|-"),
        _left("1 5|t 8|t 5", "c|-|-"),
        _left("1 5 8|t 8 5", "c"),
        (60, 76),
        pedal=0.9,
        has_bass_line=False,
    ),
    "alberti": Texture(
        _left("l h|m h"), _left("l h|m h|m h"), _left("l m h"), (100, 144), has_bass_line=False
    ),
    "swing": Texture(
        Figures("1|3|5|>", "c -|- c|.|.|.|c .|. c|-", "1|3|5|>"),
        Figures("1|5|>", "c -|. c|-", "1|5|>"),
        Figures("1|3|5|>", "c - -|. . c", "1|3|5|>"),
        (116, 160),
        swing=0.64,
        syncopation=0.5,
    ),
    "bossa-nova": Texture(
        Figures("1 -|- 1|5 -|- 5", "c -|. c|- .|c -|. .|c -|. c|- .", "1 -|c -|5 c|- 5"),
        Figures("1 -|- 1|5 -", "c -|. c|- .", "1 -|c -|5 c"),
        Figures("1 - 1|5 - 5", "c - c|. c -", "1 - c|5 c -"),
        (116, 140),
        syncopation=0.8,
    ),
    "block": Texture(_BLOCK, _BLOCK, _BLOCK, (60, 132), pedal=0.5),
}
_BASS_NOTES, _CLOSE_BASS = (36, 47), (45, 56)
_RIGHT_CHORDS, _LEFT_CHORDS = (55, 74), (48, 65)
_LEVEL, _LOWEST_CEILING = 17, 68


def has_figure(texture: str, voice: Voice, voices: Sequence[Voice]) -> bool:
    """The first part that plays chords has one, and a bass does if the texture has a
    line for it."""
    chordal = next((other for other in voices if other.seat.role == "chords"), None)
    is_bass = voice.seat.role == "bass" and TEXTURES[texture].has_bass_line
    return chordal is not None and (voice is chordal or is_bass)


def figure_events(
    texture: str, voice: Voice, voices: Sequence[Voice], tune: Stream | None, brief: Brief
) -> Table:
    seat, stream = voice.seat, voice.stream
    has_bass = any(o.seat.role == "bass" and has_figure(texture, o, voices) for o in voices)
    if seat.role == "bass":
        hands = {"bass": RIGHT}
    elif sum(other.seat.name == seat.name for other in voices) > 1:
        hands = {"alone": LEFT}
    else:
        hands = {"chords": RIGHT} | ({} if has_bass else {"bass": LEFT})
    rows, player = [], None
    for layer, hand in hands.items():
        player = _Player(voice, tune, layer, player.voicings if player else {})
        steps = list(_steps(TEXTURES[texture], layer, stream, brief))
        for (time, step), (end, _) in pairwise([*steps, (brief.end, ".")]):
            is_strong = time in stream.bars[:, BAR.line]
            keys = player.keys(step, time, end)
            length = min(end - time, LONGEST)
            rows += [
                (time, key, length, hand, _LEVEL + is_strong - (step == "c"), 0) for key in keys
            ]
    return in_order(np.array(rows, np.int32).reshape(-1, len(EVENT)).T)


def _steps(texture: Texture, layer: str, stream: Stream, brief: Brief) -> Iterator[tuple[int, str]]:
    """When the hand strikes or lets go, and what. A new chord begins on its bass."""
    changes, grid = stream.chords[1:-1, CHORD.start], grid_of(brief, stream.bars[-3])
    stop, held, count = brief.end if brief.closing is None else brief.closing, ".", 0
    figure = ["."]
    for bar, following in pairwise(stream.bars[:-1]):
        line, end, beat = bar[BAR.line], following[BAR.line], bar[BAR.beat]
        if line < brief.start or line > stop or bar[BAR.onsets] == 0:
            continue
        beats = -(-(end - line) // beat)
        figures = (
            texture.compound if beat % 9 == 0 else texture.duple if beats % 3 else texture.triple
        )
        figure = getattr(figures, layer).split("|")
        # A longer figure runs on, unless it is two bars of the bass's and the chord is new.
        if (
            len(figure) <= beats
            or len(figure) % beats
            or (layer != "chords" and line in changes and len(figure) <= 2 * beats)
        ):
            count = 0
        struck: dict[int, str] = {}
        for n in range(beats):
            steps = figure[(count + n) % len(figure)].split()
            struck |= {
                line + n * beat + k * beat // len(steps): step for k, step in enumerate(steps)
            }
        count += beats
        opening = figure[0].split()[0]
        for time in sorted({*struck, *changes[(changes >= line) & (changes < end)].tolist()}):
            step = struck.get(time, "-")
            if time in changes or time == line:
                step = (held if step == "-" else step) if layer == "chords" else opening
                step = opening if step == "-" else step
            if step != "-" and time < stop and (time - line) % grid == 0:
                held = step
                yield int(time), step
    if brief.closing is not None:
        yield brief.closing, "c" if layer == "chords" else "1" if layer == "bass" else "o"


class _Player:
    """Finds the keys for each step, near those of the step before and under the tune."""

    def __init__(
        self, voice: Voice, tune: Stream | None, layer: str, above: dict[int, list[int]]
    ) -> None:
        """`above` has what the other hand plays during each chord."""
        self.above, self.shares_keys = above, layer == "alone"
        self.stream, self.instrument = voice.stream, voice.seat.instrument
        self.tune = NO_EVENTS if tune is None else sounding_events(tune.events)
        self.tonic = int(voice.stream.setting[SETTING.tonic]) + LOWEST_KEY
        self.window = _LEFT_CHORDS if self.shares_keys else _RIGHT_CHORDS
        self.centre = sum(self.window) / 2
        self.lowest = max(
            _BASS_NOTES[0] - 7 * (self.instrument.family == "bass"), self.instrument.low
        )
        self.voicings: dict[int, list[int]] = {}

    def keys(self, step: str, time: int, end: int) -> list[int]:
        row, after = np.searchsorted(self.stream.chords[:, CHORD.start], [time, end], "right") - 1
        chord = self._chord(row)
        if step == "." or chord is None:
            return []
        bass = self.lowest + (chord.bass - self.lowest) % 12
        upper = sorted({(c - bass) % 12 for c in chord.triad.pitch_classes} - {0})
        third, fifth = bass + upper[0], bass + upper[-1]
        above = {"3": third, "t": third, "5": fifth}
        if step == "c":
            pitches = self.voicings.get(row) or self.voicings.setdefault(
                row, self._voicing(chord, row)
            )
        elif step in "lmh":
            low = _CLOSE_BASS[0] + (chord.bass - _CLOSE_BASS[0]) % 12
            low -= 12 * (low + 7 >= self._ceiling(row))
            close = sorted({(c - low) % 12 for c in chord.pitch_classes} - {0}) or [12]
            pitches = [low + {"l": 0, "m": close[0], "h": close[-1]}[step]]
        elif step == ">":
            goal = self.lowest + ((self._chord(after) or chord).bass - self.lowest) % 12
            pitches = [goal - 1 if goal > self.lowest else goal + 2]
        elif step in above:
            pitch = above[step]
            pitches = [pitch + 12 if step == "t" and pitch + 12 < self._ceiling(row) else pitch]
        else:
            octave = bass + 12 if bass + 12 < self._ceiling(row) else third
            pitches = {"1": [bass], "8": [octave], "o": [bass, bass + 12]}[step]
        low, high = self.instrument.low, self.instrument.high
        pitches = [
            p + 12 * (max(low - p + 11, 0) // 12 - max(p - high + 11, 0) // 12) for p in pitches
        ]
        return [pitch - LOWEST_KEY for pitch in pitches if low <= pitch <= high]

    def _chord(self, row: int) -> Chord | None:
        _, root, tones, bass, _ = self.stream.chords[row].tolist()
        return Chord(root, tones, bass).transposed(self.tonic) if root >= 0 else None

    def _ceiling(self, row: int) -> int:
        """The lowest pitch of the tune, or of the other hand, during a chord."""
        start, end = self.stream.chords[row : row + 2, CHORD.start]
        first, stop = np.searchsorted(self.tune[EVENT.time], [start + 1, end])
        lowest = int(self.tune[EVENT.key, max(first - 1, 0) : stop].min(initial=REST)) + LOWEST_KEY
        return min(
            [lowest if self.shares_keys else max(lowest, _LOWEST_CEILING), *self.above.get(row, [])]
        )

    def _voicing(self, chord: Chord, row: int) -> list[int]:
        """A close chord of three or four notes. A rich one does without its root and fifth."""
        classes = list(chord.pitch_classes)
        for spare in (chord.root, (chord.root + 7) % 12):
            if len(classes) > 4 and spare in classes:
                classes.remove(spare)
        low, high = self.window[0], min(self.window[1], self._ceiling(row) - 1)
        options = [
            sorted(at + (c - at) % 12 for c in classes[:4]) for at in range(low - 5, low + 14)
        ]

        def price(pitches: list[int]) -> float:
            rubs = np.count_nonzero(np.diff(pitches) == 1)
            outside = max(pitches[-1] - high, 0) + max(low - pitches[0], 0)
            return float(abs(np.mean(pitches) - self.centre) + 3 * outside + 4 * rubs)

        best = min(options, key=price)
        self.centre = 0.7 * float(np.mean(best)) + 0.15 * sum(self.window)
        return best

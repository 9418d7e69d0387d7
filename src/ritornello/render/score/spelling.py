"""Key signatures, and which name each key of the piano goes by.

Names lie on the line of fifths (... B flat, F, C, G ... F sharp ...). A note takes the name nearest
to those around it, leaning towards a sharp when it rises by a semitone and a flat when it falls.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ritornello.music.chords import Chord, ChordSymbol
from ritornello.music.keys import MAJOR_SCALE, Key
from ritornello.music.notes import Floats, Ints
from ritornello.music.paths import cheapest_path
from ritornello.music.piece import Piece
from ritornello.render.score.heads import Head
from ritornello.render.score.timeline import QUARTER, Timeline

_SIGNATURES = np.arange(-6, 7)
_SCALES = np.array([np.isin((np.arange(12) - 7 * n) % 12, MAJOR_SCALE) for n in _SIGNATURES])
_NEW_SIGNATURE = 3.0  # bars' worth of nothing but accidentals
_HOME_BONUS = 0.07
_DEFAULT_MISFIT = 0.05
_CONTEXT_NOTES = 12
_KEY_PULL = 0.3
_CHORD_PULL = 0.25
_LEADING = 2.0
_DOUBLE_SIGN = 1.5
_THIRDS = {3: -3, 4: 4}  # from semitones to fifths


def bar_keys(piece: Piece, timeline: Timeline) -> list[Key]:
    """Each bar's key: the file's own, unless it has none or only a sequencer's default C major."""
    notes = piece.notes
    if not len(notes):
        return [Key()] * len(timeline.bars)
    counts = np.zeros((len(timeline.bars), 12))
    np.add.at(counts, (timeline.bar_of(timeline.ticks(notes.start)), notes.pitch % 12), 1)
    foreign = counts @ ~_SCALES.T / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    home = piece.key
    overall = foreign.mean(axis=0)
    is_default = not piece.origin and all(change.key == Key() for change in piece.keys)
    if piece.keys and not (is_default and overall[6] - overall.min() > _DEFAULT_MISFIT):
        changes = timeline.ticks([change.start for change in piece.keys])
        middles = [(bar.start + bar.end) / 2 for bar in timeline.bars]
        stated = [piece.keys[max(i - 1, 0)].key for i in np.searchsorted(changes, middles)]
        return [home if key.sharps == home.sharps else key for key in stated]
    costs = foreign - _HOME_BONUS * (home.sharps == _SIGNATURES) + 1e-4 * np.abs(_SIGNATURES)
    found = _SIGNATURES[cheapest_path(costs, _NEW_SIGNATURE)].tolist()
    return [home if sharps == home.sharps else Key(sharps) for sharps in found]


def spell(
    staves: list[list[Head]], keys: list[Key], symbols: Sequence[ChordSymbol], timeline: Timeline
) -> None:
    """Name every head, grace notes included."""
    staves = [[one for head in staff for one in (*head.graces, head)] for staff in staves]
    heads = [head for staff in staves for head in staff]
    if not heads:
        return
    order = np.argsort([head.start for head in heads], kind="stable")
    lean = np.concatenate([_leanings(staff) for staff in staves])[order]
    pitch, start = np.array([(head.pitch, head.start) for head in heads])[order].T
    sharps, minor = np.array([(key.sharps, key.minor) for key in keys])[timeline.bar_of(start)].T
    centre = sharps + 2.4 + 0.8 * minor
    chord = np.unique(start, return_inverse=True)[1]
    fifths = _nearest(pitch, centre, lean, sharps)
    for _ in range(3):
        near = _mean_around(fifths) + 0.5
        mates = np.bincount(chord)[chord] - 1
        with_it = (np.bincount(chord, fifths)[chord] - fifths) / np.maximum(mates, 1)
        near = np.where(mates > 1, near + _CHORD_PULL * (with_it - near), near)
        fifths = _nearest(pitch, near + _KEY_PULL * (centre - near), lean, sharps)
    chords = [None, *(symbol.chord for symbol in symbols)]
    under = np.searchsorted(timeline.ticks([symbol.start for symbol in symbols]), start, "right")
    for index, name, n, signature in np.column_stack([order, fifths, under, sharps]).tolist():
        heads[index].fifths = _in_chord(name, chords[n], signature)


@lru_cache(maxsize=1024)
def _in_chord(name: int, chord: Chord | None, sharps: int) -> int:
    """Under a chord symbol on a note of the key, its third is a third: A flat minor has C flat."""
    if chord is None or (root := sharps - 1 + (7 * chord.root - sharps + 1) % 12) > sharps + 5:
        return name
    step = 7 * (name - root) % 12
    own = root + _THIRDS.get(step, 0)
    return own if step in _THIRDS and step in chord.triad.steps and -8 <= own <= 12 else name


def _mean_around(values: Ints) -> Floats:
    window = np.bartlett(4 * _CONTEXT_NOTES + 1)
    inner = slice(2 * _CONTEXT_NOTES, 2 * _CONTEXT_NOTES + len(values))
    sums, weights = (np.convolve(row, window)[inner] for row in (values, np.ones(len(values))))
    means: Floats = sums / weights
    return means


def _nearest(pitch: Ints, centre: Floats, lean: Floats, sharps: Ints) -> Ints:
    names = 7 * pitch % 12 + np.array([[-24], [-12], [0], [12]])
    signs = np.abs((names + 1) // 7)
    in_signature = (names >= sharps - 1) & (names <= sharps + 5)
    costs = np.abs(names - centre - _LEADING * lean * ~in_signature.any(axis=0))
    costs += _DOUBLE_SIGN * (signs == 2) + 99 * (signs > 2)
    chosen: Ints = names[costs.argmin(axis=0), np.arange(len(pitch))]
    return chosen


def _leanings(staff: list[Head]) -> Floats:
    """1 for a note that goes on up by a semitone, -1 for one that goes down, else 0."""
    starts = [head.start for head in staff]
    leanings = np.zeros(len(staff))
    for index, head in enumerate(staff):
        first = index + 1 if head.end == head.start else bisect_left(starts, head.end)
        if first < len(staff) and starts[first] <= head.end + QUARTER:
            steps = {
                h.pitch - head.pitch for h in staff[first : bisect_right(starts, starts[first])]
            }
            leanings[index] = (1 in steps) - 0.5 * (-1 in steps)
    return leanings


def name_of(head: Head) -> tuple[str, int, int]:
    """The letter, the semitones that it is raised by, and the octave."""
    alter, letter = divmod(head.fifths + 1, 7)
    return "FCGDAEB"[letter], alter, (head.pitch - alter) // 12 - 1


def step_of(head: Head) -> int:
    """Its place on the staff, counted in letters from the C of octave 0."""
    letter, _, octave = name_of(head)
    return 7 * octave + "CDEFGAB".index(letter)


def alter_in(key: Key, letter: str) -> int:
    return (key.sharps + 6 - "FCGDAEB".index(letter)) // 7


def transposed(key: Key, semitones: int) -> Key:
    """The signature that a transposing instrument reads, with at most six sharps or flats."""
    sharps = key.sharps + 7 * semitones
    return replace(key, sharps=(sharps + 5) % 12 - 5) if semitones % 12 else key


def accidentals(staff: list[Head], keys: list[Key], timeline: Timeline) -> set[Head]:
    """The heads that need a sign, given a staff's in order.

    A note that the last bar altered gets a reminder.
    """
    bars: list[list[Head]] = [[] for _ in timeline.bars]
    for head, index in zip(staff, timeline.bar_of([head.start for head in staff]), strict=True):
        bars[index] += [*head.graces, head]
    signed = set()
    before: dict[tuple[str, int], int] = {}
    for heads, key, bar in zip(bars, keys, timeline.bars, strict=True):
        now: dict[tuple[str, int], int] = {}
        for head in heads:
            letter, alter, octave = name_of(head)
            in_key = alter_in(key, letter)
            line = letter, octave
            if alter != now.get(line, in_key) or alter != (before | now).get(line, alter):
                signed.add(head)
            now[line] = alter
        before = now if bar.is_full else before | now
    return signed

"""How a phrase closes: on which note, with which cadence, and in which key."""

from collections.abc import Sequence

import numpy as np

from ritornello.music.bars import Bars
from ritornello.music.chords import Chord, ChordSymbol, symbols_at
from ritornello.music.keys import Key
from ritornello.music.notes import Notes
from ritornello.music.phrase_clues import TOGETHER

CADENCES = ("none", "half", "deceptive", "plagal", "imperfect", "perfect")


def closing_notes(line: Notes, first: int, stop: int, end: float, bars: Bars) -> tuple[int, int]:
    """The note on which a phrase arrives, and the last repetition of it.

    It is the longest of the last bar, or of those the latest on a beat: running notes after it
    only lead on to the next phrase.
    """
    bar = int(bars.index(line.start[stop - 1] + TOGETHER))
    downbeat, beat = bars.downbeats[bar], bars.meters[bar].beat
    first = max(first, int(np.searchsorted(line.start, downbeat - beat / 2 - TOGETHER)))
    starts = line.start[first:stop]
    lengths = np.minimum(np.append(starts[1:], end) - starts, 2 * beat)
    on_beat = (starts - downbeat + TOGETHER) % beat < 2 * TOGETHER
    weights = lengths * np.where(on_beat, 1, 0.7) * 1.6 ** ((starts - downbeat) / beat)
    arrival = closing = int(weights.argmax())
    for earlier in range(closing - 1, -1, -1):
        if line.pitch[first + earlier] != line.pitch[first + closing]:
            break
        if on_beat[earlier] and lengths[earlier] > 0.45 * lengths[closing]:
            arrival = earlier
    return first + arrival, first + closing


def last_chords(
    chords: Sequence[ChordSymbol], time: float, since: float, end: float
) -> tuple[Chord | None, Chord | None]:
    """The chord at `time`, after the one on another root that led to it, if after `since`."""
    at = int(symbols_at(chords, time))
    last = chords[at].chord if at >= 0 else None
    if last is None:
        return None, None
    start, following = chords[at + 1] if at + 1 < len(chords) else (end, None)
    is_six_four = (last.bass - last.root) % 12 == 7
    if is_six_four and start < end and following and following.root == last.bass:
        return last, following
    while at > 0 and chords[at].start > since:
        at -= 1
        before = chords[at].chord
        if before is None or before.root != last.root:
            return before, last
    return None, last


def _is_major(chord: Chord) -> bool:
    return chord.triad.steps == (0, 4, 7)


def _leads_to(chord: Chord, tonic: int) -> bool:
    """Whether this is the dominant or the leading-note chord of that tonic."""
    degree = (chord.root - tonic) % 12
    is_dominant = degree == 7 and chord.triad.steps[1] != 3
    return is_dominant or (degree == 11 and chord.triad.steps == (0, 3, 6))


def _is_modal_dominant(chord: Chord, key: Key) -> bool:
    """Without a leading note, the chords on the flat seventh, fifth and flat second lead home."""
    degree = (chord.root - key.tonic) % 12
    return degree in (1, 7, 10) and chord.root in key.scale and key.scale[6] != (key.tonic - 1) % 12


def name_cadence(
    before: Chord | None, last: Chord | None, tune: int, key: Key, *, is_implied: bool = False
) -> tuple[str, Key]:
    """One of `CADENCES` and its key, from the last two chords and the tune's closing pitch.

    Chords that a melody only implies are not trusted to show the way to the tonic.
    """
    if last is None:
        return "none", key
    degree, on_root = (last.root - key.tonic) % 12, (tune - last.root) % 12 == 0
    is_major, is_minor = _is_major(last), last.triad.steps == (0, 3, 7)
    is_restful = not (is_major and 10 in last.steps) and 6 not in last.triad.steps
    is_led = before is not None and _leads_to(before, last.root)

    if before and is_led and degree and is_restful and (is_major or is_minor):
        is_applied = not set(before.pitch_classes) <= set(key.scale)
        is_relative = key.mode == "minor" and degree == 3
        if (is_applied or is_relative) and (on_root or degree != 7):
            key, degree = Key.of(last.root, is_minor), 0

    if degree == 0 and (is_restful or key.mode == "mixolydian" or on_root):
        approach = (before.root - key.tonic) % 12 if before else None
        if before and (is_led or _is_modal_dominant(before, key)):
            is_firm = approach != 11 and before.bass == before.root and last.bass == last.root
            return "perfect" if on_root and is_firm else "imperfect", key
        if is_implied or approach == 7:
            return "perfect" if on_root and is_implied else "imperfect", key
        return "plagal" if approach in (2, 5) and last.bass == last.root else "none", key
    if (degree == 7 and _leads_to(last, key.tonic)) or _is_modal_dominant(last, key):
        return "half", key
    if before and (before.root - key.tonic) % 12 == 7 and _is_major(before) and degree in (8, 9):
        return "deceptive", key
    if is_major and degree in (2, 4, 9) and (last.root + 4) % 12 not in key.scale:
        goal = (last.root + 5) % 12
        return "half", Key.of(goal, (goal + 3) % 12 in key.scale)
    return "none", key

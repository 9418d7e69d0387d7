"""Sharing a staff's notes between an upper and a lower voice, by beam search.

What two voices cannot hold is tied from chord to chord, as an engraver would write a held
arpeggio; or, in played music, let go where the voice moves on.
"""

from itertools import chain, groupby, pairwise
from typing import NamedTuple

import numpy as np

from ritornello.render.score.heads import Head
from ritornello.render.score.timeline import QUARTER, Timeline

Voices = tuple[list[Head], list[Head]]
"""A staff's upper and lower voice."""

_BEAM = 5
_STILL_HELD = 3.0  # a note enters a voice that has not finished the last one
_UNEVEN_CHORD = 3.0
_CROSSING = 2.0
_LOWER_VOICE = 0.12
_ENTRY = 0.3  # a voice comes in after a rest
_ENTRY_OFF_THE_BEAT = 0.5
_PER_SEMITONE = 0.02


class _Voice(NamedTuple):
    end: int = 0
    pitch: int | None = None


class _Guess(NamedTuple):
    cost: float
    lower: _Voice
    upper: _Voice
    split: int  # how many notes of the latest chord are in the lower voice
    before: _Guess | None


def in_order(voices: Voices) -> list[Head]:
    return sorted(chain(*voices), key=lambda head: (head.start, head.pitch))


def split_voices(heads: list[Head]) -> Voices:
    """The upper and lower voices of heads sorted by start, then pitch."""
    if not _overlap(heads):
        return heads, []
    chords = [list(chord) for _, chord in groupby(heads, key=lambda head: head.start)]
    guesses = [_Guess(0.0, _Voice(), _Voice(), 0, None)]
    for chord in chords:
        inner = [i for i in range(1, len(chord)) if chord[i].end != chord[i - 1].end]
        best: dict[tuple[_Voice, _Voice], _Guess] = {}
        for split in sorted({0, 1, *inner, len(chord) - 1, len(chord)}):
            for guess in guesses:
                lower, lower_cost = _enter(guess.lower, chord[:split], 0)
                upper, upper_cost = _enter(guess.upper, chord[split:], -1)
                cost = guess.cost + lower_cost + upper_cost + _LOWER_VOICE * bool(split)
                if min(lower.end, upper.end) > chord[0].start:
                    cost += _CROSSING * ((lower.pitch or 0) > (upper.pitch or 0))
                if (lower, upper) not in best or cost < best[lower, upper].cost:
                    best[lower, upper] = _Guess(cost, lower, upper, split, guess)
        guesses = sorted(best.values(), key=lambda guess: guess.cost)[:_BEAM]
    splits, last = [], guesses[0]
    while last.before:
        splits.append(last.split)
        last = last.before
    cuts = list(zip(chords, reversed(splits), strict=True))
    return (
        [head for chord, split in cuts for head in chord[split:]],
        [head for chord, split in cuts for head in chord[:split]],
    )


def _enter(voice: _Voice, chord: list[Head], outer: int) -> tuple[_Voice, float]:
    """A voice after it takes `chord`, whose `outer` note carries its line, and the cost."""
    if not chord:
        return voice, 0.0
    start, ends = chord[0].start, {head.end for head in chord}
    pitch = chord[outer].pitch
    cost = _UNEVEN_CHORD * (len(ends) - 1)
    if voice.end > start:
        cost += _STILL_HELD + min((voice.end - start) / QUARTER, 2)
    elif voice.end < start:
        cost += _ENTRY_OFF_THE_BEAT if start % (QUARTER // 2) else _ENTRY
    if voice.pitch is not None and start - voice.end < 2 * QUARTER:
        cost += _PER_SEMITONE * min(abs(pitch - voice.pitch), 12)
    return _Voice(max(voice.end, *ends), pitch), cost


def without_fragments(voices: Voices, timeline: Timeline) -> Voices:
    """One voice for the bars in which two go their own ways for less than half of the time."""
    upper, lower = voices
    together = {(head.start, head.end) for head in upper} & {(h.start, h.end) for h in lower}
    edges = np.unique([*timeline.lines, *(t for h in upper + lower for t in (h.start, h.end))])
    are_sounding = np.zeros((2, len(edges)), dtype=bool)
    for sounding, voice in zip(are_sounding, voices, strict=True):
        spans = list({(head.start, head.end) for head in voice} - together)
        for first, last in np.searchsorted(edges, spans).tolist():
            sounding[first:last] = True
    apart = np.diff(edges) * (are_sounding[0] & are_sounding[1])[:-1]
    lengths = [bar.end - bar.start for bar in timeline.bars]
    is_real = np.bincount(timeline.bar_of(edges[:-1]), apart, len(lengths)) / lengths >= 0.5
    firsts, lasts = timeline.bar_of(_extents(lower))
    stays = {
        head
        for head, *bars in zip(lower, firsts, lasts, strict=True)
        if np.take(is_real, bars).any()
    }
    heads = in_order(voices)
    return [h for h in heads if h not in stays], [h for h in heads if h in stays]


def join_voices(upper: list[Head], lower: list[Head], timeline: Timeline) -> Voices:
    """One voice for the bars in which the two only take turns or move as one."""
    heads = in_order((upper, lower))
    in_lower, needed = set(lower), set()
    # Bars that are tied together are decided together, so that no tie changes voice.
    passages: list[list[Head]] = []
    reached = -1
    for head, first, last in zip(heads, *timeline.bar_of(_extents(heads)).tolist(), strict=True):
        if first > reached:
            passages.append([])
        passages[-1].append(head)
        reached = max(reached, last)
    for passage in passages:
        if _overlap(passage):
            needed |= in_lower.intersection(passage)
    return [h for h in heads if h not in needed], [h for h in heads if h in needed]


def _overlap(heads: list[Head]) -> bool:
    spans = sorted({(head.start, head.end) for head in heads})
    return any(end > start for (_, end), (start, _) in pairwise(spans))


def _extents(heads: list[Head]) -> list[list[int]]:
    return [[head.start for head in heads], [head.end - 1 for head in heads]]


def let_go(voices: Voices) -> None:
    """End each chord as one, by the time its voice moves on or one of its keys is struck again."""
    by_key = sorted(chain(*voices), key=lambda head: (head.pitch, head.start))
    struck_again = {old: new.start for old, new in pairwise(by_key) if old.pitch == new.pitch}
    for voice in voices:
        chords = [list(chord) for _, chord in groupby(voice, key=lambda head: head.start)]
        for chord, following in pairwise([*chords, []]):
            limits = [struck_again[head] for head in chord if head in struck_again]
            limits += [head.start for head in following]
            end = min([max(head.end for head in chord), *limits])
            for head in chord:
                head.end = end

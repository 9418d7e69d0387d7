"""Which chords some notes make, or a melody implies.

Each bar is divided into spans of one chord by a semi-Markov Viterbi search. Judging a span as a
whole lets a broken chord count as one harmony, while block chords may change on every beat.
"""

import numpy as np

from ritornello.music import chord_fit
from ritornello.music.bars import Bars
from ritornello.music.chord_fit import FAMILIES, LONGEST, Fit
from ritornello.music.chords import Chord, ChordSymbol
from ritornello.music.chroma import SILENT, Beats, Chroma, is_one_line
from ritornello.music.keys import Key
from ritornello.music.notes import Ints, Notes
from ritornello.music.tonality import find_key, local_keys

_STRETCH = 4096  # beats that are searched at once, which bounds the memory
_ROOT_RISES = np.array([0.5, 2, 1, 1.5, 1.5, 0, 3, 0.5, 1.2, 1, 1.2, 1.5])  # prices, by semitones


def recognise_chords(notes: Notes, bars: Bars, key: Key | None = None) -> tuple[ChordSymbol, ...]:
    """A symbol wherever the chord or its bass changes, and "N.C." for whole bars of silence."""
    if not len(notes):
        return ()
    key = key or find_key(notes, bars)
    keys, is_melody = local_keys(notes, bars, key), is_one_line(notes)
    symbols = [ChordSymbol(0.0, None)]
    for beats in Beats.of(bars).stretches(_STRETCH):
        heard = notes[(notes.end > beats.edges[0]) & (notes.start < beats.edges[-1])]
        chroma = Chroma.of(heard, beats)
        sounds = chroma.lowest.min(axis=1) < SILENT
        is_silent = np.bincount(beats.bar, sounds) == 0
        if not len(heard):
            spans = [(0, 0, Chord.of(key.tonic))]
        elif is_melody:
            spans = _best_spans(chord_fit.melody_fit(chroma, beats, keys, key), beats.place)
        else:
            spans = _best_spans(chord_fit.harmony_fit(chroma, beats, keys), beats.place)
        for first, last, chord in spans:
            playing = first + np.flatnonzero(sounds[first : last + 1])
            if len(playing):
                if not is_melody:
                    chord = chord._replace(bass=_bass(chord, chroma.lowest[playing]))
                if chord != symbols[-1].chord:
                    start = float(beats.edges[first if symbols[-1].chord else playing[0]])
                    symbols.append(ChordSymbol(start, chord.spelled(keys[beats.bar[first]])))
            elif is_silent[beats.bar[first]] and symbols[-1].chord:
                symbols.append(ChordSymbol(float(beats.edges[first]), None))
    return tuple(symbols[1:])


def _best_spans(fit: Fit, place: Ints) -> list[tuple[int, int, Chord]]:
    """The first beat, last beat and chord of each span. The search's states are the triads."""
    longest, count = fit.spans.shape[:2]
    triads = np.concatenate([fit.spans[:, :, f.start : f.stop].max(axis=2) for f in FAMILIES], 2)
    triads[np.arange(longest)[:, None] > np.minimum(place, np.arange(count))] = -np.inf
    ending = np.ascontiguousarray(triads[::-1].swapaxes(0, 1))  # [last beat, longest first, triad]
    states = np.arange(triads.shape[2])
    moves = -fit.leading * _ROOT_RISES[(states - states[:, None]) % 12]
    change = np.append(fit.change[1:], 0)
    stay = np.where(np.append(place[1:], 0) % LONGEST, change, 0)  # free across a bar line

    # before[beat + longest - 1] is the best total on entering that beat with each triad.
    before, after = np.zeros((count + longest, len(states))), np.zeros((count, len(states)))
    for beat in range(count):
        total = after[beat] = (before[beat : beat + longest] + ending[beat]).max(axis=0)
        moved = (total[:, None] + moves).max(axis=0) - change[beat]
        before[beat + longest] = np.maximum(moved, total - stay[beat])

    spans, last, state = [], count - 1, int(after[-1].argmax())
    while last >= 0:
        totals = before[last : last + longest, state] + ending[last, :, state]
        back = longest - 1 - int(totals.argmax())
        family, root = FAMILIES[state // 12], state % 12
        suffix = family[fit.spans[back, last, family.start : family.stop, root].argmax()]
        spans.append((last - back, last, chord_fit.vocabulary()[12 * suffix + root]))
        last -= back + 1
        if before[last + longest, state] > after[last, state] - stay[last]:
            state = int((after[last] + moves[:, state]).argmax())
    return spans[::-1]


def _bass(chord: Chord, lowest: Ints) -> int:
    """The chord's first low note, or a pedal note under it; `lowest` is [beat, tick]."""
    pitches = lowest[lowest < SILENT].tolist()
    floor = min(pitches)
    if len(lowest) > 1 and floor == max(pitches):
        return int(floor % 12)
    inside = (p % 12 for p in pitches if p <= floor + 7 and chord.classes >> p % 12 & 1)
    return next(inside, chord.root)

"""Notes that the right hand adds under its tune: thirds, sixths and chords."""

import numpy as np

from ritornello.models.theme.encoding.events import in_order
from ritornello.models.theme.encoding.grid import SLOTS_PER_QUARTER, Table
from ritornello.models.theme.encoding.tables import BAR, CHORD, EVENT, SETTING
from ritornello.models.theme.generation.brief import Brief, Voice
from ritornello.models.theme.generation.difficulty import LEVELS, grid_of
from ritornello.models.theme.generation.patterns import chord_at
from ritornello.music.notes import LOWEST_KEY, RIGHT

_INTERVALS = {3: 0.0, 4: 0.0, 8: 0.3, 9: 0.3, 5: 1.5, 6: 1.2, 7: 1.8}  # and their prices
_QUICK_SECONDS, _LOWEST = 0.2, 55 - LOWEST_KEY


def doubled(voice: Voice, left: Table, tune: Table, brief: Brief) -> Table:
    """A left hand's events with those notes, which go under the longest and strongest first.

    A chord whose third nobody plays gets it all the same, and the last chord is a full one.
    """
    if not voice.doubling.size:
        return left
    stream, level, rows = voice.stream, LEVELS[brief.difficulty], []
    tune = tune[:, (tune[EVENT.time] >= brief.start) & (tune[EVENT.time] < brief.end)]
    time, key, length = tune[: EVENT.length + 1]
    bar = np.searchsorted(stream.bars[:, BAR.line], time, "right") - 1
    place, beat = time - stream.bars[bar, BAR.line], stream.bars[bar, BAR.beat]
    weight = length / beat + 0.5 * (place % beat == 0) + 0.5 * (place == 0)
    is_quick = np.diff(time, append=brief.end) / SLOTS_PER_QUARTER * 60 / brief.bpm < _QUICK_SECONDS
    wanted = voice.doubling[bar]  # notes for each of the tune's
    counts = np.minimum(np.round(wanted), 2) * (~is_quick | (place % beat == 0))
    counts = np.where(wanted < 0.7, (weight >= 2.4 - 2 * wanted) & (wanted > 0.15), counts)
    counts[time == brief.closing] = 2
    span = np.searchsorted(stream.chords[:, CHORD.start], time, "right")
    left_span = np.searchsorted(stream.chords[:, CHORD.start], left[EVENT.time], "right")
    for n in range(len(time)):
        chord = chord_at(stream, time[n])
        if not chord or not chord.classes >> key[n] % 12 & 1:
            continue
        near = (left[EVENT.time] < time[n] + length[n]) & (
            left[EVENT.time] + left[EVENT.length] > time[n]
        )
        floor = max(left[EVENT.key, near].max(initial=0) + 1, _LOWEST, stream.setting[SETTING.low])
        sounded = {*left[EVENT.key, left_span == span[n]] % 12, *key[span == span[n]] % 12}
        is_first = not n or span[n] != span[n - 1] or bar[n] != bar[n - 1]
        third = chord.triad.pitch_classes[1]
        lacks_third = is_first and third not in sounded
        options = sorted(
            (price + 1.6 * (lower % 12 in sounded) - 9 * lacks_third * (lower % 12 == third), lower)
            for interval, price in _INTERVALS.items()
            if (lower := key[n] - interval) >= floor
            and interval <= level.span
            and chord.classes >> lower % 12 & 1
        )
        count = min(max(int(counts[n]), lacks_third), level.fingers - 1)
        until = stream.chords[span[n], CHORD.start] - time[n]
        held = min(length[n], until + -until % grid_of(brief, stream.bars[-3]))
        rows += [
            (time[n], lower, held, RIGHT, tune[EVENT.loudness, n], 0)
            for _, lower in options[:count]
        ]
    return in_order(np.hstack([left, np.array(rows, np.int32).reshape(-1, len(EVENT)).T]))

"""Matching presses with releases."""

import numpy as np

from ritornello.midi.codes import ALL_NOTES_OFF, ALL_SOUND_OFF, CONTROL, NOTE_OFF, NOTE_ON
from ritornello.midi.messages import Messages
from ritornello.music.notes import Ints


def pair_notes(messages: Messages) -> tuple[Ints, Ints]:
    """The row at which each note is pressed, and the row at which it ends.

    On each key the first release belongs to the first press. A press that is never released ends
    at the key's next press, at an all-notes-off or with its track, and takes no other's release.
    Exact copies are left out.
    """
    kind = messages.status & 0xF0
    lane = messages.chunk * 16 + (messages.status & 0x0F)
    rows = np.flatnonzero((kind == NOTE_ON) | (kind == NOTE_OFF))
    key = lane[rows] * 128 + messages.first[rows]
    order = np.argsort(key, kind="stable")
    rows, key = rows[order], key[order]
    press = (kind[rows] == NOTE_ON) & (messages.second[rows] > 0)

    # Presses and releases nest like brackets. Setting each key's depths apart from the others'
    # lets one running minimum serve every key.
    step = np.where(press, 1, -1)
    depth, apart = np.cumsum(step), key * (2 * len(rows) + 2)
    stray = depth - apart < np.minimum.accumulate(depth - step - apart)
    hanging = press & (depth + apart <= np.minimum.accumulate((depth + apart)[::-1])[::-1])

    pressed = rows[press]
    ended = np.empty_like(pressed)
    open_ended = hanging[press]
    ended[~open_ended] = rows[~press & ~stray]
    if open_ended.any():
        next_press = np.where(
            np.diff(key[press], append=-1) == 0, np.roll(pressed, -1), len(kind) - 1
        )
        ended[open_ended] = np.minimum(
            next_press[open_ended], _next_silence(messages, lane, pressed[open_ended])
        )
        # Some programs sort the release of a note of no length before its press.
        tick = messages.tick[rows]
        inverted = hanging & np.roll(stray, 1) & (key == np.roll(key, 1))
        inverted &= tick == np.roll(tick, 1)
        ended[inverted[press]] = rows[inverted]

    start, end = messages.tick[pressed], messages.tick[ended]
    kept = np.ones(len(pressed), dtype=bool)
    kept[1:] &= (np.diff(key[press]) != 0) | (np.diff(start) != 0) | (np.diff(end) != 0)
    return pressed[kept], ended[kept]


def _next_silence(messages: Messages, lane: Ints, rows: Ints) -> Ints:
    """After each row, the row of its channel's next all-notes-off, or the last of its track."""
    count = len(lane)
    silences = np.flatnonzero(
        (messages.status & 0xF0 == CONTROL)
        & np.isin(messages.first, (ALL_SOUND_OFF, ALL_NOTES_OFF))
    )
    places = np.append(np.sort(lane[silences] * count + silences), np.iinfo(np.int64).max)
    following = places[np.searchsorted(places, lane[rows] * count + rows)] - lane[rows] * count
    last = np.searchsorted(messages.chunk, messages.chunk[rows], side="right") - 1
    silence: Ints = np.minimum(following, last)
    return silence

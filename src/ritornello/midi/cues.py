"""Notes that are not the music: a sampler's key switches, a click track and a count-in."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ritornello.midi.codes import NOTE_ON
from ritornello.music.names import says, says_only
from ritornello.music.notes import KEY_COUNT, LOWEST_KEY, TRACK_CHANNEL, Bools, Notes
from ritornello.music.tracks import Event, Track, note_to_events

_CUE_TRACK = r"click|metronom[eo]?|count ?(?:in|off)|key ?switch(?:es)?|ks|articulations?"
_METRONOME = (32, 33, 34)  # the drum sounds made for it
_COUNTED_ON = (*_METRONOME, 31, 37, 42, 44, 56, 75, 76, 77)  # sticks, hi-hat, cowbell and blocks
_SWITCHES_BELOW = 36  # samplers put them in the two octaves under the cello's C
_SWITCHES_FROM = 84  # or here, for low instruments
_HIGH = {*range(24, 32), 40, 41, 52, 53, 54, 56, 57, 59, 60, *range(64, 70), *range(71, 80), 110}
_HIGH_NAMES = (
    r"violins?|violas?|vl[na]s?|fiddle|flutes?|piccolo|oboes?|clarinets?|trumpets?|horns?|sax"
)
_LOW = {*range(32, 40), 42, 43, 57, 58, 70}
_LOW_NAMES = r"(?:contra)?bass(?:es|oons?)?|cell(?:os?|i)|tuba|trombones?"


def find_cues(notes: Notes, tracks: Sequence[Track]) -> Bools:
    """Which of a file's notes and strokes these are. Never all of them."""
    cues = np.zeros(len(notes), dtype=bool)
    counts = np.bincount(notes.track.astype(int) * 128 + notes.pitch, minlength=128 * len(tracks))
    for index, (track, count) in enumerate(zip(tracks, counts.reshape(-1, 128), strict=True)):
        keys = np.flatnonzero(count)
        if _is_cue_track(track, keys.tolist()):
            cues |= notes.track == index
        elif not track.is_drum:
            for low, high in _outliers(keys.tolist()):
                own = notes.track == index
                outside = own & (notes.pitch >= low) & (notes.pitch <= high)
                if _are_switches(notes[outside], notes[own & ~outside], track):
                    cues |= outside
    if tracks[notes.track[0]].is_drum:
        is_drum = np.array([track.is_drum for track in tracks])[notes.track]
        cues[: _count_in(notes, is_drum | cues)] = True
    return cues & ~cues.all()


def carrying(tracks: Sequence[Track], cues: Notes) -> list[Track]:
    """The tracks with these notes among their events."""
    added: list[list[Event]] = [[] for _ in tracks]
    columns = (cues.track, cues.channel, cues.pitch, cues.velocity, cues.start, cues.end)
    for index, own, pitch, velocity, start, end in zip(*(c.tolist() for c in columns), strict=True):
        status = NOTE_ON | (tracks[index].channel if own == TRACK_CHANNEL else own)
        added[index] += note_to_events(bytes([status, pitch, velocity]), start, end)
    return [track.with_events(events) for track, events in zip(tracks, added, strict=True)]


def _is_cue_track(track: Track, keys: list[int]) -> bool:
    if says(track.name, _CUE_TRACK) and keys[-1] - keys[0] <= 48:
        is_plain = says_only(track.name, f"{_CUE_TRACK}|track|midi|guide")
        if is_plain or (says(track.name, r"key ?switch(?:es)?|ks") and keys[-1] < _SWITCHES_BELOW):
            return True
    return set(keys) <= set(_METRONOME) if track.is_drum else keys[-1] < LOWEST_KEY


def _outliers(keys: list[int]) -> list[tuple[int, int]]:
    """The ranges of keys at either end that lie where switches do, set off by a gap."""
    gaps = list(pairwise(keys))
    below = [(b - a, a) for a, b in gaps if a < _SWITCHES_BELOW and b - a >= 4]
    above = [(b - a, b) for a, b in gaps if b >= _SWITCHES_FROM and b - a >= 4]
    below = [(gap, a) for gap, a in below if gap >= 12 or (a < LOWEST_KEY and a + gap >= 23)]
    above = [(gap, b) for gap, b in above if gap >= 12 or b >= LOWEST_KEY + KEY_COUNT]
    return [(0, a) for _, a in below] + [(b, 127) for _, b in above]


def _are_switches(outside: Notes, rest: Notes, track: Track) -> bool:
    """Whether the instrument has no such notes, or they are tapped as no one would play them."""
    gap = max(rest.pitch.min() - outside.pitch.max(), outside.pitch.min() - rest.pitch.max())
    is_tapped = outside.length.max() <= 0.3 * np.median(rest.length)
    doubles = np.isin(outside.start + 1j * (outside.pitch + 12), rest.start + 1j * rest.pitch)
    is_stray = len(outside) <= 2 and outside.start[0] > rest.start[0]
    if (
        len(outside) > len(rest)
        or doubles.mean() >= 0.5
        or is_stray
        or not (is_tapped or gap >= 12)
    ):
        return False
    is_off_keyboard = (outside.pitch < LOWEST_KEY) | (outside.pitch >= LOWEST_KEY + KEY_COUNT)
    if is_off_keyboard.mean() >= 0.5 or outside.velocity.max() <= 5 < rest.velocity.min():
        return True
    if outside.pitch.min() >= _SWITCHES_FROM:
        is_low = track.program in _LOW or (not track.program and says(track.name, _LOW_NAMES))
        is_beyond = is_low and rest.pitch.max() < 72
    else:
        is_high = track.program in _HIGH or (not track.program and says(track.name, _HIGH_NAMES))
        is_beyond = is_high and rest.pitch.min() >= 40
    return bool((is_beyond or (is_tapped and gap >= 19)) and len(outside) <= 0.6 * len(rest))


def _count_in(notes: Notes, unpitched: Bools) -> int:
    """How many of the first notes are a lone tap on each beat that leads into the music."""
    if unpitched.all():
        return 0
    entry = notes.start[(~unpitched | ~np.isin(notes.pitch, _COUNTED_ON)).argmax()]
    count = int(np.searchsorted(notes.start, entry - 0.1))
    if not 2 <= count <= 12 or len(np.unique(notes.pitch[:count])) > 2:
        return 0
    gaps = np.diff(notes.start[:count])
    on_beats = (abs(gaps * 2 - (gaps * 2).round()) < 0.1).all() and gaps.min() > 0.4
    return count if on_beats and max(gaps.max(), entry - notes.start[count - 1]) < 2.1 else 0

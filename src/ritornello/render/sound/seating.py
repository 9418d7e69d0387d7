"""Where each part sits and how loud it is, wherever the piece does not say."""

from collections.abc import Sequence

import numpy as np

from ritornello.music.notes import Floats
from ritornello.music.parts import Part
from ritornello.render.sound import SAMPLE_RATE
from ritornello.render.sound.channels import channel_settings
from ritornello.render.sound.recording import Section
from ritornello.render.sound.voices import Voices

LEVELS = {"tune": 0.0, "solo": 0.0, "bass": -2.5, "chords": -4.0, "inner": -4.0}
"""Decibels below the tune, at equal velocities. Drums keep the level that the font gives them."""
MOST_TRIM = 9.0  # decibels
WIDEST = 0.6
_KEYBOARD_WIDTH = 0.3  # from middle C to either end
_TRIED_NOTES, _TRIED_FRAMES = 12, SAMPLE_RATE // 2


def seated(voices: Voices, parts: Sequence[Part]) -> Voices:
    table = voices.table.copy()
    is_keyboard = np.array([part.instrument.family == "keyboard" for part in parts], bool)
    spread = _KEYBOARD_WIDTH * ((table["key"] - 60) / 44).clip(-1, 1) * is_keyboard[table["part"]]
    table["seat"] = seats(parts)[table["part"]] + spread
    if len(parts) > 1 and not table["is_mixed"].all():
        table["gain"] *= np.where(table["is_mixed"], 1, _trims(voices, parts)[table["part"]])
    return voices._replace(table=table)


def seats(parts: Sequence[Part]) -> Floats:
    """Each part's place, from -1 at the left to 1 at the right.

    A choir or a quartet runs from its highest part to its lowest. A band has its tune, bass and
    drums in the middle, and the others to either side.
    """
    places = np.zeros(len(parts))
    if len(parts) > 1 and all(part.is_line and part.instrument.family != "bass" for part in parts):
        order = np.argsort([-part.notes.pitch.mean() for part in parts], kind="stable")
        places[order] = np.linspace(-1, 1, len(parts)) * min(WIDEST, 0.15 * len(parts))
        return places
    sides = [n for n, part in enumerate(parts) if part.role in ("inner", "chords")]
    pairs = (len(sides) + 1) // 2
    for turn, n in enumerate(sides):
        places[n] = (-1) ** turn * WIDEST * (1 - turn // 2 / (pairs + 1))
    return places / 3 if len(sides) == 1 else places


def _trims(voices: Voices, parts: Sequence[Part]) -> Floats:
    """Each part's gain. A font's instruments differ in loudness, so each is heard first."""
    excess = np.full(len(parts), np.nan)
    for number, part in enumerate(parts):
        if part.role in LEVELS and (power := _power(voices, number)):
            notes = part.notes
            reach = np.append(-np.inf, np.maximum.accumulate(notes.end)[:-1])
            playing = np.maximum(notes.end - np.maximum(notes.start, reach), 0).sum()
            thickness = notes.length.sum() / playing if playing else 1
            excess[number] = 10 * np.log10(power * thickness) - LEVELS[part.role]
    if np.isnan(excess).all():
        return np.ones(len(parts))
    trims: Floats = 10 ** (
        np.nan_to_num(np.nanmedian(excess) - excess).clip(-MOST_TRIM, MOST_TRIM) / 20
    )
    return trims


def _power(voices: Voices, part: int) -> float:
    """The mean power of some of a part's notes, each alone, as if at full velocity."""
    own = voices.table[voices.table["part"] == part]
    if not len(own):
        return 0.0
    note = 128 * own["start"] + own["key"]  # a note may have several voices
    chosen = np.unique(note[np.linspace(0, len(note) - 1, _TRIED_NOTES).astype(int)])
    tried = own[np.isin(note, chosen)]
    slot = np.searchsorted(chosen, note[np.isin(note, chosen)])
    tried["start"], tried["setting"], tried["last_setting"] = slot * _TRIED_FRAMES, 0, 0
    tried["release"] = tried["choke"] = tried["release"].clip(1, _TRIED_FRAMES)
    tried["gain"] = (127 / voices.tones.table["velocity"][tried["tone"]].clip(1)) ** 2
    alone = Voices(tried[np.argsort(slot)], voices.tones, channel_settings((), 0, 0))
    sound = Section(alone).play(0, np.empty((3, (len(chosen) + 1) * _TRIED_FRAMES), np.float32))[:2]
    frames = tried["release"][np.unique(slot, return_index=True)[1]].sum()
    return float(np.square(sound).sum() / frames)

"""What a channel's controllers do to its sound, from moment to moment."""

from collections.abc import Sequence

import numpy as np

from ritornello.midi import codes
from ritornello.music.tracks import Event
from ritornello.render.sound.tones import Records

SETTING = np.dtype(
    [(name, float) for name in ("time", "gain", "pan", "cents", "vibrato", "reverb")]
    + [("soft", bool), ("sostenuto", bool)],
    align=True,
)
"""A channel's state from `time` on. `pan` is not a number until the channel states one."""

_MODULATION, _DATA, _EXPRESSION, _FINE_DATA, _SOSTENUTO, _SOFT, _REVERB = 1, 6, 11, 38, 66, 67, 91
_UNREGISTERED, _REGISTERED = (99, 98), (101, 100)
_BEND_RANGE, _FINE_TUNING, _COARSE_TUNING, _MPE_ZONE = (0, 0), (0, 1), (0, 2), (0, 6)
_USUAL_VOLUME = 100
_AFTER_RESET = {_MODULATION: 0, _EXPRESSION: 127, _SOSTENUTO: 0, _SOFT: 0, 101: 127, 100: 127}
_AT_FIRST = _AFTER_RESET | {codes.VOLUME: _USUAL_VOLUME, codes.PAN: np.nan, _REVERB: 40}
_MASTER_VOLUME = b"\xf0\x07\x7f\x7f\x04\x01"
_VIBRATO_CENTS = 50


class _Tuning:
    """A channel's bend, and its registered parameters as [coarse, fine]."""

    def __init__(self) -> None:
        self.bend = 0.0
        self.parameters = {_BEND_RANGE: [2, 0], _FINE_TUNING: [64, 0], _COARSE_TUNING: [64, 0]}

    def cents(self) -> float:
        (semitones, cents), (high, low), (coarse, _) = self.parameters.values()
        tuned = 100 * (coarse - 64 + (high - 64 + low / 128) / 64)
        return tuned + self.bend * (100 * semitones + cents)


def channel_settings(events: Sequence[Event], channel: int, main: int) -> Records:
    """The settings that these events, in order, give a channel. Their times are in quarters.

    An instrument with a channel for each note or string also obeys its `main` channel.
    """
    level, master = dict(_AT_FIRST), 1.0
    tunings = {channel: _Tuning(), main: _Tuning()}
    rows = {}
    for time, message in [Event(-np.inf, bytes([codes.PRESSURE | main, 0])), *events]:
        kind, tuning = message[0] & 0xF0, tunings.get(message[0] % 16)
        if message.startswith(_MASTER_VOLUME) and len(message) > 7:
            master = message[7] / 127
        elif tuning is None or kind == codes.SYSEX:
            continue
        elif kind == codes.BEND:
            tuning.bend = (message[1] + 128 * message[2]) / 8192 - 1
        elif kind == codes.CONTROL:
            number, value = message[1:3]
            level[number] = value
            parameter = (int(level[101]), int(level[100]))
            if number == codes.RESET_CONTROLLERS:
                level |= _AFTER_RESET
                tuning.bend = 0.0
            elif number in _UNREGISTERED:
                level |= dict.fromkeys(_REGISTERED, 127)
            elif number in (_DATA, _FINE_DATA) and parameter in tuning.parameters:
                tuning.parameters[parameter][number == _FINE_DATA] = value
            elif number == _DATA and parameter == _MPE_ZONE and value and channel != main:
                tunings[channel].parameters[_BEND_RANGE] = [48, 0]
        rows[time] = (
            time,
            (master * level[codes.VOLUME] / _USUAL_VOLUME * level[_EXPRESSION] / 127) ** 2,
            max((level[codes.PAN] - 64) / 63, -1),
            sum(each.cents() for each in tunings.values()),
            level[_MODULATION] / 127 * _VIBRATO_CENTS,
            level[_REVERB] / 127,
            level[_SOFT] >= 64,
            level[_SOSTENUTO] >= 64,
        )
    return np.array(list(rows.values()), SETTING)

"""The compiled inner loop, which plays voices into a block of sound and holds no lock.

Each voice reads its sample at a speed, by cubic interpolation, through a two-pole low-pass filter
(Bristow-Johnson's "Audio EQ Cookbook"). Envelopes, oscillators and controllers are worked out once
a tick, and the gains glide from one tick to the next.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ritornello.jit import compiled
from ritornello.render.sound import SAMPLE_RATE
from ritornello.render.sound.tones import Records
from ritornello.render.sound.voices import VOICE

kernel = compiled(nogil=True, fastmath={"contract", "arcp", "nsz"}, error_model="numpy")
Singles = NDArray[np.float32]

_STATE = [("age", np.int64), ("place", np.int64), ("is_over", np.int64)]
_STATE += [(name, float) for name in ("x1", "x2", "y1", "y2", "left", "right", "send")]  # type: ignore[misc]
SOUNDING = np.dtype(VOICE.descr + _STATE)
"""A voice, and all that it remembers between blocks. That starts as zeros."""

TICK, _FIRST_TICK = 128, 16  # short while a note begins, so that its attack stays sharp
_RANGE = 96 / 20 * math.log(10)  # an envelope falls by 96 dB
_SILENT = 0.8  # of that fall
_CHOKE_FRAMES = 0.03 * SAMPLE_RATE
_BITS = 24  # of a place in the wave, after its point
_COARSE = _BITS - 10
_T = np.arange(1024) / 1024
_CUBIC = np.column_stack(
    [
        ((2 - _T) * _T - 1) * _T,
        (3 * _T - 5) * _T**2 + 2,
        ((4 - 3 * _T) * _T + 1) * _T,
        (_T - 1) * _T**2,
    ]
).astype(np.float32) / np.float32(2)
"""Catmull and Rom's weights for the four nearest points."""


def joined(sounding: Records, new: Records) -> Records:
    """The voices that still sound, and after them some that begin."""
    old = sounding[sounding["is_over"] == 0]
    fields, given = SOUNDING.itemsize // 8, VOICE.itemsize // 8  # every field has 8 bytes
    rows = np.zeros((len(old) + len(new), fields), np.int64)
    rows[: len(old)] = old.view(np.int64).reshape(-1, fields)
    rows[len(old) :, :given] = new.view(np.int64).reshape(-1, given)
    return rows.ravel().view(SOUNDING)


@kernel
def _triangle(age: int, delay: float, rate: float) -> float:
    phase = max(age - delay, 0.0) * rate + 0.75
    return 4 * abs(phase - math.floor(phase) - 0.5) - 1


@kernel
def _stage(age: float, attack: float, hold: float, decay: float, low: float) -> tuple[float, float]:
    """How far an envelope has risen, and how far it has since fallen, each from 0 to 1."""
    return min(max(age / attack, 0.0), 1.0), min(max((age - attack - hold) / decay, 0.0), low)


@kernel
def _interpolate(wave: Any, place: int, step: int, out: Singles) -> None:
    for n in range(len(out)):
        # An unsigned index spares the test for a negative one.
        at, row = np.uint64((place >> _BITS) - 1), np.uint64(place >> _COARSE & 1023)
        total = np.float32(0)
        for k in range(4):
            total += _CUBIC[row, k] * np.float32(wave[at + np.uint64(k)])
        out[n] = total
        place += step


@kernel
def _read(voice: Any, tone: Any, wave: Any, step: int, out: Singles, count: int) -> None:
    """The sample's next points. Past its end they are silent, and the voice is over."""
    loops = tone.looping == 1 or (tone.looping == 3 and voice.age < voice.release)
    end = int(tone.loop_end if loops else tone.end)
    span = int(tone.loop_end - tone.loop_start) if loops else 0
    start = int(tone.start) << _BITS
    place, done = start + voice.place, 0
    while done < count:
        at = place >> _BITS
        if at + 2 < end:
            run = min(count - done, (((end - 2) << _BITS) - place - 1) // step + 1)
            _interpolate(wave, place, step, out[done : done + run])
            place, done = place + run * step, done + run
        elif at < end:  # some of the four points lie round the loop
            total = 0.0
            for k in range(4):
                point = at - 1 + k
                total += _CUBIC[place >> _COARSE & 1023, k] * wave[point - span * (point >= end)]
            out[done], place, done = total, place + step, done + 1
        elif loops:
            place -= (((at - end) // span + 1) * span) << _BITS
        else:
            voice.is_over, out[done], done = 1, 0, done + 1
    voice.place = place - start


@kernel
def _filter(voice: Any, cutoff: float, quality: float, sound: Singles, count: int) -> None:
    angle = 2 * math.pi * 8.176 / SAMPLE_RATE * 2.0 ** (min(max(cutoff, 1500.0), 13_500.0) / 1200)
    cosine, damping = math.cos(angle), math.sin(angle) / (2 * quality)
    a1, a2 = 2 * cosine / (1 + damping), (damping - 1) / (1 + damping)
    b = (1 - cosine) / 2 / (1 + damping)
    x1, x2, y1, y2 = voice.x1, voice.x2, voice.y1, voice.y2
    for n in range(count):
        x = sound[n] + 1e-9  # numbers that dwindle toward zero are slow
        y = (b * (x + 2 * x1 + x2) + a2 * y2) + a1 * y1
        x1, x2, y1, y2, sound[n] = x, x1, y, y1, y
    voice.x1, voice.x2, voice.y1, voice.y2 = x1, x2, y1, y2


@kernel
def _add(sound: Singles, before: float, after: float, out: Singles) -> None:
    gain, slope = np.float32(before), np.float32((after - before) / len(out))
    for n in range(len(out)):
        out[n] += sound[n] * (gain + slope * np.float32(np.int32(n)))


@kernel
def play(
    voices: Records,
    tones: Records,
    wave: NDArray[np.int16],
    settings: Records,
    first: int,
    out: Singles,
    sound: Singles,
) -> None:
    """Add the voices to `out` [left, right and reverb; frames], which begins at frame `first`.

    `sound` is room to work in, a tick long at least.
    """
    for voice in voices:
        tone = tones[voice.tone]
        is_filtered = tone.cutoff < 13_500 or tone.sweep_to_cutoff < 0 or tone.lfo_to_cutoff != 0
        while not voice.is_over and voice.start + voice.age < first + out.shape[1]:
            at = voice.start + voice.age - first
            count = min(_FIRST_TICK if voice.age < 2 * TICK else TICK, out.shape[1] - at)
            while (
                voice.setting < voice.last_setting
                and settings[voice.setting + 1].time <= first + at
            ):
                voice.setting += 1
            setting, age = settings[voice.setting], voice.age + count
            held, since = min(age, voice.release), max(age - voice.release, 0)

            rise, fall = _stage(
                held - tone.sweep_delay,
                tone.sweep_attack,
                tone.sweep_hold,
                tone.sweep_decay,
                tone.sweep_sustain,
            )
            sweep = max(rise - fall - since / tone.sweep_release, 0.0)
            lfo = _triangle(age, tone.lfo_delay, tone.lfo_rate)
            vibrato = _triangle(age, tone.vibrato_delay, tone.vibrato_rate)
            cents = tone.cents + setting.cents + sweep * tone.sweep_to_pitch
            cents += lfo * tone.lfo_to_pitch + vibrato * (tone.vibrato_to_pitch + setting.vibrato)
            step = int(2.0 ** (min(max(cents / 1200, -16.0), 10.0) + _BITS))
            rise, fall = _stage(held - tone.delay, tone.attack, tone.hold, tone.decay, tone.sustain)
            if rise > 0:
                _read(voice, tone, wave, step, sound, count)
                if is_filtered:
                    cutoff = tone.cutoff + sweep * tone.sweep_to_cutoff + lfo * tone.lfo_to_cutoff
                    _filter(voice, cutoff, tone.resonance, sound, count)

            fall += since / tone.release + max(age - voice.choke, 0) / _CHOKE_FRAMES
            gain = rise * math.exp(lfo * tone.lfo_to_volume - _RANGE * fall)
            gain *= voice.gain * tone.gain * setting.gain
            pan = voice.seat if math.isnan(setting.pan) else setting.pan
            pan += tone.pan * (1 - abs(pan))
            left, right = gain * math.sqrt(0.5 - pan / 2), gain * math.sqrt(0.5 + pan / 2)
            send = gain * setting.reverb
            _add(sound, voice.left, left, out[0, at : at + count])
            _add(sound, voice.right, right, out[1, at : at + count])
            _add(sound, voice.send, send, out[2, at : at + count])
            voice.left, voice.right, voice.send, voice.age = left, right, send, age
            voice.is_over |= fall > _SILENT

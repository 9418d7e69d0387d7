"""A tone is one zone of a SoundFont at one key and velocity, in the sampler's units."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ritornello.music.notes import Floats, Ints
from ritornello.render.sound import SAMPLE_RATE
from ritornello.render.sound.soundfont import GENERATORS, TIMES, Sample, SoundFont, Zone

Records = NDArray[Any]
TONE = np.dtype([(name, float) for name in (*GENERATORS, "gain")])
"""Times are in frames, rates in cycles a frame, and places index the wave. `cents` is the whole
shift from the wave's own speed, `pan` runs from -1 to 1, and a sustain is the share of the fall."""
MARGIN = 4
"""Silent points around each sample, which interpolation may read."""

_PLACES = ("start", "end", "loop_start", "loop_end")
_NO_SOURCE, _VELOCITY, _KEY = 0, 2, 3
_EMU_ATTENUATION = 0.4  # fonts are voiced for the sound card that took this share of it
_SHORTEST_RELEASE = 0.015 * SAMPLE_RATE  # any shorter clicks


class Tones(NamedTuple):
    wave: NDArray[np.int16]
    table: Records


def find_tones(font: SoundFont, strikes: Ints) -> tuple[Tones, Ints, Ints]:
    """The tones for rows of (bank, program, key, velocity), and pairs of a row and a tone of it."""
    distinct, which = np.unique(strikes, axis=0, return_inverse=True)
    tables, owners = [np.zeros(0, TONE)], [np.zeros(0, int)]
    waves, offsets, size = [np.zeros(MARGIN, np.int16)], {}, MARGIN
    for preset in np.unique(distinct[:, :2], axis=0):
        rows = np.flatnonzero((distinct[:, :2] == preset).all(axis=1))
        keys, velocities = distinct[rows, 2:].T
        for zone in font.zones(*preset.tolist()):
            inside = (keys >= zone.keys.start) & (keys < zone.keys.stop)
            inside &= (velocities >= zone.velocities.start) & (velocities < zone.velocities.stop)
            if not inside.any():
                continue
            sample = font.sample(zone.sample)
            if zone.sample not in offsets:
                offsets[zone.sample] = size
                waves += (sample.wave, waves[0])
                size += len(sample.wave) + MARGIN
            tables.append(_played(zone, sample, keys[inside], velocities[inside]))
            _place(tables[-1], sample, offsets[zone.sample])
            owners.append(rows[inside])
    owner = np.concatenate(owners)
    order = np.argsort(owner, kind="stable")
    first, stop = (np.searchsorted(owner[order], which, side) for side in ("left", "right"))
    counts = stop - first
    row = np.repeat(np.arange(len(strikes)), counts)
    tone = np.arange(len(row)) + (stop - np.cumsum(counts))[row]
    return Tones(np.concatenate(waves), _in_units(np.concatenate(tables)[order])), row, tone


def _played(zone: Zone, sample: Sample, keys: Ints, velocities: Ints) -> Records:
    numbers = np.tile(np.append(zone.generators, 0), (len(keys), 1))
    tones = numbers.view(TONE)[:, 0]
    for name, played in (("key", keys), ("velocity", velocities)):
        tones[name] = np.where(tones[name] < 0, played, tones[name].clip(0, 127))
    tones["attenuation"] *= _EMU_ATTENUATION
    for (source, generator, second), amount in zone.modulators.items():
        if generator < len(GENERATORS) and amount:
            numbers[:, generator] += amount * _source(source, tones) * _source(second, tones)
    root = np.where(tones["root"] >= 0, tones["root"], sample.root if sample.root < 128 else 60)
    tones["cents"] += (tones["key"] - root) * tones["cents_per_key"] + 100 * tones["semitones"]
    tones["cents"] += sample.cents + 1200 * np.log2(max(sample.rate, 1) / SAMPLE_RATE)
    return tones


def _source(code: int, tones: Records) -> Floats | float:
    """A modulator's input, from 0 or -1 to 1. Controllers act through `channels`, not here."""
    kind, is_falling, is_bipolar, curve = code & 0xFF, code & 0x100, code & 0x200, code >> 10
    if kind not in (_VELOCITY, _KEY):
        return float(kind == _NO_SOURCE)
    value = tones["velocity" if kind == _VELOCITY else "key"].clip(0, 127) / 127
    value = 1 - value if is_falling else value
    if curve == 3:  # a switch
        return np.where(value >= 0.5, 1.0, -1.0 if is_bipolar else 0.0)
    value = 2 * value - 1 if is_bipolar else value
    size = abs(value)
    shaped: Floats = np.sign(value) * (size, _concave(size), 1 - _concave(1 - size))[curve % 3]
    return shaped


def _concave(value: Floats) -> Floats:
    curved: Floats = np.minimum(-40 / 96 * np.log10(np.maximum(1 - value, 1e-9)), 1)
    return curved


def _place(tones: Records, sample: Sample, offset: int) -> None:
    """The sampler checks no index, so whatever a font says is kept inside its sample."""
    size = len(sample.wave)
    for name, own in zip(_PLACES, (0, size, sample.loop_start, sample.loop_end), strict=True):
        moved = own + tones[name] + 32_768 * tones[f"{name}_coarse"]
        tones[name] = offset + moved.clip(0, size).round()
    tones["looping"] %= 4
    tones["looping"][(tones["loop_end"] < tones["loop_start"] + 2) | (tones["looping"] == 2)] = 0


def _in_units(tones: Records) -> Records:
    for stage in ("hold", "decay", "sweep_hold", "sweep_decay"):
        tones[stage] += (60 - tones["key"]) * tones[f"key_to_{stage}"]
    for name in TIMES:
        tones[name] = SAMPLE_RATE * 2 ** (tones[name].clip(-12_000, 8000) / 1200)
    tones["release"] = np.maximum(tones["release"], _SHORTEST_RELEASE)
    for name in ("lfo_rate", "vibrato_rate"):
        tones[name] = 8.176 * 2 ** (tones[name].clip(-16_000, 4500) / 1200) / SAMPLE_RATE
    tones["sustain"] = (tones["sustain"] / 960).clip(0, 1)
    tones["sweep_sustain"] = (tones["sweep_sustain"] / 1000).clip(0, 1)
    tones["pan"] = (tones["pan"] / 500).clip(-1, 1)
    tones["lfo_to_volume"] = tones["lfo_to_volume"].clip(-960, 960) * np.log(10) / 200
    # The filter's quality. With none stated it has no peak; with some, all else is turned down.
    tones["resonance"] = 10 ** ((tones["resonance"].clip(0, 960) - 30.1) / 200)
    loudness = 10 ** (-tones["attenuation"].clip(0, 1440) / 200)
    tones["gain"] = loudness / np.sqrt(tones["resonance"]) / 32_768
    return tones

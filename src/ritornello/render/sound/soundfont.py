"""Reading a SoundFont (specification 2.04), and its compressed kind, .sf3.

A preset's zones name instruments, and an instrument's zones name samples. Each zone has numbers,
called generators, that say how to play. Samples are read only when they are asked for.
"""

import io
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import soundfile

from ritornello.errors import RitornelloError
from ritornello.music.notes import Floats

GENERATORS = """
    start end loop_start loop_end start_coarse lfo_to_pitch vibrato_to_pitch sweep_to_pitch
    cutoff resonance lfo_to_cutoff sweep_to_cutoff end_coarse lfo_to_volume _14 chorus reverb pan
    _18 _19 _20 lfo_delay lfo_rate vibrato_delay vibrato_rate
    sweep_delay sweep_attack sweep_hold sweep_decay sweep_sustain sweep_release
    key_to_sweep_hold key_to_sweep_decay
    delay attack hold decay sustain release key_to_hold key_to_decay
    instrument _42 keys velocities loop_start_coarse key velocity attenuation _49 loop_end_coarse
    semitones cents sample looping _55 cents_per_key choke_group root
""".split()  # noqa: SIM905
"""In the standard's order. The "sweep" is its modulation envelope, and "lfo" its modulation LFO."""
DRUM_BANK = 128

_STAGES = ("delay", "attack", "hold", "decay", "release")
TIMES = ("lfo_delay", "vibrato_delay", *_STAGES, *(f"sweep_{stage}" for stage in _STAGES))
_DEFAULTS = dict.fromkeys(TIMES, -12_000) | dict.fromkeys(("key", "velocity", "root"), -1)
_DEFAULTS |= {"cutoff": 13_500, "cents_per_key": 100}
_NOT_FOR_PRESETS = ("start", "end", "loop", "sample", "choke", "root")
_WHOLE_RANGE = 127 << 8
_VELOCITY_TO_LOUDNESS = {(0x0502, GENERATORS.index("attenuation"), 0): 960}
_COMPRESSED = 0x10
_RECORDS = {
    b"phdr": "<20x3H12x",
    b"inst": "<20xH",
    b"shdr": "<20x5IBb2xH",
    **dict.fromkeys((b"pbag", b"ibag"), "<2H"),
    **dict.fromkeys((b"pmod", b"imod"), "<2HhH2x"),
    **dict.fromkeys((b"pgen", b"igen"), "<Hh"),
}

Modulators = dict[tuple[int, int, int], int]
"""By how much a source, times a second source, moves a generator: (source, generator, second)."""


class Zone(NamedTuple):
    keys: range
    velocities: range
    generators: Floats
    modulators: Modulators
    sample: int


class Sample(NamedTuple):
    wave: NDArray[np.int16]
    loop_start: int
    loop_end: int
    rate: int
    root: int
    cents: int


class SoundFont:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._samples: dict[int, Sample] = {}
        self._zones: dict[int, list[Zone]] = {}
        try:
            with path.open("rb") if path.is_file() else io.BytesIO() as file:
                head = file.read(12)
                if head[:4] + head[8:] != b"RIFFsfbk":
                    raise RitornelloError(
                        f"{path} is missing or is not a SoundFont. Give an .sf2 or .sf3 file."
                    )
                chunks = dict(_chunks(file))
                self._wave_at, self._wave_size = chunks[b"smpl"]
                self._tables: dict[bytes, list[tuple[int, ...]]] = {}
                for name, record in _RECORDS.items():
                    file.seek(chunks[name][0])
                    self._tables[name] = [*struct.iter_unpack(record, file.read(chunks[name][1]))]
            presets = enumerate(self._tables[b"phdr"][:-1])
            self._presets = {(bank, program): n for n, (program, bank, _) in presets}
            self._first = min(self._presets)
        except OSError as error:
            raise RitornelloError(
                f"Cannot read {path}: {error.strerror}. Check the file."
            ) from error
        except (KeyError, ValueError, struct.error) as error:
            raise self._damaged() from error

    def zones(self, bank: int, program: int) -> list[Zone]:
        """Those of this preset, or of the nearest that the font has. No kit means no drums."""
        if bank == DRUM_BANK:
            nearest = [(bank, program), *sorted(p for p in self._presets if p[0] == bank)]
        else:
            family = sorted(p for p in self._presets if p[0] == 0 and p[1] // 8 == program // 8)
            nearest = [(bank, program), (0, program), *family, self._first]
        preset = next((self._presets[p] for p in nearest if p in self._presets), None)
        if preset is None:
            return []
        if preset not in self._zones:
            try:
                self._zones[preset] = list(self._joined_zones(preset))
            except IndexError as error:
                raise self._damaged() from error
        return self._zones[preset]

    def sample(self, number: int) -> Sample:
        if number not in self._samples:
            try:
                self._samples[number] = self._read_sample(number)
            except (IndexError, OSError, RuntimeError, ValueError) as error:
                raise self._damaged() from error
        return self._samples[number]

    def _read_sample(self, number: int) -> Sample:
        start, end, loop_start, loop_end, rate, root, cents, kind = self._tables[b"shdr"][number]
        width = 1 if kind & _COMPRESSED else 2
        with self.path.open("rb") as file:
            file.seek(self._wave_at + width * start)
            data = file.read(max(min(width * end, self._wave_size) - width * start, 0))
        if kind & _COMPRESSED:
            decoded = soundfile.read(io.BytesIO(data), always_2d=True)[0][:, 0]
            wave, start = (decoded.clip(-1, 1) * 32_767).astype(np.int16), 0
        else:
            wave = np.frombuffer(data, np.int16)
        return Sample(wave, loop_start - start, loop_end - start, rate, root, cents)

    def _joined_zones(self, preset: int) -> Iterator[Zone]:
        """A preset's numbers are added to its instruments', and their ranges intersect."""
        for outer, more in self._own_zones(b"p", b"phdr", preset, "instrument", {}):
            added = [outer.get(g, 0) * (not g.startswith(_NOT_FOR_PRESETS)) for g in GENERATORS]
            for inner, modulators in self._own_zones(
                b"i", b"inst", outer["instrument"], "sample", _VELOCITY_TO_LOUDNESS
            ):
                spans = []
                for name in ("keys", "velocities"):
                    both = (divmod(zone.get(name, _WHOLE_RANGE), 256) for zone in (outer, inner))
                    highs, lows = zip(*both, strict=True)
                    spans.append(range(max(lows), min(highs) + 1))
                own = [inner.get(name, _DEFAULTS.get(name, 0)) for name in GENERATORS]
                summed = {m: modulators.get(m, 0) + more.get(m, 0) for m in modulators | more}
                generators = np.add(own, added, dtype=float)
                yield Zone(spans[0], spans[1], generators, summed, inner["sample"] % 65_536)

    def _own_zones(
        self, level: bytes, headers: bytes, number: int, link: str, usual: Modulators
    ) -> Iterator[tuple[dict[str, int], Modulators]]:
        """A first zone that has no `link` gives its numbers to the others."""
        bags, gens, mods = (self._tables[level + name] for name in (b"bag", b"gen", b"mod"))
        first, stop = (self._tables[headers][n][-1] for n in (number, number + 1))
        shared: dict[str, int] = {}
        for bag in range(first, stop):
            (gen, mod), (next_gen, next_mod) = bags[bag], bags[bag + 1]
            own = {GENERATORS[g]: value for g, value in gens[gen:next_gen] if g < len(GENERATORS)}
            modulators = usual | {(a, to, b): amount for a, to, amount, b in mods[mod:next_mod]}
            if link in own:
                yield shared | own, modulators
            elif bag == first:
                shared, usual = own, modulators

    def _damaged(self) -> RitornelloError:
        return RitornelloError(f"{self.path} is damaged. Download it again, or try another.")


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, tuple[int, int]]]:
    """The name, place and size of each chunk within the file's lists."""
    while len(head := file.read(8)) == 8:
        name, size = head[:4], int.from_bytes(head[4:], "little")
        yield name, (file.tell(), size)
        file.seek(4 if name == b"LIST" else size, io.SEEK_CUR)
        # Chunks begin at even places, except in most .sf3 files.
        if file.tell() % 2 and file.read(1).strip(b"\0"):
            file.seek(-1, io.SEEK_CUR)

"""Voices played on several cores, a block at a time, into a temporary file.

The file is what keeps memory flat: sound can be normalised only once its peak is known.
"""

import tempfile
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import IO

import numpy as np

from ritornello.progress import Progress, Update
from ritornello.render.sound import SAMPLE_RATE
from ritornello.render.sound.room import empty_room, reverberate
from ritornello.render.sound.sampler import SOUNDING, TICK, Singles, joined, play
from ritornello.render.sound.voices import Voices

BLOCK = 2**16
_SECTIONS = 4  # fixed, so that the sums are the same on any machine
_FADE = SAMPLE_RATE // 2
_FRAME_BYTES = 8


class Section:
    """Some voices, and the state of those that are sounding."""

    def __init__(self, voices: Voices) -> None:
        self._voices, self._sounding = voices, np.zeros(0, SOUNDING)
        self._starts = voices.table["start"].copy()

    def play(self, first: int, out: Singles) -> Singles:
        """Fill `out` [left, right and reverb; frames] with the next frames, from `first`."""
        table, (wave, tones), settings = self._voices
        new = table[slice(*np.searchsorted(self._starts, [first, first + out.shape[1]]))]
        self._sounding = joined(self._sounding, new)
        out.fill(0)
        play(self._sounding, tones, wave, settings, first, out, np.zeros(TICK, np.float32))
        return out


class Recording:
    """`length` frames of stereo sound in a file."""

    def __init__(self, file: IO[bytes], length: int) -> None:
        self._file, self.length = file, length

    def add(self, first: int, block: Singles) -> None:
        """Blocks come in order. What lies past the end goes round, on top of the start."""
        while len(block):
            at = first % self.length
            some, block = np.split(block, [self.length - at])
            if first >= self.length:
                some = some + self._read(at, len(some))
            self._file.seek(at * _FRAME_BYTES)
            self._file.write(some.data)
            first += len(some)

    def blocks(self) -> Iterator[Singles]:
        for first in range(0, self.length, BLOCK):
            yield self._read(first, min(BLOCK, self.length - first))

    def peak(self) -> float:
        return max(float(max(block.max(), -block.min())) for block in self.blocks())

    def _read(self, first: int, count: int) -> Singles:
        self._file.seek(first * _FRAME_BYTES)
        return np.frombuffer(self._file.read(count * _FRAME_BYTES), np.float32).reshape(-1, 2)


@contextmanager
def record(voices: Voices, length: int, folded: int, progress: Progress) -> Iterator[Recording]:
    """`length` frames, with so many `folded` ones after them added to their start."""
    total = length + folded
    with tempfile.TemporaryFile() as file:
        recording = Recording(file, length)
        with closing(_played(voices, total)) as blocks:
            for first, block in blocks:
                if (left := total - first) < len(block) + _FADE:
                    block *= np.minimum((left - 1 - np.arange(len(block))) / _FADE, 1)[:, None]
                recording.add(first, block)
                progress(Update("Playing", first + len(block), total))
        yield recording


def _played(voices: Voices, total: int) -> Generator[tuple[int, Singles]]:
    """While one block goes through the room and to disk, the sections play the next."""
    tables = (voices.table[n::_SECTIONS].copy() for n in range(_SECTIONS))
    sections, room = [Section(voices._replace(table=table)) for table in tables], empty_room()
    # Fresh memory costs as much as the sums that go in it, so two sets of blocks take turns.
    dry_blocks = np.empty((2, _SECTIONS, 3, BLOCK), np.float32)
    block = np.empty((BLOCK, 2), np.float32)
    with ThreadPoolExecutor(_SECTIONS) as pool:

        def begin(first: int) -> list[Future[Singles]]:
            places = zip(sections, dry_blocks[first // BLOCK % 2], strict=True)
            return [pool.submit(section.play, first, out) for section, out in places]

        playing = begin(0)
        for first in range(0, total, BLOCK):
            dry, *others = (future.result() for future in playing)
            playing = begin(first + BLOCK) if first + BLOCK < total else []
            for other in others:
                dry += other
            reverberate(dry, room, first, block)
            yield first, block[: total - first]

"""A piece's sound, as samples or as files. Numba is loaded only when sound is made."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ritornello.errors import RitornelloError
from ritornello.files import PathLike
from ritornello.music.loops import within_loop
from ritornello.music.piece import Piece
from ritornello.music.swing import as_played
from ritornello.progress import Progress, Update, silent
from ritornello.render.sound import SAMPLE_RATE
from ritornello.render.sound.encoding import encode
from ritornello.render.sound.fonts import open_soundfont
lazy from ritornello.render.sound.recording import Recording, record
lazy from ritornello.render.sound.seating import seated
lazy from ritornello.render.sound.voices import piece_to_voices

__all__ = ["SAMPLE_RATE", "piece_to_audio", "piece_to_samples", "write_audio"]

AUDIO_ENDINGS = (".wav", ".flac", ".ogg", ".mp3")
PEAK = 0.89  # -1 dB, which leaves room for an MP3's overshoot
TAIL_SECONDS = 2.0
FOLDED_SECONDS = 8.0
"""How much of what rings on after a loop is added to its start."""
LONGEST_MINUTES = 120
_FAINTEST_PEAK = 1e-6  # below this is silence, which is left as it is
_STAGE = "Making sound"


class _Performance:
    """A piece that is ready to be recorded, whole or one part at a time."""

    def __init__(self, piece: Piece, soundfont: PathLike | None) -> None:
        played = as_played(piece := within_loop(piece))
        seconds = played.loop_seconds or played.seconds
        if seconds > 60 * LONGEST_MINUTES:
            raise RitornelloError(
                f"This piece lasts {seconds / 60:,.0f} minutes, and sound is limited to "
                f"{LONGEST_MINUTES}. Write it as .mid, or make it shorter."
            )
        font = open_soundfont(soundfont)
        self._voices = seated(piece_to_voices(piece, font), piece.parts)
        self._length = max(round((seconds + TAIL_SECONDS * (not piece.is_loop)) * SAMPLE_RATE), 1)
        self._folded = round(FOLDED_SECONDS * SAMPLE_RATE) * piece.is_loop

    def record(self, part: int | None, progress: Progress) -> AbstractContextManager[Recording]:
        table = self._voices.table
        voices = self._voices._replace(
            table=table if part is None else table[table["part"] == part]
        )
        return record(voices, self._length, self._folded, progress)


def piece_to_samples(piece: Piece, *, soundfont: PathLike | None = None) -> NDArray[np.float32]:
    """Normalised stereo sound [samples, 2] at `SAMPLE_RATE`."""
    with _Performance(piece, soundfont).record(None, silent) as recording:
        return np.concatenate([*_scaled(recording, _gain(recording.peak()), silent)])


def piece_to_audio(piece: Piece, ending: str, *, soundfont: PathLike | None = None) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        write_audio(piece, path := Path(folder) / "sound", ending, soundfont=soundfont)
        return path.read_bytes()


def write_audio(
    piece: Piece,
    target: Path,
    ending: str,
    *,
    soundfont: PathLike | None = None,
    stems: Sequence[Path] = (),
    progress: Progress = silent,
) -> None:
    """Write the piece's sound in the form that one of `AUDIO_ENDINGS` names.

    `stems` has a path for each of `piece.parts`, or none. All files get the same gain.
    """
    jobs: list[tuple[int | None, Path]] = [(None, target), *enumerate(stems)]
    progress(Update(_STAGE, 0, len(jobs)))
    performance, gain, done = _Performance(piece, soundfont), 0.0, 0
    playing = 0.8 if ending == ".wav" else 0.4  # roughly its share of the time

    def step(begun: float, share: float) -> Progress:
        part = jobs[done][0]
        name = "" if part is None else piece.parts[part].name
        return lambda now: progress(
            Update(_STAGE, done + begun + share * now.done / now.total, len(jobs), name)
        )

    while done < len(jobs):
        part, path = jobs[done]
        with performance.record(part, step(0, playing)) as recording:
            peak = recording.peak()
            gain = gain or _gain(peak)
            if peak * gain > 1:  # parts can cancel, and one alone then be louder than the mix
                gain, done = _gain(peak), 0
                continue
            encode(_scaled(recording, gain, step(playing, 1 - playing)), path, ending)
        done += 1


def _gain(peak: float) -> float:
    return PEAK / peak if peak > _FAINTEST_PEAK else 1.0


def _scaled(recording: Recording, gain: float, progress: Progress) -> Iterator[NDArray[np.float32]]:
    done = 0
    for block in recording.blocks():
        yield block * np.float32(gain)
        done += len(block)
        progress(Update(_STAGE, done, recording.length))

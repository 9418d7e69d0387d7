"""The page's instrument: every third key of the piano, one after another in one WAV file.

The page plays notes from these samples, so sound starts at once however long the piece.
"""

import io
from functools import cache

import numpy as np

from ritornello.music.notes import Notes
from ritornello.music.piece import Piece, Tempo
from ritornello.render.audio import SAMPLE_RATE, piece_to_samples

LAYOUT = {"lowest": 22, "step": 3, "count": 30, "seconds": 5}
_DYING_SECONDS = 1  # kept free after each note, for its reverberation


@cache
def piano_wav() -> bytes:
    import soundfile

    order, seconds = np.arange(LAYOUT["count"]), LAYOUT["seconds"]
    start = order * seconds
    pitch = LAYOUT["lowest"] + LAYOUT["step"] * order
    keys = Notes(pitch, start, start + seconds - _DYING_SECONDS, 100)
    samples = piece_to_samples(Piece(keys, tempos=(Tempo(0, 60),)))
    file = io.BytesIO()
    # The instrument was sampled at 22 kHz, so half the rate loses nothing.
    soundfile.write(file, samples.mean(axis=1)[::2], SAMPLE_RATE // 2, format="WAV")
    return file.getvalue()

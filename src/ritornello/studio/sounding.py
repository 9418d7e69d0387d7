"""What the page needs to sound like a download: the SoundFont's tones, and each note's playing.

The page plays note by note, so sound starts at once however long the piece, and follows an edit.
"""

from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Response
from pydantic import Field

from ritornello.music.notes import Notes
from ritornello.music.piece import Piece
from ritornello.render.sound import SAMPLE_RATE
from ritornello.render.sound.fonts import open_soundfont
from ritornello.render.sound.seating import seated
from ritornello.render.sound.tones import find_tones
from ritornello.render.sound.voices import NEVER, piece_to_voices

_VELOCITY_STEP = 16
_FIELDS = (
    *("start", "end", "loop_start", "loop_end", "looping", "cents", "gain", "pan"),
    *("delay", "attack", "hold", "decay", "sustain", "release", "cutoff", "resonance"),
    *("sweep_delay", "sweep_attack", "sweep_hold", "sweep_decay", "sweep_sustain"),
    *("sweep_to_pitch", "sweep_to_cutoff"),
)
LAYOUT = {"rate": SAMPLE_RATE, "velocity_step": _VELOCITY_STEP, "fields": ("strike", *_FIELDS)}


def playing(piece: Piece, played: Notes) -> tuple[dict[str, Any], dict[str, Any]]:
    """Columns for all of the piece's notes and strokes, and for its channels' settings.

    `played` has them where they sound. Times are in seconds; an `off` of -1 lets a stroke ring.
    """
    table, _, settings = seated(piece_to_voices(piece, open_soundfont()), piece.parts)
    on = piece.quarters_to_seconds(played.start)
    # Complex numbers sort by their real part and then by the other.
    known = 128 * table["track"] + table["key"] + 1j * table["start"]
    wanted = 128 * played.track.astype(int) + played.pitch + 1j * (np.rint(on * SAMPLE_RATE) - 2)
    order = np.argsort(known)
    found = np.append(order, len(order))[np.searchsorted(known[order], wanted)]
    voices = np.append(table, np.zeros(1, table.dtype))[found]
    until = np.minimum(voices["release"], voices["choke"])
    notes = {
        "on": on,
        "off": np.where(until < NEVER, on + until / SAMPLE_RATE, -1),
        "preset": 128 * voices["bank"] + voices["program"],
        "gain": voices["gain"] * (np.append(known, -1)[found].real == wanted.real),
        **{name: voices[name] for name in ("seat", "setting", "last_setting")},
    }
    return notes, {
        "time": np.maximum(settings["time"] / SAMPLE_RATE, 0),
        "is_seated": np.isnan(settings["pan"]),
        **{name: np.nan_to_num(settings[name]) for name in ("gain", "pan", "cents")},
    }


@lru_cache(maxsize=32)
def _tones(font: Path, preset: int) -> bytes:
    """The count of tones, then their rows, all as doubles; then the wave, in 16 bits.

    A tone's `strike` counts through the keys, and within each key through the steps of velocity.
    """
    velocities = range(_VELOCITY_STEP // 2, 128, _VELOCITY_STEP)
    strikes = [(*divmod(preset, 128), *strike) for strike in product(range(128), velocities)]
    (wave, table), strike, tone = find_tones(open_soundfont(font), np.array(strikes))
    rows = np.column_stack([strike, *(table[name][tone] for name in _FIELDS)])
    return np.append(len(rows), rows).astype("<f8").tobytes() + wave.astype("<i2").tobytes()


def routes() -> APIRouter:
    router = APIRouter()

    @router.get("/tones/{preset}")
    def tones(preset: Annotated[int, Field(ge=0, lt=129 * 128)]) -> Response:
        return Response(
            _tones(open_soundfont().path, preset), media_type="application/octet-stream"
        )

    return router

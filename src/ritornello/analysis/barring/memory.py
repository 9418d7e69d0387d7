"""An edit keeps its file's own meters and tempos, so its `origin` records the true ones.

Heard afresh with its new notes, it might be barred otherwise than it was when they were written.
"""

from typing import Any

import numpy as np

from ritornello.analysis.beat.retime import with_tempos
from ritornello.music.bars import Meter
from ritornello.music.piece import Piece, Tempo
from ritornello.music.swing import STRAIGHT, as_played

BARS_FIT = "bars_fit"
"""False in the `origin` of an edit that kept a file's own bars, though they did not fit."""
_TRUE_BARS = "true_bars"
_SAME_SECONDS = 0.02
_FASTEST_BPM = 2000


def remembering(edit: Piece, barred: Piece) -> Piece:
    """The edit, with a record of the bars that it was written in if they are not its own."""
    if edit.origin.get(BARS_FIT, True):
        return edit
    played = as_played(barred)
    record = {
        "meters": [[float(start), int(count), int(unit)] for start, count, unit in played.meters],
        "tempos": [] if played.tempos == edit.tempos else np.array(played.tempos).tolist(),
        "swing": barred.swing,
        "span": _span(as_played(edit)),
    }
    return edit.replace(origin={**edit.origin, _TRUE_BARS: record})


def recalled(played: Piece) -> tuple[Piece, float] | None:
    """The piece under the bars that it records, and its swing.

    None if it has no sound record, or if it has been cut or retimed since.
    """
    try:
        record: Any = played.origin[_TRUE_BARS]
        meters = tuple(Meter(float(at), int(n), int(unit)) for at, n, unit in record["meters"])
        tempos = tuple(Tempo(float(at), float(bpm)) for at, bpm in record["tempos"])
        swing = float(record["swing"])
        is_current = np.allclose(record["span"], _span(played), rtol=0, atol=_SAME_SECONDS)
    except KeyError, TypeError, ValueError, OverflowError:
        return None
    if not (
        is_current
        and STRAIGHT <= swing < 0.75
        and _is_timeline(meters)
        and _is_timeline(tempos or played.tempos)
        and all(0 < m.numerator < 256 and m.denominator in 2 ** np.arange(7) for m in meters)
        and all(1 < tempo.bpm < _FASTEST_BPM for tempo in tempos)
    ):
        return None
    if tempos:
        played = with_tempos(played, tempos)
    elif meters == played.meters:
        return played, swing
    return played.replace(meters=meters), swing


def _span(piece: Piece) -> list[float]:
    """When its first and last notes are struck, in seconds."""
    starts = (piece.notes + piece.drums).start
    seconds: list[float] = piece.quarters_to_seconds([*starts[:1], *starts[-1:]]).tolist()
    return seconds


def _is_timeline(changes: tuple[Meter, ...] | tuple[Tempo, ...]) -> bool:
    starts = np.array([change.start for change in changes])
    return bool(
        len(starts) and starts[0] == 0 and np.isfinite(starts[-1]) and all(np.diff(starts) > 0)
    )

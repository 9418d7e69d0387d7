"""Finding a piece's true bar lines, whatever its file declares."""

from collections import Counter
from fractions import Fraction

from ritornello.analysis.barring.downbeats import on_downbeats
from ritornello.analysis.barring.grid import grid_offset, swing_depth
from ritornello.analysis.beat import has_no_click, on_beat
from ritornello.music.bars import Meter
from ritornello.music.piece import Piece
from ritornello.music.swing import STRAIGHT, as_played, as_written

__all__ = ["in_true_bars"]


def in_true_bars(
    piece: Piece, *, tempo: float | None = None, meter: Meter | str | None = None
) -> Piece:
    """The same sound under its true meters, grid and upbeat, with swing as plain eighths.

    A piece whose bars fit comes back as the very same object; any other gains one remark. `meter`
    overrules the piece's own. `tempo` is roughly how fast it was played, if it had no click.
    """
    told = Meter.parse(meter) if isinstance(meter, str) else meter
    is_known = getattr(piece, "true_bars", False) or piece.origin or piece.swing != STRAIGHT
    if is_known and (told is None or str(told) == _usual_meter(piece)):
        return piece
    played = as_played(piece)
    offset = grid_offset(played)
    if has_no_click(played, offset):
        found = on_beat(played, tempo=tempo, meter=told)
        bpm = found.usual_bpm(found.notes + found.drums)
        said = [f"It was played with no click, at about {bpm:.0f} quarter notes a minute."]
    else:
        found = on_downbeats(played, offset, told)
        said = [] if found is played else ["Its bar lines did not fit its notes."]
    if depth := swing_depth(found):
        found = as_written(found, depth)
    if said:
        said.append(_bars_in_words(found))
    if depth:
        said.append(f"Its eighths are swung ({depth:.0%}), and are read as plain ones.")
    return found.replace(remarks=(*piece.remarks, " ".join(said))) if said else piece


def _usual_meter(piece: Piece) -> str:
    return Counter(map(str, piece.bars.meters)).most_common(1)[0][0]


def _bars_in_words(piece: Piece) -> str:
    bars, usual = piece.bars, _usual_meter(piece)
    first = min([*piece.notes.start[:1], *piece.drums.start[:1]], default=0.0)
    details = []
    if bars.position(first) > 0.05:
        upbeat = Fraction(bars.lines[bars.index(first) + 1] - first).limit_denominator(8) / 4
        details.append(f"an upbeat of {upbeat}")
    if odd := sum(str(meter) != usual for meter in bars.meters):
        details.append(f"{odd} {'bar' if odd == 1 else 'bars'} of another length")
    return f"It is read in {usual}{', with ' * bool(details)}{' and '.join(details)}."

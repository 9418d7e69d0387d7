"""Finding a piece's true bar lines, whatever its file declares."""

import warnings
from collections import Counter
from fractions import Fraction

from ritornello.analysis.barring.downbeats import on_downbeats
from ritornello.analysis.barring.grid import grid_offset, swing_depth
from ritornello.analysis.barring.memory import BARS_FIT, recalled, remembering
from ritornello.analysis.beat import has_no_click, on_beat
from ritornello.errors import RitornelloWarning
from ritornello.music.bars import Meter
from ritornello.music.piece import Piece
from ritornello.music.swing import STRAIGHT, as_played, as_written

__all__ = [
    "BARS_FIT",
    "in_true_bars",
    "in_true_bars_aloud",
    "keeps_its_spacing",
    "remembering",
    "upbeat_of",
]

_MISFIT = "Its bar lines did not fit its notes."


def in_true_bars(
    piece: Piece, *, tempo: float | None = None, meter: Meter | str | None = None
) -> Piece:
    """The same sound under its true meters, grid and upbeat, with swing as plain eighths.

    A piece whose bars fit comes back as the very same object; any other gains one remark. `meter`
    overrules the piece's own. `tempo` is roughly how fast it was played, if it had no click.
    """
    told = Meter.parse(meter) if isinstance(meter, str) else meter
    fits_told = told is None or str(told) == _usual_meter(piece)
    if fits_told and piece.swing != STRAIGHT:
        return piece
    played = found = as_played(piece)
    said: list[str] = []
    known = None if tempo or piece.true_bars else recalled(played)
    if known and told and str(told) != _usual_meter(known[0]):
        known = None
    if known and known[0] is not played:
        found, said = known[0].replace(true_bars=True), [_MISFIT, _bars_in_words(known[0])]
    elif not known and not (fits_told and _is_trusted(piece)):
        found, said = _rebarred(played, tempo, told)
    depth = known[1] if known else swing_depth(found) or STRAIGHT
    # A score that has a quarter and an eighth under a triplet sign means just that.
    if depth != STRAIGHT and not (piece.true_bars and abs(depth - 2 / 3) < 1e-3):
        found = as_written(found, depth)
        said.append(f"Its eighths are swung ({depth:.0%}), and are read as plain ones.")
    return found.replace(remarks=(*piece.remarks, " ".join(said))) if said else piece


def keeps_its_spacing(piece: Piece) -> bool:
    """Whether its true bars would leave its notes as far apart as they are. It is quick to tell."""
    offset = grid_offset(piece)
    return not (offset or swing_depth(piece) or has_no_click(piece, offset))


def _is_trusted(piece: Piece) -> bool:
    """Whether its bars come from a score, or were composed."""
    return piece.true_bars or bool(piece.origin and piece.origin.get(BARS_FIT, True))


def _rebarred(piece: Piece, tempo: float | None, told: Meter | None) -> tuple[Piece, list[str]]:
    offset = grid_offset(piece)
    if has_no_click(piece, offset):
        found = on_beat(piece, tempo=tempo, meter=told)
        bpm = found.usual_bpm(found.notes + found.drums)
        cause = f"It was played with no click, at about {bpm:.0f} quarter notes a minute."
    else:
        found, cause = on_downbeats(piece, offset, told), _MISFIT
    if found is piece:
        return piece, []
    return found.replace(true_bars=True), [cause, _bars_in_words(found)]


def in_true_bars_aloud(
    piece: Piece, *, tempo: float | None = None, meter: Meter | str | None = None
) -> Piece:
    """`in_true_bars`, with a warning that says what it found."""
    found = in_true_bars(piece, tempo=tempo, meter=meter)
    if found is not piece:
        words = filter(None, [piece.file_name or piece.title, found.remarks[-1]])
        warnings.warn(": ".join(words), RitornelloWarning, stacklevel=3)
    return found


def upbeat_of(piece: Piece) -> Fraction:
    """From the first note to the next bar line, in whole notes; 0 if it is on a bar line."""
    bars, first = piece.bars, min([*piece.notes.start[:1], *piece.drums.start[:1]], default=0.0)
    if bars.position(first) < 0.06:
        return Fraction(0)
    quarters = float(bars.lines[bars.index(first) + 1] - first)
    nearest = (Fraction(round(quarters * parts), parts) for parts in (4, 3, 8))
    return next((near for near in nearest if abs(near - quarters) < 0.063), Fraction(0)) / 4


def _usual_meter(piece: Piece) -> str:
    return Counter(map(str, piece.bars.meters)).most_common(1)[0][0]


def _bars_in_words(piece: Piece) -> str:
    bars, usual = piece.bars, _usual_meter(piece)
    details = [f"an upbeat of {upbeat}"] if (upbeat := upbeat_of(piece)) else []
    if odd := sum(str(meter) != usual for meter in bars.meters):
        details.append(f"{odd} {'bar' if odd == 1 else 'bars'} of another length")
    return f"It is read in {usual}{', with ' * bool(details)}{' and '.join(details)}."

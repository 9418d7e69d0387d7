"""Group a line's chords into bars, and share each bar out among its chords."""

from itertools import pairwise

from ritornello.errors import RitornelloError
from ritornello.music.bars import Meter
from ritornello.music.charts.tokens import Token

Slots = list[Token]
"""What is written in one bar: chords, held beats and dashes, or a sign to play a bar again."""
SIGNS = ("bar", "times", "ending")
_HOLDS = ("hold", "dash")


def tokens_to_bars(tokens: list[Token], meter: Meter) -> list[Slots | Token]:
    """A line's bars, with the bar lines and repeat signs that stand between them."""
    has_lines = any(token.text.strip(":") == "|" for token in tokens if token.kind == "bar")
    runs: list[Slots | Token] = []
    for before, token in pairwise([Token("", ""), *tokens]):
        if token.kind in SIGNS:
            is_empty_bar = before == token == Token("bar", "|")
            runs += [[Token("hold", "/")], token] if is_empty_bar else [token]
        elif runs and isinstance(runs[-1], list):
            runs[-1].append(token)
        else:
            runs.append([token])
    # Repeat signs around a line are not its bar lines: "|: C G Am F :|" is four bars.
    has_lines &= Token("bar", "|") in tokens or sum(isinstance(run, list) for run in runs) > 2
    items: list[Slots | Token] = []
    for run in runs:
        if isinstance(run, Token):
            items.append(run)
        else:
            bars = [[t for t in run if t.kind != "bracket"]] if has_lines else _unbarred(run, meter)
            items += filter(None, bars)
    return items


def _unbarred(run: Slots, meter: Meter) -> list[Slots]:
    """A chord is a bar, unless held beats are marked or chords are bracketed together."""
    kinds = [token.kind for token in run]
    is_held = [kind in _HOLDS for kind in kinds]
    only_parts = not any(a and b for a, b in pairwise([True, *is_held, True]))
    only_parts &= "hold" not in kinds or all(a != b for a, b in pairwise(is_held))
    is_trailing_off = kinds.count("hold") == 0 and not any(map(all, pairwise(is_held)))
    is_trailing_off |= not any(is_held[:-3]) and run[-1].text == "." and len(run) != _beats(meter)
    if any(is_held) and not (only_parts or is_trailing_off):
        slots, beats = [token for token in run if token.kind != "bracket"], _beats(meter)
        slots = _without_first_strokes(slots) if _marks_every_beat(slots, beats) else slots
        if len(slots) % beats:
            raise RitornelloError(
                f"Its {len(slots)} beats do not fill bars of {meter}. Add bar lines, as in "
                "C / G / | Am, or give the meter."
            )
        return [slots[first : first + beats] for first in range(0, len(slots), beats)]
    bars: list[Slots] = []
    is_open = False
    for token in run:
        if token.kind == "bracket":
            is_open = token.text == "("
            bars.append([])
        elif token.kind not in _HOLDS:
            bars += [] if is_open else [[]]
            bars[-1].append(token)
    return bars


def share_out(slots: Slots, meter: Meter) -> list[tuple[float, Token]]:
    """Each chord with its start in the bar. The earlier chords get any beats that are left over."""
    units = _beats(meter)
    if len(slots) not in (units, meter.numerator):
        slots = [token for token in slots if token.kind != "dash"]
    if _marks_every_beat(slots, units):
        slots = _without_first_strokes(slots)
    is_counted = any(token.kind in _HOLDS for token in slots)
    if len(slots) > units:
        units = meter.numerator if meter.numerator > units else 2 * units
    if len(slots) > units or (is_counted and _beats(meter) < len(slots) < units):
        raise RitornelloError(
            f"{len(slots)} chords and held beats do not fit a bar of {meter}. "
            "Add a bar line, or give the meter."
        )
    each, spare = divmod(units, max(len(slots), 1))
    return [
        ((each * n + (0 if is_counted else min(n, spare))) * meter.quarters / units, token)
        for n, token in enumerate(slots)
        if token.kind not in _HOLDS
    ]


def _beats(meter: Meter) -> int:
    return round(meter.quarters / meter.beat)


def _marks_every_beat(slots: Slots, beats: int) -> bool:
    """Whether the chord's own beat has a stroke too, as in "C //// G // D //"."""
    shape = "".join("/" if token.kind == "hold" else "C" for token in slots)
    strokes = shape.count("/")
    is_whole = strokes % beats == 0 and (len(slots) % beats > 0 or "/" * beats in shape)
    return is_whole and shape.startswith("C") and shape.count("C") == shape.count("C/")


def _without_first_strokes(slots: Slots) -> Slots:
    return [slots[0], *(token for before, token in pairwise(slots) if before.kind == "hold")]

"""A voice in a bar, symbol by symbol: chords, rests, ties, stems and beams."""

from dataclasses import dataclass, field
from itertools import groupby, pairwise

from ritornello.render.score.heads import Head
from ritornello.render.score.rhythm import Value, spell_rhythm
from ritornello.render.score.timeline import QUARTER, Bar, Timeline

_EIGHTH = QUARTER // 2


@dataclass(eq=False)
class Symbol:
    """A chord, a note or, with no heads, a rest. A head that reaches outside it is tied."""

    start: int
    end: int
    value: Value
    heads: list[Head]
    is_hidden: bool = False
    stem: str = ""
    beams: list[str] = field(default_factory=list)
    has_bracket: bool = False
    slur: str = ""  # start or stop


Lines = dict[int, list[Symbol]]
"""The voices that show in one bar of a staff, by number: 0 is the upper. Empty for a bar's rest."""


def lay_out(voices: tuple[list[Head], list[Head]], timeline: Timeline) -> list[Lines]:
    """The symbols of each bar of a staff."""
    sounding: list[dict[int, list[Head]]] = [{} for _ in timeline.bars]
    for number, voice in enumerate(voices):
        firsts = timeline.bar_of([head.start for head in voice])
        lasts = timeline.bar_of([head.end - 1 for head in voice])
        for head, first, last in zip(voice, firsts, lasts, strict=True):
            for index in range(first, last + 1):
                sounding[index].setdefault(number, []).append(head)
    return [_bar_lines(heads, bar) for heads, bar in zip(sounding, timeline.bars, strict=True)]


def _bar_lines(voices: dict[int, list[Head]], bar: Bar) -> Lines:
    if not voices and not bar.is_full:
        voices = {0: []}
    lines = {number: bar_symbols(heads, bar) for number, heads in voices.items()}
    if len(lines) == 2:
        _share_staff(lines, bar)
    for symbols in lines.values():
        for group in _beam_groups(symbols, bar):
            _beam(group)
        _mark_brackets(symbols)
    return lines


def bar_symbols(heads: list[Head], bar: Bar) -> list[Symbol]:
    inner = {
        tick for head in heads for tick in (head.start, head.end) if bar.start < tick < bar.end
    }
    cuts = sorted({bar.start, bar.end, *inner})
    chords = [
        sorted((head for head in heads if head.start <= cut < head.end), key=lambda h: h.pitch)
        for cut in cuts[:-1]
    ]
    spelled = spell_rhythm(
        tuple(cut - bar.downbeat for cut in cuts),
        tuple(not chord for chord in chords),
        bar.meter.numerator,
        bar.meter.denominator,
    )
    return [
        Symbol(bar.downbeat + value.start, bar.downbeat + value.end, value, chord)
        for chord, values in zip(chords, spelled, strict=True)
        for value in values
    ]


def _share_staff(lines: Lines, bar: Bar) -> None:
    """Point the stems apart, and hide the lesser voice's rests but for those in beats it plays."""
    filled = {
        number: sum(symbol.end - symbol.start for symbol in symbols if symbol.heads)
        for number, symbols in lines.items()
    }
    lesser = lines[0 if filled[0] < filled[1] else 1]
    played = {
        (tick - bar.downbeat) // bar.beat
        for symbol in lesser
        if symbol.heads
        for tick in (symbol.start, symbol.end - 1)
    }
    for symbol in lesser:
        is_idle = (symbol.start - bar.downbeat) // bar.beat not in played
        symbol.is_hidden = not symbol.heads and is_idle and not symbol.value.tuplet
    for number, symbols in lines.items():
        for symbol in symbols:
            symbol.stem = ("up", "down")[number]


def _beam_groups(symbols: list[Symbol], bar: Bar) -> list[list[Symbol]]:
    """Flagged notes are beamed by the beat; nothing but eighths, by the half bar or the bar."""
    numerator, denominator = bar.meter.numerator, bar.meter.denominator
    wide = {(4, 4): 2, (2, 2): 2, (3, 2): 2, (4, 2): 2, (3, 4): 3, (2, 4): 2}
    span = QUARTER * wide.get((numerator, denominator), 0) or bar.beat
    groups = []
    for _, found in groupby(symbols, key=lambda symbol: symbol.value.start // span):
        run = list(found)
        eighths = [
            symbol for symbol in run if symbol.heads and symbol.end - symbol.start == _EIGHTH
        ]
        is_even = len(eighths) == len(run) == span // _EIGHTH or (
            len(eighths) == len(run) - 1 == span // _EIGHTH - 1 and not run[0].heads
        )
        size = span if is_even else bar.beat
        for (_, is_flagged), group in groupby(
            run, key=lambda s: (s.value.start // size, bool(s.heads and s.value.flags))
        ):
            if is_flagged and len(beamed := list(group)) > 1:
                groups.append(beamed)
    return groups


def _beams_between(left: Symbol, right: Symbol) -> int:
    """One beam alone shows where the eighths fall in a quick run, and where a tuplet begins."""
    shared = min(left.value.flags, right.value.flags)
    is_edge = shared > 2 or left.value.tuplet != right.value.tuplet
    return 1 if is_edge and right.value.start % _EIGHTH == 0 else shared


def _beam(group: list[Symbol]) -> None:
    joins = [0, *(_beams_between(*pair) for pair in pairwise(group)), 0]
    for index, symbol in enumerate(group):
        before, after = joins[index : index + 2]
        for level in range(1, symbol.value.flags + 1):
            if before >= level:
                symbol.beams.append("continue" if after >= level else "end")
            elif after >= level:
                symbol.beams.append("begin")
            else:
                points_back = index == len(group) - 1 or (index and group[index - 1].value.dots)
                symbol.beams.append("backward hook" if points_back else "forward hook")


def _mark_brackets(symbols: list[Symbol]) -> None:
    """A tuplet needs a bracket unless one beam already joins all of it."""
    for tuplet, found in groupby(symbols, key=lambda symbol: symbol.value.tuplet):
        run = list(found)
        is_joined = all(
            left.beams and right.beams and left.beams[0] != "end" for left, right in pairwise(run)
        )
        run[0].has_bracket = bool(tuplet) and not is_joined

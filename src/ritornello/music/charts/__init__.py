"""Chord charts: a progression as people type it or save it. docs/harmony.md lists the forms."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.music.bars import EPSILON, Bars, Meter
from ritornello.music.charts.barring import Slots, share_out, tokens_to_bars
from ritornello.music.charts.implied import chords_to_key
from ritornello.music.charts.numerals import number_to_chord, roman_to_chord
from ritornello.music.charts.repeats import Player
from ritornello.music.charts.sheet import Line, Sheet, text_to_sheet
from ritornello.music.charts.tokens import Token
from ritornello.music.chords import NO_CHORD, Chord, ChordSymbol, symbols_at
from ritornello.music.keys import Key

__all__ = ["Chart", "chart_text", "parse_chart", "symbols_to_chart"]

MOST_CHARACTERS = 50_000
_LONGEST_NAMED = 80  # longer than any chord, and short enough for a message
_Bar = tuple[ChordSymbol, ...]
_ChordReader = Callable[[Token], Chord | None]


@dataclass(frozen=True)
class Chart:
    """A progression with its repeats played out."""

    by_bar: tuple[_Bar, ...]
    """Each bar's chords, timed from its bar line. The first stands on that line."""
    meter: Meter
    key: Key
    """The one that was given, else the one that the chart states, else the one that it implies."""
    states_meter: bool = False
    skipped: tuple[int, ...] = ()
    """The numbers of the lines that were taken for a title or lyrics."""

    @property
    def bars(self) -> int:
        return len(self.by_bar)

    def symbols(self, bars: int | None = None, start: float = 0.0) -> tuple[ChordSymbol, ...]:
        """Each change of chord, in quarters from `start`, going round to fill so many bars."""
        symbols: list[ChordSymbol] = []
        for bar in range(self.bars if bars is None else bars):
            for into, chord in self.by_bar[bar % self.bars]:
                if not symbols or chord != symbols[-1].chord:
                    symbols.append(ChordSymbol(start + bar * self.meter.quarters + into, chord))
        return tuple(symbols)

    def __str__(self) -> str:
        return " | ".join(" ".join(symbol.label for symbol in bar) for bar in self.by_bar)


def symbols_to_chart(symbols: Sequence[ChordSymbol], bars: Bars) -> str:
    """The chords as `parse_chart` reads them again: by the beat in a bar that is not shared evenly.

    An upbeat is left out, whether it has a short bar or a bar of rests.
    """
    written = []
    first = int(symbols[0].start > bars.lines[0] + EPSILON) if symbols else len(bars)
    first = max(
        first * (not bars.has_pickup and len(bars) > 1 and symbols[0].start <= bars.lines[1])
        if symbols
        else first,
        bars.has_pickup,
    )
    for (line, end), meter in list(zip(pairwise(bars.lines), bars.meters, strict=True))[first:]:
        rows = symbols_at(symbols, np.arange(line, end - EPSILON, meter.beat))
        names = [symbols[row].label if row >= 0 else NO_CHORD for row in rows]
        starts = [n for n, name in enumerate(names) if not n or name != names[n - 1]]
        is_even = starts == list(range(0, len(names), max(len(names) // len(starts), 1)))
        written.append(
            " ".join(
                name if n in starts else "/"
                for n, name in enumerate(names)
                if n in starts or not is_even
            )
        )
    return " | ".join(written)


def chart_text(path: str | Path) -> str:
    """What a text file holds, but no more than it takes to see that it is past the limit."""
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            return file.read(MOST_CHARACTERS + 1)
    except UnicodeError:
        raise RitornelloError(f"Cannot read {path}. Save it as plain text in UTF-8.") from None
    except OSError as error:
        raise RitornelloError(f"Cannot read {path}. {error.strerror}.") from None


def parse_chart(text: str, meter: Meter | None = None, key: Key | None = None) -> Chart:
    """Read "C | G | Am F", "I V vi IV" or a whole song sheet.

    A `meter` or a `key` that is given goes before the chart's own. The meter is otherwise 4/4.
    """
    if len(text) > MOST_CHARACTERS:
        raise RitornelloError(f"The chart is too long. Keep it to {MOST_CHARACTERS:,} characters.")
    sheet = text_to_sheet(text)
    stated = _stated_meter(sheet)
    meter = meter or stated or Meter()
    if key is None and "key" in sheet.fields:
        key = Key.parse(re.split(r" ?[,;|(]| \w+:", sheet.fields["key"])[0])
    player, read = Player[_Bar](), _chord_reader(sheet, key)
    for line in sheet.lines:
        _play(line, player, meter, read)
    player.begin_section("")
    chords = [chord for bar in player.bars for _, chord in bar if chord]
    if not chords:
        raise RitornelloError('There are no chords. Write them like "C | G | Am | F".')
    key = key or chords_to_key(chords)
    return Chart(tuple(player.bars), meter, key, stated is not None, tuple(sheet.skipped))


def _stated_meter(sheet: Sheet) -> Meter | None:
    """Take the meter out of the lines. Among numbers, 3/4 is one only at the very start."""
    names = [sheet.fields.get(name, "") for name in ("time", "meter", "metre")]
    names = [found[0] for name in names if (found := re.match(r"\d+ ?/ ?\d+", name))]
    is_numbered, is_start = sheet.notation == "number", True
    for line in sheet.lines:
        for token in [*line.tokens]:
            if token.kind == "meter" and (is_start or not is_numbered):
                names.append(token.text)
                line.tokens.remove(token)
            is_start &= token.kind == "bar"
    meters = list(dict.fromkeys(map(Meter.parse, names)))
    if len(meters) > 1:
        raise RitornelloError(f"The chart is in both {meters[0]} and {meters[1]}. Keep to one.")
    return meters[0] if meters else None


def _chord_reader(sheet: Sheet, key: Key | None) -> _ChordReader:
    is_numbered = sheet.notation == "number"
    numbers = (t.text for line in sheet.lines for t in line.tokens if t.kind == "number")
    marks_minor = any(re.match(r"[b#]?\d(m(?!a)|-)", number) for number in numbers)

    @cache
    def read(token: Token) -> Chord | None:
        kind, name = token
        if kind == "roman" or (kind in ("number", "meter") and is_numbered):
            if key is None:
                raise RitornelloError(f'"{name}" needs a key. Give one, such as "C major".')
            if kind == "roman":
                return roman_to_chord(name, key)
            if chord := number_to_chord(name, key, marks_minor=marks_minor):
                return chord
        symbol = ChordSymbol.match(0, name)
        return symbol.chord if symbol else Chord.parse(name[:_LONGEST_NAMED])

    return read


def _play(line: Line, player: Player[_Bar], meter: Meter, read: _ChordReader) -> None:
    place, bar = f"Line {line.number}", 0
    try:
        if line.label:
            player.begin_section(line.label)
        player.begin_line(is_blank=not line.tokens)
        for item in tokens_to_bars(line.tokens, meter):
            if isinstance(item, Token):
                player.sign(item)
            else:
                bar += 1
                place = f"Line {line.number}, bar {bar}"
                player.add(_bars(item, player.bars, meter, read))
    except RitornelloError as error:
        raise RitornelloError(f"{place}: {error}") from None


def _bars(slots: Slots, before: list[_Bar], meter: Meter, read: _ChordReader) -> list[_Bar]:
    """The one bar that is written here, or the bars that a % stands for."""
    if len(slots) == 1 and slots[0].kind == "again":
        count = 2 if slots[0].text == "%%" else 1
        if len(before) < count:
            raise RitornelloError(f'"{slots[0].text}" has nothing to repeat. Write a chord first.')
        return before[-count:]
    slots = [Token("hold", "/") if token.kind == "again" else token for token in slots]
    bar = tuple(ChordSymbol(start, read(token)) for start, token in share_out(slots, meter))
    if not bar or bar[0].start:
        bar = (ChordSymbol(0.0, before[-1][-1].chord if before else None), *bar)
    return [bar]

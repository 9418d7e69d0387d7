"""Play a chart's repeats out: repeat signs, endings, "x2", and sections that come back by name."""

import re
from collections.abc import Sequence

from ritornello.errors import RitornelloError
from ritornello.music.charts.tokens import Token

MOST_BARS = 10_000


class Player[Bar]:
    """Takes a chart's labels, bars and signs in order, and lists the bars as they are played."""

    def __init__(self) -> None:
        self.bars: list[Bar] = []
        self._sections: dict[str, list[Bar]] = {}
        self._label, self._section_times = "", 1
        self._section = self._block = self._line = self._repeat = 0  # where each of them began
        self._ending: int | None = None
        self._just_repeated: list[Bar] = []

    def add(self, bars: Sequence[Bar], times: int = 1) -> None:
        if len(self.bars) + len(bars) * times > MOST_BARS:
            raise RitornelloError(f"That makes more than {MOST_BARS:,} bars. Shorten the chart.")
        self.bars += list(bars) * times
        self._just_repeated = []

    def begin_line(self, *, is_blank: bool) -> None:
        self._line = len(self.bars)
        if is_blank:
            self._block = self._line

    def begin_section(self, label: str) -> None:
        """A section that had no chords of its own has those of the last one of its name."""
        if self._label:
            names = self._label, re.sub(r" ?\d+$", "", self._label)
            if len(self.bars) == self._section:
                self.add(next((self._sections[n] for n in names if n in self._sections), []))
            self._sections |= dict.fromkeys(names, self.bars[self._section :])
            self.add(self.bars[self._section :], self._section_times - 1)
        self._label, self._section_times = label, 1
        self._section = self._block = self._line = self._repeat = len(self.bars)

    def sign(self, token: Token) -> None:
        number = int((re.findall(r"\d{1,6}", token.text) or [2])[0])
        if token.kind == "times":
            self._times(max(number, 1))
        elif token.kind == "ending":
            self._ending = len(self.bars) if number == 1 else None
        else:
            if token.text.startswith(":"):
                once = self.bars[self._repeat :]
                self.add(self.bars[self._repeat : self._ending])
                self._just_repeated = once if self._ending is None else []
            if ":" in token.text:
                self._repeat, self._ending = len(self.bars), None

    def _times(self, times: int) -> None:
        """It counts for the repeat that it follows, else for its line, or for the lines above."""
        if self._just_repeated:
            self.add(self._just_repeated, max(times - 2, 0))
            self._repeat = len(self.bars)
        elif self._label and len(self.bars) == self._section:
            self._section_times = times
        else:
            first = self._line if self._line < len(self.bars) else self._block
            self.add(self.bars[first:], times - 1)
        self._line = len(self.bars)

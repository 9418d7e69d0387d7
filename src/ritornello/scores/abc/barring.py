"""The measures of one voice, as its bar lines, endings and overlays make them."""

from typing import Any

from ritornello.music.bars import EPSILON
from ritornello.scores.written import Kind, Mark, Measure, check_size


class Barring:
    """The last of `measures` is the one being filled."""

    def __init__(self) -> None:
        self.measures = [Measure()]
        self.time = 0.0  # in the last measure
        self._ending: list[Measure] = []
        self._fork: tuple[int, float] | None = None  # the measure and the time of "(&"
        self._under: list[Measure] = []  # the measures so far, while an overlay is read
        self._first = 1  # how many measures the last first ending had
        self._times = 0  # how often the repeat that is open is played
        self.accidentals: dict[int, int] = {}  # which last until the bar line

    def mark(self, kind: Kind, value: Any) -> None:
        self.measures[-1].marks.append(Mark(self.time, kind, value))

    def bar_line(self, closes: int = 0, opens: int = 0, *, double: bool = False) -> None:
        """Bar lines with nothing between them, as at the end and start of lines, are one."""
        self.cut()
        self.accidentals.clear()
        *_, last, fresh = Measure(), *self.measures[-2:]
        if closes or opens or double:
            self._close_ending(is_repeated=bool(closes))
        if closes or (opens and not fresh.opens):  # people type "|:" for "::"
            closes = max(closes, self._times)
        last.closes = max(last.closes, closes)
        last.double |= double
        self._times = opens or (0 if closes else self._times)
        fresh.opens |= bool(opens)

    def open_ending(self, turns: frozenset[int]) -> None:
        self.cut()
        self._close_ending(is_repeated=True)
        self.measures[-1].ending = turns
        self._ending = [self.measures[-1]]
        self._times = 0

    def cut(self) -> None:
        """End the measure here, if it has begun."""
        self._rewind()
        measure = self.measures[-1]
        if measure.length > EPSILON:
            self.measures.append(Measure())
            check_size(len(self.measures))
            if self._ending:
                self._ending.append(self.measures[-1])

    def finish(self) -> list[Measure]:
        self.close_overlay()
        self.bar_line(double=True)
        *measures, rest = self.measures
        if measures:
            measures[-1].join(rest, measures[-1].length)
        return measures

    def open_overlay(self) -> None:
        """After "(&", each "&" goes back to this place."""
        if not self._under:
            self._fork = len(self.measures) - 1, self.time

    def overlay(self) -> None:
        """After "&", a second line begins again at the bar line."""
        self._rewind()
        if self._fork:
            self._merge_overlay()
            self._under, self.measures, self.time = self.measures, [Measure()], self._fork[1]

    def close_overlay(self) -> None:
        if self._under:
            self._rewind()
            self._merge_overlay()
            self.time = self.measures[-1].length
        self._fork = None

    def _merge_overlay(self) -> None:
        if self._under and self._fork:
            for index, measure in enumerate(self.measures, self._fork[0]):
                if index < len(self._under):
                    self._under[index].overlay(measure)
                else:
                    self._under.append(measure)
            self.measures, self._under = self._under, []

    def _rewind(self) -> None:
        self.measures[-1].length = max(self.measures[-1].length, self.time)
        self.time = 0.0

    def _close_ending(self, *, is_repeated: bool) -> None:
        """A last ending has no repeat sign, so one that comes much later is the next section's."""
        inside, self._ending = self._ending[:-1], []
        if inside and is_repeated and 1 not in inside[0].ending and len(inside) > self._first + 1:
            inside = inside[: self._first]
        for measure in inside:
            measure.ending = inside[0].ending
        if inside and 1 in inside[0].ending:
            self._first = len(inside)

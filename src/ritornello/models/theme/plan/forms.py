"""Forms: which sections a piece has, and how many bars each gets."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from ritornello.errors import RitornelloError

SHORTEST_SECTION = 2
CODA = "Coda"


class SectionPlan(NamedTuple):
    """A section. Parts of one `theme` share their music; a varied one (A') shares less of it."""

    theme: str
    bars: int
    is_varied: bool = False

    @property
    def label(self) -> str:
        return self.theme + "'" * self.is_varied


def parse_form(text: str, bars: int) -> list[SectionPlan]:
    letters = re.sub(r"[\s,-]", "", text.upper()).replace("\u2019", "'").replace("\u2032", "'")
    if not re.fullmatch(r"([A-Z]'*)+", letters):
        raise RitornelloError(
            f'"{text}" is not a form. Write a letter for each section, like AABA, ABACA or ABA\'.'
        )
    parts = [SectionPlan(name[0], 0, len(name) > 1) for name in re.findall(r"[A-Z]'*", letters)]
    if bars < SHORTEST_SECTION * len(parts):
        raise RitornelloError(
            f"The form {letters} does not fit in {bars} bars. "
            f"Ask for at least {SHORTEST_SECTION * len(parts)} bars, or fewer sections."
        )
    return _sized(parts, bars)


def draw_form(bars: int, rng: np.random.Generator) -> list[SectionPlan]:
    """A form that opens with its theme, leaves it, and ends with it."""
    if bars < 8:
        return [SectionPlan("A", bars)]
    if bars < 48:
        short = ["AABA"] if bars < 12 else ["ABA"] if bars < 16 else ["AABA", "ABCA", "AA'BA"]
        return parse_form(str(rng.choice(short)), bars)
    count = bars // (8 if bars < 96 else 16)
    parts = [SectionPlan("A", 0), SectionPlan("A", 0, True)][: rng.integers(1, 3)]
    themes = 1
    while (left := count - len(parts)) > 0:
        away = left - 1 if left < 7 else int(rng.integers(2, 5))
        parts += [SectionPlan(_theme_name(themes + n), 0) for n in range(away)]
        parts.append(SectionPlan("A", 0, left > away + 1 and rng.random() < 0.5))
        themes += away
    return _sized(parts, bars)


def _theme_name(number: int) -> str:
    rounds, letter = divmod(number - 1, 25)
    return chr(ord("B") + letter) + (str(rounds + 1) if rounds else "")


def _sized(parts: list[SectionPlan], bars: int) -> list[SectionPlan]:
    """Equal sections of whole phrases. Spare bars go to themes heard once, or else to a coda."""
    each = bars // len(parts)
    unit = 4 if each >= 4 else 2
    sizes = [each // unit * unit] * len(parts)
    times = Counter(part.theme for part in parts)
    once = [n for n, part in enumerate(parts) if times[part.theme] == 1]
    spare = bars - sum(sizes)
    if not once and spare >= SHORTEST_SECTION:
        parts, sizes = [*parts, SectionPlan(CODA, 0)], [*sizes, spare]
    else:
        for n in range(spare // unit):
            sizes[once[-1 - n % len(once)]] += unit
        sizes[-1] += spare % unit
    return [part._replace(bars=size) for part, size in zip(parts, sizes, strict=True)]

"""Forms: which sections a piece has, and how many bars each gets."""

import re
from collections import Counter
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.models.theme.plan.library import PART_TRAIT, ROW, TRAIT, Source

SHORTEST_SECTION = 2
CODA = "Coda"
NAMED = {"binary": "AABB", "ternary": "ABA", "rondo": "ABACA"}
VERSE_CHORUS, BLUES, BLUES_BARS = "verse-chorus", "blues", 12
_PERIOD = 8


class Strain(NamedTuple):
    """A section. Those of one `theme` share their music; a varied one (A') shares less of it."""

    theme: str
    bars: int
    is_varied: bool = False

    @property
    def label(self) -> str:
        return self.theme + "'" * self.is_varied


def form_name(text: str | None) -> str:
    return re.sub(r"[\s_/-]+", "-", (text or "").strip().lower())


def parse_form(text: str, bars: int) -> list[Strain]:
    name = form_name(text)
    if name == BLUES:
        choruses, spare = divmod(bars, BLUES_BARS)
        if spare:
            raise RitornelloError(
                f"A blues goes in choruses of {BLUES_BARS} bars, so it cannot have {bars}. "
                f"Ask for {BLUES_BARS * (choruses + 1)} bars."
            )
        return [Strain("A", BLUES_BARS, 0 < n < max(choruses - 1, 2)) for n in range(choruses)]
    if name == VERSE_CHORUS:
        themes = ["Verse", "Chorus"] * (1 + (bars >= 16)) + ["Bridge", "Chorus"] * (bars >= 48)
        strains = [Strain(theme, 0) for theme in themes]
    else:
        strains = _lettered(NAMED.get(name, text))
    if bars < SHORTEST_SECTION * len(strains):
        raise RitornelloError(
            f"The form {text.strip()} does not fit in {bars} bars. "
            f"Ask for at least {SHORTEST_SECTION * len(strains)} bars, or fewer sections."
        )
    return _sized(strains, bars)


def _lettered(text: str) -> list[Strain]:
    typed = re.sub(r"[\s,-]", "", text).replace("\u2019", "'").replace("\u2032", "'")
    names = re.findall(r"[A-Z]'*", typed.upper())
    themes = "".join(dict.fromkeys(name[0] for name in names))
    is_in_order = ascii_uppercase.startswith("".join(sorted(themes)))
    # Capitals such as VCVC name sections too. "Sonata" and "RAG" do not.
    are_initials = typed.isupper() and 2 * len(themes) <= len(names) + 1 + (len(names) > 3)
    if not names or "".join(names) != typed.upper() or not (is_in_order or are_initials):
        raise RitornelloError(
            f'"{text}" is not a form. Write a letter for each section, like AABA, ABACA or ABA\', '
            f"or choose from {', '.join([*NAMED, VERSE_CHORUS, BLUES])}."
        )
    return [Strain(name[0], 0, len(name) > 1) for name in names]


def form_of(source: Source, bars: int) -> list[Strain] | None:
    """The source's own form, if it is a short piece of whole periods that adds up to `bars`."""
    echoes = source.rows[0, 1:, [ROW.echo, ROW.echo_lag]].T
    length = int(source.traits[TRAIT.length])
    size = _PERIOD if length >= 3 * _PERIOD else _PERIOD // 2
    if length > len(echoes) + 1 or length % size > 1 or length < 2 * size:
        return None
    strains: list[Strain] = []
    for first in range(0, length - size + 1, size):
        echo, lag = echoes[first : first + size].T
        lags = np.bincount(lag[(echo >= 3) & (lag % size == 0) & (lag > 0)] // size, minlength=1)
        if 2 * lags.max() > size and lags.argmax() <= len(strains):
            strains.append(
                Strain(strains[-lags.argmax()].theme, size, bool(np.mean(echo >= 4) < 0.7))
            )
        else:
            strains.append(Strain(ascii_uppercase[len({s.theme for s in strains})], size))
    is_tune = len(source.parts) == 1 and source.parts[0, PART_TRAIT.is_line]
    is_in_pairs = [s.theme for s in strains[::2]] == [s.theme for s in strains[1::2]]
    if is_tune and len(strains) * size == 2 * _PERIOD and not is_in_pairs:
        strains, size = [Strain("A", _PERIOD), Strain("B", _PERIOD)], _PERIOD
    if is_tune and size == _PERIOD and bars == 2 * _PERIOD:
        return parse_form("AB", bars)
    if len(strains) * size * 2 == bars:  # printed once, and played twice
        strains = [strain for once in strains for strain in (once, once)]
        strains = strains if size == _PERIOD else strains[::2] * 2
    is_usable = len(strains) * size == bars and len({s.theme for s in strains}) < len(strains)
    return strains if is_usable else None


def draw_form(bars: int, rng: np.random.Generator) -> list[Strain]:
    """A form that opens with its theme, leaves it, and ends with it; or else a single period."""
    if bars < 12:
        return [Strain("A", bars)]
    if bars < 48:
        short = ["ABA"] if bars < 16 else ["AABA", "ABCA", "AA'BA"]
        return parse_form(str(rng.choice(short)), bars)
    count = bars // (8 if bars < 96 else 16)
    strains = [Strain("A", 0), Strain("A", 0, True)][: rng.integers(1, 3)]
    themes = 1
    while (left := count - len(strains)) > 0:
        away = left - 1 if left < 7 else int(rng.integers(2, 5))
        strains += [Strain(_theme_name(themes + n), 0) for n in range(away)]
        strains.append(Strain("A", 0, left > away + 1 and rng.random() < 0.5))
        themes += away
    return _sized(strains, bars)


def _theme_name(number: int) -> str:
    rounds, letter = divmod(number - 1, 25)
    return chr(ord("B") + letter) + (str(rounds + 1) if rounds else "")


def _sized(strains: list[Strain], bars: int) -> list[Strain]:
    """Equal sections of whole phrases. Spare bars go to themes heard once, or else to a coda."""
    each = bars // len(strains)
    unit = 4 if each >= 4 else 2
    sizes = [each // unit * unit] * len(strains)
    times = Counter(strain.theme for strain in strains)
    once = [n for n, strain in enumerate(strains) if times[strain.theme] == 1]
    spare = bars - sum(sizes)
    if not once and spare >= SHORTEST_SECTION:
        strains, sizes = [*strains, Strain(CODA, 0)], [*sizes, spare]
    else:
        for n in range(spare // unit):
            sizes[once[-1 - n % len(once)]] += unit
        sizes[-1] += spare % unit
    return [strain._replace(bars=size) for strain, size in zip(strains, sizes, strict=True)]

"""The text of an engraved page, drawn by Matplotlib."""

import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from xml.etree.ElementTree import Element

from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.transforms import Affine2D

from ritornello.errors import RitornelloWarning
from ritornello.render.score.pages import numbers

_FONTS = ["STIXGeneral", "DejaVu Sans"]  # both come with Matplotlib
_STYLES = {name: {"font-weight": "bold"} for name in ("ending", "fing", "reh", "tempo")}
_STYLES |= {name: {"font-style": "italic"} for name in ("dir", "dynam", "mNum")}
_INHERITED = ("font-size", "font-style", "font-weight", "text-anchor")


def styled(element: Element, style: dict[str, str]) -> dict[str, str]:
    own = {name: element.attrib[name] for name in _INHERITED if name in element.attrib}
    return style | _STYLES.get(element.get("class", "").partition(" ")[0], {}) | own


def _runs(element: Element, style: dict[str, str]) -> Iterator[tuple[Element, dict[str, str]]]:
    if not element.tag.endswith("title"):
        yield element, (style := styled(element, style))
        for child in element:
            yield from _runs(child, style)


def draw_text(renderer: Any, text: Element, place: Affine2D, style: dict[str, str]) -> None:
    lines: list[tuple[list[float], str, list[tuple[str, FontProperties]]]] = []
    for element, own in _runs(text, style):
        if "x" in element.attrib or "y" in element.attrib:
            at = place.transform([float(element.get(name, 0)) for name in "xy"]).tolist()
            lines.append((at, own.get("text-anchor", "start"), []))
        if lines and not len(element) and (element.text or "").strip():
            word, families = _in_fonts_at_hand(element.text or "")
            font = FontProperties(
                family=families,
                style="italic" if own.get("font-style") == "italic" else "normal",
                weight=own.get("font-weight", "normal"),
                size=numbers(own["font-size"])[0] * place.to_values()[0],
            )
            lines[-1][2].append((word, font))
    for (x, y), anchor, words in lines:
        widths = [renderer.get_text_width_height_descent(*run, False)[0] for run in words]
        x -= sum(widths) * {"middle": 0.5, "end": 1}.get(anchor, 0)
        for (word, font), width in zip(words, widths, strict=True):
            renderer.draw_text(renderer.new_gc(), x, y, word, font, 0)
            x += width


def _in_fonts_at_hand(word: str) -> tuple[str, list[str]]:
    """The word as it can be printed, and the font families that it takes."""
    families = {letter: _family_with(letter) for letter in word}
    if not all(families.values()):
        warnings.warn(
            f'No installed font has every letter of "{word}", so the PDF has ? for some. '
            "Install one such as Noto Sans CJK, or write .svg.",
            RitornelloWarning,
            stacklevel=2,
        )
    printed = "".join(letter if families[letter] else "?" for letter in word)
    return printed, list(dict.fromkeys([*_FONTS, *filter(None, families.values())]))


@lru_cache(maxsize=1024)
def _family_with(letter: str) -> str | None:
    fonts = (font for font in fontManager.ttflist if not font.name.startswith("Last Resort"))
    for font in sorted(fonts, key=lambda font: (font.name not in _FONTS, font.name)):
        if get_font(font.fname).get_char_index(ord(letter)):
            return font.name
    return None

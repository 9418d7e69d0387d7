"""Scraps: the tiny rests and tied notes that make a score hard to read."""

from collections import defaultdict
from xml.etree import ElementTree

_TINY = ("32nd", "64th", "128th", "256th", "512th", "1024th")


def share_of_scraps(musicxml: bytes) -> float:
    """The share of bars with a rest or a tied note that is a 32nd or less, or in a tuplet.

    A bar counts once, whichever part the scrap is in.
    """
    has_scrap: defaultdict[int, bool] = defaultdict(bool)
    for part in ElementTree.fromstring(musicxml).iterfind("part"):
        for index, measure in enumerate(part.iterfind("measure")):
            has_scrap[index] |= any(map(_is_scrap, measure.iterfind("note")))
    return sum(has_scrap.values()) / max(len(has_scrap), 1)


def _is_scrap(note: ElementTree.Element) -> bool:
    is_fiddly = note.findtext("type") in _TINY or note.find("time-modification") is not None
    return is_fiddly and (note.find("rest") is not None or note.find("tie") is not None)

"""A MusicXML document to a written score."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from ritornello.errors import RitornelloError
from ritornello.scores.musicxml.document import number, read_document, text_of
from ritornello.scores.musicxml.part import PartReader
from ritornello.scores.written import Measure, Part, Score, check_parts, check_size, one_line

_ROUNDING = 0.06
"""Files round the lengths of tuplets, so a measure may miss its meter by this much."""
_STAND_IN = re.compile(
    r"title|untitled( score)?|musicxml part|music21 fragment|.*\.(xml|musicxml|mxl)"
    r"|(smartmusic|garritan).*",
    re.I,
)
"""What notation programs write for a title or a name that was never given."""


def musicxml_to_score(data: bytes) -> Score:
    root = read_document(data)
    listed = {entry.get("id"): entry for entry in root.iterfind("part-list/score-part")}
    score = Score([], [], _title(root))
    for index, (id, elements) in enumerate(_measures_by_part(root)):
        check_parts(index + 1)
        check_size(len(elements))
        entry = listed.get(id, Element("score-part"))
        if id is None and len(listed) == 1:
            (entry,) = listed.values()
        score.parts.append(_part(entry))
        reader = PartReader(index, entry, score.remarks)
        for place, (label, element) in enumerate(elements):
            try:
                measure = reader.read(element, label)
            except RitornelloError as error:
                raise RitornelloError(
                    f"{error} See measure {one_line(label)} of part {index + 1}."
                ) from error
            if place < len(score.measures):
                score.measures[place].overlay(measure)
            else:
                score.measures.append(measure)
    for measure in score.measures:
        _mend_length(measure)
    return score


def _measures_by_part(root: Element) -> list[tuple[str | None, list[tuple[str, Element]]]]:
    """Each part's id, and the number and the content of each of its measures."""
    if root.tag == "score-partwise":
        return [
            (part.get("id"), [(m.get("number", ""), m) for m in part.iterfind("measure")])
            for part in root.iterfind("part")
        ]
    parts: defaultdict[str | None, list[tuple[str, Element]]] = defaultdict(list)
    for place, measure in enumerate(root.iterfind("measure")):
        check_size(place)
        for part in measure.iterfind("part"):
            found = parts[part.get("id")]
            check_parts(len(parts))
            found += [("", Element("part"))] * (place - len(found))
            found.append((measure.get("number", ""), part))
    return list(parts.items())


def _mend_length(measure: Measure) -> None:
    if not measure.length or abs(measure.length - measure.full) < _ROUNDING:
        measure.length = measure.full


def _name(text: str | None) -> str:
    name = one_line(text or "")
    return "" if _STAND_IN.fullmatch(name) else name


def _title(root: Element) -> str:
    work, movement = (_name(root.findtext(p)) for p in ("work/work-title", "movement-title"))
    credits = (c for c in root.iterfind("credit") if text_of(c, "credit-type") == "title")
    title = ": ".join(dict.fromkeys(filter(None, (work, movement))))
    return title or next((_name(credit.findtext("credit-words")) for credit in credits), "")


def _part(entry: Element) -> Part:
    program = round(number(entry.findtext("midi-instrument/midi-program")))
    instrument = _name(entry.findtext("score-instrument/instrument-name"))
    name = _name(entry.findtext("part-name")) or instrument
    return Part(name, program - 1 if 1 <= program <= 128 else None, instrument)

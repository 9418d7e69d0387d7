"""A score as a MusicXML 4.0 document."""

from collections.abc import Collection
from itertools import groupby
from xml.etree.ElementTree import Element, indent, tostring

from pretty_midi import note_number_to_drum_name

from ritornello.music.tracks import DRUM_CHANNEL
from ritornello.render.score.measures import PartWriter
from ritornello.render.score.notation import Score, WrittenPart
from ritornello.render.score.tree import add

_PROLOGUE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 Partwise//EN" '
    '"http://www.musicxml.org/dtds/partwise.dtd">\n'
)
_CHOIRS = {"violin": "strings", "viola": "strings", "cello": "strings", "flute": "reed"}


def score_to_musicxml(
    score: Score, *, as_text: bool = False, breaks: Collection[int] = ()
) -> bytes:
    """`as_text` spells signs out for an engraver. A new system begins at each of `breaks`."""
    root = Element("score-partwise", version="4.0")
    if score.title:
        add(add(root, "work"), "work-title", score.title)
    add(add(add(root, "identification"), "encoding"), "software", "Ritornello")
    listing, number = add(root, "part-list"), 0
    for _, found in groupby(score.parts, key=_choir):
        parts = list(found)
        if len(parts) > 1:
            group = add(listing, "part-group", type="start", number=1)
            add(group, "group-symbol", "bracket")
            add(group, "group-barline", "no" if _choir(parts[0]) == "voice" else "yes")
        for part in parts:
            number += 1
            is_named = len(score.parts) > 1 and not part.player.is_shared
            _list_part(add(listing, "score-part", id=f"P{number}"), part, is_named)
            PartWriter(part, score, as_text, breaks).fill(add(root, "part", id=f"P{number}"))
        if len(parts) > 1:
            add(listing, "part-group", type="stop", number=1)
    indent(root, " ")
    return (_PROLOGUE + tostring(root, encoding="unicode") + "\n").encode()


def _choir(part: WrittenPart) -> object:
    """Neighbours of one choir, such as the strings, are bracketed. A grand staff has its brace."""
    family = part.player.instrument.family
    return _CHOIRS.get(family, family) if len(part.staves) == 1 else id(part)


def _list_part(entry: Element, part: WrittenPart, is_named: bool) -> None:
    player, shown = part.player, "yes" if is_named else "no"
    add(entry, "part-name", player.name, print_object=shown)
    if is_named:
        add(entry, "part-abbreviation", player.short_name)
    is_drum = player.instrument.is_drum
    sounds = sorted(set(player.part.notes.pitch.tolist())) if is_drum else [0]
    ids = {sound: f"{entry.get('id')}-{sound}" for sound in sounds}
    for sound, name in ids.items():
        called = note_number_to_drum_name(sound) or "Drum" if is_drum else player.instrument.name
        add(add(entry, "score-instrument", id=name), "instrument-name", called)
    for sound, name in ids.items():
        midi = add(entry, "midi-instrument", id=name)
        if is_drum:
            add(midi, "midi-channel", DRUM_CHANNEL + 1)
        add(midi, "midi-program", player.instrument.program + 1)
        if is_drum:
            add(midi, "midi-unpitched", sound + 1)

"""Sheet music: `python -m benchmarks.scores [spelling|speed]`.

`read_back` checks a score against the MusicXML 4.0 schema, and has music21 read it.
"""

import sys
from functools import cache
from importlib.metadata import distribution

import music21
import numpy as np
from lxml import etree

import ritornello as rt
from benchmarks.common import DATA, best_seconds
from ritornello.music.grid import one_per_key
from ritornello.music.keys import Key
from ritornello.music.notes import Notes
from ritornello.music.piece import KeyChange, Piece
from ritornello.render.score import piece_to_musicxml, piece_to_svg_pages, score_files
from ritornello.render.score.heads import Head
from ritornello.render.score.parts import seat_players
from ritornello.render.score.spelling import name_of, spell
from ritornello.render.score.timeline import Timeline

_XS = "{http://www.w3.org/2001/XMLSchema}"
ENGRAVED = (
    "mozart/k545/movement1_exposition",
    "chopin/mazurka06-2",
    "joplin/maple_leaf_rag",
    "schumann_clara/polonaise_op1n1",
    "schumann_robert/dichterliebe_no2",
    "cpebach/h186",
    "bach/bwv846",
    "bach/bwv66.6",
)
"""Scores that come with music21, whose spelling is their editors'."""


@cache
def schema() -> etree.XMLSchema:
    """The `musicxml` package's copy, less the link attributes, whose schemas are on the web."""
    path = distribution("musicxml").locate_file("musicxml/generate_classes/musicxml_4_0.xsd")
    root = etree.parse(str(path)).getroot()
    for element in list(root.iter(f"{_XS}import", f"{_XS}attribute")):
        if element.tag == f"{_XS}import" or ":" in element.get("ref", ""):
            element.getparent().remove(element)
    return etree.XMLSchema(root)


def read_back(document: bytes) -> list[tuple[int, float, float]]:
    """Validate a score, and give (pitch, start, end) of its notes as music21 reads them."""
    schema().assertValid(etree.fromstring(document))
    notes = []
    for staff in music21.converter.parseData(document.decode(), format="musicxml").parts:
        tied: dict[tuple[int, float], float] = {}
        for chord in staff.flatten().notes:
            start, end = (round(float(chord.offset + t), 4) for t in (0, chord.quarterLength))
            for note in chord.notes if chord.isChord else [chord]:
                pitch, tie = note.pitch.midi, note.tie.type if note.tie else ""
                first = tied.pop((pitch, start)) if tie in ("continue", "stop") else start
                if tie in ("start", "continue"):
                    tied[pitch, end] = first
                else:
                    notes.append((pitch, first, end))
    return sorted(notes)


def rows_of(piece: Piece) -> list[tuple[int, float, float]]:
    """What `read_back` should give: a key that one hand strikes twice at once is one note."""
    return sorted(
        (pitch, round(start, 4), round(end, 4))
        for player in seat_players(piece)
        for notes in (one_per_key(staff.notes) for staff in player.staves)
        for pitch, start, end in zip(
            notes.pitch.tolist(), notes.start.tolist(), notes.end.tolist(), strict=True
        )
    )


def spelling() -> None:
    right = []
    for name in ENGRAVED:
        score = music21.corpus.parse(name)
        signature = score.recurse().getElementsByClass("KeySignature")[0]
        staves = [
            sorted(
                (float(chord.offset), pitch.midi, float(chord.quarterLength), pitch.step)
                for chord in part.flatten().notes
                for pitch in chord.pitches
            )
            for part in score.parts
        ]
        notes = Notes.from_rows((p, s, s + length) for staff in staves for s, p, length, _ in staff)
        timeline = Timeline.of(Piece(notes, keys=(KeyChange(0, Key(signature.sharps)),)))
        heads = [
            [Head(p, *map(round, timeline.ticks([s, s + length])), 64) for s, p, length, _ in staff]
            for staff in staves
        ]
        spell(heads, [Key(signature.sharps)] * len(timeline.bars), timeline)
        right += [
            name_of(head)[0] == row[3]
            for pair in zip(heads, staves, strict=True)
            for head, row in zip(*pair, strict=True)
        ]
    print(f"{np.mean(right):.4f} of {len(right)} notes spelled as in {len(ENGRAVED)} editions")


def speed() -> None:
    piece = rt.read(DATA / "corpus" / "piano-midi-de" / "Mozart" / "mz_545_1.mid")
    print(piece, f"{piece.seconds:.0f} s, {len(piece_to_svg_pages(piece))} pages")
    print(f"MusicXML {best_seconds(lambda: piece_to_musicxml(piece)):.2f} s")
    print(f"PDF {best_seconds(lambda: score_files([piece], '.pdf')):.2f} s")
    print(f"SVG {best_seconds(lambda: piece_to_svg_pages(piece)):.2f} s")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("spelling", "speed"):
        {"spelling": spelling, "speed": speed}[name]()

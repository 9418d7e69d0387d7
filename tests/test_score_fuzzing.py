"""Whatever is done to a score, it gives a sound piece or a RitornelloError."""

import os
import random
import re

import numpy as np
import pytest
from musicxml_text import attributes, backup, direction, note, packed, part, score

from ritornello.corpus import file_to_pieces
from ritornello.midi import bytes_to_piece, piece_to_bytes

ROUNDS = int(os.environ.get("RITORNELLO_FUZZ_ROUNDS", "150"))
ABC = """X:1\nT:A\nM:6/8\nL:1/8\nQ:3/8=90\n%%score {1 2}\nK:Ador\nP:A\nV:1
|: "Am" !p! A {g} B > c (3 d e f [ c e ] 2 - |1 e3 z3 :|2 S !<(! ^f3 & A3 !fine! ||
Z2 | g6 !D.S.! |]
V:2 bass\n%%MIDI program 3\n(& A,6 | E,6 & C6 &) :: [K:Eb] [M:3/4] O _B,/ x !ped! G2 |
"""
ABC_EXTRAS = [
    "\nP:AB2\n",
    "\n\n",
    "[1",
    "[V:3 perc]",
    "\nM:none\n",
    "999",
    "//",
    "'''''",
    "\nX:2\n",
    "{",
    "}",
]
_SIGNS = (
    '<barline><ending number="1" type="start"/><repeat direction="backward" times="2"/></barline>'
    '<sound tempo="90" dynamics="80" segno="a" dalsegno="a" tocoda="b"/>'
    "<harmony><root><root-step>C</root-step></root><kind>minor</kind><offset>3</offset></harmony>"
)
_KEY = "<key><fifths>2</fifths></key><transpose><chromatic>2</chromatic></transpose>"
XML = score(
    part(
        attributes(extra=_KEY)
        + note("C4", 0, before="<grace/>")
        + note("D4", 1, '<tie type="start"/>'),
        note("D4", 2) + backup(2) + note("C3", 2, "<voice>2</voice><staff>2</staff>") + _SIGNS,
        direction('<pedal type="start"/><wedge type="crescendo"/><coda/>') + note("E4", 2),
        name="Piano",
    ),
    part(attributes() + note("r"), note("G4", 2) + note("B4", 2, before="<chord/>")),
)
NUMBERS = ["0", "-1", "", "1e9", "0.001", "x", "7", "1", "300", "inf"]


def shuffled_abc(chance):
    tokens = re.split(r"(?<=[ \n])", ABC)
    for _ in range(chance.randint(1, 8)):
        place = chance.randrange(len(tokens))
        tokens[place : place + chance.randint(0, 2)] = [
            chance.choice(tokens + ABC_EXTRAS).strip(" ")
        ]
    return "".join(tokens).encode(), "a.abc"


def altered_xml(chance):
    text = XML
    for _ in range(chance.randint(1, 4)):
        numbers = list(re.finditer(r'(?<=[>"])\d+(?=[<"])', text))
        elements = list(re.finditer(r"<([a-z-]+)>.*?</\1>|<[^<]*/>", text))
        found = chance.choice(chance.choice([numbers, elements]))
        new = chance.choice(NUMBERS if found[0].isdigit() else ["", chance.choice(elements)[0]])
        text = text[: found.start()] + new + text[found.end() :]
    return text.encode(), "a.xml"


def damaged_bytes(chance):
    data, name = chance.choice(
        [(ABC.encode(), "a.abc"), (XML.encode(), "a.xml"), (packed(XML), "a.mxl")]
    )
    damaged = bytearray(data)
    for _ in range(chance.randint(1, 3)):
        damaged[chance.randrange(len(damaged))] = chance.randrange(256)
    return bytes(damaged), name


@pytest.mark.parametrize("damage", [shuffled_abc, altered_xml, damaged_bytes])
def test_a_damaged_score_is_read_soundly_or_refused(damage):
    read = 0
    for seed in range(ROUNDS):
        pieces, skipped = file_to_pieces(*damage(random.Random(seed)))
        assert pieces or skipped, seed
        for piece in pieces.values():
            notes = piece.notes + piece.drums
            assert (notes.start >= 0).all() and (notes.length > 0).all(), seed
            assert ((notes.velocity > 0) & (notes.velocity < 128)).all(), seed
            assert piece.meters[0].start == piece.tempos[0].start == 0, seed
            for changes in (piece.meters, piece.tempos, piece.keys, piece.chord_symbols):
                assert (np.diff([change.start for change in changes]) > 0).all(), seed
            assert (np.diff(piece.bars.lines) > 0).all(), seed
            if seed % 5 == 0:
                assert bytes_to_piece(piece_to_bytes(piece)).end > 0, seed
            read += 1
    assert read > ROUNDS / 10

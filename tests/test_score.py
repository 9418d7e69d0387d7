from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest

from benchmarks.scores import read_back, rows_of
from ritornello.errors import RitornelloError
from ritornello.midi import read_midi
from ritornello.music.bars import Meter
from ritornello.music.keys import Key
from ritornello.music.notes import LEFT, Notes
from ritornello.music.paths import cheapest_path
from ritornello.music.piece import PIANO_TRACKS, KeyChange, Pedal, Piece, Section, Tempo, Track
from ritornello.render.score import piece_to_musicxml, piece_to_svg_pages

METERS = ("4/4", "3/4", "2/2", "6/8", "9/8", "12/8", "5/4", "7/8", "3/16", "11/8", "4/2", "1/4")


def tune(pitches, lengths=1.0, **fields):
    ends = np.cumsum(np.broadcast_to(lengths, len(pitches)))
    return Piece(Notes(pitches, np.append(0, ends[:-1]), ends), **fields)


def score(piece):
    return ElementTree.fromstring(piece_to_musicxml(piece))


def texts(root, path):
    return [element.text for element in root.iterfind(path)]


def values(piece):
    """The upper staff as text: "quarter.~" is a dotted quarter tied on, "r" marks a rest."""
    return [
        "r " * (note.find("rest") is not None)
        + note.findtext("type")
        + "." * len(note.findall("dot"))
        + "~" * len(note.findall("tie[@type='start']"))
        + note.findtext("time-modification/actual-notes", "")
        for note in score(piece).iterfind(".//note[staff='1']")
        if note.find("chord") is None
    ]


def names(piece):
    signs = {"-1": "b", "0": "", "1": "#", "2": "x"}
    pitches = score(piece).iterfind(".//pitch")
    return " ".join(p.findtext("step") + signs[p.findtext("alter", "0")] for p in pitches)


def random_piece(rng, meter, steps):
    meter = Meter.parse(meter)
    step = rng.choice(steps, (2, 30))
    start = rng.integers(0, 9 / step[0]) * step[0]
    end = start + rng.integers(1, 14, 30) * step[1]
    notes = Notes(rng.integers(21, 109, 30), start, end, 64, rng.integers(0, 2, 30))
    first = Notes([60], [0.0], [0.25])
    meters = (meter, meter._replace(start=0.5)) if rng.random() < 0.5 else (meter,)
    return Piece(first + notes, meters, pedals=(Pedal(0.3, 2.0), Pedal(2.1, 5.0)))


@pytest.mark.parametrize("meter", METERS)
def test_a_score_that_was_read_is_written_back_exactly(meter):
    piece = random_piece(np.random.default_rng(METERS.index(meter)), meter, [1 / 8, 1 / 6, 1 / 2])
    piece = piece.replace(true_bars=True)
    assert read_back(piece_to_musicxml(piece)) == rows_of(piece)


@pytest.mark.parametrize("meter", METERS)
def test_played_notes_all_appear_near_their_time(meter):
    piece = random_piece(np.random.default_rng(METERS.index(meter)), meter, [1 / 4, 1 / 3])
    rng = np.random.default_rng(0)
    late = np.abs(rng.normal(0, 0.02, len(piece.notes)))
    piece = piece.replace(notes=piece.notes.replace(start=piece.notes.start + late))
    found, wanted = np.array(read_back(piece_to_musicxml(piece))), np.array(rows_of(piece))
    assert found[:, :2] == pytest.approx(wanted[:, :2], abs=0.26)


@pytest.mark.parametrize(
    ("meter", "lengths", "written"),
    [
        ("4/4", [1, 2, 1], ["quarter", "half", "quarter"]),
        ("4/4", [1.5, 1, 1.5], ["quarter.", "eighth~", "eighth", "quarter."]),
        ("4/4", [3, 5], ["half.", "quarter~", "whole"]),
        ("3/4", [1.5, 1.5], ["quarter.", "eighth~", "quarter"]),
        ("6/8", [1, 1, 1], ["quarter", "eighth~", "eighth", "quarter"]),
        ("6/8", [1.5], ["quarter.", "r quarter."]),
        ("2/4", [2 / 3, 1 / 3, 0.75, 0.25], ["quarter3", "eighth3", "eighth.", "16th"]),
        ("2/4", [2 / 3] * 3, ["quarter3"] * 3),
        ("1/4", [1 / 6] * 3 + [0.5], ["16th3"] * 3 + ["eighth"]),
    ],
)
def test_values_show_the_beat(meter, lengths, written):
    piece = tune([72] * len(lengths), lengths, meters=(Meter.parse(meter),), true_bars=True)
    assert values(piece) == written


def test_quintuplet():
    assert values(tune([72, 74, 76, 77, 79, 81, 79, 77], [0.2] * 5 + [1] * 3))[:5] == ["16th5"] * 5


def test_beams_follow_the_meter():
    six = {m: tune([72] * 6, 0.5, meters=(Meter.parse(m),)) for m in ("6/8", "3/4")}
    assert texts(score(six["6/8"]), ".//beam") == ["begin", "continue", "end"] * 2
    assert texts(score(six["3/4"]), ".//beam") == ["begin", *["continue"] * 4, "end"]
    dotted = score(tune([72, 74], [0.75, 0.25]))
    assert texts(dotted, ".//beam") == ["begin", "end", "backward hook"]


def test_spelling_follows_key_and_direction():
    in_c = (KeyChange(0, Key()),)
    assert names(tune([62, 65, 69, 70, 73, 74], keys=(KeyChange(0, Key(-1, True)),))) == (
        "D F A Bb C# D"
    )
    assert names(tune([60, 64, 67, 68, 69, 72, 70, 69, 67], keys=in_c)) == "C E G G# A C Bb A G"
    in_c_sharp_minor = tune([61, 64, 68, 60, 61], keys=(KeyChange(0, Key(4, True)),))
    assert names(in_c_sharp_minor) == "C# E G# B# C#"
    assert read_back(piece_to_musicxml(in_c_sharp_minor)) == rows_of(in_c_sharp_minor)


def test_accidentals_last_a_bar_and_get_a_reminder():
    root = score(tune([66, 66, 67, 66, 65, 65, 64, 60], keys=(KeyChange(0, Key(0, True)),)))
    signs = [note.findtext("accidental") for note in root.iterfind(".//note[pitch]")]
    assert signs == ["sharp", None, None, None, "natural", None, None, None]


@pytest.mark.parametrize("keys", [(), (KeyChange(0, Key()),)])
def test_a_missing_or_default_signature_is_estimated(keys):
    piece = tune([63, 65, 67, 68, 70, 72, 74, 75, 70, 67, 63, 63], keys=keys)
    assert texts(score(piece), ".//fifths") == ["-3"]


def test_a_held_note_gets_its_own_voice():
    root = score(Piece(tune([64, 65, 67, 69]).notes + Notes([76], [0], [4])))
    notes = root.findall(".//note[pitch]")
    assert {(n.findtext("type"), n.findtext("stem")) for n in notes} == {
        ("whole", "up"),
        ("quarter", "down"),
    }


def test_played_lengths_rolls_and_graces_make_no_clutter():
    rows = [(60, 0, 0.93), (64, 0.06, 0.95), (67, 0.12, 0.9), (72, 0.17, 0.97)]
    rows += [(74, 1, 1.2), (76, 1.5, 1.71), (79, 1.91, 1.99), (77, 2, 3.08), (76, 3, 3.8)]
    piece = Piece(Notes.from_rows(rows))
    root = score(piece)
    assert values(piece) == ["quarter", "eighth", "eighth", "eighth", "quarter", "quarter"]
    assert [len(root.findall(f".//{tag}")) for tag in ("arpeggiate", "staccato", "grace")] == [
        4,
        2,
        1,
    ]


def test_clefs_follow_the_hand_and_high_passages_go_under_an_octave_sign():
    left = tune([43] * 8 + [72] * 8).notes.replace(hand=LEFT)
    root = score(Piece(left + tune([72] * 8 + [98] * 8).notes))
    assert texts(root, ".//clef[@number='2']/sign") == ["F", "G"]
    assert [shift.get("type") for shift in root.iterfind(".//octave-shift")] == ["down", "stop"]


def test_pickup_tempo_sections_dynamics_and_pedal():
    piece = tune(
        60 + np.arange(25) % 7, 1.0, meters=(Meter(0, 3, 4), Meter(1, 3, 4)), tempos=(Tempo(0, 88),)
    )
    root = score(
        piece.replace(
            notes=piece.notes.replace(velocity=[40] * 13 + [86] * 12)
            + Notes([36, 43], 1, 4, 40, LEFT, 1),
            sections=(Section(1, "A"), Section(13, "B")),
            pedals=(Pedal(1.2, 4.0), Pedal(4.2, 7.0)),
        )
    )
    assert root.find(".//measure").attrib == {"number": "0", "implicit": "yes"}
    assert texts(root, ".//per-minute") == ["88"]
    assert texts(root, ".//measure[@number='5']//rehearsal") == ["B"]
    assert [mark.tag for mark in root.iterfind(".//dynamics/*")] == ["p", "f"]
    assert [pedal.get("type") for pedal in root.iterfind(".//pedal")] == ["start", "stop"] * 2


@pytest.mark.parametrize("track", [Track("Tune"), Track("Flute", program=73), PIANO_TRACKS[0]])
def test_a_melody_above_a_piano_has_its_own_staff(track):
    piano = Notes([64, 67, 48], 0, 4, hand=[0, 0, 1], track=[1, 1, 2])
    piece = Piece(tune([72, 74, 76, 72]).notes + piano, tracks=(track, *PIANO_TRACKS))
    assert texts(score(piece), ".//part-name") == [
        track.name.replace("Piano right", "Melody"),
        "Piano",
    ]
    assert texts(score(piece), ".//staves") == ["1", "2"]
    assert read_back(piece_to_musicxml(piece)) == rows_of(piece)


def test_pages_keep_text_as_text_in_any_thread():
    label = "<script>&\x00 é"
    piece = tune(
        np.random.default_rng(0).integers(60, 80, 400), title=label, sections=(Section(0, label),)
    )
    with ThreadPoolExecutor(1) as pool:
        pages = pool.submit(piece_to_svg_pages, piece).result()
    roots = [ElementTree.fromstring(page) for page in pages]
    assert len(pages) > 1
    assert "".join(roots[0].itertext()).count("<script>&") == 2
    assert sum(len(root.findall(".//*[@class='note']")) for root in roots) == 400


def test_no_notes_is_an_empty_bar():
    assert read_back(piece_to_musicxml(Piece(Notes()))) == []


def test_an_endless_piece_is_refused():
    with pytest.raises(RitornelloError, match="5,000 bars"):
        piece_to_musicxml(Piece(Notes([60], [0], [30_000])))


def test_a_real_piece_keeps_every_pitch(data_folder):
    piece = read_midi(data_folder / "corpus/piano-midi-de/Mozart/mz_545_1.mid").excerpt(0, 112)
    assert [row[0] for row in read_back(piece_to_musicxml(piece))] == sorted(piece.notes.pitch)


def test_cheapest_path_changes_only_when_it_pays():
    costs = np.array([[0, 2], [1, 0], [0, 2], [3, 0], [3, 0]])
    assert cheapest_path(costs, 1.5).tolist() == [0, 0, 0, 1, 1]

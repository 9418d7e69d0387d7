import json

import pytest

import ritornello as rt
from ritornello.cli.inspect import inspect
from ritornello.music.chords import ChordSymbol
from ritornello.music.notes import Notes
from ritornello.music.tracks import Track

TUNE = [72, 76, 79, 76, 77, 81, 77, 74, 74, 71, 67, 71]


def song(shift=0):
    """An upbeat on a padded first bar, and four bars of C, F, G7 and C."""
    flute = [(67, 3, 4), *((pitch, 4 + n, 5 + n) for n, pitch in enumerate(TUNE)), (72, 16, 20)]
    cello = [(pitch, 4 + 4 * n, 8 + 4 * n) for n, pitch in enumerate([48, 41, 43, 48])]
    notes = Notes.from_rows(flute) + Notes.from_rows(cello).replace(track=1)
    symbols = [ChordSymbol.match(4.0 + 4 * n, c) for n, c in enumerate(["C", "F", "G7", "C"])]
    return rt.Piece(
        notes.replace(pitch=notes.pitch + shift),
        tracks=(Track("Flauto"), Track("", 42, 1)),
        chord_symbols=() if shift else tuple(symbols),
    )


@pytest.fixture
def folder(tmp_path):
    rt.write(song(), tmp_path / "a.mid")
    rt.write(song(2), tmp_path / "b.mid")
    return tmp_path


def lines_of(capsys):
    return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]


def test_a_file_shows_its_parts_upbeat_key_phrases_and_chords(folder, capsys):
    inspect([folder / "a.mid"])
    lines = lines_of(capsys)
    assert lines[1].endswith("4/4 1/4 120 C major 2")
    assert "Flute tune G4-A5 one line 14 1" in lines
    assert "Cello bass F2-C3 one line 4 2" in lines
    assert "Phrase Cadence Chords, as written" in lines
    assert "bars 2-5 perfect in C major C | F | G7 | C" in lines


def test_a_folder_shows_what_is_usual_in_it(folder, capsys):
    inspect([folder])
    lines = lines_of(capsys)
    assert "Flute 2 G4-B5 tune (2)" in lines
    assert {"Meters: 4/4 (2)", "Keys: C major (1), D major (1)", "Upbeats: 1/4 (2)"} <= set(lines)


def test_json_has_the_harmony_of_every_piece(folder, capsys):
    inspect([folder], as_json=True)
    written, heard = json.loads(capsys.readouterr().out)["pieces"]
    assert written["chords"][2] == {"start": 12.0, "bar": 4, "chord": "G7"}
    assert (heard["chords_written"], heard["chords"][-1]["chord"]) == (False, "D")
    assert [part["instrument"] for part in heard["parts"]] == ["Flute", "Cello"]

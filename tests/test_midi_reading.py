import json
import tracemalloc

import numpy as np
import pytest
from midi_bytes import damage, line, midi, name, rows, track

from ritornello import RitornelloError
from ritornello.midi import bytes_to_piece, messages, pedal, piece_to_bytes, read_midi, reader
from ritornello.music.bars import Meter
from ritornello.music.piece import Pedal, Tempo

TUNE = line(60, 62)
NOTES = [(60, 0, 1), (62, 1, 2)]
PLAIN = midi(track(TUNE))
C, D = track(line(60)), track("04 90 3e 40 04 80 3e 00")

SAME_TUNE = {
    "type 0": midi(track(TUNE), kind=0),
    "type 2": midi(C, track(line(62)), kind=2),
    "long deltas": midi(track("00 903c40 8360 803c00 00 903e40 80808360 803e00"), division=480),
    "smpte": midi(track("00 903c40 8374 803c00 00 903e40 8374 803e00"), division=0xE728),
    "running status": midi(track("00 903c40 04 3c00 00 3e40 04 3e00")),
    "status outlives meta": midi(track("00 903c40 00 ff0100 04 3c00 00 f001f7 00 3e40 04 3e00")),
    "running programs": midi(track("00 c001 00 02 00 d010 00 11", TUNE)),
    "system messages": midi(track("00 f8 00 f20102", TUNE)),
    "values over 127": midi(track("00 b007ff 00 903c8c 04 803c00", line(62))),
    "doubled": midi(track("00 903c40 00 903c40 04 803c00 00 803c00", line(62))),
    "doubled press": midi(track("00 903c40 00 903c40 04 803c00", line(62))),
    "stray release": midi(track("00 803c00", TUNE)),
    "no length": midi(track("00 904040 00 804000", TUNE)),
    "no length, inverted": midi(track("00 804000 00 904040", TUNE)),
    "hanging": midi(track(line(60), "00 903e40", end="04 ff2f00")),
    "all notes off": midi(track(line(60), "00 903e40 04 b07b00", end="40 ff2f00")),
    "late marker": midi(track(TUNE, "ffffff7f ff0600")),
    "bad metas": midi(track("00 ff5804 00001808 00 ff5902 ee00 00 ff5103 000000 00 ff0000", TUNE)),
    "riff": b"RIFF\0\0\0\0RMIDdata\0\0\0\0" + PLAIN + b"LIST\0\0\0\0",
    "macbinary": bytes(128) + PLAIN + bytes(50),
    "long header": b"MThd\0\0\0\x08" + PLAIN[8:14] + b"\0\0" + PLAIN[14:],
    "unknown chunk": midi(C, b"XFIH\0\0\0\x04MTrk", D),
    "count too high": midi(C, D, count=9),
    "count too low": midi(C, D, count=1),
    "length too long": midi(track(line(60), length_error=3), D),
    "length too short": midi(track(line(60), length_error=-4), D),
    "no end": midi(track(line(60), end=""), D),
    "early end": midi(track(line(60), "00 ff2f00", line(62))),
    "padded track": midi(track(line(60), end="00 ff2f00 0000"), D),
    "last byte lost": PLAIN[:-1],
}


@pytest.mark.parametrize("data", SAME_TUNE.values(), ids=SAME_TUNE)
def test_each_kind_of_file_gives_the_same_tune(data):
    piece = bytes_to_piece(data)
    assert rows(piece) == NOTES
    assert (piece.meters, piece.tempos, piece.keys) == ((Meter(),), (Tempo(),), ())
    assert not piece.remarks


def test_the_first_release_of_a_key_belongs_to_its_first_press():
    piece = bytes_to_piece(midi(track("00 903c40 04 903c40 01 803c00 03 803c00")))
    assert rows(piece) == [(60, 0, 1.25), (60, 1, 2)]


def test_a_missing_release_does_not_shift_later_notes():
    piece = bytes_to_piece(midi(track("00 903c40 08 903c40 02 803c00 02 903c40 01 803c00")))
    assert rows(piece) == [(60, 0, 2), (60, 2, 2.5), (60, 3, 3.25)]


def test_a_cut_file_keeps_its_whole_notes_and_says_so():
    piece = bytes_to_piece(midi(track(line(60), "00 903e40 02 904040 02 803e00"))[:-6])
    assert rows(piece) == [(60, 0, 1)]
    assert "cut short" in piece.remarks[0]


def test_timing_pedal_and_program_are_found_in_any_track():
    timing = track("00 ff5804 01021808 00 ff5103 0a2c2b 04 ff5804 03021808 00 ff5103 0f4240")
    controls = track("00 c005 01 b0407f 01 b04050 04 b04000")
    piece = bytes_to_piece(midi(track(name("Flûte", "latin-1"), TUNE), controls, timing))
    assert piece.tempos == (Tempo(0, 90), Tempo(1, 60))
    assert piece.meters == (Meter(0, 1, 4), Meter(1, 3, 4))
    assert piece.bars.has_pickup
    assert piece.pedals == (Pedal(0.25, 1.5),)
    assert [(t.name, t.program) for t in piece.tracks] == [("Flûte", 5)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty file"),
        (b"<html>Not found</html>", "not MIDI"),
        (PLAIN[:10], "no notes"),
        (midi(), "no notes"),
        (midi(track("00 ff5103 07a120")), "no notes"),
        (midi(track(TUNE), division=0), "time unit"),
        (midi(track(TUNE, "ffff7f 903c40 04 803c00")), "absurd length"),
        (midi(track("00 ff5804 01061808 00 903c40 83ff7f 803c00")), "absurd length"),
        (midi(*[C] * 1001), "1,000 tracks"),
        (PLAIN + bytes(2**24), "16 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_used_is_refused_with_its_cause(data, cause):
    with pytest.raises(RitornelloError, match=cause):
        bytes_to_piece(data)


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (reader, "MOST_NOTES"),
        (messages, "MOST_MESSAGES"),
        (messages, "MOST_IRREGULAR"),
        (pedal, "MOST_PEDALS"),
    ],
)
def test_counts_are_limited(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 5)
    with pytest.raises(RitornelloError, match="more than 5 "):
        bytes_to_piece(
            midi(track("00 b0407f 01 b04000" * 10, line(*range(60, 70)), "00 ff0100" * 10))
        )


def test_a_path_that_is_no_file_is_named(tmp_path):
    with pytest.raises(RitornelloError, match=r"gone\.mid.*no such file"):
        read_midi(tmp_path / "gone.mid")
    with pytest.raises(RitornelloError, match="folder"):
        read_midi(tmp_path)


def test_any_damage_gives_a_sound_piece_or_a_refusal():
    rng = np.random.default_rng(0)
    seeds, read = list(SAME_TUNE.values()), 0
    tracemalloc.start()
    try:
        for trial in range(300):
            try:
                piece = bytes_to_piece(damage(seeds[trial % len(seeds)], rng))
            except RitornelloError:
                continue
            read += 1
            assert (piece.notes.length > 0).all()
            assert piece.seconds > 0
            again = bytes_to_piece(piece_to_bytes(piece))
            assert len(again.notes) == len(piece.notes)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
    assert read > 100


def test_the_collected_cases_give_what_is_expected(data_folder):
    folder = data_folder / "midi-cases"
    for file, expected in json.loads((folder / "expected.json").read_bytes()).items():
        if "refuse" in expected:
            with pytest.raises(RitornelloError, match=expected["refuse"]):
                read_midi(folder / file).check_pitched()
            continue
        piece = read_midi(folder / file)
        np.testing.assert_allclose(sorted(rows(piece)), expected["notes"], atol=0.005, err_msg=file)
        assert list(map(list, piece.tempos)) == expected["tempos"], file
        assert list(map(list, piece.meters)) == expected["meters"], file
        is_left_out = expected.get("warn", False) and not len(piece.drums)  # drums are kept
        assert bool(piece.remarks) == is_left_out, file

import io

import numpy as np
import pretty_midi
import pytest
from midi_bytes import line, midi, name, rows, track

from ritornello import Key, Meter, Notes, Piece, RitornelloError
from ritornello.midi import bytes_to_piece, piece_to_bytes, read_midi
from ritornello.music.grid import one_per_key
from ritornello.music.piece import KeyChange, Pedal, Section, Tempo


def random_piece(rng, ticks):
    start = rng.integers(0, 40 * ticks, 60)
    hand = np.arange(60) % 2
    end = start + rng.integers(1, 3 * ticks, 60)
    notes = Notes(rng.integers(21, 109, 60), start / ticks, end / ticks, rng.integers(1, 128, 60))
    return Piece(
        one_per_key(notes.replace(hand=hand, track=hand)),
        meters=(Meter(0, 1, 4), Meter(1, 6, 8), Meter(7, 5, 4), Meter(9, 5, 4)),
        tempos=(Tempo(0, 90), Tempo(5, 133.5)),
        keys=(KeyChange(0, Key(-3, True)), KeyChange(7, Key(2))),
        pedals=(Pedal(0, 2, 0), Pedal(1, 3, 1), Pedal(2, 4, 0)),
        sections=(Section(1, "A"), Section(9, "Trio <é>")),
        title="Étude 練習",
        origin={"seed": 7, "key": "C minor"},
    )


@pytest.mark.parametrize("ticks", [1, 24, 96, 100, 220, 384, 480, 1000, 1024, 15360, 32767])
def test_a_piece_survives_writing_and_reading_exactly(ticks):
    piece = random_piece(np.random.default_rng(ticks), ticks)
    again = bytes_to_piece(piece_to_bytes(piece))
    assert again == piece
    assert (again.title, again.origin) == (piece.title, piece.origin)


def test_given_times_stay_exact_beside_times_on_no_grid():
    rng = np.random.default_rng(0)
    given = random_piece(rng, 220)
    start = 50 + np.arange(40) + rng.random(40) / 10
    mixed = given.replace(notes=given.notes + Notes(60, start, start + 0.5))
    again = bytes_to_piece(piece_to_bytes(mixed))
    assert again.notes[: len(given.notes)] == given.notes
    np.testing.assert_allclose(again.notes.start, mixed.notes.start, atol=1 / 7000)


def test_a_band_keeps_its_tracks_instruments_and_events():
    bass = track(name("Bass"), "00 b20764 00 c221", line(40, channel=2), "00 e20050 00 c222")
    lead = track(name("Lead"), "00 ff0502 6c61", line(72, 74))
    piece = bytes_to_piece(midi(bass, lead, track(name("Kit"), line(36, channel=9))))
    written = piece_to_bytes(piece)
    assert bytes_to_piece(written) == piece
    other = pretty_midi.PrettyMIDI(io.BytesIO(written))
    parts = [(part.name, part.program, part.is_drum) for part in other.instruments if part.notes]
    assert parts == [("Bass", 33, False), ("Lead", 0, False), ("Kit", 0, True)]
    assert [event.message.hex() for event in piece.tracks[0].events] == ["b20764", "e20050", "c222"]
    assert [event.message for event in piece.tracks[1].events] == [b"\xff\x05\x02la"]


def test_a_very_short_note_is_not_lost():
    piece = Piece(Notes([60, 62], [0, 1], [1e-9, 2]))
    assert len(bytes_to_piece(piece_to_bytes(piece)).notes) == 2


def test_pretty_midi_both_ways():
    piece = Piece(Notes([48, 72], [0, 1], [2, 2], hand=[1, 0]), tempos=(Tempo(0, 60),))
    music = piece.to_pretty_midi()
    assert [(n.pitch, n.start, n.end) for n in music.instruments[0].notes] == [(72, 1, 2)]
    assert rows(Piece.from_pretty_midi(music)) == rows(piece)


def test_real_files_survive_a_round_trip(data_folder):
    files = sorted((data_folder / "corpus").rglob("*.mid"))[::150]
    files += sorted((data_folder / "multitrack").glob("*.mid"))[::3]
    files += sorted((data_folder / "performances").glob("*.mid"))[:1]
    files += [f for f in (data_folder / "smf-test-files").glob("*.mid") if "-all-" not in f.name]
    for file in files:
        try:
            piece = read_midi(file)
        except RitornelloError as error:
            assert file.parent.name == "smf-test-files", error
            continue
        assert bytes_to_piece(piece_to_bytes(piece)) == piece, file

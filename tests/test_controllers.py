import numpy as np

from ritornello import Notes, Piece
from ritornello.midi import bytes_to_piece, piece_to_bytes
from ritornello.music.controllers import with_new_notes
from ritornello.music.tracks import Event, Track

BEATS = np.arange(12)
SONG = Notes(60, BEATS, BEATS + 1)
GAPPED = SONG[(BEATS < 4) | (BEATS >= 8)]
FILL = Notes(64, BEATS[4:8], BEATS[4:8] + 1)


def piece_with(notes, *events):
    carried = tuple(Event(start, bytes.fromhex(message)) for start, message in events)
    return Piece(notes, tracks=(Track("Lead", 30, events=carried),))


def events(piece, track=0):
    written = bytes_to_piece(piece_to_bytes(piece))
    return [(start, message.hex()) for start, message in written.tracks[track].events]


def test_new_notes_after_a_fade_are_as_loud_as_the_piece_was():
    master = "f0077f7f040100{}f7"
    fade = [(0, "b00760"), (10, "b00730"), (10, "b00b10"), (11, master.format("08"))]
    piece = piece_with(SONG, *fade, (12, "b00700"), (12, "f0057e7f0901f7"), (13, "b07b00"))
    longer = with_new_notes(piece, FILL.shifted(8), 12)
    restored = [(12, "f0077f7f04017f7ff7"), (12, "b00760"), (12, "b00b7f")]
    assert events(longer) == fade + restored


def test_a_gap_loses_its_gestures_and_what_follows_gets_them_back():
    piece = piece_with(GAPPED, (3.5, "e00050"), (5, "b0017f"), (7, "e00060"), (9, "e00040"))
    filled = with_new_notes(piece, FILL, 4, 8)
    assert events(filled) == [
        *[(3.5, "e00050"), (4, "e00040"), (4, "b00100")],
        *[(8, "e00060"), (8, "b0017f"), (9, "e00040")],
    ]


def test_a_swell_and_a_steady_tuning_stay():
    piece = piece_with(GAPPED, (0, "e00042"), (0, "b00b60"), (5, "b00b50"), (6, "b00b70"))
    assert with_new_notes(piece, FILL, 4, 8) == piece.replace(notes=GAPPED + FILL)


def test_new_notes_leave_a_channel_on_which_the_users_notes_bend():
    given = [(0, "b00a20"), (5, "e00060"), (6, "e00040")]
    both = with_new_notes(piece_with(SONG, *given), FILL, 4, 8)
    assert (events(both, 0), events(both, 1)) == (given, [(0, "b10a20")])
    assert both.notes[both.notes.track == 1] == FILL.replace(track=1)
    assert both.tracks[1].program == 30

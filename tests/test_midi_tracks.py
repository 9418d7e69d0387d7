"""Drums, instruments, notes that are not the music, and all else that a track carries."""

import pickle

import numpy as np
import pytest
from midi_bytes import line, meta, midi, name, rows, track

from ritornello import Key, Notes, Piece, RitornelloError
from ritornello.midi import bytes_to_piece, piece_to_bytes
from ritornello.midi.texts import stating
from ritornello.music.chords import ChordSymbol
from ritornello.music.piece import KeyChange, Section
from ritornello.music.reverse import reverse
from ritornello.music.tracks import Pedal, Track, new_track

TUNE = line(60, 62)
SCALE = (60, 62, 64, 65, 67, 69, 71, 72)
BEAT = (36, 42, 38, 42)
XG_ON, GS_RESET = "00 f008 43104c00007e00f7", "00 f00a 4110421240007f0041f7"


def gs(part, setting, value):
    return f"00 f00a 4110421240 1{part:x} {setting:02x} {value:02x} 00f7"


def xg(part, mode):
    return f"00 f008 43104c08 {part:02x} 07 {mode:02x} f7"


def read(*tracks, file_name=""):
    """The piece, once it is seen to survive being written."""
    piece = bytes_to_piece(midi(*tracks), file_name)
    again = bytes_to_piece(piece_to_bytes(piece), file_name)
    assert again == piece
    assert (again.title, again.length, set(again.texts)) == (
        piece.title,
        piece.length,
        set(piece.texts),
    )
    return piece


DRUMS_OR_NOT = {
    "channel 10": ("", 9, BEAT, True),
    "GM2 bank": ("00 b10078 00 c100", 1, SCALE, True),
    "GM2 melody": ("00 b90079 00 c900", 9, BEAT, False),
    "XG bank": (f"{XG_ON} 00 b1007f 00 c100", 1, SCALE, True),
    "XG bank, unannounced": ("00 b1007f 00 c100", 1, BEAT, True),
    "GS's use of that bank": (f"{GS_RESET} 00 b1007f 00 c100", 1, BEAT, False),
    "XG part mode": (xg(1, 2), 1, SCALE, True),
    "XG normal mode": (xg(9, 0), 9, BEAT, False),
    "XG melody bank": (f"{XG_ON} 00 b90000 00 c900", 9, SCALE, False),
    "bank 0 out of habit": (f"{XG_ON} 00 b90000 00 c900", 9, BEAT, True),
    "GS rhythm part": (gs(2, 0x15, 1), 1, SCALE, True),
    "GS normal part": (gs(0, 0x15, 0), 9, BEAT, False),
    "GS drums listen elsewhere": (gs(0, 0x02, 4), 4, SCALE, True),
    "undone by a reset": (f"{gs(2, 0x15, 1)} 01{GS_RESET[2:]}", 1, SCALE, False),
    "named": (name("Drums"), 15, BEAT, True),
    "named, with other sounds": (name("Latin Perc 2"), 1, (63, 64, 70), True),
    "a plug-in's name": (name("EZdrummer (Vintage)"), 1, BEAT, True),
    "instrument name": (meta(4, "Drum Kit"), 1, BEAT, True),
    "a tune's name": (name("The Drum Major"), 1, SCALE, False),
    "steel drums": (name("Steel Drums"), 1, SCALE, False),
    "timpani": (f"{name('Percussion')} 00 c12f", 1, BEAT, False),
    "a violin on the tenth track": (name("Violin"), 9, SCALE, False),
    "a stale name": (name("Piano"), 9, BEAT, True),
}


@pytest.mark.parametrize(
    ("setup", "channel", "pitches", "is_drum"), DRUMS_OR_NOT.values(), ids=DRUMS_OR_NOT
)
def test_drums_are_what_the_file_says(setup, channel, pitches, is_drum):
    piece = read(track(TUNE), track(setup, line(*pitches, channel=channel)))
    assert piece.drums.pitch.tolist() == list(pitches) * is_drum
    assert len(piece.notes) + len(piece.drums) == len(pitches) + 2


def test_a_channel_may_turn_into_drums_and_back():
    piece = read(track(TUNE, "00 b00078 00 c000", line(36), "00 b00079 00 c000", line(64)))
    assert (piece.notes.pitch.tolist(), piece.drums.pitch.tolist()) == ([60, 62, 64], [36])


def test_each_port_has_its_own_drums_and_programs():
    first = track(gs(1, 0x15, 1), "00 c010", line(*BEAT))
    piece = read(first, track("00 ff210101", TUNE))
    assert [(t.port, t.program, t.is_drum) for t in piece.tracks] == [(0, 16, True), (1, 0, False)]


def test_a_file_of_one_track_may_name_its_channels():
    names = f"00 ff200100 {meta(4, 'Flute')} 00 ff200101 {meta(4, 'Drums')}"
    piece = read(track(name("Air"), names, TUNE, line(*BEAT, channel=1)))
    assert [(t.name, t.is_drum) for t in piece.tracks] == [("Flute", False), ("Drums", True)]


def test_drums_alone_are_read_even_with_no_length():
    piece = read(track("00 992440 00 892400 04 992640 00 892600"))
    assert piece.drums.start.tolist() == [0, 1]
    with pytest.raises(RitornelloError, match="drums only"):
        piece.check_pitched()


@pytest.mark.parametrize("zone", ["", "00 b06500 00 b06406 00 b0060f"], ids=["bare", "declared"])
def test_an_mpe_keyboard_is_one_instrument_and_keeps_its_channels(zone):
    channels = [1 + n % 15 for n in range(60)]
    played = [f"00 e{c:x}0040 {line(SCALE[n % 8], channel=c)}" for n, c in enumerate(channels)]
    piece = read(track(zone, "00 b0407f", *played, "00 b04000"))
    assert (len(piece.tracks), len(piece.drums), piece.pedals) == (1, 0, (Pedal(0, 60),))
    assert piece.notes.channel.tolist() == channels


@pytest.mark.parametrize(("program", "count"), [(25, 1), (52, 6)], ids=["guitar", "choir"])
def test_a_channel_for_each_string_makes_one_guitar(program, count):
    strings = [f"00 c{c}{program:02x} {line(40 + 5 * c, channel=c)}" for c in range(6)]
    assert len(read(track(*strings)).tracks) == count


def tapped(pitch, channel=0):
    return f"00 9{channel:x}{pitch:02x}40 01 8{channel:x}{pitch:02x}00"


@pytest.mark.parametrize(
    ("program", "extra", "music", "is_switch"),
    [
        (0, tapped(12), SCALE, True),
        (40, line(24), SCALE, True),
        (33, tapped(96), (28, 33, 35, 40), True),
        (33, tapped(12), (28, 33, 35, 40), True),
        (0, line(24), SCALE, False),
        (33, line(19), (24, 28, 31, 36), False),
    ],
)
def test_key_switches_are_carried_and_low_notes_are_music(program, extra, music, is_switch):
    piece = read(track(f"00 c0{program:02x}", extra, line(*music)))
    assert piece.notes.pitch.tolist()[not is_switch :] == list(music)
    later = piece.excerpt(3, 4).tracks[0].events
    assert [event.message[0] for event in later] == [0x90, 0x80] * is_switch


def test_a_click_track_and_a_count_in_are_not_the_music():
    late = track("10 903c40 04 803c00")
    assert not len(read(late, track(name("Click"), line(76, 77, 77, 77, 76, channel=9))).drums)
    counted = read(late, track(line(37, 37, 37, 37, *BEAT, channel=9)))
    assert counted.drums.pitch.tolist() == list(BEAT)
    assert len(read(late, track(line(*BEAT, *BEAT, channel=9))).drums) == 8


def test_title_copyright_words_and_length_are_kept():
    conductor = track(name("Les adieux"), meta(2, "© 2007"), meta(6, "End", 40), end="08 ff2f00")
    tune = track(name("Piano"), TUNE, meta(5, "late", 100), end="14 ff2f00")
    piece = read(conductor, tune, track(name("Edition 2012")), file_name="file")
    assert (piece.title, piece.end, piece.length) == ("Les adieux", 2, 32)
    written = piece_to_bytes(piece)
    assert all(text.encode() in written for text in ("© 2007", "End", "late", "Edition 2012"))
    assert bytes_to_piece(piece_to_bytes(piece.replace(title="New"))).title == "New"


@pytest.mark.parametrize("stated", ["", name("Tempo Track")])
def test_the_name_of_a_file_with_no_title_serves_but_is_not_written(stated):
    piece = read(track(stated), track(TUNE), file_name="sketch")
    assert piece.title == "sketch"
    assert b"sketch" not in piece_to_bytes(piece)
    assert b"sketch" in piece_to_bytes(piece.replace(texts=stating("sketch")))


def test_half_pedalling_is_kept_until_the_pedalling_is_changed():
    piece = read(track("00 903c40 00 b04020 01 b04050 01 b0407f 01 b04030 01 b04000 04 803c00"))
    assert piece.pedals == (Pedal(0.25, 0.75),)
    assert [event.message[2] for event in piece.tracks[0].events] == [32, 80, 127, 48, 0]
    changed = piece.replace(pedals=(Pedal(0.75, 2),))
    assert bytes_to_piece(piece_to_bytes(changed)).pedals == changed.pedals


def test_the_pedal_belongs_to_the_channel_and_a_reset_lifts_it():
    right = track("00 b0407f", line(72), "00 b07900", line(74))
    piece = read(right, track(line(48, 50)), track(line(60, channel=1)))
    assert piece.pedals == (Pedal(0, 1, 0), Pedal(0, 1, 1))


def test_tracks_that_take_turns_on_a_channel_keep_the_times_of_their_programs():
    piece = read(track("00 c005", TUNE), track("08 c028", TUNE), track("10 904040 04 804000"))
    assert [(t.program, t.port) for t in piece.tracks] == [(5, 0), (40, 0), (40, 0)]
    assert piece_to_bytes(piece).count(b"\0\xc0\x28") == 0


def test_tracks_that_share_a_channel_at_once_keep_their_own_instruments():
    piece = read(track("00 c049", TUNE), track("00 c028", TUNE), track("00 c028", TUNE))
    assert [(t.program, t.port) for t in piece.tracks] == [(73, 0), (40, 1), (40, 1)]


def test_more_than_sixteen_tracks_each_keep_their_instrument():
    tracks = [Track("Second kit", channel=3, is_drum=True), Track("Second", 0, 9, port=5)]
    for program in range(40):
        tracks.append(new_track(tracks, "", program))
    assert len({t.address for t in tracks}) == 42
    tracks[0] = Track(channel=3, is_drum=True)
    notes = Notes(60, 0, 1, track=np.arange(42))
    again = bytes_to_piece(piece_to_bytes(Piece(notes[1:], drums=notes[:1], tracks=tuple(tracks))))
    assert [(t.program, t.address, t.is_drum) for t in again.tracks] == [
        (t.program, t.address, t.is_drum) for t in tracks
    ]


@pytest.mark.parametrize(
    ("labels", "are_chords"),
    [
        ("C Am7 F/A G7", True),
        ("C F G C", True),
        ("A B A C", False),
        ("A1 A2 B1 B2", False),
        ("B B2 C C2", False),
        ("Intro B Bridge D", False),
    ],
)
def test_markers_are_chords_only_when_they_are(labels, are_chords):
    marks = [meta(6, label, 8 * bool(n)) for n, label in enumerate(labels.split())]
    piece = read(track(*marks), track(line(60, 64, 65, 69, 67, 71, 72, 67)))
    assert [mark.label for mark in piece.chord_symbols or piece.sections] == labels.split()
    assert bool(piece.chord_symbols) == are_chords


def test_a_chord_keeps_the_files_spelling_until_it_is_changed():
    piece = read(track(meta(6, "C M7"), meta(6, "Dm7(b5)", 4), TUNE))
    assert b"C M7" in piece_to_bytes(piece)
    assert b"C M7" not in piece_to_bytes(piece.replace(chord_symbols=piece.chord_symbols[1:]))


def test_chords_sections_and_modes_survive_side_by_side():
    symbols = tuple(ChordSymbol.match(*pair) for pair in [(1, "A"), (2, "N.C."), (3, "B")])
    piece = Piece(
        Notes([62, 64], [0, 2], [2, 4]),
        keys=(KeyChange(0, Key.parse("D dorian")), KeyChange(2, Key.parse("A minor"))),
        sections=(Section(1, "A"), Section(2, "B")),
        chord_symbols=symbols,
        true_bars=True,
    )
    again = bytes_to_piece(piece_to_bytes(piece))
    assert (again.keys, again.sections, again.true_bars) == (piece.keys, piece.sections, True)
    assert again.chord_symbols == symbols
    assert pickle.loads(pickle.dumps(piece)) == piece != piece.replace(chord_symbols=())
    assert [(s.start, s.label) for s in piece.excerpt(1.5, 3).chord_symbols] == [
        (0, "A"),
        (0.5, "N.C."),
    ]
    assert [s.label for s in reverse(piece).chord_symbols] == ["B", "N.C.", "A", "N.C."]


def test_swing_is_written_as_it_sounds():
    piece = Piece(Notes([60, 62], [0, 0.5], [0.5, 1]), swing=0.6)
    assert rows(bytes_to_piece(piece_to_bytes(piece))) == [(60, 0, 0.6), (62, 0.6, 1)]

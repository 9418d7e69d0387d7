import pickle

import numpy as np

from ritornello import Key, Notes, Piece
from ritornello.music.chords import ChordSymbol
from ritornello.music.piece import KeyChange
from ritornello.music.tracks import Event, Track

TRIADS = [(55, 59, 62), (48, 52, 55), (50, 54, 57), (55, 59, 62)]
SONG = Piece(
    Notes.from_rows(
        (pitch, 4 * bar, 4 * bar + 4, 72, hand, hand)
        for bar, (triad, sung) in enumerate(zip(TRIADS, (71, 72, 69, 67), strict=True))
        for pitch, hand in [(sung, 0), *((pitch, 1) for pitch in triad)]
    )
)


def test_a_piece_knows_its_key_chords_and_phrases():
    assert str(SONG.key) == "G major"
    assert [chord.label for chord in SONG.chords] == ["G", "C", "D", "G"]
    assert (SONG.phrases[0].start, SONG.phrases[-1].end) == (0, 16)
    again = pickle.loads(pickle.dumps(SONG))
    assert (again, again.chords, again.phrases) == (SONG, SONG.chords, SONG.phrases)


def test_what_was_stated_or_composed_is_believed():
    key, symbols = Key.parse("D mixolydian"), (ChordSymbol.match(0, "Em7"),)
    piece = SONG.replace(keys=(KeyChange(0, key),), chord_symbols=symbols, origin={"seed": 1})
    assert (piece.key, piece.chords) == (key, symbols)


def test_an_edited_file_is_not_held_to_its_default_signature():
    edited = SONG.replace(keys=(KeyChange(0, Key()),), origin={"seed": 1}, length=16)
    assert edited.key == SONG.replace(keys=edited.keys).key != Key()


def test_drums_alone_have_a_part_and_no_harmony():
    beats = np.arange(8)
    piece = Piece(Notes(), drums=Notes(36, beats, beats + 1), tracks=(Track("", 0, 9, True),))
    assert (len(piece.parts), piece.key, piece.chords, piece.phrases) == (1, Key(), (), ())


def test_an_excerpt_begins_with_the_instrument_then_in_use():
    piece = Piece(Notes(60, [0, 4], [1, 5]), tracks=(Track(events=(Event(2, b"\xc0\x28"),)),))
    assert [piece.excerpt(start, 8).tracks[0].program for start in (0, 1, 4)] == [0, 40, 40]

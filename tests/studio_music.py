"""Small music for the studio's tests."""

from ritornello.midi import piece_to_bytes
from ritornello.music.notes import LEFT, RIGHT, Notes
from ritornello.music.piece import PIANO_TRACKS, Event, Piece, Track

MARKUP = '<img src=x onerror="document.title=1">'


def study(bars=8, shift=0, tracks=PIANO_TRACKS):
    """Eighth notes over a bass note in each bar, as a MIDI file."""
    steps = (0, 4, 7, 4, 5, 2, 11, 7, 9)
    tune = [(72 + shift + steps[i % 9], i / 2, (i + 1) / 2, 80, RIGHT) for i in range(8 * bars)]
    bass = [(48 + shift - 5 * (bar % 2), 4 * bar, 4 * bar + 4, 60, LEFT) for bar in range(bars)]
    notes = Notes.from_rows(tune + bass)
    return piece_to_bytes(Piece(notes.replace(track=notes.hand), tracks=tracks))


def melody():
    pitches = [72, 74, 76, 77, 79, 77, 76, 74, 72, 76, 79, 76, 74, 71, 72, 72]
    notes = Notes(pitches, range(16), range(1, 17))
    return piece_to_bytes(Piece(notes, tracks=(Track("Melody"),)))


def band(bars=4):
    """A flute, a guitar that fades and a bass, named as some programs name them, and drums."""
    beats = range(4 * bars)
    rows = [(79 + (0, 2, 4, 5)[i % 4], i, i + 1, 90, RIGHT, 0) for i in beats]
    rows += [(p, i, i + 1.9, 70, RIGHT, 1) for i in beats[::2] for p in (60, 64, 67)]
    rows += [(36 + 7 * (i % 2), i, i + 0.5, 100, RIGHT, 2) for i in beats]
    drums = [((36, 42, 38, 42)[i % 4], i / 2, i / 2 + 0.1, 100, RIGHT, 3) for i in range(8 * bars)]
    fading = tuple(Event(i, bytes([0xB1, 11, max(127 - 8 * i, 30)])) for i in beats)
    tracks = (
        Track("Flute", 73, 0),
        Track("30", 24, 1, events=fading),
        Track("30", 33, 2),
        Track("0", 0, 9, is_drum=True),
    )
    notes, strokes = map(Notes.from_rows, (rows, drums))
    return piece_to_bytes(Piece(notes, tracks=tracks, drums=strokes, true_bars=True))


def folder_files():
    """Three pieces in two subfolders, and three files to skip."""
    return {
        "Etudes/fast/one.mid": study(32),
        "Etudes/fast/two.mid": study(32, 2),
        "Etudes/slow/three.MID": study(32, -3),
        "Etudes/slow/twin.mid": study(32),
        "Etudes/broken.mid": b"not MIDI at all",
        "Etudes/notes.txt": b"",
    }

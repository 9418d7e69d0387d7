"""The numbers of the MIDI standard that reading and writing share."""

NOTE_OFF, NOTE_ON, CONTROL, PROGRAM, PRESSURE = 0x80, 0x90, 0xB0, 0xC0, 0xD0
SYSEX, ESCAPE, META = 0xF0, 0xF7, 0xFF
TEXT, NAME, MARKER, END, TEMPO, METER, KEY = 0x01, 0x03, 0x06, 0x2F, 0x51, 0x58, 0x59
BANK, SUSTAIN, ALL_SOUND_OFF, ALL_NOTES_OFF = 0, 64, 120, 123
DRUM_CHANNEL = 9
MICROSECONDS_A_MINUTE = 60_000_000

ORIGIN_PREFIX = b"Ritornello "
"""Opens the text event that holds `Piece.origin` as JSON."""


def number_to_bytes(number: int) -> bytes:
    """A variable-length quantity: seven bits a byte, the top bit set on all but the last."""
    septets = [number & 0x7F]
    while number := number >> 7:
        septets.append(number & 0x7F | 0x80)
    return bytes(reversed(septets))


def meta_message(kind: int, body: bytes) -> bytes:
    return bytes([META, kind]) + number_to_bytes(len(body)) + body

"""The numbers of the MIDI standard that reading and writing share."""

NOTE_OFF, NOTE_ON, CONTROL, PROGRAM, PRESSURE, BEND = 0x80, 0x90, 0xB0, 0xC0, 0xD0, 0xE0
SYSEX, ESCAPE, META = 0xF0, 0xF7, 0xFF
TEXT, COPYRIGHT, NAME, INSTRUMENT, MARKER, DEVICE = 0x01, 0x02, 0x03, 0x04, 0x06, 0x09
CHANNEL_PREFIX, PORT, END, TEMPO, METER, KEY, PRIVATE = 0x20, 0x21, 0x2F, 0x51, 0x58, 0x59, 0x7F
BANK, VOLUME, PAN, SUSTAIN, BRIGHTNESS, PARAMETER = 0, 7, 10, 64, 74, 100
ALL_SOUND_OFF, RESET_CONTROLLERS, ALL_NOTES_OFF = 120, 121, 123
GM2_DRUM_BANK, GM2_MELODY_BANK = 120, 121
DRUM_CHANNEL = 9
MICROSECONDS_A_MINUTE = 60_000_000

ORIGIN_PREFIX = b"Ritornello "
"""Opens the text event that holds `Piece.origin` as JSON."""
TAG_PREFIX = b"\x7dRitornello "
"""Opens a sequencer-specific event that says what MIDI has no message for, such as a mode."""
TRUE_BARS_TAG = "bars"


def number_to_bytes(number: int) -> bytes:
    """A variable-length quantity: seven bits a byte, the top bit set on all but the last."""
    septets = [number & 0x7F]
    while number := number >> 7:
        septets.append(number & 0x7F | 0x80)
    return bytes(reversed(septets))


def meta_message(kind: int, body: bytes) -> bytes:
    return bytes([META, kind]) + number_to_bytes(len(body)) + body


def text_message(kind: int, text: str) -> bytes:
    return meta_message(kind, text.encode(errors="replace"))

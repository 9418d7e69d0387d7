"""MIDI files spelled out byte by byte, so that the reader is not tested against our writer."""

import struct

END = "00 ff2f00"


def track(*messages, end=END, length_error=0):
    """Each message is hexadecimal, and opens with its delta time."""
    body = bytes.fromhex(" ".join([*messages, end]))
    return b"MTrk" + struct.pack(">I", len(body) + length_error) + body


def midi(*tracks, kind=1, division=4, count=None):
    stated = len(tracks) if count is None else count
    return b"MThd" + struct.pack(">I3H", 6, kind, stated, division) + b"".join(tracks)


def name(text, encoding="utf-8"):
    body = text.encode(encoding)
    return f"00 ff03 {len(body):02x} {body.hex()}"


def line(*pitches, channel=0):
    """Quarter notes, one after another."""
    return " ".join(f"00 9{channel:x} {p:02x} 40  04 8{channel:x} {p:02x} 00" for p in pitches)


def rows(piece):
    notes = piece.notes
    return list(zip(notes.pitch.tolist(), notes.start.tolist(), notes.end.tolist(), strict=True))

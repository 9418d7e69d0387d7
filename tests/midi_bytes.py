"""MIDI files spelled out byte by byte, so that the reader is not tested against our writer."""

import struct

import numpy as np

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


def meta(kind, text, delta=0):
    body = text.encode()
    return f"{delta:02x} ff{kind:02x} {len(body):02x} {body.hex()}"


def line(*pitches, channel=0):
    """Quarter notes, one after another."""
    return " ".join(f"00 9{channel:x} {p:02x} 40  04 8{channel:x} {p:02x} 00" for p in pitches)


def rows(piece):
    notes = piece.notes
    return list(zip(notes.pitch.tolist(), notes.start.tolist(), notes.end.tolist(), strict=True))


def damage(data, rng):
    data = bytearray(data)
    for _ in range(rng.integers(1, 5)):
        at = int(rng.integers(len(data) + 1))
        noise = rng.choice([0, 0x2F, 0x51, 0x7F, 0x80, 0xFF, *rng.integers(256, size=6)], 3)
        data[at : at + rng.integers(3)] = noise[: rng.integers(4)].astype(np.uint8).tobytes()
    return bytes(data)

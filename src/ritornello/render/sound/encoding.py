"""Blocks of sound into WAV, FLAC, Ogg Vorbis or MP3."""

import struct
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
lazy import lameenc
lazy import soundfile

from ritornello.render.sound import SAMPLE_RATE

Blocks = Iterable[NDArray[np.float32]]

_VORBIS_COMPRESSION = 0.4  # quality 6 of 10
_MP3_KILOBITS, _MP3_EFFORT = 192, 5  # LAME's scale of effort runs from 2, the most, to 7
_MP3_HEADER = bytes.fromhex("fffbb444")  # MPEG-1 layer 3, 192 kbit/s, 48 kHz, joint stereo
_MP3_FRAME, _MP3_FRAME_BYTES, _MP3_DELAY = 1152, 576, 576
_MP3_SIDE_BYTES = 32


def encode(blocks: Blocks, path: Path, ending: str) -> None:
    """The blocks are [frames, 2], from -1 to 1."""
    if ending == ".mp3":
        return _encode_mp3(blocks, path)
    options = {"compression_level": _VORBIS_COMPRESSION} if ending == ".ogg" else {}
    try:
        with soundfile.SoundFile(path, "w", SAMPLE_RATE, 2, format=ending[1:], **options) as file:
            for block in blocks:
                file.write(block if ending == ".ogg" else _whole(block))
    except soundfile.LibsndfileError as error:
        raise OSError(error.error_string.rstrip(".")) from error


def _whole(block: NDArray[np.float32]) -> NDArray[np.int16]:
    whole: NDArray[np.int16] = np.rint(block * np.float32(32_767)).astype(np.int16)
    return whole


def _encode_mp3(blocks: Blocks, path: Path) -> None:
    encoder, length = lameenc.Encoder(), 0
    encoder.set_in_sample_rate(SAMPLE_RATE)
    encoder.set_out_sample_rate(SAMPLE_RATE)
    encoder.set_channels(2)
    encoder.set_bit_rate(_MP3_KILOBITS)
    encoder.set_quality(_MP3_EFFORT)
    with path.open("wb") as file:
        file.seek(_MP3_FRAME_BYTES)
        for block in blocks:
            file.write(encoder.encode(_whole(block).tobytes()))
            length += len(block)
        file.write(encoder.flush())
        size = file.tell()
        file.seek(0)
        file.write(_info_frame(length, size))


def _info_frame(length: int, size: int) -> bytes:
    """A silent first frame with LAME's tag, which tells a player how much padding to leave out."""
    frames = size // _MP3_FRAME_BYTES - 1
    padding = frames * _MP3_FRAME - _MP3_DELAY - length
    seek_table = bytes(256 * percent // 100 for percent in range(100))
    frame = _MP3_HEADER + bytes(_MP3_SIDE_BYTES)
    frame += struct.pack(">4s3I100s4x", b"Info", 0b1111, frames, size, seek_table)
    gaps = (_MP3_DELAY << 12 | padding).to_bytes(3)
    frame += struct.pack(">9sB10xB3s4xI2x", b"LAME3.100", 1, _MP3_KILOBITS, gaps, size)
    check = 0
    for byte in frame:  # CRC-16
        check ^= byte
        for _ in range(8):
            check = check >> 1 ^ 0xA001 * (check & 1)
    return (frame + check.to_bytes(2)).ljust(_MP3_FRAME_BYTES, b"\0")

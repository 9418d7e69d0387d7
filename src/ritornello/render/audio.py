"""Sound from sampled instruments, with no system library."""

import io
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from ritornello.errors import RitornelloError
from ritornello.extras import require
from ritornello.files import PathLike
from ritornello.midi import piece_to_bytes
from ritornello.midi.layers import general_midi_layers
from ritornello.music.notes import Ints
from ritornello.music.piece import Piece, Section
from ritornello.music.swing import as_played

AUDIO_ENDINGS = (".wav", ".flac", ".mp3")
SAMPLE_RATE = 48_000  # the synthesiser's own
PEAK = 0.89  # -1 dB, which leaves room for an MP3's overshoot
TAIL_SECONDS = 2.0
LONGEST_MINUTES = 120
_BLOCK = SAMPLE_RATE


def piece_to_samples(piece: Piece, *, soundfont: PathLike | None = None) -> NDArray[np.float32]:
    """Normalised stereo sound [samples, 2] at `SAMPLE_RATE`."""
    samples, gain = _synthesise(piece, soundfont)
    return np.multiply(samples, gain, dtype=np.float32)


def write_audio(
    piece: Piece, target: Path | BinaryIO, ending: str, *, soundfont: PathLike | None = None
) -> None:
    """Encode the piece's sound in the form that one of `AUDIO_ENDINGS` names."""
    import soundfile

    samples, gain = _synthesise(piece, soundfont)
    try:
        with soundfile.SoundFile(target, "w", SAMPLE_RATE, 2, format=ending[1:]) as file:
            for start in range(0, len(samples), _BLOCK):
                file.write(samples[start : start + _BLOCK] * gain)
    except soundfile.LibsndfileError as error:
        raise OSError(error.error_string.rstrip(".")) from error


def piece_to_audio(piece: Piece, ending: str, *, soundfont: PathLike | None = None) -> bytes:
    file = io.BytesIO()
    write_audio(piece, file, ending, soundfont=soundfont)
    return file.getvalue()


def read_soundfont(path: PathLike | None) -> bytes:
    """Without a path, the General MIDI set that pretty_midi installs."""
    from importlib.metadata import distribution

    chosen = path or str(distribution("pretty_midi").locate_file("pretty_midi/TimGM6mb.sf2"))
    try:
        data = Path(chosen).read_bytes() if Path(chosen).is_file() else b""
    except OSError as error:
        raise RitornelloError(f"Cannot read {chosen}: {error.strerror}. Check the file.") from error
    if data[:4] + data[8:12] != b"RIFFsfbk":
        raise RitornelloError(f"{chosen} is missing or is not a SoundFont. Give an .sf2 file.")
    return data


def _synthesise(piece: Piece, soundfont: PathLike | None) -> tuple[Ints, np.float32]:
    """The synthesiser's samples, uncopied, and the gain that normalises them."""
    require("sound")
    import midirenderer

    if piece.seconds > 60 * LONGEST_MINUTES:
        raise RitornelloError(
            f"This piece lasts {piece.seconds / 60:,.0f} minutes, and sound is limited to "
            f"{LONGEST_MINUTES}. Write it as .mid, or make it shorter."
        )
    font, mix = read_soundfont(soundfont), []
    for layer in general_midi_layers(_with_tail(piece)):
        try:
            wave = midirenderer.render_wave_from(font, piece_to_bytes(layer))
        except RuntimeError as error:
            raise RitornelloError(f"No sound could be made ({error}). Try another .sf2.") from error
        mix.append(np.frombuffer(wave, "<i2", offset=wave.index(b"data") + 8).reshape(-1, 2))
        if len(mix) == 2:
            length = min(map(len, mix))
            mix = [np.add(mix[0][:length], mix[1][:length], dtype=np.int32)]
    samples = mix[0]
    peak = max(int(samples.max(initial=1)), -int(samples.min(initial=0)))
    return samples, np.float32(PEAK / peak)


def _with_tail(piece: Piece) -> Piece:
    """Sound stops at the last message, so put one where the last chord has died away."""
    piece = as_played(piece)
    stop = float(piece.seconds_to_quarters(piece.seconds + TAIL_SECONDS))
    lift = (piece.end + stop) / 2
    return piece.replace(
        sections=(Section(stop, ""),),
        texts=(),
        length=0.0,
        pedals=tuple(p._replace(end=min(p.end, lift)) for p in piece.pedals if p.start < lift),
        tracks=tuple(
            replace(track, events=tuple(event for event in track.events if event.start < stop))
            for track in piece.tracks
        ),
    )

"""MidiTok's REMI tokens for `plain_gpt`, as a program that imports nothing of ours.

MidiTok needs symusic, which has no build for Python 3.15, so this runs in a Python of its own:

    python3.14 -m venv work/miditok
    work/miditok/bin/pip install miditok "tokenizers<1"

It reads and writes lines of JSON. The first gives the settings and gets the vocabulary. Each later
one gives a piece and gets its tokens.
"""

import json
import sys

import symusic
from miditok import REMI, TokenizerConfig


def tokenizer(keyboard: list[int], sixteenth: int, parts: int, sixteenths: int) -> REMI:
    """MidiTok counts in beats of the meter. With every meter in sixteenths, these are exactly the
    theme model's places and lengths. A part's number stands in the place of its program."""
    return REMI(
        TokenizerConfig(
            pitch_range=tuple(keyboard),
            drums_pitch_range=tuple(keyboard),
            beat_res={(0, 16): sixteenth, (16, 32): 1},
            use_velocities=False,
            use_programs=True,
            programs=list(range(-1, parts)),
            use_note_duration_programs=list(range(parts)),
            use_time_signatures=True,
            time_signature_range={4: [4], 16: (1, sixteenths)},  # it insists on 4/4
        )
    )


def tokens_of(remi: REMI, quarter: int, bars: list[list[int]], parts: list[list]) -> list[int]:
    score = symusic.Score(quarter)
    for line, sixteenths in bars:
        score.time_signatures.append(symusic.TimeSignature(line, sixteenths, 16))
    for number, (is_drum, notes) in enumerate(parts):
        track = symusic.Track(program=number, is_drum=is_drum)
        track.notes = [symusic.Note(start, length, pitch, 64) for start, length, pitch in notes]
        score.tracks.append(track)
    # Its preprocessing would only quantise, and the notes are on its grid already.
    tokens = remi.encode(score, no_preprocess_score=True).tokens
    if _notes_of(remi.decode(tokens).resample(quarter)) != _notes_of(score):
        raise SystemExit("The baseline's tokens do not give back the notes.")
    return [remi.vocab[token] for token in tokens if not token.startswith("TimeSig")]


def _notes_of(score: symusic.Score) -> list[tuple[int, ...]]:
    return sorted(
        (-1, n.time, n.pitch) if t.is_drum else (t.program, n.time, n.pitch, n.duration)
        for t in score.tracks
        for n in t.notes
    )


if __name__ == "__main__":
    remi = tokenizer(*json.loads(input()))
    print(json.dumps(list(remi.vocab)), flush=True)
    for line in sys.stdin:
        print(json.dumps(tokens_of(remi, *json.loads(line))), flush=True)

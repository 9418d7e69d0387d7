"""The notes that other programs find in a score: music21 in MusicXML, and abc2midi in ABC."""

import re
import subprocess
import tempfile
import warnings
from pathlib import Path

import mido
from joblib import Memory

from benchmarks.common import WORK

Row = tuple[int, float, float]  # pitch (-1 for any drum), start and end in quarter notes
_cached = Memory(WORK / "second-readers", verbose=0).cache


@_cached
def music21_rows(text: str) -> list[Row] | None:
    """The notes as they are played, or None if it cannot follow the repeats."""
    import music21

    with warnings.catch_warnings(action="ignore"):
        score = music21.converter.parseData(text, format="musicxml").toSoundingPitch()
        try:
            return _stream_rows(score.expandRepeats())
        except music21.exceptions21.Music21Exception:
            return None


def _stream_rows(score) -> list[Row]:
    rows = []
    for part in score.parts:
        tied = {}
        for event in part.flatten().notes.getElementsNotOfClass("Harmony"):
            start = float(event.offset)
            end = start + float(event.quarterLength)
            for note in getattr(event, "notes", [event]) if end > start else ():
                pitch = round(note.pitch.ps) if hasattr(note, "pitch") else -1
                row = tied.pop((pitch, round(start, 3)), None)
                if row is None:
                    rows.append(row := [pitch, start, end])
                row[2] = end
                if note.tie and note.tie.type in ("start", "continue"):
                    tied[pitch, round(end, 3)] = row
    return [tuple(row) for row in rows]


def without_ornaments(line: str) -> str:
    """abc2midi plays grace notes, rolls, trills and staccato, each in a way of its own."""
    if re.match(r"[A-Za-z+]:(?!\|)", line):
        return re.sub(r"^I:", "%%", re.sub(r"^[RwW]:.*", "%", line))
    return re.sub(r'(\[[A-Z]:[^\]]*\])|\{[^}]*\}|"[^"]*"|![^! ]*!|[~.H-W]', r"\1", line)


def abc2midi_rows(lines: list[str]) -> list[Row]:
    text = "\n".join(["X:1", "%%MIDI chordattack 0", *(line for line in lines if line[:2] != "X:")])
    with tempfile.TemporaryDirectory() as folder:
        tune, out = Path(folder) / "tune.abc", Path(folder) / "tune.mid"
        tune.write_text(text + "\n", encoding="ascii", errors="replace")
        subprocess.run(["abc2midi", tune, "-NGUI", "-o", out], capture_output=True, check=False)
        midi = mido.MidiFile(out)
    rows = []
    for track in midi.tracks:
        tick, pressed = 0, {}
        for message in track:
            tick += message.time
            if message.type == "note_on" and message.velocity:
                pressed.setdefault(message.note, []).append(tick)
            elif message.type in ("note_on", "note_off") and pressed.get(message.note):
                start = pressed[message.note].pop(0)
                rows.append((message.note, start / midi.ticks_per_beat, tick / midi.ticks_per_beat))
    return rows

"""Engraving: `python -m benchmarks.engraving [again|scraps|programs] [--valid] [--alone]`.

`again` plays the real scores as a person might, engraves the MIDI files, and counts the notes that
are written as before. MuseScore 3 does the same, unless `--alone`. It uses the scores at odd
places of each kind, or with `--valid` those at even places.

`programs` has MuseScore open each kind of score, and abc2midi play it.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from unittest.mock import patch

import numpy as np
from lxml import etree

import ritornello as rt
from benchmarks.common import MOZART, WORK, more_music_index, more_music_path, unpacked
from benchmarks.scores import schema
from ritornello.midi import bytes_to_piece, piece_to_bytes
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece
from ritornello.render.score import piece_to_musicxml, score_files, share_of_scraps
from ritornello.scores import abc, musicxml
from ritornello.scores.abc.voice import Voice
from ritornello.scores.formats import file_to_piece
from ritornello.scores.musicxml.part import PartReader
from ritornello.scores.playing import score_to_piece
from ritornello.scores.written import Score

FOLDER = WORK / "engraving"
MUSESCORE = shutil.which("mscore3") or shutil.which("musescore3")
COMPOSED = {
    "piano": {"bars": 32},
    **{style: {"bars": 32, "style": style} for style in ("bach", "mozart", "chopin", "joplin")},
    "exercise": {"bars": 8, "difficulty": "beginner"},
    "jig": {"style": "jig", "parts": "violin"},
    "hymn": {"style": "hymn", "parts": "choir"},
    **{parts: {"bars": 16, "parts": parts} for parts in ("band", "string-quartet", "wind-quintet")},
}
_STACCATO = 8
# The player: seconds off the beat, shares of a value held, and most seconds let go early or late.
_TIMING, _HELD, _HELD_STACCATO, _EARLY, _LATE = 0.02, (0.75, 1.05), (0.3, 0.55), 0.25, 0.04


def _lettered(read, source) -> Score:
    """A written score whose velocities tell each note's letter as it sounds, and its staccato."""
    xml_note, abc_note = PartReader._note, Voice.note

    def from_xml(self, element):
        count = len(self._measure.notes)
        xml_note(self, element)
        if len(self._measure.notes) > count:
            letter = "CDEFGAB".index(element.findtext("pitch/step", "C"))
            letter += round(self._transposed.get(0, self._transposed.get(1, 0)) * 7 / 12)
            is_short = any(
                element.find(f".//{s}") is not None for s in ("staccato", "staccatissimo")
            )
            note = self._measure.notes[-1]
            is_short = (
                self._measure.notes[-2].velocity > _STACCATO if note.stacked and count else is_short
            )
            note.velocity = 1 + letter % 7 + _STACCATO * is_short

    def from_abc(self, accidental, letter, octave, units):
        abc_note(self, accidental, letter, octave, units)
        moved = "CDEFGAB".index(letter) + round(self.staff.shift * 7 / 12)
        self.measures[-1].notes[-1].velocity = 1 + moved % 7

    with patch.object(PartReader, "_note", from_xml), patch.object(Voice, "note", from_abc):
        score = read(source)
    for measure in score.measures:
        for note in measure.notes:
            note.accent = False
    return score


def without_graces(score: Score) -> Piece:
    plain = deepcopy(score)
    for measure in plain.measures:
        measure.notes = [note for note in measure.notes if note.length]
    return score_to_piece(plain)


def real_scores(place: int) -> Iterator[tuple[str, Score]]:
    folder = unpacked("scores")
    for kind in ("lead-sheets", "quartets"):
        for path in sorted((folder / kind).iterdir())[place::2]:
            yield kind, _lettered(musicxml.musicxml_to_score, path.read_bytes())
    books = [abc.split_book(path.read_bytes()) for path in sorted((folder / "abc").iterdir())]
    for kind, is_book in (("hymns", False), ("tunes", True)):
        tunes = [tune for book in books if (len(book) > 1) == is_book for tune in book]
        for tune in tunes[place::2]:
            yield kind, _lettered(abc.tune_to_score, tune)


def perform(score: Score, rng: np.random.Generator) -> bytes:
    """A MIDI file played to a click, with the score's meters and key signatures."""
    piece = score_to_piece(deepcopy(score))
    notes, count = piece.notes, len(piece.notes)
    start, end = piece.quarters_to_seconds([notes.start, notes.end])
    value = end - start
    held = np.clip(value * rng.uniform(*_HELD, count), value - _EARLY, value + _LATE)
    held = np.where(notes.velocity > _STACCATO, value * rng.uniform(*_HELD_STACCATO, count), held)
    start = np.maximum(start + rng.normal(0, _TIMING, count), 0)
    start, end = piece.seconds_to_quarters([start, start + held])
    played = notes.replace(start=start, end=end, velocity=rng.integers(64, 90, count))
    return piece_to_bytes(piece.replace(notes=played, sections=(), chord_symbols=(), length=0.0))


def agreement(original: Notes, found: Notes) -> np.ndarray:
    """How many have the same value, letter, and both, and of how many. A pitch goes in order."""
    counts = np.zeros(4)
    for pitch in np.union1d(original.pitch, found.pitch):
        sides = []
        for notes in (original, found):
            own = np.flatnonzero(notes.pitch == pitch)
            own = own[np.lexsort((notes.track[own], notes.start[own].round(3)))]
            values, letters = (
                notes.length[own].round(2).tolist(),
                (notes.velocity[own] % 8).tolist(),
            )
            sides.append((values, letters, list(zip(values, letters, strict=True))))
        for index, (left, right) in enumerate(zip(*sides, strict=True)):
            if len(left) == len(right):
                counts[index] += sum(a == b for a, b in zip(left, right, strict=True))
            else:
                counts[index] += _longest_common(left, right)
        counts[3] += max(len(sides[0][0]), len(sides[1][0]))
    return counts


def _longest_common(left: list, right: list) -> int:
    row = np.zeros(len(right) + 1, int)
    places = defaultdict(lambda: np.zeros(len(right), int))
    for index, item in enumerate(right):
        places[item][index] = 1
    for item in left:
        row[1:] = np.maximum.accumulate(np.maximum(row[1:], row[:-1] + places[item]))
    return int(row[-1])


def through_musescore(files: list[bytes], ending: str, wanted: str) -> list[bytes | None]:
    """Each file converted, in one run. Results are kept, since MuseScore is slow."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    sources = [FOLDER / f"{hashlib.sha256(data).hexdigest()[:16]}{ending}" for data in files]
    results = [source.with_name(f"{source.stem}-out{wanted}") for source in sources]
    for source, data in zip(sources, files, strict=True):
        source.write_bytes(data)
    jobs = [{"in": str(s), "out": str(r)} for s, r in zip(sources, results, strict=True)]
    if jobs := [job for job in jobs if not Path(job["out"]).exists()]:
        (FOLDER / "jobs.json").write_text(json.dumps(jobs))
        screenless = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
        subprocess.run([MUSESCORE, "-j", FOLDER / "jobs.json"], env=screenless, capture_output=True)
    return [result.read_bytes() if result.exists() else None for result in results]


def again() -> None:
    kinds, scores = zip(*real_scores("--valid" not in sys.argv), strict=True)
    files = [perform(score, np.random.default_rng(seed)) for seed, score in enumerate(scores)]
    originals = [without_graces(score).notes for score in scores]
    engraved = {"Ritornello": [piece_to_musicxml(bytes_to_piece(file)) for file in files]}
    if "--alone" not in sys.argv:
        engraved["MuseScore"] = through_musescore(files, ".mid", ".musicxml")
    for program, documents in engraved.items():
        totals: defaultdict[str, np.ndarray] = defaultdict(lambda: np.zeros(4))
        for kind, original, document in zip(kinds, originals, documents, strict=True):
            found = without_graces(_lettered(musicxml.musicxml_to_score, document)).notes
            totals[kind] += agreement(original, found)
        for kind, (*same, count) in [*totals.items(), ("all", sum(totals.values()))]:
            values, letters, both = np.array(same) / count
            print(
                f"{program:11}{kind:12}{kinds.count(kind) or len(kinds):4} scores"
                f" {count:7.0f} notes: values {values:.1%}, spellings {letters:.1%},"
                f" both {both:.1%}"
            )


def scraps() -> None:
    model, every = rt.load(), []
    for kind, options in COMPOSED.items():
        pieces = (model.compose(seed=seed, **options) for seed in range(8))
        every += (shares := [share_of_scraps(piece_to_musicxml(piece)) for piece in pieces])
        print(f"{kind:15} median, 85th:", np.quantile(shares, [0.5, 0.85]).round(3))
    print(f"{len(every)} pieces:", np.quantile(every, [0.5, 0.85]).round(3))


def kinds_of_score() -> dict[str, Piece]:
    """The opening of a few real pieces of each kind, and a composed one of each."""
    pieces = {"sonata": rt.read(MOZART / "mz_545_1.mid")}
    for source in (
        "tunebooks",
        "standards",
        "hymns",
        "quartets",
        "orchestra",
        "helland",
        "freedoom",
    ):
        for number, row in enumerate(more_music_index("train", source)[:2], start=1):
            pieces[f"{source} {number}"] = rt.read(more_music_path(row))
    model = rt.load()
    composed = {f"composed {kind}": model.compose(seed=0, **own) for kind, own in COMPOSED.items()}
    return composed | {
        name: rt.in_true_bars(piece.excerpt(0, piece.bars.lines[:41][-1]))
        for name, piece in pieces.items()
    }


def played_by_abc2midi(tune: bytes, folder: Path) -> Piece:
    (folder / "tune.abc").write_bytes(tune)
    command = ["abc2midi", folder / "tune.abc", "-o", folder / "tune.mid"]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Error" not in said, said
    return rt.read(folder / "tune.mid")


def programs() -> None:
    """Programs time grace notes and staccato as they like, so only their number is compared."""
    pieces = kinds_of_score()
    documents = [piece_to_musicxml(piece) for piece in pieces.values()]
    opened = through_musescore(documents, ".musicxml", ".musicxml")
    for (name, piece), document, saved in zip(pieces.items(), documents, opened, strict=True):
        schema().assertValid(etree.fromstring(document))
        score, (tune,) = musicxml.musicxml_to_score(document), score_files([piece], ".abc")[None]
        page, kept = score_to_piece(deepcopy(score)), file_to_piece(saved, "saved.musicxml")
        played = played_by_abc2midi(tune, FOLDER)
        plain = played_by_abc2midi(re.sub(rb"\{[^ }]*\}|\.(?=[\[_^=A-Ga-g])", b"", tune), FOLDER)
        counts = (len(one.notes) + len(one.drums) for one in (piece, page, kept, played))
        print(
            f"{name:24}"
            + "{:5} notes, {:5} written, {:5} in MuseScore, {:5} by abc2midi;".format(*counts)
            + f" the same in MuseScore {share_in_place(page, kept):.2%},"
            + f" by abc2midi {share_in_place(without_graces(score), plain):.2%}"
        )


def share_in_place(wanted: Piece, found: Piece) -> float:
    """The share of notes, of the piece with more, that the other begins and ends at those times."""
    left, right = (
        Counter(
            (pitch, round(start * 24 - 0.2), round(end * 24 + 0.2))
            for notes in (piece.notes, piece.drums.replace(end=0))
            for pitch, start, end in zip(notes.pitch, notes.start, notes.end, strict=True)
        )
        for piece in (wanted, found)
    )
    return (left & right).total() / max(left.total(), right.total())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    jobs = {"again": again, "scraps": scraps, "programs": programs}
    for name in [word for word in sys.argv[1:] if word in jobs] or jobs:
        jobs[name]()

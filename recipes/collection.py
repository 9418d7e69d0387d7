"""The music that the bundled theme model learns from: its sources, their shares, and its styles.

    python -m recipes.collection

reads and studies every file once, and keeps the result in the work folder. Delete its `studies`
after a change to how music is read.
"""

import pickle
import re
import sys
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.common import DATA, WORK, corpus_index, more_music_index, more_music_path
from ritornello.analysis.barring import in_true_bars
from ritornello.errors import RitornelloError
from ritornello.midi import read_midi
from ritornello.models.loading import BUNDLED
from ritornello.models.options import Lesson
from ritornello.models.storage import read_model
from ritornello.models.theme.encoding.events import is_expressive
from ritornello.models.theme.encoding.tables import BAR, CHORD, EVENT, PHRASE, SETTING
from ritornello.models.theme.styles import style_bytes
from ritornello.models.theme.training.examples import Example
from ritornello.music.copy_guard import fingerprints
from ritornello.music.passages import Hashes
from ritornello.music.piece import Piece


class Source(NamedTuple):
    share: float  # of the training steps, in percent: by kind, since the sets' sizes are accidents
    styles: str


SOURCES = {
    "piano-midi-de": Source(13, "piano"),
    "mutopia": Source(9, "piano"),
    "chopin": Source(3.5, "piano"),
    "polish-keyboard": Source(7, "piano polish"),
    "openscore-lieder": Source(15, "song"),
    "lieder-with-chords": Source(1, "song"),
    "tunebooks": Source(9, "folk fiddle"),
    "old-time": Source(0.3, "folk fiddle old-time"),
    "standards": Source(1, "standard"),
    "hymns": Source(1.5, "choir hymn"),
    "part-songs": Source(1.7, "choir part-song"),
    "fake-chorales": Source(2.5, "choir chorale"),
    "polish-choir": Source(2, "choir polish"),
    "quartets": Source(9, "quartet"),
    "orchestra": Source(2, "orchestra"),
    "polish-ensemble": Source(4, "chamber polish"),
    "mutopia-ensemble": Source(6, "chamber"),
    "freedoom": Source(6.5, "game rock"),
    "blasphemer": Source(0.8, "game"),
    "helland": Source(1.6, "game film"),
    "easyrpg": Source(1.2, "game adventure"),
    "groove": Source(1.5, "groove"),
}
_COMPOSERS = (
    "bach beethoven brahms chopin debussy handel haydn mendelssohn mozart schubert schumann"
)
_WORDS = """baroque classical romantic modern renaissance folk ragtime hymn jig slip-jig reel
hornpipe strathspey air rock funk jazz latin hiphop soul"""
_TITLES = {
    "waltz": "waltz|valse|walc|walzer",
    "minuet": "minuet|menuet",
    "nocturne": "no[ck]tur",
    "mazurka": "mazur",
    "polonaise": "polonai|polonez",
    "polka": "polka",
    "march": r"march(e|ia)?\b|marsch|marsz|marcia",
    "invention": r"invent|bwv7(7[2-9]|8[0-6])\b",
    "fugue": "fug[aeu]",
    "prelude": "pra?elud",
}
_LAYOUTS = repr([table.layout for table in (BAR, CHORD, EVENT, PHRASE, SETTING)])
STUDIES = WORK / f"studies-{zlib.crc32(_LAYOUTS.encode()):08x}"
_ROLAND_KIT = {22: 42, 26: 46, 58: 43}
_MOST_SHARED = 0.2  # of the shorter piece, between a training piece and a held-out one
_SHORTEST = 24  # notes


class Entry(NamedTuple):
    """A studied file. Its example no longer holds the piece."""

    file: str
    example: Example
    styles: frozenset[str]
    notes: int
    fingerprints: Hashes


def rows_of(split: str, source: str) -> list[dict[str, str]]:
    return corpus_index(split, source) or more_music_index(split, source)


def read_row(row: dict[str, str]) -> Piece:
    piece = read_midi(more_music_path(row) if "notes" in row else DATA / "corpus" / row["file"])
    if row["file"].startswith("groove/"):
        sounds = [_ROLAND_KIT.get(sound, sound) for sound in piece.drums.pitch.tolist()]
        piece = piece.replace(drums=piece.drums.replace(pitch=sounds))
    return in_true_bars(piece)


def styles_of(row: dict[str, str], piece: Piece) -> frozenset[str]:
    named = f"{row['file']} {row.get('title', '')}".lower().replace("_", " ")
    maker = "clara-schumann" if "Schumann Clara" in row["composer"] else row["composer"].lower()
    composers = [name for name in _COMPOSERS.split() if maker.startswith(name)]
    if "notes" not in row:  # every composer of the corpus, if there prove to be enough pieces
        composers = [maker.split()[0]] if maker != "traditional" else []
    return frozenset(
        {
            *SOURCES[row["file"].split("/")[0]].styles.split(),
            *composers,
            *set(row["style"].split()) & set(_WORDS.split()),
            *(name for name, words in _TITLES.items() if re.search(words, named)),
            *["performed"] * is_expressive(piece.notes),
        }
    )


def entries_of(split: str, source: str) -> list[Entry]:
    path = STUDIES / f"{split}-{source}.pickle"
    if not path.is_file():
        entries = [entry for row in rows_of(split, source) if (entry := _studied(row))]
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(f"{path}.part")
        scratch.write_bytes(pickle.dumps([tuple(entry) for entry in entries]))
        scratch.replace(path)
    return [Entry(*entry) for entry in pickle.loads(path.read_bytes())]


def training_entries() -> list[Entry]:
    """The train splits, less any piece that has much in common with a held-out one."""
    held = [e for split in ("valid", "test") for name in SOURCES for e in entries_of(split, name)]
    held += entries_of("newcomer", "piano-midi-de")
    sizes = np.array([len(entry.fingerprints) for entry in held])
    prints = np.concatenate([entry.fingerprints for entry in held])
    order = np.argsort(prints)
    prints, owners = prints[order], np.repeat(np.arange(len(held)), sizes)[order]

    def is_apart(entry: Entry) -> bool:
        found = np.searchsorted(prints, entry.fingerprints).clip(max=len(prints) - 1)
        shared = np.bincount(owners[found[prints[found] == entry.fingerprints]], None, len(held))
        shorter = np.minimum(sizes, len(entry.fingerprints))
        return not (shared > np.maximum(_MOST_SHARED * shorter, 10)).any()

    return [entry for name in SOURCES for entry in entries_of("train", name) if is_apart(entry)]


def style_names(entries: list[Entry]) -> list[str]:
    """The bundled model's, and those that enough pieces have.

    A song counts for a third of a piece.
    """
    counts: dict[str, float] = {}
    for entry in entries:
        for name in entry.styles:
            counts[name] = counts.get(name, 0) + (1 / 3 if "song" in entry.styles else 1)
    known = read_model(BUNDLED)[0].trained_on["styles"]
    return sorted({*known, *(name for name, count in counts.items() if count > 7.9)})


def with_styles(entries: list[Entry], styles: list[str]) -> list[Example]:
    for entry in entries:
        entry.example.styles = style_bytes(entry.styles, styles)
    return [entry.example for entry in entries]


def shares_of(entries: list[Entry]) -> np.ndarray:
    """Within its source, a piece counts by somewhat less than its length, and a rare style more."""
    sources = np.array([entry.file.split("/")[0] for entry in entries])
    rare = {"ragtime", "waltz", "minuet", "nocturne", "invention"}
    shares = np.array([e.notes**0.8 * (2 if e.styles & rare else 1) for e in entries])
    for name in np.unique(sources):
        shares[sources == name] *= SOURCES[name].share / shares[sources == name].sum()
    return shares


def sample_lesson(pieces: int = 2000, **fields: Any) -> Lesson:
    """So many of the training pieces, drawn by their shares, for jobs that need whole pieces."""
    entries = training_entries()
    shares = shares_of(entries)
    drawn = np.random.default_rng(0).choice(len(entries), pieces, False, shares / shares.sum())
    rows = {row["file"]: row for source in SOURCES for row in rows_of("train", source)}
    valid = [read_row(row) for row in rows_of("valid", "piano-midi-de")]
    train = [read_row(rows[entries[n].file]) for n in drawn]
    return Lesson(train, [tuple(entries[n].styles) for n in drawn], valid, **fields)


def _studied(row: dict[str, str]) -> Entry | None:
    if row["style"].endswith("fill"):  # a bar alone, with no groove to lead out of
        return None
    try:
        piece = read_row(row)
    except RitornelloError as error:
        print(error, file=sys.stderr)
        return None
    if (notes := len(piece.notes) + len(piece.drums)) < _SHORTEST:
        return None
    example = Example(piece, np.zeros(0, np.uint8))
    _ = example.bare, example.study
    del example.piece
    prints = np.unique(fingerprints(piece.notes))
    return Entry(row["file"], example, styles_of(row, piece), notes, prints)


if __name__ == "__main__":
    kept = training_entries()
    print(f"{len(kept):,} pieces, {sum(entry.notes for entry in kept):,} notes")
    print(*style_names(kept))

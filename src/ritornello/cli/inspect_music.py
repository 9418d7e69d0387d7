"""What `ritornello inspect` prints about a file or a folder of music."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ritornello.cli.console import clock, count_of, print_json, print_table, say, showing_progress
from ritornello.music.pitches import pitch_name
from ritornello.progress import Update
lazy from ritornello.analysis.summary import summarize
lazy from ritornello.corpus import read_corpus
lazy from ritornello.music.census import LENGTH_NAMES, take_census
lazy from ritornello.render.charts import save_census

Facts = Mapping[str, Any]

MOST_LISTED = 40
_BAR_WIDTH = 40


def inspect_music(
    music: list[Path], tracks: str | None, chart: Path | None, everything: bool, as_json: bool
) -> None:
    with showing_progress() as progress:
        corpus = read_corpus(music, tracks=tracks, pitched=False, progress=progress)
        pieces = []
        for done, (name, piece) in enumerate(zip(corpus.names, corpus.pieces, strict=True)):
            progress(Update("Describing", done, len(corpus), name))
            summary = summarize(piece, with_harmony=as_json or len(corpus) == 1)
            pieces.append({"name": name, **summary})
    census = take_census(corpus.pieces)
    report = {
        "pieces": pieces,
        "skipped": [skipped._asdict() for skipped in corpus.skipped],
        "notes": corpus.note_count,
        "seconds": sum(piece.seconds for piece in corpus.pieces),
        "styles": Counter(style for styles in corpus.styles for style in styles),
        "pitches": {pitch: n for pitch, n in enumerate(census.pitches.sum(0).tolist()) if n},
        "lengths": dict(zip(LENGTH_NAMES, census.lengths.sum(0).tolist(), strict=True)),
    }
    if as_json:
        print_json(report)
    else:
        _print_music(report, everything)
    if chart:
        save_census(census, chart)


def _print_music(report: Facts, everything: bool) -> None:
    pieces = report["pieces"]
    if everything or len(pieces) <= MOST_LISTED:
        header = ["Piece", "Notes", "Bars", "Time", "Meter", "Upbeat", "Tempo", "Key", "Parts"]
        print_table(map(_row, pieces), header)
        say()
    if len(pieces) == 1:
        _print_piece(pieces[0], everything)
    else:
        _print_folder(pieces, everything)

    octaves: Counter[str] = Counter()
    for pitch, count in report["pitches"].items():
        octaves[f"{pitch_name(pitch // 12 * 12)}-{pitch_name(pitch // 12 * 12 + 11)}"] += count
    _print_bars("Pitch", octaves)
    _print_bars("Length", report["lengths"])

    for piece in pieces:
        for remark in piece["remarks"]:
            say(f"{piece['name']}: {remark}")
    for skipped in report["skipped"]:
        say(f"Skipped {skipped['name']}. {skipped['cause']}")
    if report["styles"]:
        say(f"Styles: {_commonest(report['styles'], None if everything else MOST_LISTED)}")
    say(
        f"Read {count_of(len(pieces), 'piece')}: {count_of(report['notes'], 'note')}, "
        f"{clock(report['seconds'])}. Skipped {len(report['skipped']):,}."
    )


def _row(piece: Facts) -> list[object]:
    sizes = [piece["name"], piece["notes"], piece["bars"], clock(piece["seconds"])]
    beat = [" ".join(piece["meters"][:3]), piece["upbeat"] or "-", round(piece["tempo"])]
    return [*sizes, *beat, piece["key"] or "-", len(piece["parts"])]


def _print_piece(piece: Facts, everything: bool) -> None:
    print_table(
        map(_part_row, piece["parts"]), ["Part", "Role", "Range", "Plays", "Notes", "Tracks"]
    )
    say()
    rows = [(t["number"], t["name"], t["instrument"], t["notes"]) for t in piece["tracks"]]
    print_table(rows, ["Track", "Name", "Sound", "Notes"])
    say()
    if phrases := piece["phrases"]:
        source = "as written" if piece["chords_written"] else "as heard"
        header = ["Phrase", "Cadence", f"Chords, {source}"]
        _print_some(list(map(_phrase_row, phrases)), header, everything)
    if origin := piece["origin"]:
        say("Composed with " + ", ".join(f"{name} {value}" for name, value in origin.items()))
        say()


def _part_row(part: Facts) -> list[object]:
    plays = "a kit" if part["role"] == "drums" else "one line" if part["is_line"] else "chords"
    tracks = ", ".join(map(str, part["tracks"]))
    return [part["name"], part["role"], _range([part]), plays, part["notes"], tracks]


def _phrase_row(phrase: Facts) -> list[object]:
    first, last, cadence = phrase["from_bar"], phrase["to_bar"], phrase["cadence"]
    bars = f"bar {first}" if first == last else f"bars {first}-{last}"
    return [bars, "-" if cadence == "none" else f"{cadence} in {phrase['key']}", phrase["chords"]]


def _print_folder(pieces: Sequence[Facts], everything: bool) -> None:
    """What is usual in these pieces: their instruments, meters and keys."""
    parts: defaultdict[str, list[Facts]] = defaultdict(list)
    for piece in pieces:
        for part in piece["parts"]:
            parts[part["instrument"]].append(part)
    counts = Counter(name for p in pieces for name in {part["instrument"] for part in p["parts"]})
    rows = [
        (name, count, _range(parts[name]), _commonest(Counter(p["role"] for p in parts[name])))
        for name, count in sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    ]
    _print_some(rows, ["Instrument", "Pieces", "Range", "Roles"], everything)
    say(f"Meters: {_commonest(Counter(piece['meter'] for piece in pieces))}")
    say(f"Keys: {_commonest(Counter(piece['key'] or 'none' for piece in pieces))}")
    say(f"Upbeats: {_commonest(Counter(piece['upbeat'] or 'none' for piece in pieces))}")
    say()


def _print_some(rows: Sequence[Sequence[object]], header: list[str], everything: bool) -> None:
    listed = rows if everything else rows[:MOST_LISTED]
    print_table(listed, header)
    if more := len(rows) - len(listed):
        say(f"--all lists {more:,} more.")
    say()


def _range(parts: Sequence[Facts]) -> str:
    if parts[0]["role"] == "drums":
        return "-"
    return f"{pitch_name(min(p['low'] for p in parts))}-{pitch_name(max(p['high'] for p in parts))}"


def _commonest(counts: Counter[str], most: int | None = 8) -> str:
    listed = [f"{name} ({count:,})" for name, count in counts.most_common(most)]
    return ", ".join(listed + ["..."] * (len(listed) < len(counts)))


def _print_bars(heading: str, counts: Mapping[str, int]) -> None:
    most = max(counts.values(), default=0)
    if not most:
        return
    rows = [(label, n, "#" * round(_BAR_WIDTH * n / most)) for label, n in counts.items() if n]
    print_table(rows, [heading, "Notes", ""])
    say()

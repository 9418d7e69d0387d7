"""Reading scores, beside a second reader: music21 for MusicXML, and abc2midi for ABC.

    python -m benchmarks.score_reading

Two readings agree when they have the same notes, by pitch, start and end. Grace notes and ABC's
ornaments are left out, as every player times them in its own way, and a drum counts by its time.
Where the readings differ, known kinds of difference are taken out of the file and both read it
again. The fewest kinds that make them agree are the explanation.
"""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from itertools import combinations
from xml.etree.ElementTree import tostring

from benchmarks.common import unpacked
from benchmarks.second_readers import Row, abc2midi_rows, music21_rows, without_ornaments
from ritornello.corpus import file_to_pieces
from ritornello.errors import RitornelloError
from ritornello.scores import abc, musicxml
from ritornello.scores.formats import MUSICXML_ENDINGS
from ritornello.scores.musicxml.document import read_document
from ritornello.scores.playing import score_to_piece
from ritornello.scores.written import Score

XML_KINDS = {
    "music21 cannot follow these endings and jumps": (
        r"<(repeat|ending|segno|coda|sound)\b[^>]*/>|<(ending|words)\b[^>]*>[^<]*</\2>"
    ),
    "microtones, which each rounds in its own way": r"<alter>[^<]*\.5</alter>",
    "music21 plays a printed accidental that the pitch lacks": r"<accidental\b.*?</accidental>",
    "music21 breaks up a chord with a direction inside it": r"<direction\b.*?</direction>",
    "music21 sounds rhythm slashes": r"<notehead[^>]*>slash</notehead>",
    "music21 stretches the rest in a short bar": ' measure="yes"',
}
ABC_KINDS = {
    "abc2midi ties notes as they are typed, not as they are played": r"-(?=[^|\n]*(\||$))",
    "abc2midi ignores D.C.": r"!D\.C\.!",
    "abc2midi repeats from the start, the standard from the double bar": r"(?<=\|)\|$",
    "abc2midi ignores a broken rhythm with no second note": r">(?= *\|)",
    "abc2midi takes a labelled bracket for a chord": r'\[(?="Coda")',
}


def our_rows(score: Score) -> list[Row]:
    for measure in score.measures:
        measure.notes = [note for note in measure.notes if note.length]
    if not any(measure.notes for measure in score.measures):
        return []
    piece = score_to_piece(score)
    notes = piece.notes + piece.drums.replace(pitch=-1)
    return list(zip(notes.pitch.tolist(), notes.start.tolist(), notes.end.tolist(), strict=True))


def are_alike(ours: Iterable[Row], theirs: Iterable[Row]) -> bool:
    """To a 48th of a quarter note, as abc2midi leaves a tick between notes."""
    first, second = ({(p, round(a * 48), round(b * 48)) for p, a, b in r} for r in (ours, theirs))
    return first == second


def xml_agrees(text: str) -> bool:
    theirs = music21_rows(text)
    return theirs is not None and are_alike(
        our_rows(musicxml.musicxml_to_score(text.encode())), theirs
    )


def abc_agrees(text: str) -> bool:
    (tune,) = abc.split_book(text.encode(errors="surrogateescape"))
    theirs = abc2midi_rows([without_ornaments(line) for line in text.split("\n")])
    return are_alike(our_rows(abc.tune_to_score(tune)), theirs)


def explain(text: str, agrees: Callable[[str], bool], kinds: dict[str, str], flags: int) -> str:
    present = [kind for kind, pattern in kinds.items() if re.search(pattern, text, flags)]
    for count in range(3):
        for chosen in combinations(present, count):
            plain = text
            for kind in chosen:
                plain = re.sub(kinds[kind], "", plain, flags=flags)
            if agrees(plain):
                return "; ".join(chosen) or "the same"
    return "UNEXPLAINED"


def main() -> None:
    files = [
        f for f in sorted(unpacked("scores").rglob("*")) if f.suffix in (*MUSICXML_ENDINGS, ".abc")
    ]
    tally: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(partial(defaultdict, list))
    for file in files:
        verdicts, data = tally[file.parent.name], file.read_bytes()
        if file.suffix == ".abc":
            for tune in abc.split_book(data):
                text = "\n".join(line.text for line in tune.lines)
                verdicts[explain(text, abc_agrees, ABC_KINDS, re.M)].append(tune.title)
            continue
        try:
            text = tostring(read_document(data), encoding="unicode")
        except RitornelloError as error:
            verdicts[f"refused: {error}"].append(file.name)
        else:
            verdicts[explain(text, xml_agrees, XML_KINDS, re.S)].append(file.name)
    for folder, verdicts in tally.items():
        print(f"{folder}: {sum(map(len, verdicts.values()))}")
        for verdict, names in sorted(verdicts.items(), key=lambda item: -len(item[1])):
            print(f"{len(names):6} {verdict}" + f" ({', '.join(names)})" * (verdict != "the same"))

    for folder in tally:
        contents = [(file.read_bytes(), file.name) for file in files if file.parent.name == folder]
        began = time.process_time()
        pieces = [piece for content in contents for piece in file_to_pieces(*content)[0].values()]
        seconds, notes = time.process_time() - began, sum(len(piece.notes) for piece in pieces)
        print(f"{folder}: {len(pieces)} pieces and {notes:,} notes in {seconds:.2f} s")


if __name__ == "__main__":
    main()

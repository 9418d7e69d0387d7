"""From what people call an instrument, in a track's name or on the command line, to the table."""

import re
import unicodedata
from collections.abc import Container
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from ritornello.errors import RitornelloError
from ritornello.music.instruments.table import (
    CHOIR,
    DRUMS,
    GENERAL_MIDI,
    INSTRUMENTS,
    Instrument,
)

VOICE_PROGRAMS = (52, 53, 54)


class _Name(NamedTuple):
    words: str  # a pattern, over lower case without accents
    instrument: Instrument
    fits: Container[int] = ()  # programs that say the same more exactly, and so stand


def _name(words: str, program: int, fits: Container[int] = ()) -> _Name:
    return _Name(words, GENERAL_MIDI[program], fits)


_PLAYED = frozenset(range(1, 128)).difference(VOICE_PROGRAMS)
_SAX = r"sa(?:x|xes|xophones?|xophon|ssofono|xofon)"
_BASS = r"bass?[eoi]?|bas? s?o|bajo"  # a long s is often saved as "?"
_STRINGS = range(40, 52)

# English, Italian, German, French, Spanish, Polish and Latin. The first that matches counts, so
# "alto sax" and "bass clarinet" come before "alto" and "bass".
_NAMES = (
    _name(rf"sopran\w* {_SAX}|{_SAX} soprano", 64),
    _name(rf"tenor ?{_SAX}|{_SAX} tenore?", 66),
    _name(rf"bari\w* {_SAX}|{_SAX} bari\w*", 67),
    _name(rf"(?:alto? ?)?{_SAX}(?: alto)?", 65, range(64, 68)),
    _name(r"english horns?|cor anglais|corno inglese|englisch ?horn", 69),
    _name(r"(?:contra|kontra|double )?(?:bassoons?|bassons?|fagot\w*)|ba sone|bsn", 70),
    _name(r"(?:bass )?[ck]lari?net\w*", 71),
    _name(r"h?obo[eija]s?|hautbois", 68),
    _name(r"picc?ol(?:o|os|i|ini)|ottavino", 72),
    _name(r"recorders?|blockflote|flauto dolce|flute a bec", 74),
    _name(r"pan ?(?:flute|pipes?)", 75),
    _name(r"(?:tin|penny) ?whistle", 78),
    _name(r"flutes?|flaut[oia]|floten?|flety?", 73, range(73, 80)),
    _name(r"trumpets?|tromb[ae]|trompet\w+|clarin[oi]|cornets?|flugelhorn|trabka", 56, (59,)),
    _name(r"(?:bass )?trombon\w*|posaunen?|puzon|euphonium", 57),
    _name(r"tubas?|sousaphone", 58),
    _name(r"(?:french |wald)?horn(?:s|er)?|corn[oiu]|cors?|trompa", 60, (*range(56, 68), 69)),
    _name(r"brass", 61, range(56, 64)),
    _name(r"(?:double|string|contra|contre|kontra) ?ba(?:ss?\w*|jo)|violone", 43, (32,)),
    _name(r"(?:violon|wiolon)?c[h]?ell?(?:o|os|i|e)|violon[cz]\w+|wiolonczela|vcl?|vlc", 42),
    _name(r"(?:viola da )?gamba", 42, _STRINGS),
    _name(r"(?:alto )?viol(?:as?|e)|bratschen?|altowka|vla", 41),
    _name(r"violin\w*|violons?|geigen?|skrzypce|vln?|vn", 40, (110,)),
    _name(r"fiddles?", 110, (40,)),
    _name(r"pizzicato(?: strings)?", 45, range(1, 128)),
    _name(r"strings|streicher|archi|cordes|string ensemble", 48, _PLAYED),
    _name(r"(?:upright|acoustic) bass", 32, (*range(32, 40), 43)),
    _name(r"synth ?bass", 38, _PLAYED),
    _name(r"bass guitar|(?:electric|e) bass", 33, range(32, 40)),
    _name(r"(?:electric|e|lead|rhythm) guitar", 27, _PLAYED),
    _name(r"steel guitar|acoustic guitar", 25, range(24, 32)),
    _name(r"(?:classical )?guitar(?:s|e|ra)?|gitar+[ae]|chitarra|gtr?", 24, _PLAYED),
    _name(r"lute|laute|liuto|luth", 24, _PLAYED),
    _Name(r"mandolin[eo]?", Instrument("Mandolin", 25, 55, 88, True, "guitar")),
    _Name(r"ukulele|uke", Instrument("Ukulele", 24, 60, 81, False, "guitar")),
    _name(r"harpsichord|(?:clavi)?cembalo|clavecin|klawesyn", 6),
    _name(r"harps?|harfe|harpe|arpa|harfa", 46),
    _name(r"hammond(?: organ)?", 16, range(16, 21)),
    _name(r"(?:pipe )?organ[oy]?|orgel|orgue", 19, range(16, 24)),
    _name(r"harmonium", 20),
    _name(r"accordion|akkordeon|accordeon|fisarmonica|concertina|melodeon", 21, (23,)),
    _name(r"bandoneon", 23),
    _name(r"(?:electric|e) piano|rhodes|wurlitzer", 4, range(1, 8)),
    _name(r"(?:grand )?piano(?:forte)?|fortepiano?|klavier|pno", 0, range(8)),
    _name(r"keys|keyboard", 0, range(128)),
    _name(r"t[iy]mpan[io]|pauken?|timbales|kettle ?drums", 47),
    _name(r"vibes", 11),
    _name(r"bells|chimes", 14, _PLAYED),
    _name(r"bagpipes|pipes", 109, _PLAYED),
    _Name(r"sopran(?:os?|i)?|(?:dis)?cant[uv]s|superius|descant", CHOIR[0]),
    _Name(r"(?:contr)?alt(?:os?|i|[uv]s)?|mezzo(?: soprano)?|contratenor", CHOIR[1], (41, 65)),
    _Name(r"tenor(?:s|e|i)?", CHOIR[2], (66,)),
    _Name(r"bariton[eo]?|baryton", CHOIR[3], range(56, 68)),
    _Name(r"basses|bass?[uv]s", CHOIR[3], (42, 43)),
    _name(_BASS, 33, _PLAYED),
    _name(r"choir|chorus|chor|coro|choeur", 52, _PLAYED | {53, 54}),
    _name(r"voices?|vocals?|vox|voce|voix|voz|singer|singstimme|gesang|canto?|chant|glos", 53),
)
_PATTERNS = tuple(re.compile(rf"\b(?:{name.words})\b") for name in _NAMES)
_QUALIFIER = re.compile(
    r"\w{1,3}|prim[oa]|se[ck][ou]nd[oa]?|terzo|first|third|solo|tutti|obb?ligat\w*|principal"
    r"|ripieno|pizz|arco|right|left|hand|upper|lower|down|staff|part|track|women|flat|lead"
)
_TITLE_WORD = re.compile(r"\b(?:the|of|for|my|and|with|sonata|concerto|suite|song|man)\b")


def plain_words(text: str) -> str:
    """Lower case without accents or signs; "ViolinII" and "violin_2" become two words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:200]).replace("ł", "l").replace("Ł", "L")
    bare = unicodedata.normalize("NFKD", spaced.casefold()).encode("ascii", "ignore").decode()
    return " ".join(re.findall(r"[a-z]+|[0-9]+", bare))


def track_words(name: str) -> str:
    """LilyPond names a track "staff:voice", where "voice" does not mean a singer."""
    staff, _, voice = name.partition(":")
    return plain_words(f"{staff} {re.sub('(?i)voice', ' ', voice) if staff else voice}")


_CALLED = {
    # "Lead 1 (square)" is also "lead 1", "square" and "square lead".
    plain_words(re.sub(pattern, form, instrument.name)): instrument
    for pattern, form in (
        (r"(.*) \((.*)\)", r"\1"),
        (r"(?:Lead|Pad|FX) . \((?!voice|choir)(.*)\)", r"\1"),
        (r"(?:.* )?([A-Z]\w+)(?: \d)? \((.*)\)", r"\2 \1"),
        (r" \d$", ""),
        ("", ""),
    )
    for instrument in reversed(INSTRUMENTS)
} | {
    "acoustic grand piano": GENERAL_MIDI[0],
    "clavi": GENERAL_MIDI[7],
    "acoustic guitar": GENERAL_MIDI[25],
    "electric guitar": GENERAL_MIDI[27],
    "voice oohs": GENERAL_MIDI[53],
    "melody": GENERAL_MIDI[53],
    "lead": GENERAL_MIDI[80],
    "synth": GENERAL_MIDI[81],
    "synth lead": GENERAL_MIDI[81],
    "pad": GENERAL_MIDI[89],
    "synth pad": GENERAL_MIDI[89],
    "bag pipe": GENERAL_MIDI[109],
    **dict.fromkeys(("drum", "drum kit", "drum set", "kit", "percussion"), DRUMS),
}
_EVERYDAY = ("bass", "guitar", "harp", "horn", "keys", "organ", "saxophone", "strings")


def find_instrument(text: str) -> Instrument:
    """The instrument with this General MIDI or everyday name."""
    words = plain_words(text)
    for called, instrument in _CALLED.items():
        if words.replace(" ", "") == called.replace(" ", ""):
            return instrument
    for name, pattern in zip(_NAMES, _PATTERNS, strict=True):
        if pattern.fullmatch(words):
            return name.instrument
    nearest = get_close_matches(words, [*_CALLED, *_EVERYDAY], n=3, cutoff=0.6)
    raise RitornelloError(
        f'There is no instrument called "{text}". '
        + (f"The nearest names are: {', '.join(nearest)}. " if nearest else "")
        + "Give a General MIDI or everyday name, such as violin, flute, bass or drums."
    )


@lru_cache(maxsize=4096)
def instrument_of(program: int, name: str = "", is_drum: bool = False) -> Instrument:
    """What a track is played on. Its name corrects a default or wrong program."""
    if is_drum:
        return DRUMS
    played, words = GENERAL_MIDI[program], track_words(name)
    # A synthesizer is chosen on purpose, whatever it is meant to imitate.
    if played.family in ("lead", "pad", "effect") or _TITLE_WORD.search(words):
        return played
    called = _CALLED.get(words, played)
    if program == 0 and called.family not in ("keyboard", "lead", "drums") and words != "melody":
        return called
    for known, pattern in zip(_NAMES, _PATTERNS, strict=True):
        if pattern.search(words):
            others = [w for w in pattern.sub("", words).split() if not _QUALIFIER.fullmatch(w)]
            if program in known.fits or len(others) > 1:
                return played
            sung_bass = known.words == _BASS and program in VOICE_PROGRAMS
            return CHOIR[3] if sung_bass else known.instrument
    return played

"""Each job's options, declared once.

An entry here is a keyword in Python, an option of the command with its help, and a field that the
studio accepts. None leaves the choice to the model. `--help` reads this, so it stays light.
"""

from collections.abc import Sequence
from typing import Annotated, Required, TypedDict

from ritornello.checking import Option
from ritornello.progress import Progress

FAMILIES = ("theme", "biaxial", "esn")
DIFFICULTIES = ("beginner", "easy", "medium", "hard")
TEXTURE_NAMES = (
    "ballad",
    "pop",
    "waltz",
    "stride",
    "ragtime",
    "nocturne",
    "alberti",
    "swing",
    "bossa-nova",
    "block",
)
NOTE_VALUES = ("1/2", "1/4", "1/8", "1/12", "1/16")
_BARS, _TEMPOS, _SEEDS = (1, 10_000), (20, 400), (0, 2**63 - 1)

Count = Annotated[int, Option("How many takes to write, numbered from 1.", "N", (1, 10_000))]
TRACKS = Option(
    'Use only these tracks, by number or name: "1,3" or "piano".', "LIST", any_family=True
)
Tracks = Annotated[str | Sequence[str | int] | None, TRACKS]
OwnTracks = Annotated[
    str | Sequence[str | int] | None,
    Option('Write only for these tracks, by number or name: "1,3" or "bass".', "LIST"),
]
PARTS = Option(
    "Instruments, as in flute,violin:G3-B5; or piano, choir, string-quartet or band.", "LIST"
)
Chords = Annotated[str | None, Option('Such as "C | G | Am | F", or a text file of them.', "TEXT")]
Texture = Annotated[
    str | None, Option("The figure of the accompaniment.", "NAME", choices=TEXTURE_NAMES)
]


class Reported(TypedDict, total=False):
    progress: Annotated[Progress, Option(any_family=True)]


class Repeatable(Reported, total=False):
    seed: Annotated[int | None, Option("The same seed, the same result.", "N", _SEEDS, default=0)]


class BeatHints(TypedDict, total=False):
    tempo: Annotated[
        float | None,
        Option("To find the beat: about how many quarters a minute.", "BPM", _TEMPOS),
    ]
    meter: Annotated[str | None, Option("To find the bar lines: the meter, such as 3/4.", "N/D")]


class Sampling(Reported, total=False):
    """Of everything that writes music."""

    seed: Annotated[
        int | None, Option("The same seed gives the same music.", "N", _SEEDS, any_family=True)
    ]
    temperature: Annotated[
        float | None,
        Option("Lower is safer and higher is wilder: 0.05 to 3.", "T", (0.05, 3), any_family=True),
    ]
    style: Annotated[
        str | None,
        Option("A style that `inspect` lists, or a blend: bach=0.7,ragtime=0.3.", "NAME"),
    ]
    difficulty: Annotated[str | None, Option("How hard to play.", "LEVEL", choices=DIFFICULTIES)]
    shortest: Annotated[
        str | None, Option("The shortest note or rest.", "VALUE", choices=NOTE_VALUES)
    ]
    title: Annotated[str | None, Option("The piece's title.", "TEXT", any_family=True)]


class Composing(Sampling, total=False):
    bars: Annotated[int | None, Option("The length.", "N", _BARS, default=32, any_family=True)]
    key: Annotated[
        str | None, Option('Such as "G minor" or "D dorian"; for several pieces, "C,G,Am".', "NAME")
    ]
    meter: Annotated[str | None, Option("Such as 3/4.", "N/D")]
    tempo: Annotated[float | None, Option("Quarter notes a minute.", "BPM", _TEMPOS)]
    form: Annotated[
        str | None,
        Option("Such as AABA; or binary, ternary, rondo, verse-chorus or blues.", "FORM"),
    ]
    parts: Annotated[str | None, PARTS]
    chords: Chords
    texture: Texture
    loop: Annotated[bool | None, Option("Let the last bar lead into the first.")]


class Choosing(Composing, total=False):
    """Of `rt.compose`, which has the judge at hand."""

    best_of: Annotated[
        int | None, Option("Keep the judge's favourite of this many takes.", "N", any_family=True)
    ]


class Editing(Sampling, BeatHints, total=False):
    """Of everything that writes into a given piece."""


class OverChords(Editing, total=False):
    chords: Chords
    key: Annotated[str | None, Option("The key of chords that are Roman numerals.", "NAME")]


class Extending(OverChords, total=False):
    tracks: OwnTracks
    bars: Annotated[int | None, Option("Bars to add.", "N", _BARS, default=16, any_family=True)]
    close: Annotated[
        bool | None,
        Option("End with a cadence, or leave the piece to go on.", flag="--close/--open"),
    ]
    only_new: Annotated[bool | None, Option("Leave the opening out.", any_family=True)]


class Infilling(OverChords, total=False):
    tracks: OwnTracks
    from_bar: Required[Annotated[int, Option("The first bar to rewrite.", "N", any_family=True)]]
    to_bar: Required[Annotated[int, Option("The last bar to rewrite.", "N", any_family=True)]]
    hand: Annotated[
        str | None,
        Option("Rewrite only this hand.", "SIDE", choices=("left", "right"), any_family=True),
    ]


class Adding(OverChords, total=False):
    parts: Required[Annotated[str, PARTS]]
    texture: Texture


class Varying(Editing, total=False):
    variations: Annotated[int | None, Option("How many.", "N", (1, 32), default=4, any_family=True)]


class Harmonizing(OverChords, total=False):
    parts: Annotated[str | None, PARTS]
    texture: Texture
    tracks: Tracks
    top_line: Annotated[
        bool | None,
        Option("If the music has chords, take its top line as the melody.", any_family=True),
    ]


class Answering(Editing, total=False):
    """Of a duet."""

    bars: Annotated[int | None, Option("Of each answer. [default: as the phrase]", "N", (1, 16))]


class Learning(TypedDict, total=False):
    """What `compose MUSIC` shares with `train`."""

    family: Annotated[
        str | None, Option("The kind of model.", "NAME", choices=FAMILIES, default=FAMILIES[0])
    ]
    preset: Annotated[str | None, Option("One of the family's named groups of settings.", "NAME")]
    minutes: Annotated[
        float | None, Option("How long to learn. [default: 1]", "M", (0.001, 100_000))
    ]
    tracks: Tracks


class Training(Learning, Repeatable, BeatHints, total=False):
    steps: Annotated[
        int | None,
        Option(
            "Stop after this many steps, which is repeatable. With 0, no weights change.",
            "N",
            (0, 10**9),
        ),
    ]
    from_scratch: Annotated[bool | None, Option("Do not start from the bundled model.")]
    reverse: Annotated[bool | None, Option("Learn the music played backward.")]
    rounds: Annotated[int | None, Option("Then let the model and a judge train each other.", "N")]
    resume: Annotated[bool | None, Option("Carry on from the checkpoint; budgets are totals.")]
    device: Annotated[str | None, Option("cpu, cuda or mps. [default: the fastest]", "NAME")]


class Evaluating(Repeatable, total=False):
    samples: Annotated[
        int | None, Option("Pieces to compose for the report; 0 skips it. [default: 20]", "N")
    ]
    bars: Annotated[int | None, Option("Bars of each piece to compare. [default: 64]", "N")]
    tracks: Tracks
    reverse: Annotated[bool | None, Option("Score the music played backward.")]

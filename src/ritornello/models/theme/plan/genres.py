"""What the name of a dance, a form or a composer promises, beyond what its few real plans can show.

Those were mostly typed in without a tempo, and some are named for what they are not.
"""

from typing import NamedTuple

from ritornello.models.theme.styles import style_name


class Genre(NamedTuple):
    meters: tuple[str, ...] = ()
    tempos: tuple[int, int] | None = None  # quarters a minute
    texture: str | None = None
    is_free: bool = False  # it keeps to its real plans, and need not be a tune over a pattern
    is_linear: bool = False  # the left hand has a line of its own
    syncopation: float = 0.0
    is_dry: bool = False  # played without pedal
    is_imitative: bool = False  # which answers the right
    is_impressionist: bool = False  # coloured chords, under a tune on five notes


_RAG, _COUNTERPOINT = (
    Genre(("2/4",), (72, 88), "ragtime", syncopation=1),
    Genre(("4/4", "3/4"), (72, 96), is_linear=True, is_dry=True, is_imitative=True),
)
_GENRES = {
    "jig": Genre(("6/8",), (165, 165)),
    "slip-jig": Genre(("9/8",), (165, 165)),
    "reel": Genre(("4/4", "2/2"), (192, 192)),
    "hornpipe": Genre(("4/4", "2/2"), (152, 152)),
    "waltz": Genre(("3/4",), (138, 176), "waltz"),
    "mazurka": Genre(("3/4",), (126, 160), "waltz"),
    "minuet": Genre(("3/4",), (108, 126), is_dry=True),
    "polonaise": Genre(("3/4",), (88, 104)),
    "polka": Genre(("2/4",), (104, 120), "ragtime"),
    "march": Genre(("4/4", "2/4"), (108, 120)),
    "nocturne": Genre(("4/4", "6/8", "12/8", "3/4"), (60, 76), "nocturne"),
    "hymn": Genre(("4/4", "3/4"), (84, 112)),
    "chorale": Genre(("4/4", "3/4"), (66, 84)),
    "rock": Genre(("4/4",), (84, 152)),
    **dict.fromkeys(
        ("bach", "handel", "baroque"), Genre(is_free=True, is_linear=True, is_dry=True)
    ),
    **dict.fromkeys(("haydn", "mozart", "clementi"), Genre(is_dry=True)),
    **dict.fromkeys(("liszt", "rachmaninoff", "modern", "prelude"), Genre(is_free=True)),
    "debussy": Genre(is_free=True, is_impressionist=True),
    "ragtime": _RAG,
    "joplin": _RAG,
    "invention": _COUNTERPOINT,
    "fugue": _COUNTERPOINT,
}


def genre_of(style: str | None) -> Genre:
    return _GENRES.get(style_name(style or ""), Genre())

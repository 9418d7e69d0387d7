"""What a file says of itself: its title, its copyright, and the words of tracks with no notes."""

import numpy as np

from ritornello.midi import codes
from ritornello.midi.conductor import bytes_to_text
from ritornello.midi.messages import Messages
from ritornello.music.names import says_only
from ritornello.music.notes import Bools, Floats, Ints
from ritornello.music.tracks import Text

_CONDUCTING = (codes.MARKER, codes.TEMPO, codes.METER, codes.KEY)
_ABOUT_TRACKS = (codes.END, codes.PORT, codes.CHANNEL_PREFIX, 0x00)  # 0 is a sequence number
_SMPTE_OFFSET = 0x54
_NO_TITLE = (
    r"untitled|unnamed|new|song|score|sequence|seq|project|midi|export|track|tempo|map|control"
    r"|conductor|master|meta|main|staff|spur|piano|drums?|default|winjammer|demo|soft|karaoke"
)
_OURS = (codes.ORIGIN_PREFIX, codes.TAG_PREFIX)


def sort_metas(messages: Messages, times: Floats, sounding: Ints, end: float) -> tuple[Bools, Ints]:
    """Which meta messages belong to a track with notes, and the rows of the piece's own.

    The chunks in `sounding` have notes. A tempo, meter, key or marker that comes after them, at
    `end`, does nothing to the music, and is kept as it is.
    """
    rows = messages.in_time(messages.status == codes.META)
    kind = messages.first[rows]
    conducts = np.isin(kind, _CONDUCTING)
    is_late = np.where(kind == codes.MARKER, times[rows] > end, times[rows] >= end)
    kept = ~np.isin(kind, _ABOUT_TRACKS) & (is_late | ~conducts)
    kept[kept] = [not messages.bodies[row].startswith(_OURS) for row in rows[kept].tolist()]
    is_general = conducts | (kind == codes.COPYRIGHT) | (kind == _SMPTE_OFFSET)
    is_general |= ~np.isin(messages.chunk[rows], sounding)
    of_tracks = np.zeros(len(times), dtype=bool)
    of_tracks[rows[kept & ~is_general]] = True
    return of_tracks, rows[kept & is_general]


def read_texts(messages: Messages, times: Floats, rows: Ints, sounding: Ints) -> list[Text]:
    chunk = messages.chunk[rows]
    chunk[np.isin(chunk, sounding) | np.isin(messages.first[rows], _CONDUCTING)] = 0
    track = np.searchsorted(np.union1d(chunk, [0]), chunk)
    return list(
        map(Text, times[rows].tolist(), messages.to_bytes(rows), track.tolist(), strict=True)
    )


def title_text(texts: tuple[Text, ...]) -> Text | None:
    """The first name in the first track, which the standard makes the name of the piece."""
    return next((t for t in texts if t.track == 0 and t.message[1] == codes.NAME), None)


def stating(title: str) -> tuple[Text, ...]:
    """The texts of a file that states this title, which is then written even if it is its name."""
    return (Text(0.0, codes.text_message(codes.NAME, title)),) * bool(title)


def words(text: Text) -> str:
    length_end = next(at for at in range(2, len(text.message)) if text.message[at] < 0x80)
    return bytes_to_text(text.message[length_end + 1 :])


def choose_title(texts: tuple[Text, ...], file_name: str) -> str:
    """The file's name serves if it states no title, or only a program's "Tempo Track"."""
    stated = words(text) if (text := title_text(texts)) else ""
    return file_name if file_name and says_only(stated, _NO_TITLE) else stated

"""Writing for a whole ensemble, from its voices to its players' finished notes."""

from collections.abc import Sequence

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.models.drafts import NewPart
from ritornello.models.theme.encoding.events import in_order
from ritornello.models.theme.encoding.grid import SIXTEENTH, Table, slots_to_quarters
from ritornello.models.theme.encoding.tables import BAR, CHORD, PHRASE, Stream
from ritornello.models.theme.generation.brief import Brief, Voice
from ritornello.models.theme.generation.difficulty import LEVELS
from ritornello.models.theme.generation.doubling import doubled
from ritornello.models.theme.generation.expression import by_player, ended
from ritornello.models.theme.generation.fretting import fretted, is_guitar
from ritornello.models.theme.generation.parts import write_voices
from ritornello.models.theme.generation.patterns import chord_at
from ritornello.models.theme.generation.sampler import Writer
from ritornello.models.theme.generation.textures import figure_events, has_figure
from ritornello.music.chords import Chord
from ritornello.music.instruments import Seat
from ritornello.music.keys import Key
from ritornello.music.notes import LOWEST_KEY


def closing_slot(frame: Stream, grid: int = 1) -> int:
    """When the last chord is struck: where the last phrase arrives, if that is in the last bar."""
    line, arrival = frame.bars[-3, BAR.line], frame.phrases[-2, PHRASE.arrival]
    place = max(arrival, frame.chords[-2, CHORD.start], line) - line
    return int(line + place - place % max(grid, SIXTEENTH))


def written_parts(
    voices: Sequence[Voice],
    seats: Sequence[Seat],
    brief: Brief,
    frame: Stream,
    key: Key,
    lead_in: float,
    texture: str | None = None,
    given: Sequence[tuple[Seat, Stream]] = (),
    share: float = 1,
) -> Writer[list[NewPart]]:
    """The notes of each seat. With a `texture`, the parts that it has a figure for play that."""
    figured = [v for v in voices if texture and has_figure(texture, v, voices)]
    if texture and not figured:
        raise RitornelloError(
            f"The texture {texture} needs a part that plays chords, such as a piano or a guitar."
        )
    free = [voice for voice in voices if not any(voice is other for other in figured)]
    leads = [voice for voice in free if voice.seat.role in ("solo", "tune") or not figured]
    rest = [voice for voice in free if not any(voice is lead for lead in leads)]
    events = yield from write_voices(leads, brief, given, share * len(leads) / max(len(free), 1))
    heard = [*given, *_heard(leads, events)]
    tune = next((stream for seat, stream in heard if seat.role in ("solo", "tune")), None)
    figures = [figure_events(texture or "", voice, voices, tune, brief) for voice in figured]
    if tune is not None:
        figures = [
            doubled(*pair, tune.events, brief) for pair in zip(figured, figures, strict=True)
        ]
    heard += _heard(figured, figures)
    events += figures + (
        yield from write_voices(rest, brief, heard, share * len(rest) / max(len(free), 1))
    )
    players = by_player([*leads, *figured, *rest], events, lead_in, brief)
    parts = [NewPart(players[seat.name], seat) for seat in seats]
    if brief.closing is not None:
        planned = chord_at(frame, brief.closing)
        chord = planned.transposed(LOWEST_KEY) if planned else Chord.of(key.tonic, "m" * key.minor)
        last, end = (slots_to_quarters([brief.closing, brief.end]) - lead_in).tolist()
        mends = not any(seat.role == "bass" for seat, _ in given) and brief.difficulty != "beginner"
        parts = ended(parts, chord, last, end, LEVELS[brief.difficulty].span, mends_bass=mends)
    return [
        NewPart(fretted(notes) if is_guitar(seat.instrument) else notes, seat)
        for notes, seat in parts
    ]


def _heard(voices: Sequence[Voice], events: Sequence[Table]) -> list[tuple[Seat, Stream]]:
    return [
        (voice.seat, voice.stream._replace(events=in_order(np.hstack([voice.stream.events, new]))))
        for voice, new in zip(voices, events, strict=True)
    ]

"""From the seats that were asked for to the voices that are written."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from ritornello.errors import RitornelloError
from ritornello.models.theme.encoding.grid import Table
from ritornello.models.theme.encoding.tables import BAR, HIDDEN, SETTING, SOLO, Stream
from ritornello.models.theme.generation.brief import Voice, is_choir
from ritornello.models.theme.generation.difficulty import five_finger_position
from ritornello.models.theme.generation.fretting import is_guitar
from ritornello.models.theme.plan.analysis import cast_as
from ritornello.models.theme.plan.lending import PartModel
from ritornello.models.theme.plan.library import PART_TRAIT, ROW_COLUMNS, Source
from ritornello.music.instruments import Role, Seat
from ritornello.music.keys import Key
from ritornello.music.notes import LEFT, RIGHT
from ritornello.music.pitches import pitch_name

_RANGE_MARGIN, _NARROWEST_RANGE = 4, 16
_LOWEST_OF_HYMN = 62
_TUNES_RANGE = (59, 91)  # over its own accompaniment
_GUITAR_TUNES_RANGE = (57, 76)  # up to the twelfth fret


def divided(
    seats: Sequence[Seat], source: Source, key: Key, difficulty: str | None, *, by_hand: bool
) -> list[tuple[Seat, int | None]]:
    """Each voice's seat and hand. A solo is a tune and then what goes under it, if plans allow.

    `by_hand` gives a keyboard's accompaniment to its left hand.
    """
    can_split = source.parts[:, PART_TRAIT.role].tolist() != [SOLO]
    voices: list[tuple[Seat, int | None]] = []
    for seat in seats:
        instrument = seat.instrument
        is_beginners = difficulty == "beginner" and instrument.has_hands
        if is_beginners and seat.role in ("solo", "chords"):
            for hand, role in enumerate(("tune" if seat.role == "solo" else "inner", "bass")):
                low, high = five_finger_position(key, hand)
                if low < instrument.low or high > instrument.high:
                    raise RitornelloError(
                        f"In {key}, one of a beginner's hands lies on {pitch_name(low)} to "
                        f"{pitch_name(high)}, outside the range that you gave. Leave the range out."
                    )
                fingers = instrument._replace(low=low, high=high, is_line=True)
                voices.append((Seat(seat.name, fingers, cast(Role, role)), hand))
        elif seat.role == "solo" and can_split and not instrument.is_line:
            low, high = _GUITAR_TUNES_RANGE if is_guitar(instrument) else _TUNES_RANGE
            tune = instrument._replace(
                is_line=True,
                low=max(instrument.low, min(low, instrument.high - 12)),
                high=min(instrument.high, max(high, instrument.low + 12)),
            )
            under = LEFT if (by_hand or difficulty == "easy") and instrument.has_hands else None
            voices += [
                (Seat(seat.name, tune, "tune"), RIGHT),
                (seat._replace(role="chords"), under),
            ]
        elif seat.role == "tune" and is_choir(seats):  # three voices need room under it
            low = max(instrument.low, min(_LOWEST_OF_HYMN, instrument.high - 12))
            voices.append((seat._replace(instrument=instrument._replace(low=low)), None))
        else:
            voices.append((seat, None))
    return voices


def voice_for(
    seat: Seat, hand: int | None, frame: Stream, rows: Table, model: PartModel | None = None
) -> Voice:
    """A voice that follows these rows, in the range and the profile of the part that is its
    `model`."""
    stream = cast_as(frame, seat.instrument, seat.role, seat.instrument.is_line)
    stream.bars[: len(rows), ROW_COLUMNS] = rows[:, ROW_COLUMNS]
    low, high = stream.setting[[SETTING.low, SETTING.high]]
    if model:
        used = model.low, max(model.high, min(rows[:, BAR.top].max(), high))
        spare = max(_RANGE_MARGIN, (_NARROWEST_RANGE - used[1] + used[0]) // 2)
        narrowed = max(low, used[0] - spare), min(high, used[1] + spare)
        if narrowed[1] - narrowed[0] >= _NARROWEST_RANGE:
            stream.setting[[SETTING.low, SETTING.high]] = narrowed
    if hand == LEFT and not seat.instrument.is_line:
        plan = stream.bars[: len(rows)]
        had_none = plan[:, BAR.left_onsets] == 0
        plan[had_none, BAR.left_onsets] = np.minimum(plan[had_none, BAR.onsets], 2)
        plan[had_none, BAR.left_notes] = plan[had_none, BAR.left_onsets]
        plan[:, BAR.onsets], plan[:, [BAR.right_notes, BAR.right_onsets]] = (
            plan[:, BAR.left_onsets],
            0,
        )
        plan[:, [BAR.top, BAR.right_leap]] = HIDDEN
    if not model:
        return Voice(seat, stream, hand)
    return Voice(seat, stream, hand, profile=model.profile, looseness=model.looseness)

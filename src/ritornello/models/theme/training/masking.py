"""Hiding parts of a plan, so that the network can do without any of them."""

import numpy as np

from ritornello.models.theme.encoding.grid import REST
from ritornello.models.theme.encoding.tables import (
    BAR,
    COUNTED,
    ECHOES,
    FIGURATION,
    HIDDEN,
    NO_CHORDS,
    NO_PHRASES,
    PLAN,
    REGISTER,
    SETTING,
    SOLO,
    TUNE,
    Stream,
    cells,
)
from ritornello.music.instruments import FAMILIES

NOTHING_KNOWN_SHARE, NO_PLAN_SHARE = 0.05, 0.05
OTHER_INSTRUMENT_SHARE = 0.06  # of lines: users ask for a jig on the flute
_TEXTURE = [*COUNTED, *FIGURATION, *REGISTER]
# Columns of the plan, and how often they are hidden; as often again, in some bars only.
_COLUMNS = (
    (_TEXTURE, 0.1),
    (COUNTED, 0.1),
    ([BAR.onsets], 0.1),
    ([BAR.right_notes, BAR.left_notes], 0.05),
    (FIGURATION, 0.15),
    ([BAR.right_leap, BAR.left_leap], 0.1),
    (REGISTER, 0.15),
    (ECHOES, 0.1),
    ([BAR.local_key], 0.1),
    ([BAR.level], 0.1),
)
_SETTINGS = {SETTING.pace: 0.1, SETTING.ensemble: 0.15, SETTING.mode: 0.05}


def with_hidden(stream: Stream, rng: np.random.Generator, *, has_exemplar: bool) -> Stream:
    """The stream with less to go by, and a wider range. Its bars and setting change in place."""
    _, bars, setting, chords, phrases, _ = stream
    for (columns, share), draw in zip(_COLUMNS, rng.random(len(_COLUMNS)), strict=True):
        if draw < 2 * share:
            bars[cells(rng.random(len(bars)) < (1 if draw < share else 0.4), columns)] = HIDDEN
    if has_exemplar and rng.random() < 0.5:
        bars[cells(bars[:, BAR.is_exemplar] == 0, _TEXTURE)] = HIDDEN
    for entry, share in _SETTINGS.items():
        if rng.random() < share:
            setting[entry] = HIDDEN
    if setting[SETTING.is_line] and rng.random() < OTHER_INSTRUMENT_SHARE:
        setting[SETTING.family] = rng.integers(FAMILIES.index("effect"))
    margins = rng.integers(0, rng.choice([3, 8, 16, 2 * REST]), 2) * [-1, 1]
    limits = [SETTING.low, SETTING.high]
    setting[limits] = np.clip(setting[limits] + margins, 0, REST - 1)

    draw = rng.random()
    if draw < NOTHING_KNOWN_SHARE:
        setting[[SETTING.tonic, SETTING.minor, SETTING.mode, SETTING.pace, *limits]] = HIDDEN
    if draw < NOTHING_KNOWN_SHARE + NO_PLAN_SHARE:
        bars[:, PLAN] = HIDDEN
        return stream._replace(chords=NO_CHORDS, phrases=NO_PHRASES)
    if rng.random() < (0.25 if setting[SETTING.role] in (SOLO, TUNE) else 0.08):
        chords = NO_CHORDS
    return stream._replace(chords=chords, phrases=NO_PHRASES if rng.random() < 0.1 else phrases)

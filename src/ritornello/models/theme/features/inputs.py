"""The named fields that the network is shown at each step, and the tools that fill them."""

from typing import NamedTuple

import numpy as np

from ritornello.models.fields import Fields
from ritornello.models.kernels import inner
from ritornello.models.theme.encoding.grid import (
    GAPS,
    KEYS,
    LENGTH_COUNT,
    LOUDNESS_LEVELS,
    PACES,
    REST,
    Bytes,
)
from ritornello.models.theme.encoding.tables import (
    COUNTS,
    ECHO_LEVELS,
    FINENESS,
    LEAPS,
    NEAR,
    OFFBEAT_LEVELS,
)
from ritornello.models.theme.features.memory import OUTLOOK, SEARCHES
from ritornello.models.theme.features.recall import STEADY_LAGS
from ritornello.music.cadences import CADENCES
from ritornello.music.instruments import FAMILIES, ROLES
from ritornello.music.keys import MODES

FULL = 255
GIVEN_AHEAD = 4  # notes
FIGURES = 4
STRIP = 16

# Facts about each candidate. Those of keys, lengths and gaps all open with what recall proposes.
PROPOSALS = Fields(by_note=SEARCHES, by_time=4, steady=STEADY_LAGS, borrowed=2)
KEY_FACTS = Fields(
    **PROPOSALS.layout,
    waiting=4,  # what each search by time proposes above this key, and so before it
    proposed_below=1,
    proposed_above=1,
    height=1,
    just_released=1,
    struck_lately=2,
    usage=1,
    landmarks=12,  # how near it lies to each of six keys, from below and from above
    given_ahead=1,
    neighbours=15,  # keys at these intervals that sound, or just did
    held_close=6,
    near_limit=2,  # of the part's range
    moved=FIGURES,  # an earlier figure's key, moved with the root of the chord
    voiced=FIGURES,  # the same, moved to the nearest note of the chord
    other_strikes=1,
    other_holds=1,
    other_above=1,  # how near the next of the others' notes is, and how many there are
    other_below=1,
    count_above=1,
    count_below=1,
    clashes=2,  # by a semitone, and by a tone
    near_tune=2,
    near_next_tune=1,
    above_tune=1,
    parallel_perfect=1,
    parallel_imperfect=1,
    with_tune=2,  # it moves the same way, or the other
    with_bass=2,
)
TONALITY = Fields(
    degree=12,
    in_chord=1,
    is_root=1,
    outside_chord=1,
    in_next_chord=1,
    in_local_key=1,
    is_local_tonic=1,
    is_leading_note=1,
    is_bass=1,
    above_root=12,
    in_mode=1,
    is_missing=1,  # of the chord, and nobody has it yet
    in_change=1,  # these four are of the next chord, whenever that comes
    is_change_bass=1,
    under_change_bass=1,
    over_change_bass=1,
    is_goal=1,
    above_tune=12,
    above_bass=12,
)
CLASS_FACTS = Fields(
    sounding=12,  # these four go by the interval from this pitch class
    recent=12,
    lately=12,
    ahead=12,
    usual=1,
    far_ahead=1,
    usual_below=1,
    usual_above=1,
    others_struck=12,
    others_sounding=12,
    others_soon=12,
    others_later=1,
    others_before=1,
    **TONALITY.layout,
)
TIME_FACTS = Fields(
    **PROPOSALS.layout,
    on_line=1,
    on_beat=1,
    on_eighth=1,
    on_sixteenth=1,
    on_triplet=1,
    past_line=1,
    on_release=1,
    on_given=1,
    **OUTLOOK.layout,
)
LENGTH_FACTS = Fields(**TIME_FACTS.layout, as_voice=1, as_last=2, as_key=1, as_last_gap=1)
GAP_FACTS = Fields(**TIME_FACTS.layout, silent=1, as_length=1, as_last_gap=1, next_echo=1)

# What has been chosen in this step.
PROGRESS = Fields(right_notes=4, left_notes=4, onsets=4, right_onsets=4, left_onsets=4)
STRUCK = Fields(
    key=REST + 1, interval=49, given=2, facts=KEY_FACTS, tonality=TONALITY, proposals=PROPOSALS
)
HELD = Fields(
    length=LENGTH_COUNT, hand=2, facts=LENGTH_FACTS, progress=PROGRESS, proposals=PROPOSALS
)
EARLIER_TOUCH = Fields(loudness=LOUDNESS_LEVELS, hand=2, interval=17, recency=1)
TOUCH = Fields(
    level=LOUDNESS_LEVELS,
    length=LENGTH_COUNT // 2,
    right=EARLIER_TOUCH,
    left=EARLIER_TOUCH,
    source=EARLIER_TOUCH,
    last=EARLIER_TOUCH,
    progress=PROGRESS,
    same_key=EARLIER_TOUCH,
)

# Where a step stands.
HARMONY = Fields(root=12, kind=4)
BAR_PLAN = Fields(
    given_hands=8,
    echo=ECHO_LEVELS,
    echo_lag=10,
    is_transposed=2,
    right_notes=len(COUNTS),
    left_notes=len(COUNTS),
    onsets=len(COUNTS),
    top=REST // 4,
    bottom=REST // 4,
    chord=HARMONY,
    late_chord=HARMONY,
    local_key=HARMONY,
    from_start=NEAR + 1,
    to_end=NEAR + 1,
    right_onsets=len(COUNTS),
    left_onsets=len(COUNTS),
    right_leap=len(LEAPS) + 1,
    left_leap=len(LEAPS) + 1,
    fineness=len(FINENESS),
    offbeat=OFFBEAT_LEVELS,
    is_exemplar=1,
)
NOTE_AHEAD = Fields(wait=16, height=15, length=6)
PART = Fields(family=len(FAMILIES), role=len(ROLES), is_line=1, ensemble=8, mode=len(MODES))
CHORD_NOW = Fields(root=12, tones=12, bass=12, next_root=12, to_change=17, is_fresh=1)
PHRASE_NOW = Fields(
    cadence=len(CADENCES),
    goal=12,
    bars_in=NEAR + 1,
    bars_to_arrival=NEAR + 1,
    to_arrival=18,  # in sixteenths, like the next
    to_next=17,
    has_arrived=1,
    is_fresh=1,
)
ENSEMBLE = Fields(  # who has been written, and what they strike in the coming sixteenths
    roles=len(ROLES), tune=STRIP, bass=STRIP, chords=STRIP, kick=STRIP, snare=STRIP
)
CONTEXT = Fields(
    struck=STRUCK,  # these three are of the step before
    held=HELD,
    gap_facts=GAP_FACTS,
    gap=GAPS,
    place_in_chord=8,
    sixteenth=32,
    place_in_beat=24,
    to_line=17,
    bar_length=14,
    beat=5,
    sixteenths_only=2,
    minor=2,
    pace=PACES,
    plan=BAR_PLAN,
    next_plan=BAR_PLAN,
    progress=PROGRESS,
    given=GIVEN_AHEAD * len(NOTE_AHEAD),
    part=PART,
    chord=CHORD_NOW,
    phrase=PHRASE_NOW,
    ensemble=ENSEMBLE,
    proposals=PROPOSALS,
)

READ_BY = {
    "context": CONTEXT,
    "struck": STRUCK,
    "held": HELD,
    "key_facts": KEY_FACTS,
    "class_facts": CLASS_FACTS,
    "length_facts": LENGTH_FACTS,
    "gap_facts": GAP_FACTS,
    "touch_facts": TOUCH,
}
"""The table that each of the network's first layers reads."""


class Inputs(NamedTuple):
    """Bytes that stand for 0 to 1, with one row per step. Training and sampling fill them alike."""

    context: Bytes  # the step before, the place in the bar, the plan, the notes ahead
    keys: Bytes  # facts about each candidate
    classes: Bytes
    anchors: Bytes  # keys that the next may be measured from
    key_allowed: Bytes
    struck: Bytes  # the key that was chosen
    lengths: Bytes
    length_allowed: Bytes
    held: Bytes  # the length that was chosen
    touch: Bytes  # recent hands and loudness
    gaps: Bytes
    gap_allowed: Bytes


SHAPES = {
    "context": (len(CONTEXT),),
    "keys": (KEYS, len(KEY_FACTS)),
    "classes": (12, len(CLASS_FACTS)),
    "anchors": (3,),
    "key_allowed": (KEYS,),
    "struck": (len(STRUCK),),
    "lengths": (LENGTH_COUNT, len(LENGTH_FACTS)),
    "length_allowed": (LENGTH_COUNT,),
    "held": (len(HELD),),
    "touch": (len(TOUCH),),
    "gaps": (GAPS, len(GAP_FACTS)),
    "gap_allowed": (GAPS,),
}


def empty_inputs(*rows: int) -> Inputs:
    return Inputs(**{name: np.zeros((*rows, *shape), np.uint8) for name, shape in SHAPES.items()})


def inputs_of(inputs: Inputs, index: int | slice | tuple[int | slice | None, ...]) -> Inputs:
    return Inputs(*(array[index] for array in inputs))


@inner
def clear(values: Bytes) -> None:
    for j in range(len(values)):
        values[j] = 0


@inner
def byte(share: float) -> int:
    return int(min(max(share, 0.0), 1.0) * FULL)


@inner
def one_hot(out: Bytes, span: tuple[int, int], value: int) -> None:
    """Mark `value` in a field, unless it is negative. The last place takes any that is larger."""
    if value >= 0:
        out[span[0] + min(value, span[1] - 1)] = FULL


@inner
def copy(out: Bytes, at: int, values: Bytes) -> None:
    for j in range(len(values)):
        out[at + j] = values[j]


@inner
def strongest_proposals(out: Bytes, facts: Bytes, allowed: Bytes) -> None:
    """How sure each search is of its best allowed candidate."""
    for candidate in range(len(facts)):
        if allowed[candidate]:
            for j in range(PROPOSALS.width):
                out[j] = max(out[j], facts[candidate, j])

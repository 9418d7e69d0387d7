"""What some plans hold, in plain words."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ritornello.models.theme.encoding.events import meter_of
from ritornello.models.theme.plan.casting import seats_of
from ritornello.models.theme.plan.library import FRAME, TRAIT, PlanLibrary
from ritornello.music.keys import MODES

_SHOWN = 3


def summary_of(library: PlanLibrary) -> dict[str, str]:
    sources = [library[piece] for piece in range(len(library))]
    traits = library.traits
    ensembles = [", ".join(seat.name.lower() for seat in seats_of(source)) for source in sources]
    meters = [
        str(meter_of(*row))
        for row in traits[:, [TRAIT.bar_slots, TRAIT.beat_slots]].astype(int).tolist()
    ]
    slow, fast = np.percentile(traits[:, TRAIT.bpm], [10, 90]).round().astype(int)
    openings = [np.diff(np.flatnonzero(source.frames[:, FRAME.upbeat] >= 0)) for source in sources]
    phrases = Counter(np.concatenate(openings).tolist()).most_common(1)
    upbeats = sum(source.frames[1, FRAME.upbeat] > 0 for source in sources)

    def pieces(count: float) -> str:
        return f"{int(count)} of {len(sources)} pieces"

    return {
        "instruments": _commonest(ensembles, "; "),
        "meters": _commonest(meters),
        "modes": _commonest([MODES[int(mode)] for mode in traits[:, TRAIT.mode]]),
        "tempo": (f"{slow} to {fast}" if slow < fast else f"{slow}") + " quarter notes a minute",
        "phrases": (f"mostly {phrases[0][0]} bars long; " if phrases else "")
        + f"{pieces(upbeats)} begin with an upbeat",
        "endings": f"{pieces(int(traits[:, TRAIT.ends_home].sum()))} end on the home chord",
        "swing": pieces(float(np.sum(traits[:, TRAIT.swing] > 0.52))),
    }


def _commonest(values: Sequence[str], separator: str = ", ") -> str:
    counts = Counter(values).most_common()
    named = separator.join(f"{value} ({count})" for value, count in counts[:_SHOWN])
    return named + (f"{separator}and {len(counts) - _SHOWN} more" if len(counts) > _SHOWN else "")

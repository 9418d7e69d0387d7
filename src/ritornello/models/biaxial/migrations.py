"""From each format of the family's files to the next."""

from dataclasses import replace

from ritornello.models.storage import Arrays, Card
from ritornello.music.copy_guard import CopyGuard


def _from_1(card: Card, arrays: Arrays) -> tuple[Card, Arrays]:
    """The file named no fields. It knew nothing of its music, so its copy guard is empty."""
    counts = ["lag", "shift", "run", "run_notes", "source", "near", "strikes"]
    scores = "short middle long upper lower moved_short moved_long rhythm frame"
    match = dict.fromkeys(counts, 1) | {"lag_fits": 7, "shift_is_octaves": 1}
    match |= {f"scores.{name}": 1 for name in scores.split()} | {"spans": 28}
    return replace(card, fields={"match": match}), arrays | CopyGuard().to_arrays()


MIGRATIONS = (_from_1,)

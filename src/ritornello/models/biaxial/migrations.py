"""From each format of the family's files to the next."""

from ritornello.models.storage import Arrays, Card
from ritornello.music.copy_guard import CopyGuard


def _from_1(card: Card, arrays: Arrays) -> tuple[Card, Arrays]:
    """The file knew nothing of its training music, so its copy guard is empty."""
    return card, arrays | CopyGuard().to_arrays()


MIGRATIONS = (_from_1,)

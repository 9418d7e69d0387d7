"""From each format of the family's files to the next."""

from ritornello.models.storage import Arrays, Card
from ritornello.music.copy_guard import CopyGuard


def _from_1(card: Card, arrays: Arrays) -> tuple[Card, Arrays]:
    """The passage index, from which the music could be read, gives way to a copy guard."""
    kept = {name: array for name, array in arrays.items() if not name.startswith("passages.")}
    return card, kept | CopyGuard.from_format_1(arrays["passages.codes"]).to_arrays()


MIGRATIONS = (_from_1,)

"""Which pieces of a large folder some others share their longest passages with."""

from collections.abc import Sequence
from contextlib import suppress

from ritornello.analysis.barring import in_true_bars, keeps_its_spacing
from ritornello.corpus import Corpus
from ritornello.errors import RitornelloError
from ritornello.music.passages import PassageIndex
from ritornello.music.piece import Piece
from ritornello.progress import Progress, Update

_AT_ONCE = 1000  # pieces


def likeliest_sources(pieces: Sequence[Piece], known: Corpus, progress: Progress) -> PassageIndex:
    """An index of each piece's best match, in its true bars.

    Finding bar lines takes far longer than the search, which needs only the notes' spacing.
    """
    best = [(0, 0)] * len(pieces)  # the onsets that are shared, and with which piece
    for first in range(0, len(known), _AT_ONCE):
        progress(Update("Seeking shared passages", first, len(known)))
        some = known.pieces[first : first + _AT_ONCE]
        index = PassageIndex.of(
            [piece if keeps_its_spacing(piece) else _barred(piece) for piece in some],
            [str(first + n) for n in range(len(some))],
        )
        for n, passage in enumerate(map(index.longest, pieces)):
            if passage.onsets > best[n][0]:
                best[n] = passage.onsets, int(passage.source)
    sources = sorted({source for _, source in best})
    return PassageIndex.of(
        [_barred(known.pieces[n]) for n in sources], [known.names[n] for n in sources]
    )


def _barred(piece: Piece) -> Piece:
    with suppress(RitornelloError):  # too long to find its beat, so it stands as it is
        return in_true_bars(piece)
    return piece

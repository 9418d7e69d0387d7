"""How well a rewritten passage leads on: the likelihood of the real notes that follow it."""

import numpy as np

from ritornello.models.theme import network
from ritornello.models.theme.encoding import bare_score
from ritornello.models.theme.examples import answers_of, memory_of
from ritornello.models.theme.layout import TIME, quarters_to_slots
from ritornello.models.theme.playing import Player
from ritornello.models.theme.steps import skim, walk
from ritornello.models.theme.views import empty_views, views_of
from ritornello.music.grid import for_scoring
from ritornello.music.piece import Piece

BARS_AFTER = 2
HEARD_BEFORE = 96  # notes


def drafts_for(gap: range, piece: Piece) -> int:
    """How many drafts to choose among. A long gap finds its way without, and would cost most."""
    return int(np.clip(48 // len(gap), 1, 6)) if gap.stop < len(piece.bars) else 1


def log_chance_after(player: Player, piece: Piece, bar: int, styles: int) -> float:
    """The log-probability of the first bars from index `bar` on, given all before them."""
    lines = piece.bars.lines
    notes = piece.notes[piece.notes.start < lines[min(bar + BARS_AFTER, len(lines) - 1)]]
    score = bare_score(for_scoring(piece.replace(notes=notes)))
    stop = score.events.shape[1]
    after = int(np.searchsorted(score.events[TIME], quarters_to_slots(lines[bar])))
    first = max(after - HEARD_BEFORE, 0)
    memory, views = memory_of(score), empty_views(1, stop - first)
    skim(memory, first)
    walk(memory, first, stop, views_of(views, 0))

    style = np.zeros((1, 1, styles), np.uint8)
    x = network.listen(player, views, style, [None] * player.sizes.layers)[:, after - 1 - first :]
    views = views_of(views, (slice(None), slice(after - 1 - first, None)))
    keys = network.key_logits(player, x, views)
    lengths, x = network.length_logits(player, x, views)
    answers = answers_of(score)[after - 1 :]
    answers[0, :2] = -1  # of the passage's last note, only the gap that follows it counts
    choices = (
        (keys, views.key_allowed),
        (lengths, views.length_allowed),
        (network.gap_logits(player, x, views), views.gap_allowed),
    )
    total = 0.0
    for (logits, allowed), answer in zip(choices, answers.T, strict=False):
        odds = np.where(allowed, logits, -np.inf)[0, answer >= 0]
        total += float(odds[np.arange(len(odds)), answer[answer >= 0]].sum())
        total -= float(np.logaddexp.reduce(odds, axis=1).sum())
    return total

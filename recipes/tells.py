"""What gives composed pieces away: plain features of matched excerpts, each with its own AUC."""

from collections.abc import Sequence

import numpy as np

from ritornello.evaluation.excerpts import EXCERPT_BARS, Cut, list_cuts, pair_cuts
from ritornello.evaluation.judge.calibration import area_under_curve
from ritornello.music import measures
from ritornello.music.grid import for_scoring
from ritornello.music.piece import Piece


def find_tells(real: Sequence[Piece], composed: Sequence[Piece]) -> dict[str, dict[str, float]]:
    """Per feature, most telling first: both means, and an AUC above 0.5 if composed is higher."""
    pairs = pair_cuts(list_cuts(real), list_cuts(composed), np.random.default_rng(0))[:1500]
    ours, theirs = (
        [_features(pieces[cut.piece], cut) for cut in cuts]
        for pieces, cuts in zip((real, composed), zip(*pairs, strict=True), strict=True)
    )
    tells = {}
    for name in ours[0]:
        a, b = (np.array([features[name] for features in side]) for side in (ours, theirs))
        tells[name] = {"auc": area_under_curve(b, a), "real": a.mean(), "composed": b.mean()}
    return dict(sorted(tells.items(), key=lambda tell: -abs(tell[1]["auc"] - 0.5)))


def _features(whole: Piece, cut: Cut) -> dict[str, float]:
    lines = whole.bars.lines
    bare = Piece(whole.notes, whole.meters)
    piece = for_scoring(bare.excerpt(lines[cut.first], lines[cut.first + EXCERPT_BARS]))
    notes = piece.notes
    times, first, onset, size = np.unique(
        notes.start, return_index=True, return_inverse=True, return_counts=True
    )
    top, bass = notes.pitch[first + size - 1], notes.pitch[first]
    bar, place = piece.bars.index(notes.start), piece.bars.position(notes.start)
    rhythms = [tuple(np.unique(place[bar == b])) for b in range(EXCERPT_BARS)]
    textures = [tuple(place[bar == b]) for b in range(EXCERPT_BARS)]
    contents = [(textures[b], *notes.pitch[bar == b]) for b in range(EXCERPT_BARS)]
    overhang = notes.end - np.append(times[1:], np.inf)[onset]
    in_bar = np.bincount(bar, minlength=EXCERPT_BARS)

    def mean(values: np.ndarray) -> float:
        return float(values.mean()) if len(values) else 0

    return {
        "notes": len(notes),
        "notes per onset": size.mean(),
        "change of chord size": mean(np.diff(size) != 0),
        "unevenness of bars' note counts": in_bar.std() / in_bar.mean(),
        "different rhythms": len(set(rhythms)),
        "different textures": len(set(textures)),
        "different bars": len(set(contents)),
        "different lengths": len(np.unique(notes.length)),
        "different gaps": len(np.unique(np.diff(times))),
        "different pitches": len(np.unique(notes.pitch)),
        "different pitch classes": len(np.unique(notes.pitch % 12)),
        "mean pitch": notes.pitch.mean(),
        "range": np.ptp(notes.pitch),
        "spread of register": measures.register_spread(piece),
        "in scale": measures.in_scale_share(piece),
        "semitone clashes": measures.semitone_share(piece),
        "steps of the top": mean(np.isin(np.abs(np.diff(top)), [1, 2])),
        "repeats of the top": mean(np.diff(top) == 0),
        "leaps of the top": mean(np.abs(np.diff(top)) > 7),
        "steps of the bass": mean(np.isin(np.abs(np.diff(bass)), [1, 2])),
        "seconds within chords": mean((np.diff(notes.pitch) < 3)[np.diff(onset) == 0]),
        "octaves within chords": mean((np.diff(notes.pitch) == 12)[np.diff(onset) == 0]),
        "uneven lengths within chords": mean((np.diff(notes.end) != 0)[np.diff(onset) == 0]),
        "held past the next onset": mean(overhang > 0),
        "released before the next onset": mean(overhang < 0),
        "released between onsets": mean(~np.isin(notes.end, times)),
        "held over a bar line": mean(piece.bars.index(notes.end - 0.1) > bar),
        "off the eighths": mean(place % 0.5 > 0),
        "downbeats struck": np.count_nonzero(piece.bars.position(times) == 0),
    }

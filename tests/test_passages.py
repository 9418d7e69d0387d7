import zlib

import numpy as np
import pytest

from ritornello.music import passages
from ritornello.music.bars import Meter
from ritornello.music.notes import Notes
from ritornello.music.passages import Passage, PassageIndex
from ritornello.music.piece import Piece


def tune(pitches, first=0.0, gap=1.0, **fields):
    starts = first + gap * np.arange(len(pitches))
    return Piece(Notes(pitches, starts, starts + gap), **fields)


def random_piece(random, onsets):
    """So few kinds of onset that long runs are shared by chance."""
    starts = np.cumsum(random.choice([0.5, 1], onsets, p=[0.9, 0.1]))
    bass = 60 + 2 * random.integers(2, size=onsets)
    doubled = random.random(onsets) < 0.1
    starts = np.append(starts, starts[doubled])
    return Piece(Notes(np.append(bass, bass[doubled] + 4), starts, starts + 0.5))


def longest_by_hand(piece, sources):
    def runs(piece, length):
        notes, times = piece.notes, np.unique(piece.notes.start)
        for first, last in zip(times, times[length - 1 :], strict=False):
            inside = notes[(notes.start >= first) & (notes.start <= last)]
            yield tuple(inside.start - first), tuple(inside.pitch - inside.pitch[0])

    length = 0
    while set(runs(piece, length + 1)) & {run for s in sources for run in runs(s, length + 1)}:
        length += 1
    return length


def test_a_transposed_quotation_is_named_with_its_bars():
    theme = np.array([60, 62, 67, 64, 71, 65, 60, 72])
    source = tune([40, 90, 41, 92, *theme, 30], meters=(Meter(0, 1, 4), Meter(1, 3, 4)))
    index = PassageIndex.of([tune([50, 51]), source], ["other.mid", "source.mid"])
    passage = index.longest(tune([100, *theme + 5, 101], first=7))
    assert passage == Passage(8, "source.mid", (2, 4), (3, 4), (8.0, 15.0))
    assert str(passage) == "8 onsets, bars 3-4, as in bars 2-4 of source.mid"


def test_spacing_counts():
    assert PassageIndex.of([tune([60, 62, 64])]).longest(tune([60, 62, 64], gap=0.5)).onsets == 1


def test_a_passage_does_not_run_from_one_piece_into_the_next():
    index = PassageIndex.of([tune([60] * 6), tune([60] * 6)])
    assert index.longest(tune([60] * 12)).onsets == 6


@pytest.mark.parametrize("seed", range(25))
def test_agrees_with_a_plain_search(seed):
    random = np.random.default_rng(seed)
    piece, *sources = (random_piece(random, size) for size in random.integers(1, 40, size=4))
    assert PassageIndex.of(sources).longest(piece).onsets == longest_by_hand(piece, sources)


def test_nothing_is_shared_with_nothing():
    assert PassageIndex.of([]).longest(tune([60])) == Passage()
    assert PassageIndex.of([Piece(Notes()), tune([60])]).longest(Piece(Notes())) == Passage()


def test_damaged_or_oversized_codes_of_an_old_file_are_refused(monkeypatch):
    monkeypatch.setattr(passages, "MOST_ONSETS", 100)
    for packed in (zlib.compress(bytes(8))[:-3], zlib.compress(bytes(4000)), b"no zlib"):
        with pytest.raises(ValueError):
            passages.format_1_codes(np.frombuffer(packed, np.uint8))

import json

import numpy as np
import pytest

from ritornello.errors import RitornelloError
from ritornello.evaluation.likelihood import first_time_notes, measure_likelihood
from ritornello.music.keys import Key
from ritornello.music.notes import Notes
from ritornello.music.piece import KeyChange, Piece


class PitchCost:
    """Charges each note its pitch less 59, and remembers what it was shown."""

    def note_bits(self, pieces):
        self.shown = pieces
        return [piece.notes.pitch - 59.0 for piece in pieces]


def bars_of(*pitches):
    return Piece(Notes.from_rows((p, 4 * bar, 4 * bar + 1) for bar, p in enumerate(pitches)))


def test_notes_are_pooled_and_repeated_bars_are_left_out_of_the_first_time_figure():
    found = measure_likelihood(PitchCost(), [bars_of(60, 62, 60), bars_of(66)], ["a", "b"])
    assert found.bits_per_note == (1 + 3 + 1 + 7) / 4
    assert found.bits_per_note_first_time == pytest.approx((1 + 3 + 7) / 3)
    assert found.first_time_share == 0.75
    assert found.interval == pytest.approx((5 / 3, 7))
    assert [piece.bits_per_note_first_time for piece in found.pieces] == [2, 7]
    rows = json.loads(json.dumps(found.to_dict(per_note=True)))["pieces"]
    assert rows[0]["per_note"]["bits"] == [1, 3, 1]


def test_a_bar_is_new_by_its_starts_and_pitches_not_its_lengths():
    piece = Piece(Notes.from_rows([(60, 0, 1), (60, 4, 7), (60, 9, 10)]))
    assert first_time_notes(piece).tolist() == [True, False, True]


def test_the_model_sees_rounded_notes_without_loudness_hands_or_key():
    model = PitchCost()
    piece = Piece(Notes.from_rows([(60, 0.03, 20, 111, 1)]), keys=(KeyChange(0, Key(3)),))
    assert measure_likelihood(model, [piece], ["a"]).interval is None
    assert model.shown == [Piece(Notes.from_rows([(60, 0, 8)]))]


def test_the_interval_narrows_with_more_pieces():
    pieces = [bars_of(pitch) for pitch in range(60, 65)]
    few, many = (
        measure_likelihood(PitchCost(), pieces * times, [""] * 5 * times) for times in (1, 8)
    )
    assert np.ptp(many.interval) < np.ptp(few.interval) / 2


def test_music_without_notes_is_refused():
    with pytest.raises(RitornelloError, match="no notes"):
        measure_likelihood(PitchCost(), [Piece(Notes())], ["empty"])

"""What every family promises. A new family needs only a row in `TINY`."""

import json
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

from ritornello.errors import RitornelloError
from ritornello.models import FAMILIES, family_class
from ritornello.models.loading import load_model
from ritornello.models.options import Lesson
from ritornello.models.storage import read_model, write_model
from ritornello.music.bars import Meter
from ritornello.music.grid import for_scoring
from ritornello.music.notes import LEFT, RIGHT, Notes
from ritornello.music.piece import Piece

TINY = {
    "biaxial": {
        "steps": 25,
        "settings": {
            "time_sizes": 8,
            "pitch_sizes": 8,
            "learning_rate": 0.05,
            "window": 16,
            "batches": 1,
        },
    },
    "theme": {"steps": 20, "preset": "small", "settings": {"windows": 2, "window_notes": 24}},
    "esn": {"settings": {"units": 4, "ridge": 1.0}},
}
"""Per family, the fields of a `Lesson` that takes about a second."""

OPTIONS = {
    "key": "D minor",
    "meter": "3/4",
    "tempo": 90,
    "style": "x",
    "form": "AB",
    "difficulty": "easy",
}


def study(bars=16):
    """Eighth notes up and down a triad, over a bass note in each bar."""
    tune = [(72 + (0, 4, 7, 4)[i % 4], i / 2, (i + 1) / 2, 80, RIGHT) for i in range(8 * bars)]
    bass = [(48 - 5 * (bar % 2), 4 * bar, 4 * bar + 4, 60, LEFT) for bar in range(bars)]
    notes = Notes.from_rows(tune + bass)
    return Piece(notes.replace(track=notes.hand))


def noise(seed, count=60, first=0):
    rng = np.random.default_rng(seed)
    start = first + rng.integers(0, 64, count) / 4
    return Notes(rng.integers(40, 90, count), start, start + rng.integers(1, 6, count) / 4)


def learn(family, **changes):
    return family_class(family).learn(Lesson([study()], **TINY[family] | changes))


def bits(model, notes):
    piece = for_scoring(Piece(notes))
    [found] = model.note_bits([piece])
    return found


@pytest.fixture(scope="module", params=TINY)
def model(request):
    return learn(request.param)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model.safetensors")
    return tmp_path / "model.safetensors"


def test_every_family_is_held_to_this_suite():
    assert set(TINY) == set(FAMILIES)


def test_it_learns_a_tiny_piece(model):
    notes = study(4).notes
    scrambled = notes.replace(pitch=np.random.default_rng(0).integers(40, 90, len(notes)))
    assert bits(model, notes).mean() < bits(model, scrambled).mean() - 1
    assert model.card.family == model.family
    assert (model.card.trained_on["pieces"], model.card.trained_on["notes"]) == (1, 144)


def test_every_note_has_a_finite_cost(model):
    edges = Notes.from_rows([(21, 0, 8), (108, 0, 0.25), (108, 0.25, 30), (60, 60, 61)])
    for notes in (noise(0), edges, Notes.from_rows([(60, 0, 1)])):
        found = bits(model, notes)
        assert found.shape == (len(for_scoring(Piece(notes)).notes),)
        assert np.isfinite(found).all() and (found >= -1e-5).all()


def test_a_piece_costs_the_same_alone_or_among_others(model):
    pieces = [for_scoring(Piece(noise(seed, count))) for seed, count in ((1, 20), (2, 60))]
    together = model.note_bits(pieces)
    for piece, found in zip(pieces, together, strict=True):
        assert bits(model, piece.notes) == pytest.approx(found, abs=1e-2)


def test_no_prediction_depends_on_what_follows(model):
    opening = for_scoring(Piece(noise(3))).notes
    opening = opening[opening.end < 15]
    one, other = (bits(model, opening + noise(seed, 30 * seed, first=16)) for seed in (1, 2))
    assert one[: len(opening)] == pytest.approx(other[: len(opening)], abs=1e-3)


def test_rival_notes_share_one_probability(model):
    """A model that saw the pitch it was predicting would give each of these nearly all of it."""
    opening, ending = study(1).notes, Notes.from_rows([(60, 6, 7)])
    rivals = [Notes.from_rows([(pitch, 4, 4.5)]) for pitch in (43, 48, 72, 76, 79)]
    costs = model.note_bits([Piece(opening + rival + ending) for rival in rivals])
    assert sum(2.0 ** -found[len(opening)] for found in costs) <= 1 + 1e-4


def test_the_same_seed_learns_the_same_model(model):
    again, first = learn(model.family).to_arrays(), model.to_arrays()
    assert again.keys() == first.keys()
    assert all(np.array_equal(again[name], first[name]) for name in first)


def test_seeds_repeat_and_takes_differ(model):
    first, second = model.compose_many(2, bars=2, seed=5, temperature=1.5)
    assert first.notes != second.notes
    assert second == model.compose(bars=2, seed=6, temperature=1.5)
    assert second.origin["seed"] == 6


def test_a_piece_is_as_asked(model):
    asked = {name: OPTIONS[name] for name in ("key", "meter", "tempo") if name in model.honours}
    piece = model.compose(bars=3, seed=0, **asked)
    assert piece.bars.count == 3
    assert (piece.notes.length > 0).all() and piece.notes.start.min() >= 0
    assert 21 <= piece.notes.pitch.min() <= piece.notes.pitch.max() <= 108
    assert 1 <= piece.notes.velocity.min() <= piece.notes.velocity.max() <= 127
    stated = {
        "key": str(piece.keys[0].key),
        "meter": str(piece.bars.meters[-1]),
        "tempo": piece.tempos[0].bpm,
    }
    assert asked.items() <= stated.items()


def test_extending_keeps_the_opening_and_its_meter(model):
    opening = study(3).replace(meters=(Meter(0, 3, 4),))
    longer = model.extend(opening, bars=2, seed=0)
    assert longer.notes[: len(opening.notes)] == opening.notes
    new = longer.notes[len(opening.notes) :]
    assert len(new) and new.start.min() >= 12 - 0.1 and new.end.max() <= 18 + 0.1
    assert longer.meters == opening.meters


def test_options_that_it_cannot_honour_are_refused(model):
    for name in OPTIONS.keys() - model.honours:
        with pytest.raises(RitornelloError, match=name):
            model.compose(bars=1, **{name: OPTIONS[name]})
    with pytest.raises(RitornelloError, match="bars"):
        model.compose(bars=0)
    with pytest.raises(RitornelloError, match="baroque"):
        learn(model.family, preset="baroque")
    with pytest.raises(RitornelloError, match="colour"):
        learn(model.family, settings={"colour": 3})


def test_it_survives_save_and_load(model, saved):
    loaded = load_model(saved)
    assert type(loaded) is type(model)
    assert loaded.compose(bars=2, seed=1) == model.compose(bars=2, seed=1)
    assert np.array_equal(bits(loaded, noise(0)), bits(model, noise(0)))


def test_a_file_cut_short_is_called_damaged(saved):
    whole = saved.read_bytes()
    for kept in (0, 20, len(whole) // 2, len(whole) - 1):
        saved.write_bytes(whole[:kept])
        with pytest.raises(RitornelloError, match="damaged"):
            load_model(saved)


@pytest.mark.parametrize("harm", ["missing", "misshapen", "not numbers", "settings"])
def test_a_file_that_does_not_fit_its_card_is_called_damaged(saved, harm):
    card, arrays = read_model(saved)
    largest = max(
        (n for n, a in arrays.items() if a.dtype.kind == "f"), key=lambda n: arrays[n].size
    )
    if harm == "missing":
        del arrays[largest]
    elif harm == "misshapen":
        arrays[largest] = arrays[largest].ravel()[1:]
    elif harm == "not numbers":
        arrays[largest] = arrays[largest] * np.nan
    else:
        vast = {name: 10**9 for name, value in card.settings.items() if type(value) is int}
        card = replace(card, settings=card.settings | (vast or {"colour": 3}))
    write_model(saved, card, arrays)
    with pytest.raises(RitornelloError, match="damaged"):
        load_model(saved)


def test_foreign_and_newer_files_are_named_as_such(model, saved):
    save_file({"weights": np.zeros(3)}, saved)
    with pytest.raises(RitornelloError, match="another program"):
        load_model(saved)
    card = {"family": model.family, "settings": {}, "format": model.card.format + 1, "novelty": 1}
    header = json.dumps(card)
    save_file({"weights": np.zeros(3)}, saved, metadata={"ritornello": header})
    with pytest.raises(RitornelloError, match="newer"):
        load_model(saved)

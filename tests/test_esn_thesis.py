from dataclasses import replace

import numpy as np
import pytest

from ritornello.errors import RitornelloError
from ritornello.models.esn import ridge, rules, stream
from ritornello.models.esn.joined import JoinedRoll
from ritornello.models.esn.model import EsnModel
from ritornello.models.esn.settings import choose_settings
from ritornello.models.esn.thesis import ThesisNetwork
from ritornello.models.loading import load_model
from ritornello.models.options import Lesson
from ritornello.music.notes import LEFT, RIGHT, Notes
from ritornello.music.piece import Piece


def wandering(seed, quarters=100):
    rng = np.random.default_rng(seed)
    start = np.arange(2 * quarters) / 2
    pitch = 60 + rng.integers(-1, 2, len(start)).cumsum() % 8
    return Piece(Notes(pitch, start, start + rng.choice([0.25, 1], len(start)), hand=pitch < 63))


PIECES = [wandering(seed) for seed in range(3)]


def step_by_step(network, frames, split):
    """The thesis's equations as they are printed, in double precision."""
    settings, reservoir = network.settings, network.reservoir
    f = np.tanh if settings.activation == "tanh" else lambda z: 1 / (1 + np.exp(-z))
    x, rows, outputs = np.zeros(settings.units), [], []
    for n, u in enumerate(frames[:-1]):
        if n == split:
            seen, targets = np.array(rows[settings.washout :]), frames[settings.washout + 1 : n + 1]
            normal = seen.T @ seen + settings.ridge * np.eye(seen.shape[1])
            readout = np.linalg.solve(normal, seen.T @ targets)
        fed_back = (outputs[-1] if outputs else u) @ network.feedback_weights
        new = f(np.append(1, u) @ reservoir.input_weights + x @ reservoir.weights + fed_back)
        x = (1 - settings.leak_rate) * x + settings.leak_rate * new
        rows.append(np.concatenate([[1], u, x]))
        if n >= split:
            outputs.append(rows[-1] @ readout)
    return np.array(rows[split:]), np.array(outputs)


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        ("thesis", {"ridge": 1e-6}),
        ("thesis-logistic", {"sparsity": 0.1, "ridge": 1e-5}),
        ("thesis-hands", {"input_scaling": 1, "leak_rate": 0.3, "spectral_radius": 0.8}),
        ("thesis", {"input_scaling": 1, "leak_rate": 0.5, "spectral_radius": 1.1, "ridge": 1}),
        ("thesis", {"input_scaling": 0.5, "leak_rate": 0.3, "feedback": 0.3, "ridge": 0.1}),
        ("thesis", {"units": 0}),
    ],
)
def test_the_fast_fit_equals_a_step_by_step_one(preset, changes, monkeypatch):
    monkeypatch.setattr(stream, "_SEGMENT_STEPS", 1300)
    settings = choose_settings(preset, {"units": 70, "washout": 50} | changes)
    roll, split = ridge.split_roll(PIECES, (), settings)
    frames = roll.window(0, len(roll)).astype(float)
    network = ThesisNetwork.untrained(settings, roll.pitches, 0)
    rows, outputs = step_by_step(network, frames, split)
    fit, _ = ridge.fit(network, roll, split, [settings.ridge, 1e3])
    assert rows @ fit.network.readout == pytest.approx(outputs, abs=1e-3)
    miss = outputs - frames[split + 1 :]
    rmse, absolute = np.sqrt((miss**2).mean(axis=0)).mean(), np.abs(miss).mean()
    expected = rmse, absolute, outputs.mean(), outputs.std(axis=0).mean()
    assert fit.errors["network"] == pytest.approx(expected, abs=2e-5)
    changes = np.abs(np.diff(frames[split:], axis=0))
    assert fit.errors["last_frame"].absolute == pytest.approx(changes.mean())


def test_only_a_faintly_driven_reservoir_is_condensed():
    def units(**changes):
        settings = choose_settings("thesis", {"units": 70} | changes)
        reservoir = ThesisNetwork.untrained(settings, range(8), 0).reservoir
        return stream.condensed(reservoir)[0].units

    assert (units(), units(input_scaling=0.1), units(activation="logistic")) == (45, 70, 70)


def test_the_baseline_is_the_fit_with_no_units():
    errors = [
        EsnModel.learn(Lesson(PIECES, preset="thesis", settings={"units": n})).card.training[
            "errors"
        ]
        for n in (20, 0)
    ]
    assert errors[0]["no_reservoir"] == pytest.approx(errors[1]["network"])


def test_weights_have_their_range_radius_and_share_of_zeros():
    settings = choose_settings("thesis-logistic", {"units": 100, "sparsity": 0.3})
    reservoir = ThesisNetwork.untrained(settings, range(8), 0).reservoir
    assert np.abs(np.linalg.eigvals(reservoir.weights)).max() == pytest.approx(0.01, rel=1e-4)
    assert (reservoir.weights == 0).mean() == pytest.approx(0.3, abs=0.02)
    assert 0 <= reservoir.input_weights.min() < reservoir.input_weights.max() <= 2.25e-4


def test_the_roll_rounds_halves_up_holds_a_step_longer_and_signs_the_hands():
    first = Notes.from_rows([(60, 1 / 16, 1 / 16 + 0.01, 72, LEFT), (61, 0, 0.25, 72, RIGHT)])
    roll = JoinedRoll.of([first, Notes.from_rows([(60, 0, 0.125)])], hands=True)
    assert roll.window(-1, 6).T.tolist() == [[0, 0, -1, -1, 1, 1, 0], [0, 1, 1, 1, 0, 0, 0]]
    assert roll.window(2, 4).T.tolist() == [[-1, 1], [1, 0]]


def share_played(output, held, degree, *, with_rules):
    rng = np.random.default_rng(0)
    frames = [
        rules.sample_frame(np.array([output]), np.array([held]), degree, rng, rules=with_rules)
        for _ in range(1500)
    ]
    return np.mean(frames)


@pytest.mark.parametrize(
    ("output", "held", "with_rules", "expected"),
    [
        (0.5, 3, False, 0.5**3),
        (-0.5, 0, True, -(0.5**3)),
        (0.5, 3, True, 0.5**1.5),
        (0.5, 8, True, 0.5**3),
        (0.5, 1, True, 1 - (1 - 0.5**2) ** 2),
    ],
)
def test_sampling_by_degree(output, held, with_rules, expected):
    assert share_played(output, held, 3, with_rules=with_rules) == pytest.approx(expected, abs=0.03)


def test_each_hand_keeps_at_most_six_keys_in_thirds_from_its_strongest():
    output = np.zeros(60)
    output[[30, 32, 33, 37, 40, 44, 47, 51]] = 3, 2, 2, 2, 2, 2, 2, 2
    output[[5, 9, 16]] = -2, -3, -2
    frame = rules.sample_frame(output, np.zeros(60), 1, np.random.default_rng(0), rules=True)
    assert np.flatnonzero(frame > 0).tolist() == [30, 33, 37, 40, 44, 47]
    assert np.flatnonzero(frame < 0).tolist() == [5, 9]


def test_a_change_of_hand_is_a_new_note():
    notes = rules.frames_to_notes(np.array([[1], [1], [-1], [0], [1]]), range(60, 61))
    rows = [(60, 0, 0.25, 72, RIGHT), (60, 0.25, 0.375, 72, LEFT), (60, 0.5, 0.625, 72, RIGHT)]
    assert notes == Notes.from_rows(rows)


LESSON = Lesson(PIECES, preset="thesis-hands", settings={"units": 20, "feedback": 1e-4})


def test_a_thesis_model_composes_extends_and_reloads(tmp_path):
    model = EsnModel.learn(LESSON)
    model.save(tmp_path / "m.safetensors")
    piece = model.compose(bars=4, seed=1, tempo=80)
    assert piece == load_model(tmp_path / "m.safetensors").compose(bars=4, seed=1, tempo=80)
    assert set(piece.notes.hand) == {RIGHT, LEFT} and piece.tempos[0].bpm == 80
    opening = wandering(9, 7)
    new = model.extend(opening, bars=2, seed=0).notes[len(opening.notes) :]
    assert 8 <= new.start.min() < new.end.max() <= 16
    assert model.honours == {"tempo"}
    for asked in ({"key": "C"}, {"meter": "3/4"}):
        with pytest.raises(RitornelloError, match="default preset"):
            model.compose(**asked)
    with pytest.raises(RitornelloError, match="no probabilities"):
        model.note_bits(PIECES)


def test_ctrl_c_keeps_what_was_learned():
    def stop(update):
        raise KeyboardInterrupt

    model = EsnModel.learn(replace(LESSON, progress=stop))
    assert model.card.training["stopped"] == "interrupted"
    assert model.to_arrays()["readout"].any()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"pieces": [wandering(0, 4)]}, "Too little music"),
        ({"minutes": 1}, "minutes"),
        ({"steps": 5}, "steps"),
        ({"device": "cuda"}, "device"),
        ({"settings": {"leak_rate": 2}}, "leak_rate is 2"),
        ({"settings": {"ridge": float("nan")}}, "ridge is nan"),
        ({"settings": {"units": 2.5}}, "whole number"),
        ({"settings": {"activation": "relu"}}, "tanh or logistic"),
    ],
)
def test_bad_lessons_are_refused(changes, cause):
    with pytest.raises(RitornelloError, match=cause):
        EsnModel.learn(replace(LESSON, **changes))

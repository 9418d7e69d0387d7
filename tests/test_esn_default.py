import subprocess
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from ritornello.models import rolls
from ritornello.models.esn import logistic
from ritornello.models.esn.features import Features
from ritornello.models.esn.keyed import Leaning, listen
from ritornello.models.esn.model import EsnModel
from ritornello.models.options import Lesson
from ritornello.music.bars import Meter
from ritornello.music.grid import for_scoring
from ritornello.music.keys import Key
from ritornello.music.measures import ends_on_tonic
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece


def arpeggios(seed, count=300):
    rng = np.random.default_rng(seed)
    start = rng.integers(0, count, count) / 4
    pitch = rng.choice([48, 55, 60, 64, 67, 72], count)
    return for_scoring(Piece(Notes(pitch, start, start + rng.choice([0.25, 0.5], count))))


LESSON = Lesson([arpeggios(0), arpeggios(1)], settings={"units": 4, "ridge": 1})


@pytest.fixture(scope="module")
def model():
    return EsnModel.learn(LESSON)


def after(network, notes, steps):
    """The features for the step that follows `steps` of these notes."""
    memory, clock = network.memory(), rolls.steps_in_bar([Meter()], steps + 1)
    list(listen(memory, notes, clock, range(steps)))
    last = rolls.notes_to_roll(notes, steps, first=steps - 1)
    return Features(memory.advance(last, clock[steps:]))


def test_a_step_at_a_time_predicts_as_a_whole_piece_does(model):
    network, piece = model.composer.network, arpeggios(2)
    memory, roll = network.memory(), rolls.notes_to_roll(piece.notes, first=-1)
    clock = rolls.steps_in_bar(piece.meters, len(roll) - 1)
    nats = [
        network.nats(Features(memory.advance(roll[n, None], clock[n, None])), roll[n + 1, None])
        for n in range(len(clock))
    ]
    assert np.vstack(nats) / np.log(2) == pytest.approx(network.key_bits(piece), abs=2e-3)


def test_probabilities_sum_to_one_and_sampling_agrees_with_them(model, monkeypatch):
    """With all but the top three keys barred, every possible step can be listed."""
    network, of_keys = model.composer.network, Features.of_keys

    def barred(self, struck, step, key, floor):
        rows = of_keys(self, struck, step, key, floor)
        rows[key < 85] = -1e3 * network.readouts["key"]
        return rows

    monkeypatch.setattr(Features, "of_keys", barred)
    features = after(network, Notes.from_rows([(106, 0.25, 1), (107, 0.25, 1)]), 2)
    silent, held, struck = (0, 0), (1, 0), (1, 1)
    chances = {}
    for pairs in product((silent, held, struck), (silent, held, struck), (silent, struck)):
        frame = np.zeros((1, 88, 2), dtype=bool)
        frame[0, 85:] = pairs
        chances[frame.tobytes()] = np.exp(-network.nats(features, frame).sum())
    assert sum(chances.values()) == pytest.approx(1, abs=1e-5)
    rng, none = np.random.default_rng(0), Leaning(np.zeros(88), 0, np.zeros(88))
    drawn = [network.sample(features, rng, 1, none).tobytes() for _ in range(600)]
    for frame, chance in chances.items():
        assert drawn.count(frame) / 600 == pytest.approx(
            chance, abs=4 * (chance / 600) ** 0.5 + 2e-3
        )


def test_delay_lines_replay_a_figure_that_has_come_round(model):
    figure = [60, 65, 62, 71, 64]
    notes = Notes(np.resize(figure, 40), np.arange(40) / 4, np.arange(1, 41) / 4)
    echo = after(model.composer.network, notes, 33).known.echoes[0, 1, :, rolls.STRUCK]
    assert echo[figure[33 % 5] - 21] > 0.95


def test_learning_in_blocks_finds_the_true_weights(monkeypatch):
    monkeypatch.setattr(logistic, "_BLOCK_ROWS", 2000)
    rng, truth = np.random.default_rng(0), np.array([2.0, -1.0, 0.0])
    learner = logistic.Logistic(3, 0.1)
    for _ in range(20):
        rows = rng.normal(size=(1000, 3))
        answers = rows @ truth > rng.logistic(size=1000)
        learner.add(rows, answers)
    assert learner.settle() == pytest.approx(truth, abs=0.08)


def test_a_piece_begins_on_the_beat_and_ends_on_its_tonic(model):
    piece = model.compose(bars=4, key="F# minor", meter="6/8", seed=0)
    assert piece.notes.start.min() == 0 and piece.end == 12
    assert ends_on_tonic(piece, Key.parse("F# minor"))


@pytest.mark.parametrize("bars", [1, 3])
def test_a_continuation_can_close_the_piece(model, bars):
    opening = arpeggios(3, 60)
    closed = model.extend(opening, bars=bars, close=True, seed=0)
    assert closed.bars.count == opening.bars.count + bars
    assert ends_on_tonic(closed, Key.parse("C"))


def test_ctrl_c_or_the_time_limit_keeps_what_was_learned():
    def stop(update):
        raise KeyboardInterrupt

    many = LESSON.pieces * 200
    for changes, cause in (({"progress": stop}, "interrupted"), ({"minutes": 0.001}, "budget")):
        early = EsnModel.learn(replace(LESSON, pieces=many, **changes))
        assert early.card.training["stopped"] == cause
        assert 0 < early.card.training["notes_learned"] < early.card.trained_on["notes"]
        assert early.to_arrays()["readout.key"].any()


def test_the_family_never_imports_pytorch():
    script = (
        "import sys, ritornello as rt;"
        "piece = rt.Piece(rt.Notes([60, 64, 67], [0, 1, 2], [1, 2, 3]));"
        "model = rt.train(piece, family='esn'); model.extend(piece, bars=1);"
        "rt.evaluate(model, piece, samples=0); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)

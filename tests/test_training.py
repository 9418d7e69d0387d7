import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import toy_course
from toy_course import run

from ritornello.errors import RitornelloError, RitornelloWarning
from ritornello.models.options import Lesson
from ritornello.models.training import Recipe, engine, hold_out, learner
from ritornello.models.training.chance import Dropout
from ritornello.models.training.hardware import cpu_threads
from ritornello.models.training.recipe import OPTIMIZERS, Check
from ritornello.models.training.record import Record
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece


def same(weights, others, tolerance=0.0):
    return all(np.allclose(weights[n], others[n], rtol=0, atol=tolerance) for n in weights)


def scale(notes):
    return Piece(Notes(60 + np.arange(notes) % 12, np.arange(notes), np.arange(notes) + 1))


def raising_after(calls, error):
    counter = itertools.count(1)

    def progress(update):
        if next(counter) == calls:
            raise error

    return progress


@pytest.fixture(autouse=True)
def report_every_step(monkeypatch):
    monkeypatch.setattr(engine, "REPORT_SECONDS", -1)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_each_optimizer_lowers_the_loss(optimizer):
    rate = 1.0 if optimizer == "adadelta" else 0.02
    figures = run(steps=60, recipe={"optimizer": optimizer, "learning_rate": rate}).figures
    assert (figures["steps"], figures["stopped"]) == (60, "budget")
    assert figures["valid_loss"] < figures["history"][0][3] / 2


def test_the_seed_alone_decides_whatever_the_threads():
    with cpu_threads(2):
        threaded = run(steps=20)
    with cpu_threads(1):
        assert same(threaded.weights, run(steps=20).weights)
    assert not same(threaded.weights, run(steps=20, seed=1).weights)


def test_the_minutes_include_validation(monkeypatch):
    now = [0.0]

    def taking(seconds, work):
        def timed(*arguments):
            now[0] += seconds
            return work(*arguments)

        return timed

    monkeypatch.setattr(engine.time, "monotonic", lambda: now[0])
    figures = run(
        minutes=1,
        loss=taking(0.5, toy_course.loss),
        validate=taking(2, toy_course.validate),
        recipe={"batches_per_step": 1},
    ).figures
    assert 59.5 <= figures["seconds"] <= 60.5
    assert 3 <= len(figures["history"]) <= 4


def test_the_rate_warms_up_holds_and_falls():
    recipe = Recipe(learning_rate=2, warm_up_share=0.1, decay_share=0.5)
    assert [recipe.rate_at(share) for share in (0.05, 0.3, 0.75)] == [1, 2, 1]


def test_the_best_weights_are_kept_and_a_stalled_run_stops():
    losses, found, notes = itertools.chain([3, 2, 1], itertools.repeat(2)), [], []
    outcome = run(
        steps=200,
        validate=lambda network: next(losses),
        on_best=found.append,
        progress=lambda update: notes.append(update.note),
    )
    assert outcome.figures["stopped"] == "no longer improving"
    assert outcome.figures["best_step"] == 20 < outcome.figures["steps"] < 120
    assert [best.figures["valid_loss"] for best in found] == [2, 1]
    assert same(outcome.weights, found[-1].weights)
    assert list(dict.fromkeys(notes)) == [
        *("starting", "still learning", "levelling off", "no longer improving")
    ]


def test_the_starting_weights_can_win_and_stopping_can_be_switched_off():
    losses = itertools.count()
    outcome = run(steps=80, validate=lambda _: next(losses), recipe={"patience_share": None})
    assert (outcome.figures["best_step"], outcome.figures["steps"]) == (0, 80)
    assert same(outcome.weights, run(steps=1, validate=lambda _: next(losses)).weights)


def test_a_loss_that_is_not_a_number_harms_nothing(tmp_path):
    calls = itertools.count()

    def loss(network, batch):
        return toy_course.loss(network, batch) * (1 if next(calls) < 40 else np.nan)

    def validate(network):
        assert all(weight.isfinite().all() for weight in network.parameters())
        return toy_course.validate(network) if next(calls) < 45 else np.nan

    with pytest.warns(RitornelloWarning, match="not a number"):
        outcome = run(steps=50, loss=loss, validate=validate)
    assert outcome.figures["best_step"] == 20
    assert outcome.figures["history"][-1][2:] == [None, None]
    json.dumps(outcome.figures, allow_nan=False)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_ctrl_c_gives_a_result_and_resuming_ends_where_one_run_would(tmp_path, optimizer):
    given = {"checkpoint": tmp_path / "run", "recipe": {"optimizer": optimizer}}
    stopped = run(steps=30, progress=raising_after(13, KeyboardInterrupt), **given)
    assert (stopped.figures["stopped"], stopped.figures["steps"]) == ("interrupted", 13)
    resumed = run(resume=True, seed=99, **given)
    assert resumed.figures["steps"] == 30
    assert same(resumed.weights, run(steps=30, **given).weights)


@pytest.mark.parametrize("steps", [1, 17])
def test_a_run_that_dies_without_warning_resumes(tmp_path, monkeypatch, steps):
    monkeypatch.setattr(engine, "CHECKPOINT_SECONDS", -1 if steps > 1 else 1000)
    with pytest.raises(SystemExit):
        run(steps=30, checkpoint=tmp_path / "run", progress=raising_after(steps, SystemExit))
    assert same(run(checkpoint=tmp_path / "run", resume=True).weights, run(steps=30).weights)


def test_training_does_not_load_the_compiler_of_pytorch():
    code = "import sys, toy_course; toy_course.run(steps=2); print('torch._dynamo' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parent)
    assert printed.strip() == b"False"


def test_only_the_same_work_is_resumed(tmp_path):
    given = {"checkpoint": tmp_path / "run", "steps": 1}
    with pytest.raises(RitornelloError, match="no checkpoint"):
        run(resume=True, **given)
    run(**given)
    with pytest.raises(RitornelloError, match="these settings"):
        run(resume=True, width=20, **given)
    with pytest.raises(RitornelloError, match="this music"):
        run(resume=True, valid=[scale(4)], **given)
    given["checkpoint"].write_bytes(given["checkpoint"].read_bytes()[:-9])
    with pytest.raises(RitornelloError, match="damaged"):
        run(resume=True, **given)


def test_a_missing_device_is_refused():
    with pytest.raises(RitornelloError, match=r"cuda:99.*cpu"):
        run(steps=1, device="cuda:99")


def test_bfloat16_is_used_only_where_the_hardware_has_it(monkeypatch):
    kinds = []

    def loss(network, batch):
        kinds.append(network(batch["x"]).dtype)
        return toy_course.loss(network, batch)

    for present in (False, True):
        monkeypatch.setattr(learner, "has_bfloat16", lambda device, present=present: present)
        run(steps=1, loss=loss, recipe={"bfloat16": True, "batches_per_step": 1})
    assert kinds == [torch.float32, torch.bfloat16]


def test_two_processes_learn_what_one_does_with_both_batches(tmp_path):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    subprocess.run(
        [*torchrun, *loopback, toy_course.__file__, tmp_path],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
        check=True,
        timeout=200,
    )
    alone = run(steps=30).weights
    for rank in range(2):
        with np.load(tmp_path / f"{rank}.npz") as weights:
            assert same(alone, weights, 1e-6)


def test_dropout_keeps_the_mean():
    dropped = Dropout(0.25)(torch.ones(20_000))
    assert (dropped == 0).float().mean().item() == pytest.approx(0.25, abs=0.02)
    assert dropped.mean().item() == pytest.approx(1, abs=0.03)


def test_costly_validations_are_spaced_out():
    history = [Check(0, 0.0, None, 1.0)]
    due = [
        Record(0, 10, None, 100, seconds, 8.0, history).check_is_due(Recipe(valid_share=0.1))
        for seconds in (79, 81)
    ]
    assert due == [False, True]


@pytest.mark.parametrize("count", [2, 3, 21, 200])
def test_whole_pieces_are_held_out_but_never_the_largest(count):
    pieces = [scale(size) for size in range(count + 3, 3, -1)]
    split = hold_out(Lesson(pieces))
    assert sorted([*split.kept, *split.held]) == list(range(count))
    assert split.valid == [pieces[index] for index in split.held]
    assert 1 <= len(split.held) <= 12
    assert 0 in split.kept


def test_the_end_of_an_only_piece_is_held_out():
    (start,), (end,), *_ = hold_out(Lesson([scale(80)]))
    assert start.notes + end.notes.shifted(72) == scale(80).notes
    assert hold_out(Lesson([scale(80)], valid=[scale(4)]))[:2] == ([scale(80)], [scale(4)])

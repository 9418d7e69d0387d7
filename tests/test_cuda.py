"""What runs on an NVIDIA card gives what the processor gives."""

import numpy as np
import pytest
import torch

import ritornello as rt
from ritornello.evaluation.judge.training import train_judge
from ritornello.models.training.recurrent import LSTM

CARD = "cuda"
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no NVIDIA card")


@pytest.fixture(scope="module")
def pieces():
    return rt.load().compose_many(16, bars=16, meter="4/4", seed=0)


def valid_losses(model):
    return [check[-1] for check in model.card.training["history"]]


def test_small_gradients_pass_through_an_lstm():
    torch.manual_seed(0)
    layer, x = LSTM(32, 32).to(CARD), torch.randn(20, 4, 32, device=CARD)

    def gradient(in_bfloat16):
        with torch.autocast(CARD, torch.bfloat16, enabled=in_bfloat16):
            loss = 1e-8 * layer(x)[0].float().sum()
        return torch.autograd.grad(loss, layer.weight_hh_l0)[0]

    assert (gradient(True) - gradient(False)).norm() < 0.03 * gradient(False).norm()


@pytest.mark.parametrize(
    "options",
    [{}, {"from_scratch": True, "preset": "small"}, {"family": "biaxial"}],
    ids=["adapted", "from scratch", "biaxial"],
)
def test_a_model_starts_as_on_the_processor_and_learns(pieces, options):
    options = {"valid": pieces[:2], **options}
    here = rt.train(pieces[:4], steps=1, device="cpu", **options)
    there = rt.train(pieces[:4], steps=40, device=CARD, **options)
    assert there.card.training["device"] == CARD
    assert valid_losses(there)[0] == pytest.approx(valid_losses(here)[0], rel=0.02)
    assert valid_losses(there)[-1] < 0.9 * valid_losses(there)[0]
    assert len(there.compose(bars=8, seed=0).notes) > 8


def test_a_run_goes_on_from_one_device_to_the_other(pieces, tmp_path):
    options = {"family": "biaxial", "checkpoint": tmp_path / "run"}
    first = rt.train(pieces, steps=10, device=CARD, **options)
    rt.train(pieces, steps=20, device="cpu", resume=True, **options)
    last = rt.train(pieces, steps=30, device=CARD, resume=True, **options)
    assert last.card.training["steps"] == 30
    assert valid_losses(last)[:2] == valid_losses(first)[:2]
    assert valid_losses(last)[-1] < valid_losses(first)[-1]


@pytest.mark.parametrize("count", [1, 3])
def test_a_biaxial_model_composes_there(pieces, count):
    model = rt.train(pieces, family="biaxial", steps=40, device=CARD)
    takes = model.to(CARD).compose_many(count, bars=8, meter="4/4", seed=0)
    assert [take.bars.count for take in takes] == [8] * count
    assert all(len(take.notes) > 8 for take in takes)


def test_a_judge_learns_there(pieces):
    rng = np.random.default_rng(0)
    marred = [
        p.replace(notes=p.notes.replace(pitch=p.notes.pitch + rng.integers(-2, 3, len(p.notes))))
        for p in pieces
    ]
    assert train_judge(pieces, marred, steps=100, device=CARD).card.training["auc"] > 0.8

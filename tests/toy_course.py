"""A small regression for the training engine's tests. As a script, it trains under torchrun."""

import sys
from dataclasses import replace

import numpy as np
import torch

from ritornello.models.options import Lesson
from ritornello.models.training import Recipe, is_first_process
from ritornello.models.training.chance import Dropout
from ritornello.models.training.engine import train
from ritornello.models.training.learner import Course, to_tensors

RECIPE = Recipe("muon", 0.02, weight_decay=0.01, averaging=0.9, batches_per_step=2, bfloat16=False)


def batch(rng):
    x = rng.normal(size=(16, 16)).astype(np.float32)
    return {"x": x, "y": x[:, :1] - x[:, 1:2]}


def loss(network, tensors):
    return (network(tensors["x"]) - tensors["y"]).square().mean()


def validate(network):
    return loss(network, to_tensors(batch(np.random.default_rng(0)), "cpu")).item()


def run(*, loss=loss, validate=validate, recipe=None, width=16, start=0, **lesson):
    torch.manual_seed(start)
    layers = torch.nn.Linear(16, width), torch.nn.Tanh(), Dropout(0.1), torch.nn.Linear(width, 1)
    recipe = replace(RECIPE, **recipe or {})
    course = Course(torch.nn.Sequential(*layers), batch, loss, validate, recipe)
    return train(course, Lesson([], **{"device": "cpu"} | lesson), lambda outcome: outcome)


if __name__ == "__main__":
    # The second process starts from other weights and another seed: the first's must win.
    other = int(not is_first_process())
    outcome = run(steps=30, recipe={"batches_per_step": 1}, start=other, seed=other)
    np.savez(f"{sys.argv[1]}/{other}.npz", **outcome.weights)

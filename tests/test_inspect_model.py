import json
from types import SimpleNamespace

import pytest
from players import song

import ritornello as rt
from ritornello.models.storage import Card


@pytest.fixture
def said(run, monkeypatch):
    """What `inspect` prints for a model with this record."""

    def inspect(trained_on, training, *options):
        card = Card("theme", {}, trained_on, training)
        model = SimpleNamespace(card=card, styles=(), honours=())
        monkeypatch.setattr(rt, "load", lambda path: model)
        return run("inspect", "bundled", *options).out

    return inspect


def test_a_model_says_what_it_took_from_its_folder(run, tmp_path):
    for seed in range(2):
        rt.write(song(seed, bars=8, beats=3), tmp_path / "waltzes" / f"{seed}.mid")
    trained = run("train", "waltzes", "--steps", 0, "-o", "m.safetensors").out
    inspected = run("inspect", "m.safetensors").out
    for text in (trained, inspected):
        assert ["Meters", "3/4", "(2)"] in [line.split() for line in text.splitlines()]
    assert "It learned from 2 pieces" in inspected
    assert "no weights were trained" in inspected


def test_an_unfinished_run_says_how_far_it_came(said):
    run = {"steps": 300, "seconds": 9.0, "of_steps": 18_000, "core_hours": 2.5, "best_step": 250}
    assert json.loads(said({"took": {"meters": "6/8 (4)"}}, run, "--json"))["took"] == {
        "meters": "6/8 (4)"
    }
    assert said({}, run).splitlines()[1:4] == [
        "Its training took 2.5 core-hours, for 300 steps of the 18,000 planned.",
        "The training is unfinished.",
        "It has the weights of step 250, the best on the held-out music.",
    ]


@pytest.mark.parametrize("odd", [None, "x", [1], {"pieces": "x"}, float("nan"), float("inf"), -1])
def test_a_card_may_hold_anything(said, odd):
    names = "pieces notes took after steps seconds best_step of_steps core_hours stopped errors"
    card = dict.fromkeys(names.split(), odd)
    assert said(card, card).startswith("Family: theme")

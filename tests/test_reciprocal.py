from dataclasses import replace

import numpy as np
import pytest
from players import Parrot, song

import ritornello as rt
from ritornello.evaluation.judge.features import cut_excerpts
from ritornello.models.options import Lesson
from ritornello.models.theme.model import ThemeModel
from ritornello.models.theme.training import policy_gradient as practice
from ritornello.music.grid import for_scoring
from ritornello.reciprocal import rounds as reciprocal
from ritornello.reciprocal.critic import Critic
from ritornello.reciprocal.features import causal_features
from ritornello.reciprocal.rounds import check_rounds, train_reciprocally

REAL = [song(seed) for seed in range(12)]
LESSON = Lesson(REAL, preset="small", settings={"windows": 2, "window_notes": 24}, steps=1)


@pytest.fixture(scope="module")
def model():
    return ThemeModel.learn(replace(LESSON, steps=12))


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    sizes = {"TAKES": 2, "TAKE_BARS": 8, "CRITIC_STEPS": 1, "HEAD_START_STEPS": 3}
    for name, size in sizes.items():
        monkeypatch.setattr(reciprocal, name, size)
    monkeypatch.setattr(practice, "WINDOW_NOTES", 32)


def test_the_critic_hears_nothing_that_comes_later():
    (whole,), (other,) = (cut_excerpts(song(seed), [0]) for seed in (0, 1))
    start = whole[whole[:, 3] < 70]
    alone, changed = (
        causal_features([start]),
        causal_features([other, np.vstack([start, other[other[:, 3] >= 70]])]),
    )
    rows = slice(len(other), len(other) + len(start))
    assert np.array_equal(alone.categories, changed.categories[rows])
    np.testing.assert_allclose(alone.amounts, changed.amounts[rows], atol=1e-6)


def test_the_critic_learns_and_blames_the_bar_that_is_wrong():
    critic, wild = Critic(REAL, 0), [song(seed, wild=True) for seed in range(20, 32)]
    assert critic.hear(wild[:8]) < 0.6
    critic.learn(40)
    assert critic.hear(wild[8:]) > 0.9
    good, bad = song(40).notes, song(41, wild=True).notes
    credit = critic.credit(rt.Piece(good[good.start // 4 != 9] + bad[bad.start // 4 == 9]))
    assert credit[:256].reshape(16, 16).mean(axis=1).argmin() == 9


def test_practice_makes_what_is_credited_likelier(model):
    def bits_after(*credits):
        composer = model.practice(LESSON)
        pieces = composer.play(["4/4", "4/4"], 8)
        composer.learn([np.full(128, credit) for credit in credits], 5)
        practised = model.with_weights(composer.result()[1], {})
        return [bits.sum() for bits in practised.note_bits(list(map(for_scoring, pieces)))]

    (first_praised, second_blamed), (first_blamed, second_praised) = (
        bits_after(sign, -sign) for sign in (1, -1)
    )
    assert first_praised < first_blamed
    assert second_praised < second_blamed


def test_practice_learns_under_the_masks_that_it_drew_with(model):
    composer = model.practice(LESSON)
    composer.play(["3/4"], 8)
    take = composer._played[-1]
    batch = practice._windows(take, np.zeros(len(take.steps)))
    answers = batch["answers"].reshape(-1, 5)
    for choice, name in enumerate(("key_allowed", "length_allowed", "gap_allowed")):
        asked = np.flatnonzero(answers[:, choice] >= 0)
        assert batch[name].reshape(len(answers), -1)[asked, answers[asked, choice]].all()
    # In the last bar the sampler allows only the tonic chord.
    assert len(set(np.flatnonzero(take.steps[-1][0].key_allowed[0, :88]) % 12)) <= 3


def test_rounds_change_only_the_weights_and_repeat_under_a_seed(model):
    kept = []
    first = train_reciprocally(model, replace(LESSON, on_best=kept.append), 2)
    again = train_reciprocally(model, LESSON, 2)
    assert [len(one.card.training["rounds"]) for one in kept] == [1, 2]
    assert (first.passages, first.library) == (model.passages, model.library)
    assert np.array_equal(first.weights["key_out.weight"], again.weights["key_out.weight"])
    assert not np.array_equal(first.weights["key_out.weight"], model.weights["key_out.weight"])


def test_an_interruption_keeps_the_rounds_that_are_done(model):
    def stop(update):
        if "round 2" in update.note:
            raise KeyboardInterrupt

    training = train_reciprocally(model, replace(LESSON, progress=stop), 3).card.training
    assert (len(training["rounds"]), training["stopped"]) == (1, "interrupted")


def test_a_round_that_ruins_the_model_is_not_kept(model, monkeypatch):
    monkeypatch.setattr(practice, "LEARNING_RATE", 100)
    with pytest.warns(rt.RitornelloWarning, match="Round 1 led away"):
        assert train_reciprocally(model, LESSON, 2) is model


def test_the_command(run):
    for number, piece in enumerate(REAL):
        rt.write(piece, f"music/{number}.mid")
    options = "--preset", "small", "--steps", 1, "--rounds", 1
    assert run("train", "music", "-o", "m.safetensors", *options).code == 0
    assert len(rt.load("m.safetensors").card.training["rounds"]) == 1


@pytest.mark.parametrize(
    ("family", "pieces", "rounds", "cause"),
    [
        (Parrot, 12, 1, "theme model"),
        (ThemeModel, 3, 1, "at least 8"),
        (ThemeModel, 12, -1, "rounds is -1"),
    ],
)
def test_refusals(family, pieces, rounds, cause):
    with pytest.raises(rt.RitornelloError, match=cause):
        check_rounds(family, Lesson(REAL[:pieces]), rounds)

import itertools
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch

from ritornello.errors import RitornelloError
from ritornello.models import rolls
from ritornello.models.biaxial import recall, sampling
from ritornello.models.biaxial.bits import pack, unpack
from ritornello.models.biaxial.frames import Batches, Frames, look_back, windows
from ritornello.models.biaxial.model import BiaxialModel
from ritornello.models.biaxial.settings import PRESETS, Settings
from ritornello.models.biaxial.steering import Steering
from ritornello.models.biaxial.training import build, cell_nats
from ritornello.models.options import Lesson
from ritornello.models.storage import Card
from ritornello.models.training.hardware import cpu_threads
from ritornello.models.training.learner import to_tensors
from ritornello.music.bars import Meter
from ritornello.music.copy_guard import CopyGuard
from ritornello.music.grid import for_scoring
from ritornello.music.measures import stuck_run
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece

TINY = {"time_sizes": (8,), "pitch_sizes": (8, 6)}
KINDS = ["default", "no-recall", "slides-small", "johnson"]


def random_piece(seed, quarters=10):
    rng = np.random.default_rng(seed)
    start = rng.integers(4 * quarters, size=5 * quarters) / 4
    pitch = rng.choice([21, 45, 46, 60, 62, 64, 65, 67, 83, 84, 108], len(start))
    notes = Notes(pitch, start, start + rng.integers(1, 6, len(start)) / 4)
    return for_scoring(Piece(notes, (Meter(0, 5, 8),)))


def melody(pitches):
    start = np.arange(len(pitches)) / 4
    return Frames.of_piece(Piece(Notes(pitches, start, start + 0.25)))


def network_of(preset):
    """Untrained, with weights large enough for every input to matter."""
    network = build(Settings.of(preset, TINY)).eval()
    generator = torch.Generator().manual_seed(0)
    for weight in network.parameters():
        weight.data += 0.1 * torch.randn(weight.shape, generator=generator)
    return network


def model_of(network):
    return BiaxialModel(
        Card("biaxial", {}, {"meter": "2/4", "tempo": 100, "mean_pitch": 60}), network, CopyGuard()
    )


def whole(network, frames):
    return to_tensors(windows([(frames, 0)], len(frames), network.recalls), "cpu")


@torch.no_grad()
def logits_of(network, frames):
    batch = whole(network, frames)
    summary, _ = network.along_time(batch, batch["keys"], ())
    return network.along_pitch(summary, batch["keys"], batch["roll"])[0].numpy()


def test_packing_keeps_every_key():
    roll = np.random.default_rng(0).random((20, 88, 2)) < 0.5
    assert np.array_equal(unpack(pack(roll)), roll)
    piece = random_piece(0)
    assert Frames.of_piece(piece).notes == len(piece.notes)


def test_the_published_inputs_by_hand():
    piece = Piece(Notes([60, 64, 72], [0, 1, 0], [2, 2, 2]))
    network = network_of("slides-small")
    batch = whole(network, Frames.of_piece(piece))
    inputs = network.inputs(batch, batch["keys"])[0, 5, 64 - 21]  # E4, a step after it is struck
    position, classes, played, struck, counts, beat = inputs.split([1, 12, 25, 25, 12, 4])
    assert position.item() == pytest.approx(2 * 43 / 87 - 1, abs=1e-6)
    assert classes.nonzero().flatten().tolist() == [4]
    assert (played.nonzero().flatten() - 12).tolist() == [-4, 0, 8]
    assert (struck.nonzero().flatten() - 12).tolist() == [0]
    assert counts.tolist() == [1, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0]
    assert beat.tolist() == [1, -1, 1, -1]


@pytest.mark.parametrize("preset", KINDS)
def test_no_prediction_sees_its_own_cell_or_a_later_one(preset):
    network, frames = network_of(preset), Frames.of_piece(random_piece(1))
    logits, rng = logits_of(network, frames).reshape(-1, 2), np.random.default_rng(0)
    for cell in [0, *rng.integers(88 * (len(frames) - 2), size=5)]:
        roll = unpack(frames.packed).reshape(-1, 2)
        played = rng.random(len(roll) - cell) < 0.3
        played[0] = not roll[cell, 0]
        roll[cell:] = played[:, None]
        other = logits_of(network, replace(frames, packed=pack(roll.reshape(-1, 88, 2))))
        other = other.reshape(-1, 2)
        np.testing.assert_allclose(other[: cell + 1], logits[: cell + 1], atol=1e-5)
        assert np.abs(other[cell + 1 :] - logits[cell + 1 :]).max() > 1e-3


@pytest.mark.parametrize("preset", KINDS)
def test_the_ways_to_go_on_have_probabilities_that_sum_to_one(preset):
    network = network_of(preset)
    # At step 32 the first key may be held, the second is at its longest, the third is silent.
    frames = Frames.of_piece(Piece(Notes([60, 61], [7, 0], [8, 8])))
    silent, held, new = (0, 0), (1, 0), (1, 1)
    ways = list(itertools.product([silent, held, new], [silent, new], [silent, new]))
    batch = windows([(frames, 29)] * len(ways), 4, network.recalls)
    batch["keys"], batch["roll"][:, -1, 39:42] = np.arange(39, 42), ways
    nats = network(to_tensors(batch, "cpu"))[0][:, -1].sum(1)
    assert torch.exp(-nats).sum().item() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("seeds", [[4], [5, 6]])
@pytest.mark.parametrize("preset", KINDS)
def test_sampling_draws_what_scoring_predicts(preset, seeds):
    network, opening = network_of(preset), Frames.of_piece(random_piece(2), 20)
    clock = rolls.steps_in_bar([Meter(0, 5, 8)], 32)
    task = sampling.Task(opening, clock, guarded=False)
    drawn = np.stack(list(sampling.sample(network, task, seeds)), axis=1)
    for seed, new in zip(seeds, drawn, strict=True):
        frames = Frames(np.hstack([opening.packed, pack(new)]), clock)
        thresholds = np.random.default_rng(seed).logistic(size=new.shape)
        played, again = np.moveaxis(logits_of(network, frames)[20:] > thresholds, -1, 0)
        may_hold = look_back([(frames, 20)], 12, False)["may_hold"][0]
        expected = np.stack([played, played & (again | ~may_hold)], -1)
        assert new.any()
        assert np.array_equal(new[1:], expected[1:])


def test_takes_that_are_shared_among_cores_come_back_in_order():
    network, seeds = network_of("default"), range(9)
    task = sampling.Task(Frames.of_piece(random_piece(2), 4), rolls.steps_in_bar([Meter()], 8))
    with cpu_threads(2):
        shared = list(sampling.sample_on_cores(network, task, seeds))
        assert torch.get_num_threads() == 2
    assert np.array_equal(shared, list(sampling.sample(network, task, seeds)))


@pytest.mark.parametrize("preset", ["default", "slides-small"])
def test_scoring_in_chunks_is_scoring_at_once(preset):
    network, piece = network_of(preset), random_piece(3, quarters=20)
    frames = Frames.of_piece(piece)
    nats = network(whole(network, frames))[0][0].detach().numpy()
    np.testing.assert_allclose(cell_nats(network, frames), nats, atol=1e-4)
    (bits,) = model_of(network).note_bits([piece])
    assert bits.sum() == pytest.approx(nats.sum() / np.log(2), rel=1e-4)


def test_a_window_knows_what_the_whole_piece_knows():
    frames = Frames.of_piece(random_piece(4, quarters=1200))
    late = recall.HORIZON + 600
    longer, shorter = (look_back([(frames, late - n)], n + 3, True) for n in (40, 0))
    for name, array in shorter.items():
        assert np.array_equal(array, longer[name][:, 40:]), name


@pytest.mark.parametrize("shift", [0, 5, -12])
def test_recall_proposes_what_followed_the_same_notes(shift):
    rng = np.random.default_rng(0)
    theme, between = rng.integers(55, 76, 21), rng.integers(40, 90, 150)
    frames = melody([*theme, *between, *(theme + shift)])
    known = look_back([(frames, 171 + 20)], 1, True)
    matches = known["matches"][0, 0]
    best = matches[:, recall.MATCH.run].argmax()
    assert matches[best, [recall.MATCH.lag, recall.MATCH.shift]].tolist() == [171, abs(shift)]
    assert np.flatnonzero(known["proposals"][0, 0, best]).tolist() == [theme[20] + shift - 21]


def test_skipping_keys_does_not_bias_the_loss():
    batches = Batches([melody([60, 64, 67, 72])], Settings(recall=False, window=2, windows=1))
    weights, rng = np.zeros(88), np.random.default_rng(0)
    for _ in range(1500):
        batch = batches(rng)
        assert batch["roll"][:, :, batch["keys"]].sum() == batch["roll"].sum()
        weights[batch["keys"]] += batch["weight"][0, 0, batch["keys"]] / 1500
    np.testing.assert_allclose(weights, 1, atol=0.2)


def test_the_guard_withholds_a_third_playing_but_not_a_second():
    bars = [[60, 62, 64, 65] * 4, [67, 69, 71, 72] * 4]
    frames, steering = melody(np.ravel(bars * 3)), Steering(1, home=45)
    lags = {}
    for step, pairs in enumerate(unpack(frames.packed)[:65]):
        if step in (32, 64):
            known = look_back([(frames, step)], 1, True)
            steering.withhold(known)
            lags[step] = known["matches"][0, 0, :, recall.MATCH.lag]
        steering.hear(pairs[None, :, 1], ends_bar=step % 16 == 15)
    assert 32 in lags[32]
    assert 32 not in lags[64]
    assert 16 in lags[64]


def test_the_guard_leans_home_only_from_afar():
    steering = Steering(2, home=40)
    for step in range(100):
        steering.hear(np.arange(88) == np.array([[44], [10]]), ends_bar=step % 16 == 15)
    near, far = steering.leaning
    assert not near.any()
    assert far[5] < 0 < far[15]


@pytest.mark.parametrize("logit", [30.0, -9.0], ids=["one note for ever", "silence"])
def test_a_network_that_never_changes_still_does_not_get_stuck(logit):
    network = build(PRESETS["slides-small"]).eval()
    logits = torch.full((88, 2), -12.0)
    logits[40] = logit
    network.along_pitch = lambda summary, keys, roll: logits.expand_as(roll).clone()
    piece = model_of(network).compose(bars=24, seed=0)
    assert stuck_run(piece) <= 4
    assert len(np.unique(piece.bars.index(piece.notes.start))) > 4


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_learns_and_loads(preset):
    changes = TINY | {"window": 8, "batches": 2, "valid_steps": 16}
    model = BiaxialModel.learn(Lesson([random_piece(5)], preset=preset, settings=changes, steps=2))
    assert [row[0] for row in model.card.training["history"]] == [0, 2]
    again = BiaxialModel.from_arrays(model.card, model.to_arrays())
    piece = random_piece(6, quarters=3)
    assert np.array_equal(*(m.note_bits([piece])[0] for m in (model, again)))


def test_a_continuation_fills_only_the_new_bars():
    opening = Piece(Notes([60, 64], [0, 1], [4, 4]), (Meter(0, 1, 4), Meter(1, 3, 4)))
    model = model_of(network_of("default"))
    new = model.extend(opening, bars=2, seed=0, temperature=3).notes[2:]
    assert (new.start.min(), new.end.max()) == (4, 10)
    closed = model.extend(opening, bars=2, seed=0, temperature=3, close=True).notes
    assert set(closed.pitch[closed.start >= 7] % 12) == set(closed.pitch[-3:] % 12)


@pytest.mark.parametrize(
    "changes",
    [
        {"units": 3},
        {"time_sizes": []},
        {"time_sizes": [8.5]},
        {"pitch_sizes": [10**6]},
        {"dropout": float("nan")},
        {"recall": "no"},
        {"context": False},
        {"optimizer": "sgd"},
    ],
)
def test_bad_settings_are_refused_by_name(changes):
    with pytest.raises(RitornelloError, match=next(iter(changes))):
        BiaxialModel.learn(Lesson([random_piece(0)], settings=changes, steps=1))


def test_a_file_cannot_claim_larger_layers_than_it_holds():
    model = model_of(network_of("default"))
    card = replace(model.card, settings=asdict(Settings(time_sizes=(2048,) * 8)))
    with pytest.raises(ValueError, match="do not fit"):
        BiaxialModel.from_arrays(card, model.to_arrays())

"""The theme model's encoding, recall and network, with no need for trained weights."""

import numpy as np
import pytest
import torch

from ritornello.models.theme.encoding.events import (
    bare_stream,
    events_to_notes,
    notes_to_events,
    steadied,
    with_rests,
)
from ritornello.models.theme.encoding.grid import REST, quarters_to_slots, slots_to_quarters
from ritornello.models.theme.encoding.streams import listening
from ritornello.models.theme.encoding.tables import BAR, CHORD, ECHO_LEVELS, EVENT, SETTING
from ritornello.models.theme.features.inputs import KEY_FACTS, PROPOSALS, empty_inputs, inputs_of
from ritornello.models.theme.features.memory import fresh_memory
from ritornello.models.theme.features.steps import walk
from ritornello.models.theme.network import layers
from ritornello.models.theme.network.answers import answers_of
from ritornello.models.theme.network.likelihood import event_bits
from ritornello.models.theme.network.numpy_backend import NumpyNetwork
from ritornello.models.theme.network.torch_backend import TorchNetwork
from ritornello.models.theme.plan.analysis import frame_of, planned_stream
from ritornello.models.theme.plan.study import Study
from ritornello.models.theme.settings import PRESETS
from ritornello.models.theme.training.examples import Example, Examples
from ritornello.models.training.learner import weights_of
from ritornello.music.cadences import CADENCES
from ritornello.music.charts import parse_chart
from ritornello.music.grid import for_scoring, one_per_key
from ritornello.music.instruments import PIANO
from ritornello.music.keys import Key
from ritornello.music.notes import LOWEST_KEY, Notes
from ritornello.music.parts import Part
from ritornello.music.piece import KeyChange, Piece
from ritornello.music.tracks import Track

TUNE = (60, 67, 65, 69, 62, 71, 64, 72)


def random_piece(seed, count=120, quarters=32):
    rng = np.random.default_rng(seed)
    start = rng.integers(0, 12 * quarters, count)
    end = start + rng.integers(1, 60, count)
    times = slots_to_quarters([start, end])
    return Piece(
        Notes(
            rng.integers(21, 109, count),
            *times,
            rng.integers(1, 128, count),
            rng.integers(0, 2, count),
        )
    )


def planned(piece):
    """Its lowest part, which hears the others."""
    *others, lowest = Study.of(piece).parts
    return listening(lowest, others)


def trio(seed):
    """A random keyboard between a flute and drums."""
    keys, flute, drums = (random_piece(seed + n, 100).notes for n in range(3))
    tracks = (Track("Piano"), Track("Flute", 73, 1), Track("Kit", 0, 9, True))
    flute = flute.replace(pitch=60 + flute.pitch % 30, end=flute.start + 0.1, track=1)
    return Piece(
        keys + flute, tracks=tracks, drums=drums.replace(pitch=35 + drums.pitch % 12, track=2)
    )


def described(stream):
    inputs = empty_inputs(1, stream.events.shape[1])
    walk(fresh_memory(stream), 0, stream.events.shape[1], inputs_of(inputs, 0))
    return inputs


@pytest.fixture(scope="module")
def net():
    torch.manual_seed(0)
    net = TorchNetwork(PRESETS["small"].changed({"block_width": 32}).sizes, 1).eval()
    for weight in net.parameters():
        # Whole multiples of a row's largest weight over 127 survive the sampler's rounding.
        weight.data = torch.randint(-127, 128, weight.shape) / 2048
        weight.data[..., 0] = 127 / 2048
    return net


def test_the_grid_holds_thirty_seconds_and_triplets():
    times = np.array([0, 1 / 8, 1 / 6, 1 / 4, 1 / 3, 3 / 8, 1 / 2, 2 / 3, 7 / 8, 5])
    assert quarters_to_slots(times).tolist() == [0, 1, 2, 3, 4, 5, 6, 8, 11, 60]
    assert slots_to_quarters(quarters_to_slots(times)) == pytest.approx(times)


@pytest.mark.parametrize("seed", range(5))
def test_events_give_back_the_notes(seed):
    notes = random_piece(seed).notes
    notes = one_per_key(notes[notes.length < 3.9])
    back = events_to_notes(with_rests(notes_to_events(notes)))
    for column in ("pitch", "start", "end", "hand"):
        assert getattr(back, column) == pytest.approx(getattr(notes, column))
    assert np.abs(back.velocity - notes.velocity).max() <= 2


def test_long_gaps_are_bridged_by_rests():
    events = with_rests(notes_to_events(Notes([60, 62], [4, 13], [5, 14])))
    assert events[EVENT.time].tolist() == [0, 48, 48, 96, 144, 156]
    assert (events[EVENT.key] == REST).tolist() == [True, True, False, True, True, False]


def test_uneven_playing_is_not_read_as_thirty_seconds():
    start = np.array([0.01, 0.59, 1.02, 1.31, 1.68, 1.91])
    assert steadied(Notes(60, start, start + 0.3)).start == pytest.approx(
        [0, 0.5, 1, 4 / 3, 5 / 3, 2]
    )


def test_the_plan_finds_key_chords_and_echoes():
    chords = [(48, 64, 67), (53, 65, 69), (43, 62, 71), (48, 64, 67)]
    piece = Piece(
        Notes.from_rows((p, 4 * n, 4 * n + 4) for n, chord in enumerate(chords) for p in chord)
    )
    _, bars, setting, chords, phrases, _ = Study.of(piece).parts[0]
    assert ((setting[SETTING.tonic] + LOWEST_KEY) % 12, setting[SETTING.minor]) == (0, 0)
    assert chords[1:-1, [CHORD.start, CHORD.root]].tolist() == [[0, 0], [48, 5], [96, 7], [144, 0]]
    assert phrases[1:-1].tolist() == [[0, 144, CADENCES.index("imperfect"), 0]]
    assert bars[3, [BAR.echo, BAR.echo_lag, BAR.to_end]].tolist() == [ECHO_LEVELS - 1, 3, 0]


def line(pitches, role, chords=()):
    """One note a quarter, in C major."""
    piece = Piece(Notes(pitches, np.arange(len(pitches)), np.arange(len(pitches)) + 1))
    piece = piece.replace(
        chord_symbols=parse_chart(chords or "C").symbols(),
        origin={"key": "C"},
        keys=(KeyChange(0, Key()),),
    )
    return planned_stream(frame_of(piece), Part("", PIANO, role, piece.notes, True), 0)


def proposed(inputs, field):
    return (
        np.flatnonzero(inputs.keys[0, -1, :, field] == inputs.keys[0, -1, :, field].max())
        + LOWEST_KEY
    ).tolist()


def test_a_figure_is_recalled_on_the_new_chord():
    inputs = described(line([48, 55, 52, 55, 57, 64, 60], "chords", "C | Am"))
    assert proposed(inputs, KEY_FACTS.moved + 1) == [48]  # the third of C becomes that of A minor
    assert proposed(inputs, KEY_FACTS.voiced + 1) == [52]


def test_a_part_knows_what_would_double_another_or_make_fifths():
    tune = line([72, 74, 76, 77, 79], "tune")
    in_sixths = described(listening(line([64, 65, 67, 69, 71], "inner"), [tune]))
    assert proposed(in_sixths, PROPOSALS.borrowed) == [71]
    in_fifths = described(listening(line([60, 60, 60, 70, 65], "inner"), [tune]))
    assert proposed(in_fifths, KEY_FACTS.parallel_perfect) == [72]


@pytest.mark.parametrize(("shift", "by_note", "by_time"), [(0, 1, 1), (5, 3, 3)])
def test_recall_proposes_what_came_next(shift, by_note, by_time):
    pitches = [*TUNE, *(pitch + shift for pitch in TUNE)]
    inputs = described(bare_stream(Piece(Notes(pitches, np.arange(16), np.arange(16) + 1))))
    for column in (PROPOSALS.by_note + by_note, PROPOSALS.by_time + by_time):
        assert inputs.keys[0, -1, :, column].argmax() + LOWEST_KEY == pitches[-1]


@pytest.mark.parametrize("seed", range(3))
def test_no_view_shows_the_choice_that_it_is_for(seed):
    flute, keys, drums = Study.of(trio(seed)).parts
    stream = listening(keys, [flute, drums])
    i, before = 80, described(stream)
    stages = [
        (EVENT.key, ("context", "keys", "classes", "anchors", "key_allowed")),
        (EVENT.length, ("struck", "lengths", "length_allowed")),
        (EVENT.hand, ("touch",)),
        (EVENT.loudness, ("held", "gaps", "gap_allowed")),
    ]
    unchanged = []
    for row, names in stages:
        events = stream.events.copy()
        events[row, i] ^= 1
        events[EVENT.time, i + 1 :] += 6
        events[EVENT.key, i + 1 :] //= 2
        after = described(stream._replace(events=events))
        unchanged += names
        for name in unchanged:
            assert np.array_equal(
                getattr(before, name)[0, : i + 1], getattr(after, name)[0, : i + 1]
            ), name


def test_every_true_choice_is_allowed_in_every_task():
    pieces = [random_piece(0, 300), random_piece(1, 300), trio(2), trio(5)]
    examples = Examples([Example(piece, np.zeros(1, np.uint8)) for piece in pieces], np.ones(4))
    batch = examples.batch(120, 32, np.random.default_rng(0))
    for n, name in enumerate(("key", "length", "gap")):
        answers = batch["answers"][..., n]
        allowed = np.take_along_axis(
            batch[f"{name}_allowed"], np.maximum(answers, 0)[..., None], -1
        )
        assert allowed[answers >= 0].all(), name


def test_probabilities_of_the_allowed_choices_sum_to_one(net):
    inputs = described(bare_stream(for_scoring(random_piece(0))))
    for n, name in enumerate(("key", "length", "gap")):
        allowed = np.flatnonzero(getattr(inputs, f"{name}_allowed")[0, 50])
        batch = {
            k: torch.from_numpy(v[:, 50:51].repeat(len(allowed), 0))
            for k, v in inputs._asdict().items()
        }
        batch["style"] = torch.zeros(len(allowed), 1, 1, dtype=torch.uint8)
        batch["answers"] = torch.full((len(allowed), 1, 5), -1)
        batch["answers"][:, 0, n] = torch.from_numpy(allowed)
        assert net(batch)[:, 0, n].neg().exp().sum().item() == pytest.approx(1, abs=1e-4)


def test_sampling_step_by_step_agrees_with_scoring(net):
    stream = planned(trio(1))
    [whole], inputs, answers = event_bits(net, [stream]), described(stream), answers_of(stream)
    unrounded = NumpyNetwork(net.sizes, weights_of(net), is_rounded=False)
    assert event_bits(unrounded, [stream])[0] == pytest.approx(whole, abs=0.003)
    network, states = NumpyNetwork(net.sizes, weights_of(net)), [None]
    for i in range(len(answers)):
        step = inputs_of(inputs, (slice(None), slice(i, i + 1)))
        x = layers.listen(network, step, np.zeros((1, 1, 1), np.uint8), states)
        keys = layers.key_logits(network, x, step)
        lengths, x = layers.length_logits(network, x, step)
        choices = zip(
            (keys, lengths, layers.gap_logits(network, x, step)),
            (step.key_allowed, step.length_allowed, step.gap_allowed),
            strict=True,
        )
        for n, (logits, allowed) in enumerate(choices):
            odds = np.exp(logits[0, 0]) * allowed[0, 0]
            if answers[i, n] >= 0:
                bits = -np.log2(odds[answers[i, n]] / odds.sum())
                assert bits == pytest.approx(whole[i, n], abs=0.003)

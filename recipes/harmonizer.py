"""Train the chord network on the tunes of the train splits, in about seven minutes on one core.

    python -m recipes.harmonizer

The chords are the published ones where a set has them, and otherwise those that are recognised.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from safetensors.numpy import save
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from recipes.collection import Entry, training_entries
from ritornello.files import write_whole
from ritornello.models.theme.encoding.events import sounding_events
from ritornello.models.theme.encoding.tables import BAR, CHORD, SETTING
from ritornello.models.theme.plan.beats import Beats, degrees_heard, places_heard
from ritornello.models.theme.plan.chord_network import (
    REACHES,
    WEIGHTS,
    Heard,
    chord_logits,
    neighbours,
    with_manners,
)
from ritornello.models.theme.plan.chord_numbers import INVERSIONS, QUALITIES, number_of
from ritornello.music.chords import Chord
from ritornello.music.notes import Floats, Ints

# Each source's manners, and its shares of the windows in the long first stage and in the second.
SOURCES = {
    "standards": ("published standard", 17, 3),
    "old-time": ("published fiddle", 0, 11),
    "tunebooks": ("fiddle", 5, 2),
    "hymns": ("hymn", 8, 8),
    "part-songs": ("hymn classical", 9, 10),
    "fake-chorales": ("hymn classical", 3, 3),
    "lieder-with-chords": ("classical", 4, 4),
    "openscore-lieder": ("classical", 25, 25),
    "piano-midi-de": ("classical", 3, 4),
    "mutopia": ("classical", 6, 7),
    "chopin": ("classical", 2, 3),
    "polish-keyboard": ("classical", 8, 9),
    "mutopia-ensemble": ("classical", 5, 6),
    "quartets": ("classical", 2, 2),
    "freedoom": ("game", 1, 1),
    "helland": ("game", 1.5, 1.5),
    "easyrpg": ("game", 0.5, 0.5),
}
WIDTH, ACROSS = 32, 16
STEPS, RATES = (7000, 500), ((0.015, 0.007), (0.007, 0))  # each stage's, from first to last
WINDOWS, WINDOW_BEATS, MOST_BEATS = 8, 80, 400
DECAY, DROPPED = 0.03, 0.05
UNKNOWN = -100  # what cross_entropy leaves out


class Tune(NamedTuple):
    source: str
    degrees: Floats
    places: Floats
    per_bar: Ints
    chords: Ints


@cache
def _number(root: int, tones: int, bass: int) -> int:
    """The nearest chord that the network has. Sixths, ninths and the like are left off."""
    if root < 0:
        return UNKNOWN
    chord = Chord(root, tones, bass)
    plain = {"m": "m", "dim": "dim", "sus4": "sus4"}.get(chord.triad.suffix, "")
    quality = plain + ("7" if 10 in chord.steps else "maj7" if 11 in chord.steps else "")
    inversion = {3: 1, 4: 1, 6: 2, 7: 2}.get((bass - root) % 12, 0)
    return number_of(root, quality if quality in QUALITIES else plain) + inversion


def tune_of(entry: Entry) -> Tune | None:
    """Its first beats, from where it comes in. None if it has no line on top."""
    source, study = entry.file.split("/")[0], entry.example.study
    tune = (study.split or study.parts)[0]
    is_alone = len(study.parts) == 1 and not study.split
    if source not in SOURCES or tune.setting[SETTING.is_line] < 1 or len(tune.chords) < 6:
        return None
    if is_alone and source not in ("standards", "old-time", "tunebooks"):
        return None
    tune = tune._replace(events=sounding_events(tune.events))
    beats = Beats.of(tune)
    rows = tune.chords[np.searchsorted(tune.chords[:, CHORD.start], beats.start + 3, "right") - 1]
    chords = np.array([_number(*row) for row in rows[:, CHORD.root : CHORD.kind].tolist()])
    plays = tune.bars[:, BAR.onsets] > 0
    kept = np.flatnonzero(plays[beats.bar] | plays[beats.bar - 1])[:MOST_BEATS]
    heard = (hear(tune, beats)[kept].astype(np.float16) for hear in (degrees_heard, places_heard))
    return Tune(source, *heard, beats.per_bar[kept], chords[kept])


def batch_of(tunes: Sequence[Tune], rng: np.random.Generator) -> tuple[Heard, torch.Tensor]:
    """A window of each tune, end to end, and its chords."""
    windows, links, offset = [], [], 0
    for source, degrees, places, per_bar, chords in tunes:
        latest = max(len(per_bar) - WINDOW_BEATS, 0)
        first = np.clip(rng.integers(-WINDOW_BEATS // 2, latest + WINDOW_BEATS // 2), 0, latest)
        window, manners = slice(first, first + WINDOW_BEATS), SOURCES[source][0].split()
        told = manners[:1] if manners[0] == "published" and rng.random() < 0.5 else manners
        windows.append((degrees[window], with_manners(places[window], told), chords[window]))
        links.append(neighbours(per_bar[window]) + offset)
        offset += len(per_bar[window])
    *features, answers = (torch.from_numpy(np.concatenate(x)) for x in zip(*windows, strict=True))
    owners = torch.eye(len(tunes)).repeat_interleave(torch.tensor([n.shape[-1] for n in links]), 0)
    linked = torch.from_numpy(np.concatenate(links, axis=-1))
    return Heard(*(x.bfloat16() for x in features), linked, owners.bfloat16()), answers


def first_weights(tune: Tune) -> dict[str, torch.Tensor]:
    torch.manual_seed(0)
    layers, degrees = len(REACHES), tune.degrees.shape[-1]
    places = with_manners(tune.places, ()).shape[-1]
    shapes_and_inputs = {
        "degrees": ((12, degrees, WIDTH), 4 * degrees),
        "places": ((places, WIDTH), places),
        "taps": ((layers, 3, WIDTH, WIDTH), 3 * WIDTH),
        "told": ((layers, places, WIDTH), 4 * places),
        "mixes": ((layers, WIDTH, WIDTH), layers * WIDTH),
        "down": ((layers, WIDTH, ACROSS), WIDTH),
        "intervals": ((layers, 12, ACROSS, ACROSS), 12 * ACROSS),
        "whole": ((layers, 12, ACROSS, ACROSS), 48 * ACROSS),
        "up": ((layers, ACROSS, WIDTH), layers * ACROSS),
        "quality": ((WIDTH, len(QUALITIES)), 10 * WIDTH),
        "bass": ((WIDTH, INVERSIONS), 10 * WIDTH),
        "change": ((WIDTH, 1), 10 * WIDTH),
    }
    return {name: torch.randn(shape) / n**0.5 for name, (shape, n) in shapes_and_inputs.items()}


def loss_of(weights: dict[str, torch.Tensor], heard: Heard, chords: torch.Tensor) -> torch.Tensor:
    # Features are dropped at random, since the published chords are few enough to learn by heart.
    kept = torch.rand(len(chords), 1, heard.degrees.shape[2]) > DROPPED
    logits, change = chord_logits(
        {name: weight.bfloat16() for name, weight in weights.items()},
        heard._replace(degrees=heard.degrees * kept / (1 - DROPPED)),
        lambda rows, at: rows.index_select(0, at),
        torch.relu,
    )
    plain, before = chords // INVERSIONS, heard.links[0, 0]
    is_known = ((chords >= 0) & (chords[before] >= 0)).float()
    changes = binary_cross_entropy_with_logits(
        change.float(), (plain != plain[before]).float(), is_known
    )
    return cross_entropy(logits.float(), chords) + changes


def orthogonalised(update: torch.Tensor) -> torch.Tensor:
    """Each matrix with its singular values near 1, as in Jordan's Muon optimizer (2024)."""
    update = update / (update.norm(dim=(-2, -1), keepdim=True) + 1e-9)
    for _ in range(5):
        square = update.mT @ update
        update = 3.4445 * update + update @ (2.0315 * square @ square - 4.775 * square)
    return update


def train(weights: dict[str, torch.Tensor], tunes: Sequence[Tune], stage: int) -> None:
    rng = np.random.default_rng(stage)
    torch.manual_seed(stage)
    sources = np.array([tune.source for tune in tunes])
    shares = np.array([len(tune.per_bar) ** 0.5 for tune in tunes])
    for name in set(sources):
        shares[sources == name] *= SOURCES[name][1:][stage] / shares[sources == name].sum()
    drawn = rng.choice(len(tunes), (STEPS[stage], WINDOWS), p=shares / shares.sum())
    rates = np.linspace(*RATES[stage], len(drawn)) * (np.arange(len(drawn)) / 30).clip(max=1)
    momenta = {name: torch.zeros_like(w.requires_grad_()) for name, w in weights.items()}
    for numbers, rate in zip(drawn, rates.tolist(), strict=True):
        loss = loss_of(weights, *batch_of([tunes[n] for n in numbers], rng))
        gradients = torch.autograd.grad(loss, list(weights.values()))
        for (name, weight), gradient in zip(weights.items(), gradients, strict=True):
            update = gradient.lerp(momenta[name].lerp_(gradient, 0.1), 0.9)
            if name in ("degrees", "taps", "intervals", "whole"):  # one matrix in several blocks
                update = update.flatten(-3, -2)
            weight.data.mul_(1 - rate * DECAY).sub_(rate * orthogonalised(update).view_as(weight))


def as_bytes(weights: Mapping[str, torch.Tensor]) -> bytes:
    return save({name: weight.detach().half().numpy() for name, weight in weights.items()})


def main() -> None:
    tunes = [tune for entry in training_entries() if (tune := tune_of(entry))]
    weights = first_weights(tunes[0])
    for stage in range(len(STEPS)):
        train(weights, tunes, stage)
    write_whole(WEIGHTS, as_bytes(weights))


if __name__ == "__main__":
    main()

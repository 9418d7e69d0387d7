"""Train the network that hears the beat: `python -m recipes.beat`.

Each training piece is played afresh many times, by `benchmarks.playing`, so the truth is known.
"""

import re
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import log_softmax

from benchmarks import playing
from benchmarks.common import corpus_files
from ritornello.analysis.beat import network
from ritornello.analysis.beat.onsets import Onsets, soft_bins
from ritornello.midi import read_midi
from ritornello.music.piece import Piece

WIDTH = 64
STEPS = 5000
ONSETS_PER_STEP = 2048
LENGTHS = (5, 10, 20, 40, 128, 128, 256, 256, 256, 512)  # live phrases are short
TAKES = {"piano-midi-de": 3, "mutopia": 1, "openscore-lieder": 0.4}
BENCHMARKED = re.compile(r"bach_846|Sonate_02no1_1|schuim-1", re.I)
"""The works in the recorded performances, which the network must not have met as scores."""


def play(piece: Piece, rng: np.random.Generator) -> tuple[Onsets, np.ndarray]:
    """One performance: its onsets and, for each, [phase, log period, meter, downbeat]."""
    if rng.random() < 0.15 and len(melody := playing.melody_of(piece).notes) > 30:
        piece = piece.replace(notes=melody)
    piece = playing.with_rubato(piece, rng, rng.uniform(0, 1.1))
    beats, downbeats = playing.beats_of(piece)
    meters = [piece.bars.meters[bar] for bar in piece.bars.index(beats)]
    notes = playing.with_touch(piece, rng, rng.uniform(0, 0.022)).notes
    onsets = Onsets.of(
        *piece.quarters_to_seconds([notes.start, notes.end]), notes.pitch, notes.velocity
    )
    times = piece.quarters_to_seconds(beats)
    place = np.interp(onsets.seconds, times, np.arange(len(beats)))
    beat, nearest = np.minimum(place.astype(int), len(beats) - 2), np.round(place).astype(int)
    kinds = np.array([network.kind_of(meter) for meter in meters])
    on_beat = np.abs(onsets.seconds - times[nearest]) < 0.04
    downbeat = np.where(on_beat, np.isin(beats, downbeats)[nearest], -1)
    return onsets, np.stack([place % 1, np.log(np.diff(times)[beat]), kinds[beat], downbeat], 1)


def targets(truth: np.ndarray) -> np.ndarray:
    """Each head's distribution, side by side; all zeros where the truth has no place in it."""
    phase, period, meter, downbeat = truth.T
    away = ((phase[:, None] - np.arange(network.PHASES) / network.PHASES) + 0.5) % 1 - 0.5
    phases = np.exp(-0.5 * (away / 0.02) ** 2)
    heads = [
        phases / phases.sum(axis=1, keepdims=True),
        soft_bins(period, network.LOG_PERIODS),
        0.5 * (meter[:, None] == np.arange(len(network.METERS))),
        2.0 * (downbeat[:, None] == np.arange(2)),
    ]
    in_range = (period > network.LOG_PERIODS[0] - 0.1) & (period < network.LOG_PERIODS[-1] + 0.1)
    return np.concatenate(heads, axis=1, dtype=np.float32) * in_range[:, None]


def performances(rng: np.random.Generator) -> list[tuple[Onsets, np.ndarray]]:
    played = []
    for source, takes in TAKES.items():
        for path in corpus_files("train", source):
            if BENCHMARKED.search(path.name) or rng.random() > takes:
                continue
            piece = read_midi(path)
            if playing.has_true_bars(piece):
                played += [play(piece, rng) for _ in range(max(int(takes), 1))]
    return played


def batch(played: list, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    """Stretches of one length, each described as if it were all that was played."""
    length = int(rng.choice(LENGTHS))
    room = np.array([max(len(truth) - length, 0) for _, truth in played]) ** 0.7
    rows = []
    for take in rng.choice(len(played), min(ONSETS_PER_STEP // length, 24), p=room / room.sum()):
        onsets, truth = played[take]
        # A phrase mostly begins where a piece could, not at any note.
        first = 0 if rng.random() < 4 / length else rng.integers(len(truth) - length)
        span = slice(first, first + length)
        usual = np.median(truth[max(first - 300, 0) : first + length + 300, 1])
        period = float(np.exp(usual + rng.normal(0, 0.07))) if rng.random() < 0.55 else None
        kind = int(truth[first, 2]) if rng.random() < 0.25 else -1
        stretch = Onsets(*(column[span] for column in onsets))
        rows.append((network.inputs(stretch, period, kind), targets(truth[span])))
    features, wanted = (torch.from_numpy(np.stack(part)) for part in zip(*rows, strict=True))
    return features, wanted


def initial_weights(features: int) -> dict[str, torch.Tensor]:
    weights = {
        "in": torch.randn(features, WIDTH) / features**0.5,
        "in_bias": torch.zeros(WIDTH),
        "out": torch.zeros(WIDTH, sum(network.HEADS)),
        "out_bias": torch.zeros(sum(network.HEADS)),
    }
    for layer in range(len(network.DILATIONS)):
        weights[f"taps{layer}"] = 0.4 * torch.randn(3, WIDTH, WIDTH) / (3 * WIDTH) ** 0.5
        weights[f"bias{layer}"] = torch.zeros(WIDTH)
    return {name: weight.requires_grad_() for name, weight in weights.items()}


def main() -> None:
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    played = performances(rng)
    print(f"{len(played)} performances, {sum(len(truth) for _, truth in played)} onsets")
    weights = initial_weights(batch(played, rng)[0].shape[-1])
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=0.05, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 4e-3, total_steps=STEPS, pct_start=0.05, cycle_momentum=False
    )
    losses = []
    for step in range(1, STEPS + 1):
        features, wanted = batch(played, rng)
        heads = network.forward(weights, features).split(network.HEADS, dim=-1)
        loss = -(torch.cat([log_softmax(head, dim=-1) for head in heads], -1) * wanted).sum()
        optimizer.zero_grad()
        (loss / ONSETS_PER_STEP).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 2.0)
        optimizer.step()
        schedule.step()
        losses.append(loss.item() / wanted[..., 0].numel())
        if step % 250 == 0:
            print(f"step {step}: {np.mean(losses[-250:]):.3f} nats an onset", flush=True)
    halves = {name: weight.detach().half().numpy() for name, weight in weights.items()}
    np.savez_compressed(Path(network.__file__).with_name("weights.npz"), **halves)


if __name__ == "__main__":
    main()

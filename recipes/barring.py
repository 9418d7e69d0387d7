"""Train the network that finds bar lines: `python -m recipes.barring`. About five minutes.

It learns from the train splits of those sets whose bar lines can be believed.
"""

from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from benchmarks.common import corpus_files, more_music_index, more_music_path
from ritornello.analysis.barring import network
from ritornello.analysis.barring.features import describe
from ritornello.analysis.beat.network import forward
from ritornello.midi import read_midi
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece

# For each set: the most files to read, and its share of the batches.
SETS = {
    "freedoom": (200, 8),
    "blasphemer": (20, 1),
    "helland": (50, 3),
    "easyrpg": (50, 3),
    "hymns": (300, 8),
    "fake-chorales": (150, 2),
    "tunebooks": (1600, 20),
    "old-time": (100, 2),
    "standards": (300, 8),
    "quartets": (150, 4),
    "chopin": (120, 3),
    "polish-keyboard": (200, 3),
    "polish-choir": (80, 1),
    "piano-midi-de": (200, 6),
    "openscore-lieder": (900, 22),
}
WIDTH, CROP, BATCH, UPDATES, LEARNING_RATE = 48, 192, 24, 1800, 5e-3
MOST_STEPS = 1536
Example = tuple[np.ndarray, np.ndarray]


def files(source: str) -> list[Path]:
    rows = more_music_index("train", source)
    return [more_music_path(row) for row in rows] or corpus_files("train", source)


def example(piece: Piece, rng: np.random.Generator) -> Example | None:
    """Features, and for each step whether it is a downbeat, whether a beat, and its meter."""
    notes, drums, bars = piece.notes, piece.drums, piece.bars
    if len(notes) < 24:
        return None
    if rng.random() < 0.5:
        drums = Notes()
    # Converters put accents on the beats that they were told of, which would give the answer away.
    if rng.random() < 0.4 or len(np.unique(notes.velocity)) < 8:
        notes = notes.replace(velocity=72)
    if rng.random() < 0.2:
        notes = notes.replace(track=0)
    step = network.step_of(bars.meters[len(bars) // 2])
    origin = round(min([*notes.start[:1], *drums.start[:1]]) / step) * step
    count = min(int((piece.end - origin) / step) + 1, MOST_STEPS)
    times = origin + step * np.arange(count)
    position, bar = bars.position(times), bars.index(times)
    beats, kinds = np.array([(meter.beat, network.kind_of(meter)) for meter in bars.meters]).T
    truth = np.stack([position < 1e-3, (position + 1e-3) % beats[bar] < 2e-3, kinds[bar]], axis=1)
    return describe(notes, drums, origin, step, count).astype(np.float16), truth


def batch(sets: list[list[Example]], rng: np.random.Generator) -> list[torch.Tensor]:
    shares = np.array([share for _, share in SETS.values()])
    rows = []
    for chosen in rng.choice(len(sets), BATCH, p=shares / shares.sum()):
        features, truth = sets[chosen][rng.integers(len(sets[chosen]))]
        room = max(len(truth) - CROP, 0)
        first = int(np.clip(rng.integers(-room // 3 - 1, room + room // 8 + 1), 0, room))
        features, truth = features[first : first + CROP], truth[first : first + CROP]
        told = 0 if rng.random() < 0.25 else int(truth[len(truth) // 2, 2])
        row = network.inputs(features, told), truth, np.ones((len(truth), 1))
        rows.append([np.pad(part, ((0, CROP - len(truth)), (0, 0))) for part in row])
    return [torch.from_numpy(np.stack(part)).float() for part in zip(*rows, strict=True)]


def initial_weights(features: int) -> dict[str, torch.Tensor]:
    weights = {
        "in": torch.randn(features, WIDTH) / features**0.5,
        "in_bias": torch.zeros(WIDTH),
        "out": torch.zeros(WIDTH, 2 + network.KINDS),
        "out_bias": torch.zeros(2 + network.KINDS),
    }
    for layer in range(len(network.DILATIONS)):
        weights[f"taps{layer}"] = 0.4 * torch.randn(3, WIDTH, WIDTH) / (3 * WIDTH) ** 0.5
        weights[f"bias{layer}"] = torch.zeros(WIDTH)
    return {name: tensor.requires_grad_() for name, tensor in weights.items()}


def loss_of(logits: torch.Tensor, truth: torch.Tensor, real: torch.Tensor) -> torch.Tensor:
    accents = functional.binary_cross_entropy_with_logits(
        logits[..., :2], truth[..., :2], reduction="none"
    )
    meter = functional.cross_entropy(logits[..., 2:].mT, truth[..., 2].long(), reduction="none")
    each = 8 * accents[..., 0] + accents[..., 1] + 0.4 * meter
    return (each * real[..., 0]).sum() / real.sum()


def main() -> None:
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    sets = []
    for source, (most, _) in SETS.items():
        paths = rng.permutation(np.array(files(source)))[:most]
        sets.append([found for path in paths if (found := example(read_midi(path), rng))])
    weights = initial_weights(sets[0][0][0].shape[1] + network.KINDS)
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, UPDATES, pct_start=0.1)
    losses = []
    for update in range(1, UPDATES + 1):
        features, truth, real = batch(sets, rng)
        loss = loss_of(forward(weights, features, network.DILATIONS), truth, real)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if update % 100 == 0:
            print(f"update {update}: loss {np.mean(losses[-100:]):.3f}", flush=True)
            arrays = {name: t.detach().numpy().astype(np.float16) for name, t in weights.items()}
            np.savez_compressed(Path(network.__file__).with_name("weights.npz"), **arrays)


if __name__ == "__main__":
    main()

"""Train the networks that find bar lines: `python -m recipes.barring`.

They learn from made-up pop songs, and the train splits of sets whose bar lines can be believed.
It takes six minutes on one core that has bfloat16, and much longer without.
"""

from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from benchmarks.common import corpus_files, more_music_index, more_music_path
from recipes.ballads import ballad
from ritornello.analysis.barring import network
from ritornello.analysis.barring.features import describe
from ritornello.midi import read_midi
from ritornello.music.bars import Meter
from ritornello.music.chords import symbols_at
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece
from ritornello.music.timing import Warp, warp_notes, warp_piece

# For each set: how many examples to make of it, and its share of the batches.
SETS = {
    "freedoom": (300, 7),
    "blasphemer": (20, 1),
    "helland": (100, 3),
    "easyrpg": (70, 2),
    "hymns": (400, 7),
    "fake-chorales": (300, 3),
    "tunebooks": (3300, 26),
    "old-time": (80, 1),
    "standards": (1100, 13),
    "quartets": (200, 3),
    "chopin": (120, 2),
    "polish-keyboard": (300, 3),
    "polish-choir": (100, 1),
    "piano-midi-de": (200, 4),
    "openscore-lieder": (1200, 18),
    "ballads": (900, 18),
}
HALF_TIME = {"standards": 0.55, "freedoom": 0.2, "helland": 0.3, "easyrpg": 0.3}
WIDTH, CROP, BATCH, LEARNING_RATE = 64, 192, 24, 4e-3
NETWORKS = ((6000, 0.06), (3500, 0.15))
"""The updates and dropout of each. They err in different places, so their mean errs less."""
MOST_STEPS = 1024
Example = tuple[np.ndarray, np.ndarray]


def pieces(source: str, count: int, rng: np.random.Generator) -> Iterator[Piece]:
    if source == "ballads":
        return (ballad(rng) for _ in range(count))
    rows = more_music_index("train", source)
    files = [more_music_path(row) for row in rows] or corpus_files("train", source)
    read = map(read_midi, rng.permutation(np.array(files))[:count])
    return islice(cycle(piece for piece in read if len(piece.notes) >= 24), count)


def accompanied(piece: Piece, rng: np.random.Generator) -> Piece:
    """A lead sheet with a pop pianist's figure under it, begun afresh at each chord and bar."""
    symbols, lines = piece.chord_symbols, piece.bars.lines
    changes = np.union1d([symbol.start for symbol in symbols], lines)
    pace, is_broken = rng.choice([0.5, 1]), rng.random() < 0.6
    figure, rows = rng.integers(4, size=64), []
    for start, end, index in zip(changes, changes[1:], symbols_at(symbols, changes), strict=False):
        if index < 0 or not (chord := symbols[index].chord):
            continue
        rows.append((36 + chord.bass, start, end))
        tones = sorted(50 + (tone - 50) % 12 for tone in chord.pitch_classes)
        for time, tone in zip(np.arange(start, end, pace), figure, strict=False):
            if rng.random() < 0.8:
                struck = [tones[tone % len(tones)]] if is_broken else tones if tone else []
                rows += [(pitch, time, end if is_broken else time + pace) for pitch in struck]
    return piece.replace(notes=piece.notes + Notes.from_rows(rows).replace(track=1))


def in_half_time(piece: Piece) -> Piece:
    """Every two bars as one, as in a ballad, where the chords change at the half bar too."""
    meter, first = piece.meters[0], piece.notes.start[0]
    if len(piece.meters) > 1 or meter.quarters != 4:
        return piece
    lead_in = -4 * np.ceil(first / 4 - 0.25) % 8
    opening = piece.excerpt(0, 200)  # later on, the pairs of bars may have slipped
    return warp_piece(opening, lambda times: (times + lead_in) / 2).replace(meters=(Meter(),))


def with_short_bars(piece: Piece, rng: np.random.Generator) -> tuple[Piece, Warp]:
    """The piece less the last beats of some bars, and what takes its times back to the old ones."""
    bars = piece.bars
    chosen = np.flatnonzero(rng.random(len(bars)) < 0.04)
    ends = bars.lines[chosen + 1]
    sizes = np.array([bars.meters[i].beat * (1 + (bars.meters[i].numerator == 4)) for i in chosen])
    sizes = np.minimum(sizes, np.diff(bars.lines)[chosen])

    def closed_up(times: np.ndarray) -> np.ndarray:
        return times - np.clip(times[:, None] - (ends - sizes), 0, sizes).sum(axis=1)

    def cut(notes: Notes) -> Notes:
        kept = closed_up(notes.start + 0.05) > closed_up(notes.start + 0.04) + 1e-6
        return warp_notes(notes[kept], closed_up)

    joins = closed_up(ends) - 1e-6
    shorter = piece.replace(notes=cut(piece.notes), drums=cut(piece.drums))
    return shorter, lambda times: times + (times[:, None] >= joins) @ sizes


def example(piece: Piece, source: str, rng: np.random.Generator) -> Example:
    """Features, and for each step whether it is a downbeat, whether a beat, and its meter."""
    if source == "standards" and piece.chord_symbols and rng.random() < 0.8:
        piece = accompanied(piece, rng)
    if rng.random() < HALF_TIME.get(source, 0):
        piece = in_half_time(piece)
    bars, uncut = piece.bars, np.asarray
    if source not in ("tunebooks", "ballads") and rng.random() < 0.25:
        piece, uncut = with_short_bars(piece, rng)
    notes, drums = piece.notes, piece.drums if rng.random() < 0.4 else Notes()
    # Converters put accents on the beats that they were told of, which would give the answer away.
    if rng.random() < 0.4 or len(np.unique(notes.velocity)) < 8:
        notes = notes.replace(velocity=72)
    if rng.random() < 0.2:
        notes = notes.replace(track=0)
    step = network.step_of(bars.meters[len(bars) // 2])
    origin = round(min([*notes.start[:1], *drums.start[:1]]) / step) * step
    count = min(int((piece.end - origin) / step) + 1, MOST_STEPS)
    times = uncut(origin + step * np.arange(count))
    position, bar = bars.position(times), bars.index(times)
    beats, kinds = np.array([(meter.beat, network.kind_of(meter)) for meter in bars.meters]).T
    truth = np.stack([position < 1e-3, (position + 1e-3) % beats[bar] < 2e-3, kinds[bar]], axis=1)
    return describe(notes, drums, origin, step, count).astype(np.float16), truth.astype(np.int8)


def batch(sets: list[list[Example]], rng: np.random.Generator) -> list[torch.Tensor]:
    shares = np.array([share for _, share in SETS.values()])
    widths = sets[0][0][0].shape[1] + network.KINDS, 3, 1
    given, wanted, real = (np.zeros((BATCH, CROP, width), np.float32) for width in widths)
    for row, chosen in enumerate(rng.choice(len(sets), BATCH, p=shares / shares.sum())):
        features, truth = sets[chosen][rng.integers(len(sets[chosen]))]
        room = max(len(truth) - CROP, 0)
        first = int(np.clip(rng.integers(-room // 3 - 1, room + room // 8 + 1), 0, room))
        features, truth = features[first : first + CROP], truth[first : first + CROP]
        told = 0 if rng.random() < 0.25 else int(truth[len(truth) // 2, 2])
        some = row, slice(len(truth))
        given[some], wanted[some], real[some] = network.inputs(features, told), truth, 1
    return [*map(torch.from_numpy, (given, wanted, real))]


@torch.autocast("cpu", torch.bfloat16)
def forward(weights: dict[str, torch.Tensor], features: torch.Tensor) -> torch.Tensor:
    """The package's `forward` with one product for each layer, which trains twice as fast."""
    hidden = functional.linear(features, weights["in"].T, weights["in_bias"])
    for layer, reach in enumerate(network.DILATIONS):
        padded = functional.pad(hidden, (0, 0, reach, reach))
        taps = torch.cat([padded[:, :CROP], hidden, padded[:, -CROP:]], dim=2)
        mixed = functional.linear(
            taps, weights[f"taps{layer}"].flatten(0, 1).T, weights[f"bias{layer}"]
        )
        hidden = hidden + mixed.relu()
    return functional.linear(hidden, weights["out"].T, weights["out_bias"]).float()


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


def examples(source: str) -> list[Example]:
    rng = np.random.default_rng([*source.encode()])
    return [example(piece, source, rng) for piece in pieces(source, SETS[source][0], rng)]


def train(sets: list[list[Example]], number: int) -> dict[str, np.ndarray]:
    updates, dropout = NETWORKS[number]
    rng = np.random.default_rng(number)
    torch.manual_seed(number)
    weights = initial_weights(sets[0][0][0].shape[1] + network.KINDS)
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, updates, pct_start=0.1)
    losses = []
    for update in range(1, updates + 1):
        features, truth, real = batch(sets, rng)
        features *= functional.dropout(torch.ones_like(features[:, :1]), dropout).sign()
        loss = loss_of(forward(weights, features), truth, real)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if update % 100 == 0:
            print(f"update {update}: loss {np.mean(losses[-100:]):.3f}", flush=True)
    return {name: tensor.detach().numpy().astype(np.float16) for name, tensor in weights.items()}


def save(networks: list[dict[str, np.ndarray]]) -> None:
    """Stacked so that one pass runs them all: [..., network, inputs or 1, outputs]."""
    arrays = {
        name: np.stack([np.atleast_2d(n[name]) for n in networks], -3) for name in networks[0]
    }
    np.savez_compressed(Path(network.__file__).with_name("weights.npz"), **arrays)


def main() -> None:
    sets = [*map(examples, SETS)]
    save([train(sets, number) for number in range(len(NETWORKS))])


if __name__ == "__main__":
    main()

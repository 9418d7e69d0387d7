"""Bits per note of the theme network beside MidiTok and a small GPT, both trained from nothing.

    python -m benchmarks.baseline_gpt [--minutes 20] [--trial-minutes 4] [--split test]

It needs the `bench` extra, and MidiTok as `remi.py` says. One network of each sort learns the train
split of all four kinds.

The same notes. Each has a start, a pitch, a length and a part, on the theme model's grid. The
baseline's tokens are decoded again to check that. Neither sees loudness or hands, and neither pays
for the length of a drum stroke. Both pay for every silence up to the last bar line, so the theme
network pays for the end of each of its parts. Neither is told how long the piece is.

The same knowledge. Both are told the file's own bars, the number of parts, and the family of each
part's instrument (drums are one), and pay for none of that. Nothing that is worked out from the
notes is given: no plan, key, chords, phrases, role, range, tempo or style. Parts are in the order
of the file's tracks. The theme network predicts one after another, and hears those before.

The same training. Both get one thread, the same processor time, training engine and optimiser
(Muon, with averaged weights), and the same shares of pieces and transpositions. Reading, compiling
and byte-pair encoding's merges come before the clock starts. The theme network is the "small"
preset, untuned. The baseline is the best of `TRIALS` on the valid split after `--trial-minutes`
each, which are not charged to it; with 0, it is the first of them.
"""

import argparse
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import torch

import ritornello as rt
from benchmarks import plain_gpt
from benchmarks.common import more_music_index, more_music_path
from benchmarks.plain_gpt import GPT, MOST_PARTS, MOST_SIXTEENTHS, Song, Vocabulary
from ritornello.models.options import Lesson
from ritornello.models.theme.encoding.events import sounding_events, with_rests
from ritornello.models.theme.encoding.grid import SIXTEENTH, WAIT
from ritornello.models.theme.encoding.streams import listening, room_to_transpose, transposed
from ritornello.models.theme.encoding.tables import (
    BAR,
    DRUMS,
    EVENT,
    HIDDEN,
    NO_CHORDS,
    NO_OTHERS,
    NO_PHRASES,
    PLAN,
    SETTING,
    Stream,
    filled,
)
from ritornello.models.theme.features.memory import REACH
from ritornello.models.theme.network.answers import CHOICE
from ritornello.models.theme.network.likelihood import event_bits
from ritornello.models.theme.plan.study import Study
from ritornello.models.theme.settings import PRESETS
from ritornello.models.theme.training.course import course_of
from ritornello.models.theme.training.examples import Examples, _around
from ritornello.models.training import Recipe, engine
from ritornello.models.training.learner import Course, load_weights

KINDS = {
    "bands": ("blasphemer", "easyrpg", "freedoom"),
    "quartets": ("quartets",),
    "hymns": ("hymns",),
    "tunes": ("tunebooks", "old-time"),
}
MOST_SHIFT = 3
CHECKED_NOTES = 1500  # of each kind, in the validations during training
_NO_STYLES = np.zeros(1, np.uint8)


class Trial(NamedTuple):
    merges: int = 1000
    context: int = 512
    width: int = 128
    layers: int = 4
    learning_rate: float = 4e-3
    windows: int = 2  # in each of a step's two batches
    dropout: float = 0.0


TRIALS = (
    Trial(),
    Trial(merges=0),
    Trial(merges=4000),
    Trial(context=256, windows=4),
    Trial(context=1024, windows=1),
    Trial(width=96, layers=3),
    Trial(width=192, dropout=0.05),
    Trial(learning_rate=1.5e-3),
)


class Piece(NamedTuple):
    """The same notes in both forms."""

    parts: list[Stream]
    song: Song
    notes: int
    room: tuple[int, int]  # to be transposed
    styles = _NO_STYLES

    @classmethod
    def of(cls, piece: rt.Piece) -> Piece | None:
        """None if its parts or bars are beyond the baseline's tokens."""
        studied = Study.of(piece).parts
        lines, lengths = studied[0].bars[:-1, [BAR.line, BAR.length]].T
        fits = (np.diff(lines) == lengths[:-1]).all() and not (lengths % SIXTEENTH).any()
        if not fits or len(studied) > MOST_PARTS or lengths.max() > MOST_SIXTEENTHS * SIXTEENTH:
            return None
        order = sorted(range(len(studied)), key=lambda n: min(piece.parts[n].tracks))
        bare = [_bare(studied[n], len(studied)) for n in order]
        down, up = zip(*map(room_to_transpose, bare), strict=True)
        return cls(
            [listening(part, bare[:n]) for n, part in enumerate(bare)],
            Song.of(bare, len(lines) - 1),
            sum(sounding_events(part.events).shape[1] for part in bare),
            (max(down), min(up)),
        )

    def shift(self, rng: np.random.Generator) -> int:
        return int(np.clip(rng.integers(-MOST_SHIFT, MOST_SHIFT + 1), *self.room))


def _bare(part: Stream, parts: int) -> Stream:
    """Its bars go on past the piece's end, and its last rest does too, which charges the gap."""
    end, length = part.bars[-2, [BAR.line, BAR.length]]
    events = with_rests(sounding_events(part.events), end + WAIT)
    events[[EVENT.hand, EVENT.loudness]] = HIDDEN
    more = np.repeat(part.bars[-1:], WAIT // SIXTEENTH, axis=0)
    more[:, [BAR.line, BAR.downbeat]] += length * np.arange(1, len(more) + 1)[:, None]
    bars = np.vstack([part.bars, more])
    bars[:, PLAN] = HIDDEN
    role = DRUMS if part.setting[SETTING.role] == DRUMS else HIDDEN
    told = {"family": part.setting[SETTING.family], "role": role, "ensemble": parts}
    setting = filled(SETTING, sixteenths_only=0, is_line=0, **told)
    return Stream(events, bars, setting, NO_CHORDS, NO_PHRASES, NO_OTHERS)


def read(split: str, most: int) -> dict[str, list[Piece]]:
    kinds = {}
    for kind, sources in KINDS.items():
        rows = [row for source in sources for row in more_music_index(split, source)]
        paths = [more_music_path(row) for row in rows[:: -(-len(rows) // most)]]
        kinds[kind] = list(filter(None, map(Piece.of, rt.read_music(paths).pieces)))
        notes = sum(piece.notes for piece in kinds[kind])
        print(f"{split} {kind}: {len(kinds[kind])} of {len(paths)} files, {notes:,} notes")
    return kinds


def _start(count: int, window: float, rng: np.random.Generator) -> int:
    """Openings and endings are drawn as often as what lies between."""
    latest = max(count - window, 0)
    return int(np.clip(rng.uniform(-window / 3, latest + window / 3 + 1), 0, latest))


class BareExamples(Examples):
    def _task(self, example, steps, from_start, rng):
        sizes = np.array([part.events.shape[1] for part in example.parts])
        part = example.parts[rng.choice(len(sizes), p=sizes / sizes.sum())]
        start = 0 if from_start else _start(part.events.shape[1], steps, rng)
        first = min(start, REACH)
        stretch = _around(part, start - first, start + steps + 32)
        return transposed(stretch, example.shift(rng)), first, _NO_STYLES


Bits = Callable[[Sequence[Piece]], float]


def _bits_per_note(bits: Bits, pieces: Sequence[Piece]) -> float:
    return bits(pieces) / sum(piece.notes for piece in pieces)


def _train(course: Course, minutes: float, seed: int, name: str) -> None:
    course.batch(np.random.default_rng(0))  # to compile
    course.validate(course.network.eval())
    course = replace(course, recipe=replace(course.recipe, checks=6))
    lesson = Lesson((), minutes=minutes, seed=seed, device="cpu")
    with patch.object(engine, "time", SimpleNamespace(monotonic=time.process_time)):
        outcome = engine.train(course, lesson, lambda outcome: outcome)
    load_weights(course.network.eval(), outcome.weights)
    size = sum(weight.numel() for weight in course.network.parameters())
    steps, seconds = outcome.figures["steps"], outcome.figures["seconds"]
    print(f"{name}: {size:,} weights, {steps:,} steps in {seconds:.0f} s", flush=True)


def train_theme(examples: Examples, checked: list[Piece], minutes: float, seed: int) -> Bits:
    def bits(pieces: Sequence[Piece]) -> float:
        found = event_bits(course.network, [part for piece in pieces for part in piece.parts])
        return float(sum(part[:, : CHOICE.hand].sum() for part in found))

    def validate(_: torch.nn.Module) -> float:
        return _bits_per_note(bits, checked)

    course = course_of(PRESETS["small"], {}, examples, validate, seed=seed, device="cpu")
    _train(course, minutes, seed, "Theme network")
    return bits


def train_gpt(
    trial: Trial, examples: Examples, checked: list[Piece], minutes: float, seed: int
) -> Bits:
    def draw(rng: np.random.Generator) -> Piece:
        return examples.examples[int(examples.ends[:-1].searchsorted(rng.random()))]

    rng = np.random.default_rng(seed)
    drawn = [draw(rng) for _ in range(min(3 * len(examples.examples), 600))]
    vocabulary = Vocabulary([(piece.song, piece.shift(rng)) for piece in drawn], trial.merges)
    sizes = {id(piece): len(vocabulary.rows(piece.song)) for piece in examples.examples}

    def window(rng: np.random.Generator) -> np.ndarray:
        """Where a piece ends early, the opening of another follows."""
        stretches: list[np.ndarray] = []
        while (room := trial.context + 1 - sum(map(len, stretches))) > 0:
            piece = draw(rng)
            bars = len(piece.song.bars)
            first = 0 if stretches else _start(bars, bars * room / sizes[id(piece)], rng)
            stretches.append(vocabulary.rows(piece.song, first, room, piece.shift(rng))[:room])
        return np.vstack(stretches)

    def bits(pieces: Sequence[Piece]) -> float:
        return sum(network.bits(vocabulary.rows(piece.song), trial.context) for piece in pieces)

    torch.manual_seed(seed)
    network = GPT(vocabulary.opening + 1, trial.width, trial.layers, trial.dropout)
    recipe = Recipe(
        "muon", trial.learning_rate, 0.05, batches_per_step=2, averaging=0.998, patience_share=None
    )
    course = Course(
        network,
        lambda rng: {"rows": np.stack([window(rng) for _ in range(trial.windows)])},
        plain_gpt.loss,
        lambda _: _bits_per_note(bits, checked),
        recipe,
    )
    _train(course, minutes, seed, f"GPT, {trial}")
    return bits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--trial-minutes", type=float, default=4)
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    parser.add_argument("--most-trained", type=int, default=4000, help="files of each kind")
    parser.add_argument("--most-scored", type=int, default=40, help="files of each kind")
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    torch.set_num_threads(1)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    train, valid = read("train", asked.most_trained), read("valid", asked.most_scored)
    # Each kind is drawn as often as any other, and within it a longer piece more often.
    sizes = [np.array([piece.notes for piece in kind]) ** 0.8 for kind in train.values()]
    shares = np.concatenate([size / size.sum() for size in sizes])
    examples = BareExamples([piece for kind in train.values() for piece in kind], shares)
    checked = []
    for kind in valid.values():
        shortest = sorted(kind, key=lambda piece: piece.notes)
        checked += shortest[
            : 1 + np.cumsum([p.notes for p in shortest]).searchsorted(CHECKED_NOTES)
        ]

    def tried(trial: Trial) -> float:
        bits = train_gpt(trial, examples, checked, asked.trial_minutes, asked.seed)
        mean = float(np.mean([_bits_per_note(bits, kind) for kind in valid.values()]))
        print(f"  {mean:.3f} bits per note on valid, as the mean of the kinds", flush=True)
        return mean

    trial = min(TRIALS, key=tried) if asked.trial_minutes else TRIALS[0]
    theirs = train_gpt(trial, examples, checked, asked.minutes, asked.seed)
    ours = train_theme(examples, checked, asked.minutes, asked.seed)
    scored = valid if asked.split == "valid" else read("test", asked.most_scored)
    print(f"{f'Bits per note, {asked.split}':24}{'theme':>8}{'GPT':>8}{'ratio':>8}")
    for kind, pieces in scored.items():
        theme, gpt = (_bits_per_note(bits, pieces) for bits in (ours, theirs))
        print(f"{kind:24}{theme:8.3f}{gpt:8.3f}{theme / gpt:8.2f}", flush=True)


if __name__ == "__main__":
    main()

"""The baseline of `baseline_gpt`: MidiTok's REMI tokens, byte-pair encoding and a small GPT.

The GPT has pre-norm blocks, rotary positions and normalised queries and keys. What it is told, and
never pays for, is added to each token's embedding: the meter of its bar and of the next, and the
family of each part's instrument. So it loses none of that when a piece outruns its context.
"""

import json
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer, models, trainers
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.common import WORK
from ritornello.models.theme.encoding.events import sounding_events
from ritornello.models.theme.encoding.grid import SIXTEENTH, SLOTS_PER_QUARTER
from ritornello.models.theme.encoding.tables import BAR, DRUMS, EVENT, SETTING, Stream
from ritornello.models.training.chance import Dropout
from ritornello.music.instruments import FAMILIES
from ritornello.music.notes import KEY_COUNT, LOWEST_KEY, Ints

MOST_PARTS, MOST_SIXTEENTHS, HEAD_WIDTH = 16, 64, 32
_METERS = (MOST_SIXTEENTHS + 1) * 13  # by the sixteenths in a bar and in a beat
_FACTS = 2 * _METERS + MOST_PARTS * len(FAMILIES)
_KEYBOARD = LOWEST_KEY, LOWEST_KEY + KEY_COUNT - 1
_LETTERS = 0x4E00  # where a long run of plain letters begins, one to stand for each token

_MIDITOK_PYTHON = WORK / "miditok" / "bin" / "python"


@cache
def _miditok() -> subprocess.Popen[str]:
    if not _MIDITOK_PYTHON.is_file():
        raise SystemExit(f"There is no {_MIDITOK_PYTHON}. benchmarks/remi.py says how to make it.")
    command = [_MIDITOK_PYTHON, "-P", Path(__file__).with_name("remi.py")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _ask(*question: object) -> list:
    print(json.dumps(question), file=_miditok().stdin, flush=True)
    return json.loads(_miditok().stdout.readline())


_TOKENS = _ask(_KEYBOARD, SIXTEENTH, MOST_PARTS, MOST_SIXTEENTHS)
_IS_PITCH = np.array([name.startswith("Pitch_") for name in _TOKENS])


class Song(NamedTuple):
    bars: list[Ints]  # each one's tokens, and then those of the bar line that closes the last
    facts: Ints  # [bar, fact]

    @classmethod
    def of(cls, parts: Sequence[Stream], bar_count: int) -> Song:
        table = parts[0].bars[: bar_count + 2]
        lines = table[:bar_count, [BAR.line, BAR.length]] // [1, SIXTEENTH]
        ids = np.array(_ask(SLOTS_PER_QUARTER, lines.tolist(), list(map(_track, parts))))
        bars = np.split(ids, np.flatnonzero(ids == _TOKENS.index("Bar_None"))[1:])
        bars += [ids[:1]] * (bar_count + 1 - len(bars))
        meters = table[:, BAR.length] // SIXTEENTH * 13 + (table[:, BAR.beat] // SIXTEENTH).clip(
            0, 12
        )
        facts = np.full((len(bars), 2 + MOST_PARTS), _FACTS)
        facts[:, 0], facts[:, 1] = meters[:-1], meters[1:] + _METERS
        for n, part in enumerate(parts):
            facts[:, 2 + n] = 2 * _METERS + n * len(FAMILIES) + part.setting[SETTING.family]
        return cls(bars, facts)


def _track(part: Stream) -> tuple[bool, list[list[int]]]:
    notes = sounding_events(part.events)[[EVENT.time, EVENT.length, EVENT.key]].T
    return bool(part.setting[SETTING.role] == DRUMS), np.add(notes, [0, 0, LOWEST_KEY]).tolist()


def _spelled(bars: Sequence[Ints], semitones: int) -> list[str]:
    moved = (ids + semitones * _IS_PITCH[ids] + _LETTERS for ids in bars)
    return [letters.astype("<u4").tobytes().decode("utf-32-le") for letters in moved]


class Vocabulary:
    """REMI's tokens, and `merges` more for their commonest runs within a bar, as in MidiTok."""

    def __init__(self, songs: Sequence[tuple[Song, int]], merges: int) -> None:
        """`songs` come with the semitones to move them by."""
        alphabet = [chr(_LETTERS + n) for n in range(len(_TOKENS))]
        self.encoder = Tokenizer(models.BPE())
        self.encoder.train_from_iterator(
            (_spelled(song.bars, semitones) for song, semitones in songs),
            trainers.BpeTrainer(
                vocab_size=len(alphabet) + merges, initial_alphabet=alphabet, show_progress=False
            ),
        )
        self.opening = self.encoder.get_vocab_size()

    def rows(self, song: Song, first: int = 0, most: float = np.inf, semitones: int = 0) -> Ints:
        """A token and its facts to a row, from the bar `first` until there are over `most`."""
        ids, bars = [self.opening] * (first == 0), [0] * (first == 0)
        for bar in range(first, len(song.bars)):
            word = _spelled([song.bars[bar]], semitones)[0]
            tokens = [token.id for token in self.encoder.model.tokenize(word)]
            ids += tokens
            bars += [bar] * len(tokens)
            if len(ids) > most:
                break
        return np.column_stack([ids, song.facts[bars]])


class Block(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.attend, self.heard = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.drop = Dropout(dropout)
        nn.init.zeros_(self.heard.weight)
        nn.init.zeros_(self.down.weight)

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        heads = self.attend(_norm(x)).unflatten(-1, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        a, b = _norm(heads[:2]).chunk(2, -1)
        query, key = torch.cat([a * cos - b * sin, a * sin + b * cos], -1)
        heard = functional.scaled_dot_product_attention(query, key, heads[2], is_causal=True)
        x = x + self.drop(self.heard(heard.transpose(1, 2).flatten(2)))
        return x + self.drop(self.down(functional.gelu(self.up(_norm(x)))))


class GPT(nn.Module):
    def __init__(self, tokens: int, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.tokens = nn.Embedding(tokens, width)
        self.facts = nn.EmbeddingBag(_FACTS + 1, width, mode="sum", padding_idx=_FACTS)
        self.blocks = nn.ModuleList(Block(width, dropout) for _ in range(layers))
        self.out = nn.Linear(width, tokens)
        nn.init.normal_(self.tokens.weight, std=0.1)
        nn.init.zeros_(self.facts.weight)
        nn.init.zeros_(self.out.weight)

    def forward(self, rows: Tensor) -> Tensor:
        """The nats of each token but the first [window, place], from `Vocabulary.rows`."""
        x = self.tokens(rows[:, :-1, 0])
        x = x + self.facts(rows[:, :-1, 1:].flatten(0, 1)).view(x.shape)
        angles = torch.outer(torch.arange(x.shape[1]), torch.logspace(0, -3.5, HEAD_WIDTH // 2))
        for block in self.blocks:
            x = block(x, angles.cos(), angles.sin())
        logits, wanted = self.out(_norm(x)).flatten(0, 1).float(), rows[:, 1:, 0].flatten()
        return functional.cross_entropy(logits, wanted, reduction="none").view(x.shape[:2])

    @torch.no_grad()
    def bits(self, rows: Ints, context: int) -> float:
        """Of a whole piece, in windows that overlap, so that each token has most of a context."""
        nats, done = 0.0, 1
        while done < len(rows):
            stop = min(max(done + context // 4, context + 1), len(rows))
            window = torch.from_numpy(rows[max(stop - context - 1, 0) : stop])
            nats, done = nats + self(window[None])[0, done - stop :].sum().item(), stop
        return nats / np.log(2)


def loss(network: GPT, batch: dict[str, Tensor]) -> Tensor:
    return network(batch["rows"]).mean()


def _norm(x: Tensor) -> Tensor:
    return functional.rms_norm(x, x.shape[-1:], eps=1e-6)

"""The baseline of `baseline_gpt`: MidiTok's REMI tokens, byte-pair encoding and a small GPT.

The GPT has pre-norm blocks, rotary positions and normalised queries and keys. What it is told, and
never pays for, is added to each token's embedding: the meter of its bar and of the next, and the
family of each part's instrument. So it loses none of that when a piece outruns its context.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import symusic
import torch
from miditok import REMI, TokenizerConfig
from tokenizers import Tokenizer, models, trainers
from torch import Tensor, nn
from torch.nn import functional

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

# MidiTok counts in beats of the meter. With every meter in sixteenths, these are exactly the
# theme model's places and lengths. A part's number stands in the place of its program.
_REMI = REMI(
    TokenizerConfig(
        pitch_range=_KEYBOARD,
        drums_pitch_range=_KEYBOARD,
        beat_res={(0, 16): SIXTEENTH, (16, 32): 1},
        use_velocities=False,
        use_programs=True,
        programs=list(range(-1, MOST_PARTS)),
        use_note_duration_programs=list(range(MOST_PARTS)),
        use_time_signatures=True,
        time_signature_range={4: [4], 16: (1, MOST_SIXTEENTHS)},  # it insists on 4/4
    )
)
_IS_PITCH = np.array([name.startswith("Pitch_") for name in _REMI.vocab])


class Song(NamedTuple):
    bars: list[Ints]  # each one's tokens, and then those of the bar line that closes the last
    facts: Ints  # [bar, fact]

    @classmethod
    def of(cls, parts: Sequence[Stream], bar_count: int) -> Song:
        table = parts[0].bars[: bar_count + 2]
        score = symusic.Score(SLOTS_PER_QUARTER)
        for line, length in table[:bar_count, [BAR.line, BAR.length]].tolist():
            score.time_signatures.append(symusic.TimeSignature(line, length // SIXTEENTH, 16))
        for number, part in enumerate(parts):
            track = symusic.Track(program=number, is_drum=bool(part.setting[SETTING.role] == DRUMS))
            notes = sounding_events(part.events)[[EVENT.time, EVENT.length, EVENT.key]].T.tolist()
            track.notes = [symusic.Note(at, held, key + LOWEST_KEY, 64) for at, held, key in notes]
            score.tracks.append(track)
        # Its preprocessing would only quantise, and the notes are on its grid already.
        tokens = _REMI.encode(score, no_preprocess_score=True).tokens
        _check(score, tokens)
        ids = np.array([_REMI.vocab[t] for t in tokens if not t.startswith("TimeSig")])
        bars = np.split(ids, np.flatnonzero(ids == _REMI.vocab["Bar_None"])[1:])
        bars += [ids[:1]] * (bar_count + 1 - len(bars))
        meters = table[:, BAR.length] // SIXTEENTH * 13 + (table[:, BAR.beat] // SIXTEENTH).clip(
            0, 12
        )
        facts = np.full((len(bars), 2 + MOST_PARTS), _FACTS)
        facts[:, 0], facts[:, 1] = meters[:-1], meters[1:] + _METERS
        for n, part in enumerate(parts):
            facts[:, 2 + n] = 2 * _METERS + n * len(FAMILIES) + part.setting[SETTING.family]
        return cls(bars, facts)


def _check(score: symusic.Score, tokens: list[str]) -> None:
    def notes_of(music: symusic.Score) -> list[tuple[int, ...]]:
        return sorted(
            (-1, n.time, n.pitch) if t.is_drum else (t.program, n.time, n.pitch, n.duration)
            for t in music.tracks
            for n in t.notes
        )

    if notes_of(_REMI.decode(tokens).resample(score.ticks_per_quarter)) != notes_of(score):
        raise SystemExit("The baseline's tokens do not give back the notes.")


def _spelled(bars: Sequence[Ints], semitones: int) -> list[str]:
    moved = (ids + semitones * _IS_PITCH[ids] + _LETTERS for ids in bars)
    return [letters.astype("<u4").tobytes().decode("utf-32-le") for letters in moved]


class Vocabulary:
    """REMI's tokens, and `merges` more for their commonest runs within a bar, as in MidiTok."""

    def __init__(self, songs: Sequence[tuple[Song, int]], merges: int) -> None:
        """`songs` come with the semitones to move them by."""
        alphabet = [chr(_LETTERS + n) for n in range(len(_REMI.vocab))]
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

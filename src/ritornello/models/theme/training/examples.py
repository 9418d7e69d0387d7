"""Training examples: stretches of real parts, each set as one of the jobs that the model does."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from ritornello.models.storage import Arrays
from ritornello.models.theme.encoding.events import bar_of, bare_stream, with_rests
from ritornello.models.theme.encoding.grid import Bytes, Table
from ritornello.models.theme.encoding.streams import (
    after_exemplar,
    excerpt,
    listening,
    room_to_transpose,
    transposed,
)
from ritornello.models.theme.encoding.tables import (
    BAR,
    CLOSED,
    DRUMS,
    EVENT,
    OTHER,
    PHRASE,
    SETTING,
    SOLO,
    TUNE,
    WRITING_ORDER,
    Stream,
)
from ritornello.models.theme.features.inputs import empty_inputs, inputs_of
from ritornello.models.theme.features.memory import REACH, RING, fresh_memory
from ritornello.models.theme.features.steps import skim, walk
from ritornello.models.theme.network.answers import CHOICE, answers_of, has_hands, with_given
from ritornello.models.theme.plan.study import Study
from ritornello.models.theme.training.masking import with_hidden
from ritornello.music.grid import for_scoring
from ritornello.music.notes import Floats, Ints
from ritornello.music.piece import Piece

BARE_SHARES = (0.06, 0.35)  # shown as bits per note sees it: any piece, and a solo
WHOLE_SOLO_SHARE = 0.4  # a solo is one part, not a tune and what goes under it
IN_ORDER_SHARE = 0.7  # the part hears those that are written before it, not any at all
EXEMPLAR_SHARE, STRANGER_SHARE = 0.25, 0.3  # and of exemplars, those from another piece
GAP_SHARE = 0.12  # the bars that follow are given
EXEMPLAR_NOTES = 64
_SHORTEST_FILLER = 24  # steps
_WRITING_RANK = np.argsort(WRITING_ORDER)


class Example:
    """One piece in each of its forms, encoded when first needed."""

    def __init__(self, piece: Piece, styles: Bytes) -> None:
        self.piece, self.styles = piece, styles

    @cached_property
    def bare(self) -> Stream:
        return bare_stream(for_scoring(self.piece))

    @cached_property
    def study(self) -> Study:
        return Study.of(self.piece)


class Examples:
    """Pieces to draw from by their `shares`."""

    def __init__(self, examples: Sequence[Example], shares: Floats) -> None:
        self.examples, self.ends = examples, np.cumsum(shares) / np.sum(shares)
        self.of_style: dict[bytes, list[Example]] = {}
        for example in examples:
            self.of_style.setdefault(example.styles.tobytes(), []).append(example)

    def batch(self, windows: int, steps: int, rng: np.random.Generator) -> Arrays:
        """Stretches of `steps` events. Where a part ends early, the opening of another follows."""
        inputs = empty_inputs(windows, steps)
        answers = np.full((windows, steps, len(CHOICE)), -1)
        styles = np.zeros((windows, steps, len(self.examples[0].styles)), np.uint8)
        for n in range(windows):
            used = 0
            while not used or steps - used >= _SHORTEST_FILLER:
                example = self.examples[int(self.ends[:-1].searchsorted(rng.random()))]
                stream, first, style = self._task(example, steps - used, bool(used), rng)
                stop = min(first + steps - used, stream.events.shape[1])
                rows, memory = slice(used, used + stop - first), fresh_memory(stream)
                skim(memory, first)
                walk(memory, first, stop, inputs_of(inputs, (n, rows)))
                answers[n, rows], styles[n, rows] = answers_of(stream)[first:stop], style
                used = rows.stop
        return inputs._asdict() | {"answers": answers, "style": styles}

    def _task(
        self, example: Example, steps: int, from_start: bool, rng: np.random.Generator
    ) -> tuple[Stream, int, Bytes]:
        """A stream, the event at which to begin, and the styles that are told."""
        is_solo = bool(example.study.split) and len(example.study.parts) == 1
        is_bare = rng.random() < BARE_SHARES[is_solo] and example.bare.events.shape[1] > 1
        stream = example.bare if is_bare else _one_part(example.study, rng)
        latest = max(stream.events.shape[1] - steps, 0)
        # Openings and endings are few, so they are drawn more than their share.
        start = min(max(int(rng.integers(-steps // 3, latest + steps // 3 + 1)), 0), latest)
        exemplar = None
        if not is_bare and rng.random() < EXEMPLAR_SHARE:
            bar = _opening(stream, start * (rng.random() < 0.5), rng)
            rest = excerpt(stream, bar, len(stream.bars) - 2)
            if exemplar := self._exemplar(example, stream, rest, rng):
                stream = _widened(after_exemplar(exemplar, rest))
        start *= not (from_start or exemplar)
        first = min(start, REACH)
        stream = _randomly_transposed(_around(stream, start - first, start + steps + 32), rng)
        if is_bare:
            return stream, first, np.zeros_like(example.styles)
        stream = with_hidden(stream, rng, has_exemplar=bool(exemplar))
        if not exemplar and rng.random() < GAP_SHARE:
            stream = _with_gaps(stream, first, rng)
        told = rng.random(len(example.styles)) > (0.6 if exemplar else 0.2)
        return stream, first, example.styles * told

    def _exemplar(
        self, example: Example, part: Stream, rest: Stream, rng: np.random.Generator
    ) -> Stream | None:
        """A few bars of the part, or of its like in another piece, that `rest` does not repeat."""
        if rng.random() < STRANGER_SHARE:
            alike = self.of_style[example.styles.tobytes()]
            stranger = alike[rng.integers(len(alike))].study
            same = [SETTING.role, SETTING.is_line, SETTING.minor]
            for other in (*stranger.parts, *stranger.split):
                shift = (part.setting[SETTING.tonic] - other.setting[SETTING.tonic] + 6) % 12 - 6
                down, up = room_to_transpose(other)
                if (other.setting[same] == part.setting[same]).all() and down <= shift <= up:
                    part = transposed(other, shift)
                    break
        bar = _opening(part, int(rng.integers(part.events.shape[1])), rng)
        for size in (4, 2, 1):
            exemplar = excerpt(part, bar, min(bar + size, len(part.bars) - 2))
            if exemplar.events.shape[1] <= EXEMPLAR_NOTES:
                break
        fits = (exemplar.bars[:-2, BAR.length] == rest.bars[0, BAR.length]).all()
        if not (fits and 4 <= exemplar.events.shape[1] <= EXEMPLAR_NOTES and rest.events.size):
            return None
        leads = part.setting[SETTING.role] in (SOLO, TUNE)
        return None if leads and _is_quoted(exemplar, rest) else exemplar


def _one_part(study: Study, rng: np.random.Generator) -> Stream:
    """A part that hears some of the others."""
    parts = study.parts
    if study.split and rng.random() > WHOLE_SOLO_SHARE:
        parts = [*study.split, *parts[1:]]
    roles = np.array([part.setting[SETTING.role] for part in parts])
    weights = np.sqrt([part.events.shape[1] for part in parts]) * np.where(roles == DRUMS, 0.7, 1)
    weights[0] = max(weights[0], weights.sum() / 5)
    own = rng.choice(len(parts), p=weights / weights.sum())
    rank = _WRITING_RANK[roles] + rng.random(len(parts))
    heard = rank < rank[own] if rng.random() < IN_ORDER_SHARE else rng.random(len(parts)) < 0.8
    heard[own] = False
    return listening(parts[own], [parts[n] for n in np.argsort(rank) if heard[n]])


def _opening(stream: Stream, event: int, rng: np.random.Generator) -> int:
    """The bar of the phrase that holds this event: that of its upbeat, or else the next."""
    time = stream.events[EVENT.time, event]
    start = stream.phrases[np.searchsorted(stream.phrases[:, PHRASE.start], time, "right") - 1, 0]
    lines = stream.bars[:-2, BAR.line]
    if start < 0:
        return int(np.searchsorted(lines, time, side="right") - 1)
    side: Literal["left", "right"] = "right" if event == 0 or rng.random() < 0.3 else "left"
    return int(min(np.searchsorted(lines, start, side) - (side == "right"), len(lines) - 1))


def _is_quoted(exemplar: Stream, rest: Stream) -> bool:
    def triples(events: Table) -> Ints:
        codes = events[EVENT.key, 1:].astype(np.int64) * 64 + np.diff(events[EVENT.time]) % 64
        packed: Ints = (codes[:-2] << 32) + (codes[1:-1] << 16) + codes[2:]
        return packed

    return bool(np.isin(triples(exemplar.events), triples(rest.events[:, :160])).mean() > 0.5)


def _widened(stream: Stream) -> Stream:
    """A stream that was joined from two, with its rests, and a range that holds all its notes."""
    setting, keys = stream.setting.copy(), stream.events[EVENT.key]
    setting[[SETTING.low, SETTING.high]] = keys.min(), keys.max()
    events = with_rests(stream.events, stream.bars[-2, BAR.line])
    return stream._replace(events=events, setting=setting)


def _around(stream: Stream, first: int, stop: int) -> Stream:
    events, others = stream.events[:, first:stop], stream.others
    end = np.searchsorted(others[OTHER.time], events[EVENT.time, -1]) + RING
    return stream._replace(events=events, others=others[:, max(end - 3 * RING, 0) : end])


def _randomly_transposed(stream: Stream, rng: np.random.Generator) -> Stream:
    """Only a keyboard goes far: what suits any other instrument depends on the register."""
    far = stream.setting[SETTING.family] <= 0
    shift = rng.integers(-5, 7) if far else rng.integers(-3, 4)
    return transposed(
        stream, int(np.clip(shift * (rng.random() > 0.1), *room_to_transpose(stream)))
    )


def _with_gaps(stream: Stream, first: int, rng: np.random.Generator) -> Stream:
    """Set the task of `infill`: for the whole part, or for one hand."""
    given, bar = (
        stream.bars[:-2, BAR.given_hands],
        bar_of(stream.events[:, [first]], stream.bars)[0],
    )
    given[:] = rng.choice([0, 0, 1, 2]) * has_hands(stream.setting)
    for start in range(bar + int(rng.integers(2, 6)), len(given), int(rng.integers(5, 10))):
        given[start : start + int(rng.integers(1, 3))] = CLOSED
    return with_given(stream)

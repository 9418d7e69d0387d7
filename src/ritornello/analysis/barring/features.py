"""What the downbeat network is told of each step of a grid. Nothing here knows the bar lines."""

import numpy as np

from ritornello.music.instruments import PIANO
from ritornello.music.notes import Bools, Floats, Ints, Notes
from ritornello.music.parts.strand import Strand
from ritornello.music.parts.tune import tunefulness

_WINDOWS = (2, 4, 6, 8, 12, 16, 32)  # steps either side, over which harmony is compared
_LAGS = (6, 8, 12, 16, 18, 24, 32)  # steps after which a figure may come round again
_PERIODS = (6, 8, 12, 16, 18, 24, 32, 36, 48, 64, 72)  # steps in a bar or a few, in each meter
_RETURNS = (16, 24, 32, 48, 64, 96, 128)  # steps after which a progression may
_MAJOR_SCALE = np.array([3, 0, 2, 0, 2.5, 1.5, 0, 3, 0, 2.5, 0, 1.5])
_SCALES = np.stack([np.roll(_MAJOR_SCALE, tonic) for tonic in range(12)])
_KIT = np.full(128, 4)  # kick, snare, hi-hat or ride, crash, anything else
_KIT[[35, 36]], _KIT[37:41], _KIT[[42, 44, 46, 51, 53, 59]], _KIT[[49, 52, 55, 57]] = range(4)
_LONGEST = 32  # steps for which a note counts as sounding
_NO_NOTE = 128


def describe(notes: Notes, drums: Notes, origin: float, step: float, count: int) -> Floats:
    """[count, features] for steps of `step` quarters from `origin`, where the music begins."""
    exact = (notes.start - origin) / step
    inside = slice(0, int(np.searchsorted(exact, count - 0.5)))
    exact, pitch = exact[inside], notes.pitch[inside].astype(int)
    at = np.maximum(np.round(exact).astype(int), 0)
    length = np.clip(notes.length[inside] / step, 0.25, _LONGEST)
    held = np.minimum(np.ceil(length - 0.25).astype(int).clip(1), count - at)
    # One entry for each step that each note sounds through.
    note = np.repeat(np.arange(len(at)), held)
    sounds = at[note] + np.arange(len(note)) - (np.cumsum(held) - held)[note]

    def tally(steps: Ints, weights: Floats | None = None, each: int = 1) -> Floats:
        return np.bincount(steps, weights, count * each).astype(float, copy=False)

    def most(steps: Ints, values: Floats | Ints) -> Floats:
        found = np.zeros(count)
        np.maximum.at(found, steps, values.astype(float))
        return found

    struck = tally(at)
    any_struck = struck > 0
    top, bottom = most(sounds, pitch[note]), _NO_NOTE - most(sounds, _NO_NOTE - pitch[note])
    high, low = most(at, pitch), _NO_NOTE - most(at, _NO_NOTE - pitch)
    is_top, is_bass = pitch >= top[at], pitch <= bottom[at]
    tonic = (_SCALES @ np.bincount(pitch % 12, length, 12)).argmax()
    degree = (pitch - tonic) % 12

    def by_degree(steps: Ints, degrees: Ints, weights: Floats | None = None) -> Floats:
        return tally(steps * 12 + degrees, weights, 12).reshape(count, 12)

    def above_usual(values: Floats, span: int) -> Floats:
        usual = _running_mean(values * any_struck, span)
        share = _running_mean(any_struck.astype(float), span) + 1e-6
        above: Floats = (values - usual / share) * any_struck
        return above

    latest = np.maximum.accumulate(np.where(any_struck, np.arange(count), 0))
    leaps = [np.diff(line[latest], prepend=line[0]) for line in (high, low)]
    chroma = by_degree(sounds, degree[note])
    basses = by_degree(at, degree, is_bass * np.exp((bottom.min() - pitch) / 8))
    lead = notes.track[inside] == _tune_track(notes[inside])
    sung = np.unique(at[lead])
    gaps = np.diff(sung, prepend=-_LONGEST, append=count + _LONGEST).clip(max=_LONGEST)
    beaten = np.round((drums.start - origin) / step).astype(int).clip(0)
    kit = np.zeros((count, 5))
    kit[beaten[beaten < count], _KIT[drums.pitch[beaten < count]]] = 1
    places = np.arange(count)
    columns = [
        any_struck,
        np.log1p(struck),
        np.log1p(tally(sounds)),
        np.log1p(tally(np.minimum(at + held, count - 1))),
        tally(at, np.abs(exact - at) < 0.2) > 0,
        2 * tally(at, exact - at) / np.maximum(struck, 1),
        *(np.log1p(most(at, length * which)) for which in (1, is_top, is_bass, lead, ~lead)),
        tally(sounds, lead[note] * 1.0) > 0,
        *(np.log1p(most(sung, gap)) for gap in (gaps[:-1], gaps[1:])),
        np.tanh(above_usual(most(at, notes.velocity[inside]), 33) / 12),
        *(above_usual(line, span) / 8 for line in (high, low) for span in (9, 33)),
        *(np.tanh(leap / 4) for leap in leaps),
        *(any_struck & (leap == 0) for leap in leaps),
        *(np.exp(-places / span) for span in (2, 12)),
        *(np.exp((places - latest[-1]).clip(max=0) / span) for span in (2, 12)),
        *(_change(chroma, span) for span in _WINDOWS),
        *(_change(basses, span) for span in _WINDOWS[1::2]),
        *_returns(chroma),
        *(any_struck & (low == np.roll(low, lag)) for lag in _LAGS),
        *(any_struck ^ np.roll(any_struck, lag) for lag in _LAGS),
    ]
    lines = [by_degree(at, degree, which * 1.0).clip(max=1) for which in (is_top, is_bass)]
    echoes = [_echoes(line, any_struck) for line in (high, np.round(most(at, length)))]
    parts = [kit, chroma.clip(max=1), *lines, *echoes]
    return np.concatenate(
        [np.stack(columns, axis=1, dtype=np.float32), *parts], axis=1, dtype=np.float32
    )


def _tune_track(notes: Notes) -> int:
    tracks = np.unique(notes.track)
    if len(tracks) < 2:
        return int(tracks.sum())
    return int(
        tracks[tunefulness([Strand("", PIANO, notes[notes.track == n]) for n in tracks]).argmax()]
    )


def _returns(chroma: Floats) -> list[Floats]:
    """How like each step is to those some bars before, and after: a section's edge shows here."""
    unit = chroma / (np.linalg.norm(chroma, axis=1, keepdims=True) + 1e-3)
    columns = np.zeros((len(_RETURNS), 2, len(chroma)))
    for (before, after), lag in zip(columns, _RETURNS, strict=True):
        before[lag:] = after[:-lag] = np.einsum("sc,sc->s", unit[lag:], unit[:-lag])
    return list(columns.reshape(-1, len(chroma)))


def _running_mean(values: Floats, span: int) -> Floats:
    """Over an odd `span` of the last axis, mirrored at the ends."""
    edges = [(0, 0)] * (values.ndim - 1) + [(span // 2 + 1, span // 2)]
    total = np.pad(values, edges, "symmetric").cumsum(axis=-1)
    means: Floats = (total[..., span:] - total[..., :-span]) / span
    return means


def _echoes(line: Floats, struck: Bools) -> Floats:
    """How much better the line repeats after each period than after the rest, around each step."""
    same = np.stack([struck & (line == np.roll(line, lag)) for lag in _PERIODS], dtype=np.float32)
    shares = _running_mean(same, 193)
    echoes: Floats = (shares - shares.mean(axis=0)) / (shares.std(axis=0) + 0.02)
    return echoes.T


def _change(chroma: Floats, span: int) -> Floats:
    """How unlike the `span` steps before each step are to those from it on: 0 to 2."""
    total = np.zeros((len(chroma) + 2 * span + 1, 12), dtype=np.float32)
    total[span + 1 : -span] = chroma
    total = total.cumsum(axis=0)
    windows = total[span:] - total[:-span]
    size = np.sqrt(np.einsum("sc,sc->s", windows, windows)) + 1e-3
    before, after = slice(0, len(chroma)), slice(span, span + len(chroma))
    alike = np.einsum("sc,sc->s", windows[before], windows[after]) / size[before] / size[after]
    change: Floats = 2 - 2 * alike
    return change

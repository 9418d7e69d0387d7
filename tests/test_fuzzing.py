"""Damaged input gives a result or a `RitornelloError`, within a cap on memory and time.

`RITORNELLO_SOAK=20` makes twenty times as many trials.
"""

import os
import signal
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from midi_bytes import damage
from players import song
from studio_music import study
from test_families import TINY

import ritornello as rt
from ritornello.analysis.beat import on_beat
from ritornello.cli.options import parse_setting
from ritornello.midi import bytes_to_piece, piece_to_bytes
from ritornello.models.storage import Card, read_model, write_model
from ritornello.models.theme.plan.forms import parse_form
from ritornello.models.theme.styles import parse_blend
from ritornello.music.charts import parse_chart
from ritornello.music.instruments import parse_parts
from ritornello.options import DIFFICULTIES, NOTE_VALUES, TEXTURE_NAMES
from ritornello.render.score import piece_to_musicxml

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.filterwarnings("ignore::ritornello.RitornelloWarning")

SOAK = int(os.environ.get("RITORNELLO_SOAK", 1))
MOST_SECONDS, MOST_BYTES = 60, 2**30
ODD_VALUES = [None, True, -1, 0, 10**9, 10**30, 1e-9, float("nan"), "", "7/1", [], [10**6], {}]
LESSONS = {name: {"family": name, **lesson} for name, lesson in TINY.items()} | {
    "thesis": {"family": "esn", "preset": "thesis", "settings": {"units": 12, "washout": 20}}
}


@contextmanager
def capped(trial):
    """Let a refusal pass, and name the trial in any other failure."""

    def give_up(*_):
        raise TimeoutError

    limits, sizes = resource.getrlimit(resource.RLIMIT_AS), Path("/proc/self/statm")
    if sizes.exists():
        used = int(sizes.read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + MOST_BYTES, limits[1]))
    usual = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(MOST_SECONDS)
    try:
        with suppress(rt.RitornelloError):
            yield
    except Exception as error:
        error.add_note(f"Trial: {trial}")
        raise
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, usual)
        resource.setrlimit(resource.RLIMIT_AS, limits)


def test_damaged_midi_that_reads_can_be_engraved():
    rng, engraved = np.random.default_rng(0), 0
    for trial in range(25 * SOAK):
        with capped(trial):
            piece = on_beat(bytes_to_piece(damage(study(4), rng)))
            engraved += b"<note" in piece_to_musicxml(piece)
    assert engraved > 12 * SOAK


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (rt.Key.parse, "F# minor"),
        (rt.Meter.parse, "12/8"),
        (lambda text: parse_form(text, 32), "AA'B-A"),
        (lambda text: parse_blend(text, ["bach", "folk"]), "bach=0.7,folk=0.3"),
        (parse_setting, "time_sizes=64,64"),
        (parse_parts, "flute:C5-E6,viola,electric bass"),
        (parse_chart, "Time: 3/4\n|: Dm7 G7/B | F | % :| x3\n| N.C. |"),
    ],
)
def test_mistyped_options(parse, text):
    rng, parsed = np.random.default_rng(0), 0
    slips = [
        *" ,=/.-'#b0e\n\0\u00b2\u0663\u266d\ud800",
        "",
        "",
        "nan",
        "inf",
        "9" * 5000,
        "[" * 5000,
    ]
    for _ in range(200 * SOAK):
        letters = list(text)
        for at in rng.integers(len(text), size=rng.integers(3)):
            letters[at] = slips[rng.integers(len(slips))] + letters[at] * rng.integers(2)
        with capped(ascii("".join(letters))[:80]):
            parsed += parse("".join(letters)) is not None
    assert 0 < parsed < 200 * SOAK


def forge(card, arrays, rng):
    """A sound file with one odd value in its card or in an array, and which that is."""
    fields, arrays = asdict(card), dict(arrays)
    if rng.random() < 0.4:
        part = fields[rng.choice(["settings", "trained_on"])]
        name = rng.choice(list(part))
        part[name] = ODD_VALUES[rng.integers(len(ODD_VALUES))]
        return Card(**fields), arrays, f"{name} = {part[name]}"
    # Tables and indices can do more harm than weights.
    odds = np.array([1 if "weight" in name or "bias" in name else 10 for name in arrays])
    name = rng.choice(list(arrays), p=odds / odds.sum())
    array, way = arrays[name].copy(), rng.choice(["value", "value", "type", "empty", "flat"])
    if way == "value" and array.size:
        at, value = rng.integers(array.size), rng.choice([-1, 0, 100, 9e5, 2e9, -2e9])
        with np.errstate(all="ignore"):
            array.flat[at] = value.astype(array.dtype)
        way = f"[{at}] = {value}"
    elif way == "type":
        with np.errstate(all="ignore"):
            array = array.astype(way := rng.choice(["bool", "int8", "int64", "float16", "float64"]))
    else:
        array = array[:0] if way == "empty" and array.ndim else array.ravel()
    return card, arrays | {name: array}, f"{name} {way}"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", LESSONS)
def test_a_strangers_model(kind, tmp_path):
    path, rng, played = tmp_path / "model.safetensors", np.random.default_rng(0), 0
    model = rt.train(song(0), **LESSONS[kind] | ({"steps": 1} if "steps" in LESSONS[kind] else {}))
    model.compose(bars=1, seed=0)  # what this loads is not the file's doing
    model.save(path)
    sound = read_model(path)
    for _ in range(20 * SOAK):
        *forged, trial = forge(*sound, rng)
        write_model(path, *forged)
        with capped(trial):
            rt.write(rt.load(path).compose(bars=1, seed=0), tmp_path / "piece.mid")
            played += 1
    assert 0 < played < 20 * SOAK


WISHES = {
    "key": ["C", "F# minor", "Db", "D dorian", "E phrygian", "B locrian", "F lydian"],
    "meter": ["2/4", "3/4", "4/4", "6/8", "3/8", "5/4", "7/8", "2/2", "12/8", "1/4", "3/16"],
    "tempo": [20, 90, 400],
    "form": ["A", "AB", "ABA'", "binary", "verse-chorus"],
    "style": [
        "waltz",
        "invention",
        "ragtime",
        "hymn",
        "game",
        "jig",
        "nocturne",
        "debussy",
        "bach=1,rock=1",
    ],
    "parts": [
        *("choir", "band", "string-quartet", "brass-quintet", "guitar", "harp", "drums", "bass"),
        *("piano:C4-E4", "flute:C5-E5,guitar:E2-A2", "soprano,alto,tenor", "voice,piano,cello"),
    ],
    "chords": ["C", "C5 | N.C. | Bdim7 Esus4 | F#13/A", "I | IV V7", "Caug D/C Ebm9 G7alt"],
    "texture": TEXTURE_NAMES,
    "difficulty": DIFFICULTIES,
    "shortest": NOTE_VALUES,
    "temperature": [0.05, 3],
    "loop": [True],
}


def test_any_wishes_together_give_a_whole_piece_or_a_refusal():
    rng, model, written = np.random.default_rng(0), rt.load(), 0
    model.compose(bars=1, seed=0)
    for seed in range(30 * SOAK):
        names = rng.choice(list(WISHES), rng.integers(1, 6), replace=False).tolist()
        asked = {name: WISHES[name][rng.integers(len(WISHES[name]))] for name in names}
        bars = int(rng.choice([1, 2, 3, 4, 5, 8, 9]))
        with capped((seed, bars, asked)):
            piece = model.compose(bars=bars, seed=seed, **asked)
            notes = piece.notes + piece.drums
            assert len(notes) and (notes.length > 0).all() and notes.start[0] >= 0
            assert piece.bars.count <= bars and bytes_to_piece(piece_to_bytes(piece)).end
            written += 1
    assert written > 15 * SOAK

"""A saved model knows a copy of its music, and gives that music away to nobody."""

import contextlib
import zlib

import numpy as np
import pytest
from test_families import TINY
from test_format_1 import FROZEN, LEARNED

from ritornello.midi import piece_to_bytes
from ritornello.models import family_class
from ritornello.models.loading import load_model
from ritornello.models.options import Lesson
from ritornello.models.storage import read_model
from ritornello.music.copy_guard import CopyGuard, fingerprints
from ritornello.music.notes import LEFT, Notes
from ritornello.music.piece import Piece
from ritornello.music.streams import WINDOW, codes_to_tokens, notes_to_codes, window_hashes

STEPS, GAPS = (-4, -3, -2, -1, 1, 2, 3, 4), (0.5, 1)


def tune(seed, count=96, **columns):
    """Four bits a note, about as many as a real melody has."""
    rng = np.random.default_rng(seed)
    times = np.cumsum([0, *rng.choice(GAPS, count)])
    return Notes(78 + np.cumsum(rng.choice(STEPS, count)), times[:-1], times[1:], **columns)


def chords(seed, quarters=72, **columns):
    rng, start = np.random.default_rng(seed), np.repeat(np.arange(quarters), 2)
    pitch = np.repeat(rng.integers(24, 34, quarters), 2)
    pitch[1::2] += rng.integers(3, 10, quarters)
    return Notes(pitch, start, start + 1, **{"hand": LEFT} | columns)


def moved(notes, semitones):
    return notes.replace(pitch=notes.pitch + semitones)


SECRET = tune(0)
SONG = Piece(SECRET + chords(0), title="A private song")
GUARD = CopyGuard.of([SONG, *(Piece(tune(seed) + chords(seed)) for seed in range(1, 20))])


@pytest.fixture(scope="module", params=TINY)
def saved(request, tmp_path_factory):
    tiny = TINY[request.param]
    lesson = Lesson([SONG], **tiny | {"steps": 1 if "steps" in tiny else None})
    path = tmp_path_factory.mktemp("shared") / "model.safetensors"
    family_class(request.param).learn(lesson).save(path)
    return path


def test_a_saved_model_finds_its_tune_in_another_key_under_other_chords(saved):
    model = load_model(saved)
    passage = model.passages.longest(Piece(moved(SECRET[20:60], 3) + chords(50)))
    assert 40 <= passage.onsets <= 46
    assert str(passage).startswith("about 4") and str(passage).endswith("as in the training music")
    assert not model.passages.is_copied_in(tune(50) + chords(50))


def secrets_in(path, notes):
    """What can be read from the file's bytes and arrays, unpacked and taken in every stride."""
    contents, arrays = [path.read_bytes()], list(read_model(path)[1].values())
    for array in arrays:
        with contextlib.suppress(zlib.error):
            contents.append(zlib.decompress(array.tobytes()))
    arrays += [np.frombuffer(data, "u1")[lane::4] for data in contents for lane in range(4)]

    def low_bits(values):
        return (np.round(values.ravel().astype(float)) % 128).astype("u1").tobytes()

    rows = [low_bits(side) for array in arrays for side in (array, array.T)]
    bass = notes.pitch[np.unique(notes.start, return_index=True)[1]]
    lines = (notes.pitch, notes.pitch[notes.hand != LEFT], bass)
    runs = [low_bits(form[4:12]) for line in lines for form in (line, line - 21, np.diff(line))]
    return {
        "name": any(b"private" in data for data in contents),
        "notes": any(run in row for run in runs for row in rows),
    }


def test_neither_the_file_nor_a_composed_piece_holds_a_name_or_a_run_of_notes(saved):
    assert secrets_in(FROZEN / "esn.safetensors", LEARNED.notes) == {"name": True, "notes": True}
    assert secrets_in(saved, SONG.notes) == {"name": False, "notes": False}
    model = load_model(saved)
    assert b"private" not in piece_to_bytes(model.compose(bars=1, seed=0))


def search(is_known, depth, width=4000):
    """Continue the true opening in every way that the oracle allows, a note at a time."""
    truth = codes_to_tokens(notes_to_codes(SECRET)[0]).values[: WINDOW + depth]
    choices = np.array([int(24 * gap) << 7 | step % 128 for gap in GAPS for step in STEPS])
    paths, rng = truth[None, :WINDOW], np.random.default_rng(0)
    for _ in range(depth):
        paths = np.column_stack([paths.repeat(len(choices), 0), np.tile(choices, len(paths))])
        paths = rng.permutation(paths[is_known(window_hashes(paths[:, -WINDOW:])[:, 0])])[:width]
    return (paths == truth)[:, WINDOW:]


def test_the_guard_cannot_be_questioned_into_giving_up_the_tune(saved):
    """The attacker knows the opening, and the very rules by which the tune was made."""
    stored = fingerprints(SONG.notes)
    assert search(lambda hashes: np.isin(hashes, stored), 40).tolist() == [[True] * 40]

    guard = load_model(saved).passages
    is_right = search(lambda hashes: guard.holds(hashes)[0], 3)
    assert is_right.all(axis=1).sum() == 1 and len(is_right) > 200
    is_right = search(lambda hashes: guard.holds(hashes)[0], 16)
    assert len(is_right) == 4000 and is_right.mean() < 0.15 and not is_right[:, :8].all(1).any()


def test_a_table_is_fooled_by_half_of_all_windows_and_a_second_one_tells_no_more():
    strangers = np.random.default_rng(0).integers(0, 2**64, 20_000, dtype=np.uint64)
    for guard in (GUARD, CopyGuard.of([SONG]), CopyGuard.of([SONG] * 5)):
        assert 0.45 < guard.holds(strangers)[0].mean() < 0.51
    assert len((GUARD + GUARD).tables) == 1


def test_a_line_is_found_in_any_part_and_beneath_other_parts():
    band = tune(60, track=0) + moved(SECRET[10:45], -30).replace(track=1) + chords(60, track=2)
    first, last = GUARD.longest(Piece(band)).span
    assert (first, last) == pytest.approx(SECRET.start[[10, 44]], abs=4)
    assert GUARD.is_copied_in(band, since=SECRET.start[44])
    assert not GUARD.is_copied_in(band, since=SECRET.start[52])


def test_a_tune_is_found_over_notes_that_its_own_hand_plays_between():
    between = Notes(40, SECRET.start + 0.25, SECRET.start + 0.5)
    assert GUARD.longest(Piece(SECRET + between)).onsets >= len(SECRET) - 2


def test_sixteen_chords_are_enough_and_new_music_seldom_raises_an_alarm():
    hymn = chords(99)
    assert all(CopyGuard.of([Piece(hymn)]).is_copied_in(hymn[n : n + 32]) for n in (0, 40, 80))
    alarms = [GUARD.is_copied_in(tune(seed, 44) + chords(seed, 32)) for seed in range(100, 400)]
    assert sum(alarms) <= 6


@pytest.mark.parametrize(
    "steps", [[0], [2, 2, 1, 2, 2, 2, 1], [7, -3, 3, -7]], ids=["repeated", "scale", "Alberti"]
)
def test_figures_that_all_music_has_are_no_copies(steps):
    start = np.arange(50) / 4
    figure = Notes(22 + np.resize(steps, 50).cumsum(), start, start + 0.25)
    assert not CopyGuard.of([Piece(figure + tune(1).shifted(13))]).is_copied_in(figure)


def test_guards_add_up_and_survive_their_arrays():
    both = CopyGuard.from_arrays((GUARD + CopyGuard.of([Piece(tune(70))])).to_arrays())
    assert both.is_copied_in(SECRET) and both.is_copied_in(tune(70))
    empty = CopyGuard.from_arrays(CopyGuard.of([Piece(Notes()), Piece(SECRET[:5])]).to_arrays())
    assert not empty and not empty.is_copied_in(SECRET) and not both.is_copied_in(Notes())
    for sizes in ([1], [len(GUARD.tables[0]), 0], [[len(GUARD.tables[0])]]):
        with pytest.raises(ValueError):
            CopyGuard.from_arrays(GUARD.to_arrays() | {"copy_guard.sizes": np.array(sizes)})


def test_the_fingerprints_are_those_that_saved_guards_were_made_from():
    start = np.array([0, 0, 1, 1.5, 2, 3, 3, 4, 5.5, 6, 7, 8])
    notes = Notes([48, 60, 62, 64, 65, 43, 67, 69, 71, 72, 67, 64], start, start + 0.5)
    assert (fingerprints(notes) >> 32).tolist() == [2707870203, 3565145821]

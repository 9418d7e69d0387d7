"""What the bundled model promises of every piece, whatever the seed."""

from dataclasses import replace

import numpy as np
import pytest

import ritornello as rt
from ritornello.models.options import Lesson
from ritornello.models.theme.encoding.tables import HIDDEN
from ritornello.models.theme.plan.casting import draw_source
from ritornello.models.theme.plan.forms import draw_form, parse_form
from ritornello.models.theme.plan.library import ROW, TRAIT
from ritornello.models.theme.styles import parse_blend
from ritornello.music import measures
from ritornello.music.copy_guard import CopyGuard
from ritornello.music.grid import one_per_key
from ritornello.music.instruments import parse_parts
from ritornello.music.tracks import Track
from ritornello.options import TEXTURE_NAMES


@pytest.fixture(scope="module")
def model():
    return rt.load()


@pytest.mark.parametrize(
    ("form", "bars", "expected"),
    [
        ("AABA", 32, "A8 A8 B8 A8"),
        ("a b a'", 32, "A8 B16 A'8"),
        ("AABB", 22, "A4 A4 B4 B4 Coda6"),
        ("ABA", 7, "A2 B2 A3"),
        ("Binary", 32, "A8 A8 B8 B8"),
        ("verse chorus", 32, "Verse8 Chorus8 Verse8 Chorus8"),
        ("VCVC", 16, "V4 C4 V4 C4"),
        ("blues", 24, "A12 A'12"),
    ],
)
def test_a_form_shares_out_the_bars(form, bars, expected):
    assert " ".join(f"{part.label}{part.bars}" for part in parse_form(form, bars)) == expected


def test_every_length_gets_a_form_that_fills_it_and_returns():
    for bars in [*range(1, 130), 500, 2000]:
        parts = draw_form(bars, np.random.default_rng(bars))
        assert sum(part.bars for part in parts) == bars
        assert parts[0].theme == parts[-1].theme and (bars < 12 or len(parts) >= 3)


def test_a_blend_is_read_as_shares():
    assert parse_blend("Bach=3, rag time", ["x", "rag-time", "bach"]).tolist() == [0, 0.25, 0.75]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"style": "techno"}, "Choose from .*mozart"),
        ({"style": "bach=-1"}, "bach=0.7"),
        ({"form": "ABACABA", "bars": 8}, "at least 14 bars"),
        ({"form": "sonata!"}, "like AABA"),
        ({"form": "sonata"}, "rondo"),
        ({"form": "RAG"}, "rondo"),
        ({"form": "blues", "bars": 16}, "Ask for 24 bars"),
        ({"parts": "violn"}, "nearest names are: violin"),
        ({"parts": "violin", "texture": "stride"}, "plays chords"),
        ({"chords": "C | H7"}, "bar 2"),
        ({"chords": "C | G | Am | F", "bars": 3}, "last 4 bars"),
        ({"key": "H minor"}, "G minor"),
        ({"meter": "4/3"}, "6/8"),
    ],
)
def test_an_impossible_wish_is_told_what_would_work(model, options, message):
    with pytest.raises(rt.RitornelloError, match=message):
        model.compose(**options)


@pytest.mark.parametrize(
    ("bars", "meter", "key"),
    [(1, "4/4", "C"), (2, "3/16", "F# minor"), (8, "7/8", "Eb"), (13, "6/8", "G minor")],
)
def test_a_piece_closes_on_its_tonic_at_the_bar_asked_for(model, bars, meter, key):
    for piece in model.compose_many(3, bars=bars, meter=meter, key=key, tempo=90, seed=0):
        assert piece.bars.count == bars and piece.end == pytest.approx(piece.bars.lines[-1])
        assert measures.ends_on_tonic(piece, rt.Key.parse(key))
        assert one_per_key(piece.notes) == piece.notes
        assert piece.tempos[0].bpm == 90 and (bars < 8 or piece.tempos[-1].bpm < 80)


def test_minor_plans_are_drawn_as_often_as_their_weight(model):
    library = model.library
    is_minor = library.traits[:, TRAIT.mode] == 1
    weights = np.where(is_minor, 0.5 / is_minor.sum(), 0.5 / (~is_minor).sum())
    drawn = [draw_source(library, weights, 8, seed) for seed in range(300)]
    assert is_minor[drawn].mean() == pytest.approx(0.5, abs=0.09)


@pytest.mark.parametrize(("tempo", "step"), [(100, 0.5), (400, 2)])
def test_an_easy_piece_keeps_to_small_chords_that_come_slowly(model, tempo, step):
    for piece in model.compose_many(3, bars=8, difficulty="easy", meter="4/4", tempo=tempo, seed=0):
        assert measures.hand_spans(piece).max(initial=0) <= 7
        assert not (piece.bars.position(piece.notes.start) % step).any()


@pytest.mark.parametrize("key", ["C", "G", "D minor"])
def test_a_beginner_has_one_note_in_each_hand_within_a_fifth(model, key):
    for piece in model.compose_many(3, bars=8, difficulty="beginner", key=key, seed=0):
        for hand in (0, 1):
            notes = piece.notes[piece.notes.hand == hand]
            assert np.ptp(notes.pitch) <= 7 and (notes.start[1:] >= notes.end[:-1]).all()
            assert notes.length.min() >= 0.5 and set(notes.pitch % 12) <= set(
                rt.Key.parse(key).scale
            )
        assert not piece.pedals


@pytest.mark.parametrize("parts", ["choir", "string-quartet", "band", "flute:C5-G5,guitar", "tuba"])
def test_each_part_has_its_track_its_range_and_one_line_if_it_must(model, parts):
    for piece in model.compose_many(2, bars=8, parts=parts, shortest="1/8", seed=0):
        everything = piece.notes + piece.drums
        assert not (piece.bars.position(everything.start) % 0.5).any()
        for name, instrument, _ in parse_parts(parts):
            tracks = [n for n, track in enumerate(piece.tracks) if track.name.startswith(name)]
            notes = everything[np.isin(everything.track, tracks)]
            assert instrument.low <= notes.pitch.min() and notes.pitch.max() <= instrument.high
            assert not instrument.is_line or (notes.start[1:] >= notes.end[:-1] - 1e-6).all()
            assert instrument.is_drum or notes.length.min() >= 0.5


def test_a_jig_repeats_its_strains_from_upbeat_to_upbeat(model):
    pieces = model.compose_many(4, style="jig", form="AABB", meter="6/8", seed=0)
    assert any(piece.bars.has_pickup for piece in pieces)
    for piece in pieces:
        assert [track.name for track in piece.tracks] == ["Violin"]
        first, second = (piece.excerpt(start, start + 21).notes for start in (0, 24))
        assert first == second


def test_chords_that_are_asked_for_are_played_and_named(model):
    piece = model.compose(chords="Am | F | C | G7 | Am | E7", parts="flute,piano,bass", seed=0)
    assert piece.bars.count == 30 and str(piece.key) == "A minor"
    assert [symbol.label for symbol in piece.chords[:7]] == ["Am", "F", "C", "G7", "Am", "E7", "Am"]
    bass = piece.notes[piece.notes.track == len(piece.tracks) - 1]
    for start, chord in piece.chords:
        assert set(bass.pitch[np.isclose(bass.start, start)] % 12) <= {chord.bass}


@pytest.mark.parametrize("texture", TEXTURE_NAMES)
@pytest.mark.parametrize("meter", ["4/4", "3/4", "6/8"])
def test_a_texture_plays_each_chord_over_its_bass(model, texture, meter):
    options = {"chords": "C | Am/C | Dm7 | G7", "parts": "flute,piano", "bars": 4, "seed": 0}
    piece = model.compose(texture=texture, meter=meter, **options)
    piano = piece.notes[piece.notes.track > 0]
    for start, chord in piece.chords:
        assert piano.pitch[np.isclose(piano.start, start)].min() % 12 == chord.bass
    in_chord = [
        pitch % 12 in piece.chords[bar].chord.pitch_classes
        for pitch, bar in zip(
            piano.pitch, piece.bars.index(piano.start) - piece.bars.has_pickup, strict=True
        )
    ]
    assert np.mean(in_chord) >= (0.8 if texture == "swing" else 1)


def test_a_loop_is_whole_bars_at_one_tempo(model):
    for piece in model.compose_many(3, bars=8, parts="band", meter="4/4", loop=True, seed=0):
        assert (piece.length, len(piece.tempos), piece.bars.has_pickup) == (32, 1, False)
        assert piece.origin["loop"] and piece.end <= 32


def test_a_folder_lends_its_instruments_at_once_and_keeps_its_tune(model, tmp_path):
    slow = np.random.default_rng(0).choice([60, 62, 64, 65, 67, 69, 71, 72], 32)
    tune = rt.Piece(
        rt.Notes(slow, 2.0 * np.arange(32), 2.0 * np.arange(32) + 2),
        tracks=(Track("Oboe", 68),),
        title="Secret",
    )
    mine = rt.train(tune, model=model, steps=0)
    assert [track.program for track in mine.compose(bars=8, seed=0).tracks] == [68]
    assert "oboe" in mine.card.trained_on["took"]["instruments"]
    plan = mine.library[len(mine.library) - 1]
    assert (plan.rows[..., [ROW.top, ROW.bottom, ROW.right_leap, ROW.left_leap]] == HIDDEN).all()
    assert np.array_equal(plan.moves, plan.moves[np.lexsort(plan.moves.T)])
    mine.save(tmp_path / "mine.safetensors")
    assert b"Secret" not in (tmp_path / "mine.safetensors").read_bytes()


def test_a_folder_that_is_played_detached_gives_detached_notes(model):
    [typed] = model.compose_many(1, style="jig", bars=16, seed=0)
    notes = typed.notes
    played = typed.replace(notes=notes.replace(end=notes.start + notes.length * 2 / 3), origin={})
    for piece, is_detached in ((typed, False), (played, True)):
        new = rt.train(piece, model=model, steps=0).compose(bars=16, seed=0).notes
        assert (np.median(new.length[:-1] / np.diff(new.start)) < 0.8) == is_detached


@pytest.mark.parametrize("seed", range(3))
def test_a_beginner_has_no_syncopation(model, seed):
    piece = model.compose(difficulty="beginner", bars=8, seed=seed)
    assert piece.bars.meters[-1].denominator == 4
    right, left = (piece.notes.start[piece.notes.hand == hand] for hand in (0, 1))
    assert (piece.bars.position(left) % 1 == 0).all()
    assert set(right[piece.bars.position(right) % 1 > 0] + 0.5) <= set(right)


def test_a_passage_of_the_training_music_is_rewritten(model):
    options = {"bars": 16, "seed": 3, "style": "reel"}
    first = model.compose(**options)
    wary = type(model)(model.card, model.weights, model.library, CopyGuard.of([first]))
    assert wary.passages.longest(wary.compose(**options)).onsets == 0
    wary.guarded = False
    assert wary.passages.longest(wary.compose(**options)).onsets > 14


def test_adapting_names_subfolders_and_never_loses_ground(model, tmp_path):
    pieces = model.compose_many(3, bars=8, seed=0)
    lesson = Lesson(pieces[:2], [("My Tunes",), ("hymns",)], pieces[2:], steps=2)
    adapted = model.adapt(replace(lesson, settings={"learning_rate": 0.5, "window_notes": 16}))
    before, after = (rt.evaluate(m, pieces[2:], samples=0).bits_per_note for m in (model, adapted))
    assert after <= before + 1e-3
    adapted.save(tmp_path / "mine.safetensors")
    adapted = rt.load(tmp_path / "mine.safetensors")
    assert {"my-tunes", "hymns", "mozart"} <= set(adapted.styles)
    assert adapted.compose(bars=4, style="My Tunes", seed=0).bars.count == 4
    assert adapted.passages.longest(pieces[0]).onsets > 14

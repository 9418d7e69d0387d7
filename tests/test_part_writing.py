"""The rules of harmony, of lines and of accompaniments that the sampler holds the network to."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import ritornello as rt
from ritornello.models.theme.compiling import kernel_groups
from ritornello.models.theme.encoding.tables import filled
from ritornello.models.theme.generation.fretting import fretted, is_on_frets
from ritornello.models.theme.plan.casting import draw_donor
from ritornello.models.theme.plan.chord_numbers import CHORD_IDS, START, chord_of, number_of
from ritornello.models.theme.plan.colouring import in_colour
from ritornello.models.theme.plan.grammar import fitting_moves, plain_numbers
from ritornello.models.theme.plan.library import FRAME, PART_TRAIT
from ritornello.models.theme.plan.periods import steady_changes
from ritornello.models.theme.plan.progressions import STRONG, Progressions, Span
from ritornello.music.bars import Meter
from ritornello.music.chords import Chord, symbols_at
from ritornello.music.craft.textures import stride
from ritornello.music.craft.voices import parallels
from ritornello.music.instruments.ensembles import parse_parts
from ritornello.music.notes import LEFT, LOWEST_KEY, Notes


@pytest.fixture(scope="module")
def model():
    return rt.load()


@pytest.mark.parametrize(
    ("heard", "kept"),
    [
        ((7, "sus4", 0), "G"),
        ((5, "", 2), "F"),
        ((0, "maj7", 0), "C"),
        ((0, "", 2), "C/G"),
        ((11, "dim", 0), "Bdim/D"),
        ((2, "7", 0), "D7"),
        ((1, "m", 0), None),
    ],
)
def test_a_rare_chord_is_made_plain_or_left_out(heard, kept):
    counts = np.zeros(CHORD_IDS)
    counts[[number_of(0), number_of(*heard)]] = 99, 1
    plain = plain_numbers(counts, 0)[number_of(*heard)]
    assert (None if plain == START else str(chord_of(plain))) == kept


def test_an_applied_dominant_and_a_six_four_resolve():
    names = ["C", "F", "G", "D7", "C/G"]
    fits = fitting_moves(list(map(Chord.parse, names)), np.array([0.4, 0.2, 0.3, 0.02, 0.08]), 0)
    after = {
        name: {names[n] for n in np.flatnonzero(row > 0.5)}
        for name, row in zip(names, fits, strict=True)
    }
    assert (after["D7"], after["C/G"]) == ({"G", "C/G"}, {"G"})


@pytest.mark.parametrize("asked", [{}, {"parts": "string-trio"}, {"key": "C minor"}])
def test_a_theme_closes_at_home_in_its_eighth_bar(model, asked):
    for piece in model.compose_many(4, bars=24, form="ABA", seed=0, **asked):
        start, end = piece.bars.span(8, 8)
        last = piece.chords[int(symbols_at(piece.chords, end - 0.01))].chord
        lead = piece.notes[
            (piece.notes.track == 0) & (piece.notes.start >= start) & (piece.notes.start < end)
        ]
        assert last.root == last.bass == piece.key.tonic and last.root in lead.pitch % 12


def test_an_accompaniment_plays_one_figure_on_notes_of_each_chord(model):
    options = {"parts": "flute,guitar", "chords": "C | Am | Dm | G", "form": "A", "bars": 8}
    for piece in model.compose_many(4, seed=0, **options):
        guitar = piece.notes[piece.notes.track == 1]
        chords = [piece.chords[n].chord for n in symbols_at(piece.chords, guitar.start)]
        assert all(p % 12 in c.pitch_classes for p, c in zip(guitar.pitch, chords, strict=True))
        bar, place = piece.bars.index(guitar.start), piece.bars.position(guitar.start).round(3)
        assert len({tuple(np.unique(place[bar == n])) for n in np.unique(bar)[:-1]}) <= 2
        for start in np.unique(guitar.start):
            assert is_on_frets(tuple(guitar.pitch[guitar.start == start] - LOWEST_KEY))


def test_frets():
    open_c, low_third = (48, 52, 55, 60, 64), (40, 43)
    assert [is_on_frets(tuple(p - LOWEST_KEY for p in c)) for c in (open_c, low_third)] == [1, 0]


def test_a_choir_neither_crosses_nor_moves_in_fifths_or_octaves(model):
    pieces = model.compose_many(6, parts="choir", bars=16, seed=0)
    assert np.mean(np.concatenate([np.ravel(parallels(piece)) for piece in pieces])) < 0.005
    for piece in pieces:
        voices = [piece.notes[piece.notes.track == n] for n in range(4)]
        times = voices[3].start
        sung = [v.pitch[np.searchsorted(v.start, times + 1e-6) - 1] for v in voices]
        assert np.mean([upper >= lower for upper, lower in pairwise(sung)]) > 0.98


def test_a_dance_has_its_meter_its_tempo_and_its_left_hand(model):
    for piece in model.compose_many(3, style="waltz", bars=8, seed=0):
        assert str(piece.bars.meters[-1]) == "3/4" and 138 <= piece.tempos[0].bpm <= 176
    assert all(stride(rag) > 0.3 for rag in model.compose_many(3, style="ragtime", bars=8, seed=0))


def test_the_left_hand_of_an_invention_answers_the_right(model):
    for piece in model.compose_many(3, style="invention", bars=8, seed=0):
        subject, answer = (piece.excerpt(*piece.bars.span(n, n)).notes for n in (1, 2))
        answer = answer[answer.hand == LEFT]
        assert LEFT not in subject.hand and len(answer) >= 2
        stated, answered = ({*zip(n.start, n.pitch % 12, strict=True)} for n in (subject, answer))
        assert len(answered & stated) > 0.7 * len(answered | stated)


@pytest.mark.parametrize("asked", [{}, {"texture": "pop"}, {"style": "mozart"}])
def test_the_meter_that_a_chart_states_is_the_pieces(model, asked):
    piece = model.compose(chords="Time: 3/4\nC | G | F | C", bars=4, seed=0, **asked)
    assert {str(meter) for meter in piece.meters} == {"3/4"}


def test_a_singer_over_typed_chords_gets_a_song_with_a_texture(model):
    asked = {"parts": "voice,piano", "chords": "C G Am F", "bars": 4, "tempo": 70, "seed": 0}
    song, named = model.compose(**asked), model.compose(**asked, style="standard", texture="ballad")
    assert song.notes.pitch.tolist() == named.notes.pitch.tolist()


@pytest.mark.parametrize("style", ["invention", "minuet", "bach"])
def test_early_music_has_no_pedal(model, style):
    assert not any(p.pedals for p in model.compose_many(3, style=style, bars=4, seed=0))


def test_variations_change_their_meter_where_the_theme_does(model, tmp_path):
    book = tmp_path / "theme.abc"
    book.write_text("X:1\nM:4/4\nL:1/4\nK:G\nD|GABc|[M:2/4]dB|[M:4/4]cBAF|[M:3/4]G3|]\n")
    varied = model.vary(rt.read(book), variations=2, seed=0)
    assert list(map(str, varied.bars.meters[1:])) == ["4/4", "2/4", "4/4", "3/4"] * 3
    tops = [
        varied.notes.pitch[varied.notes.start == line].max() for line in varied.bars.lines[1:-1]
    ]
    assert tops == [67, 74, 72, 67] * 3


def test_several_keys_are_taken_in_turn(model):
    asked = {"difficulty": "beginner", "bars": 4}
    sheet = rt.compose(model, 3, key="G major, Am", seed=5, **asked)
    assert [str(piece.key) for piece in sheet] == ["G major", "A minor", "G major"]
    alone = model.compose(key="Am", seed=sheet[1].origin["seed"], **asked)
    assert alone.notes.pitch.tolist() == sheet[1].notes.pitch.tolist()
    with pytest.raises(rt.RitornelloError, match="2 keys"):
        rt.compose(model, key="G,Am")


def test_each_drum_goes_on_along_its_own_track(model):
    song = model.compose(parts="band", bars=8, seed=0)
    kit, kick = song.tracks[song.drums.track[0]], len(song.tracks)
    song = song.replace(
        tracks=(*song.tracks, replace(kit, name="Kick")),
        drums=song.drums.replace(track=np.where(song.drums.pitch == 36, kick, song.drums.track)),
    )
    drums = model.extend(song, bars=4, seed=0).drums
    new = drums[drums.start >= song.bars.lines[-1]]
    assert set(new.track[new.pitch == 36]) == {kick}
    assert set(new.track[np.isin(new.pitch, song.drums.pitch) & (new.pitch != 36)]) == {kick - 1}


def test_a_band_has_a_backbeat(model):
    for piece in model.compose_many(3, parts="band", bars=8, seed=0):
        drums = piece.excerpt(*piece.bars.span(2, 6)).drums
        snares = drums.start[np.isin(drums.pitch, (37, 38, 39, 40))]
        assert snares.tolist() == list(range(1, 20, 2))


def test_a_folder_that_was_played_in_gives_loose_timing_and_one_that_was_typed_does_not(model):
    typed = model.compose(style="reel", bars=16, seed=0)
    late = np.random.default_rng(0).normal(0, 0.025, len(typed.notes)).clip(-0.06, 0.06)
    played = typed.replace(notes=typed.notes.replace(start=(typed.notes.start + late).clip(0)))
    for piece, is_loose in ((typed, False), (played, True)):
        starts = 24 * rt.train(piece, model=model, steps=0).compose(bars=8, seed=0).notes.start
        assert (np.abs(starts - starts.round()).mean() > 0.05) == is_loose


def test_the_kernels_that_are_compiled_ahead_are_those_that_composing_uses(model):
    model.compose(bars=2, seed=0)
    assert all(types in kernel.signatures for group in kernel_groups() for kernel, types in group)


def test_a_song_has_a_tune_that_moves_and_comes_in_early(model):
    early = 0
    for song in model.compose_many(6, seed=0, parts="voice,piano", chords="C G Am F", bars=8):
        tune = song.parts[0].notes
        assert len(tune) >= 2.5 * 8
        assert tune.pitch[-1] % 12 == 0
        place = song.bars.position(tune.start)[:-1]
        early += np.count_nonzero((place % 1 == 0.5) & (np.diff(tune.start) >= 1))
    assert early >= 6


@pytest.mark.parametrize(
    ("plain", "local_key", "rich"),
    [
        ("C", 0, "C69"),
        ("F/A", 0, "Fmaj7/A"),
        ("G7", 0, "G9sus4"),
        ("Bdim/D", 0, "G9sus4/D"),
        ("Am", 0, "Am7"),
        ("E7", 0, "E9"),
        ("G7/B", 12, "Gm7"),
        ("Cm", 12, "Cm(add9)"),
        ("D", 7, "D9sus4"),
    ],
)
def test_an_impressionist_colours_each_chord(plain, local_key, rich):
    assert in_colour(Chord.parse(plain), local_key) == Chord.parse(rich)


def test_debussy_has_no_plain_triad_and_no_empty_bar(model):
    for piece in model.compose_many(4, seed=110, style="debussy", bars=16):
        assert min(len(symbol.chord.steps) for symbol in piece.chord_symbols) >= 4
        assert len(set(piece.bars.index(piece.notes.start + 0.05))) == len(piece.bars)


@pytest.mark.parametrize("asked", [{"parts": "choir"}, {"style": "hymn"}])
def test_a_congregation_can_reach_a_hymn_tune(model, asked):
    for hymn in model.compose_many(3, seed=0, bars=16, **asked):
        assert hymn.parts[0].notes.pitch.max() <= 76


def test_a_pianist_in_a_trio_has_a_left_hand(model):
    for trio in model.compose_many(3, seed=120, parts="piano-trio", bars=8):
        piano = next(part.notes for part in trio.parts if part.instrument.has_hands)
        assert len(set(trio.bars.index(piano.start[piano.hand == LEFT] + 0.05))) >= 7


def test_a_trio_is_in_score_order_and_its_pianist_takes_after_a_pianist(model):
    seats, library = parse_parts("piano,cello,violin"), model.library
    assert [seat.name for seat in seats] == ["Violin", "Cello", "Piano"]
    rng, weights = np.random.default_rng(0), np.ones(len(library))
    donors = [draw_donor(library, weights, seats[2], rng, in_band=False) for _ in range(40)]
    spans = [np.ptp(s.parts[n, [PART_TRAIT.low, PART_TRAIT.high]]) for s, n in filter(None, donors)]
    assert len(spans) > 30 and min(spans) >= 40


@pytest.mark.parametrize(
    ("rows", "played"),
    [
        ([(p, 0, 4) for p in (43, 55, 59, 67, 71)], [(p, 0, 4) for p in (55, 59, 67, 71)]),
        ([(41, 0, 4), (74, 1, 2)], [(41, 0, 1), (74, 1, 2)]),
        ([(76, 0, 1.05), (41, 1, 2)], [(76, 0, 1.05), (41, 1, 2)]),
        ([(38, 0, 1), (45, 0, 1)], [(38, 0, 1), (45, 0, 1)]),
        ([], []),
    ],
    ids=["a bass too far", "a held bass", "legato", "drop D", "silence"],
)
def test_a_guitarist_gives_up_what_is_out_of_reach(rows, played):
    assert fretted(Notes.from_rows(rows)) == Notes.from_rows(played)


def test_all_that_rings_in_a_guitar_solo_can_be_fingered(model):
    for piece in model.compose_many(3, seed=0, parts="guitar", bars=8):
        notes = piece.notes
        assert notes.pitch.max() <= 76
        for start in np.unique(notes.start):
            rings = (notes.start <= start) & (notes.end > start + 0.12)
            assert is_on_frets(tuple(np.unique(notes.pitch[rings]) - LOWEST_KEY))


def test_a_guitar_gets_a_key_that_suits_it_unless_one_is_asked_for(model):
    pieces = model.compose_many(12, seed=300, parts="flute,guitar", bars=2)
    assert {piece.key.sharps for piece in pieces} <= set(range(-1, 5))
    assert model.compose(seed=0, parts="flute,guitar", bars=2, key="Ab").key.sharps == -4


def test_sixteen_bars_of_a_jig_are_its_two_strains(model):
    assert {p.origin["form"] for p in model.compose_many(4, seed=0, style="jig", bars=16)} == {
        "A B"
    }


def test_a_hymn_has_no_rests(model):
    for hymn in model.compose_many(3, seed=0, style="hymn", bars=16):
        tune = hymn.parts[0].notes
        assert np.allclose(tune.end[:-1], tune.start[1:])


def test_a_bass_player_stays_low_and_plays_no_quick_sixteenths(model):
    for piece in model.compose_many(4, seed=9612, parts="bass,drums,trumpet", tempo=140, bars=8):
        bass = next(part.notes for part in piece.parts if part.role == "bass")
        assert np.median(bass.pitch) <= 45
        assert np.diff(bass.start).min() > 0.3


def test_no_chord_lasts_three_bars():
    frames = np.array([filled(FRAME, changes=1, chords_lag=lag) for lag in (0, 1, 2, 1, 4, 4)])
    steady_changes(frames, Meter())
    assert frames[:, FRAME.chords_lag].tolist() == [0, 1, 0, 1, 4, 4]


def test_a_key_is_left_from_a_chord_that_the_next_one_shares():
    progressions = Progressions(np.zeros((0, 5), np.uint8), np.zeros(0))
    spans = [Span(0, 0, STRONG), Span(0, 0, STRONG), Span(7, 0, STRONG)]
    pivots = [progressions.draw(spans, np.random.default_rng(seed))[1] for seed in range(20)]
    assert set(pivots) == set(map(Chord.parse, ("C", "Em", "G", "Am")))


def test_a_bands_keyboard_plays_above_the_bass_wherever_its_model_lay(model):
    for seed in (1, 7):
        piece = model.compose(seed=seed, parts="band", bars=16)
        keyboard = [n for n, track in enumerate(piece.tracks) if "Piano" in track.name]
        assert np.median(piece.notes.pitch[np.isin(piece.notes.track, keyboard)]) >= 55

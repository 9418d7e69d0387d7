"""Extend, infill and harmonize give the user's music back untouched, with new notes that fit."""

import numpy as np
import pytest

import ritornello as rt
from ritornello.midi import bytes_to_piece, piece_to_bytes
from ritornello.music.bars import Meter
from ritornello.music.charts import symbols_to_chart
from ritornello.music.harmony import pedalling
from ritornello.music.notes import LEFT, RIGHT, Notes
from ritornello.music.piece import Pedal, Piece, Tempo, Track

TUNE = (72, 76, 79, 77, 74, 71, 72, 76, 81, 79, 77, 76, 74, 74, 71, 67)


@pytest.fixture(scope="module")
def model():
    return rt.load()


def song(bars=8):
    """A flute over a bass, with drums, played a hair late."""
    tune = [(TUNE[i % 16], i + 1 / 96, i + 0.875, 40, RIGHT, 0) for i in range(4 * bars)]
    bass = [((48, 43, 53, 43)[i % 4], 2 * i, 2 * i + 2, 30, LEFT, 1) for i in range(2 * bars)]
    return Piece(
        Notes.from_rows(tune + bass),
        tempos=(Tempo(0, 100), Tempo(8, 80)),
        tracks=(Track("Flute", 73, 0), Track("Bass", 32, 1), Track("Kit", 0, 9, True)),
        drums=Notes(36, np.arange(4.0 * bars), np.arange(4 * bars) + 0.25, track=2),
    )


def rows(notes):
    columns = (notes.pitch, notes.start, notes.end, notes.velocity, notes.track)
    return set(zip(*(column.tolist() for column in columns), strict=True))


def added(result, kept, given):
    """The new notes, once it is sure that all else is as given, in a written file too."""
    assert rows(kept) <= rows(result.notes)
    assert len(bytes_to_piece(piece_to_bytes(result)).notes) == len(result.notes)
    assert result.meters == given.meters
    assert result.tempos[: len(given.tempos)] == given.tempos
    assert result.tracks[: len(given.tracks)] == given.tracks
    new = np.array(sorted(rows(result.notes) - rows(kept)))
    return Notes(*new.T[:4], track=new[:, 4])


def test_a_family_that_learns_no_drums_says_so():
    with pytest.warns(rt.RitornelloWarning, match="learns no drums"):
        rt.train(song(), family="esn", settings={"units": 20})


@pytest.mark.parametrize("bars", [1, 4])
def test_new_bars_follow_the_bar_lines_of_a_piece_with_an_upbeat(model, bars):
    meters = rt.Meter(0, 3, 4), rt.Meter(1, 3, 4)
    tune = Notes([67, *[72, 74, 76, 77, 74, 71] * 2, 72], range(14), [*range(1, 14), 16])
    longer = model.extend(Piece(tune, meters), bars=bars, seed=0)
    assert longer.end == 16 + 3 * bars
    assert longer.notes.start[-1] == 13 + 3 * bars


def test_extend_goes_on_with_the_same_instruments_and_loudness(model):
    given = song()
    takes = model.extend_many(given, 2, bars=4, seed=0)
    assert takes[0].notes != takes[1].notes
    for take in takes:
        new = added(take, given.notes, given)
        assert new.start.min() >= 32 and take.bars.count == 12
        assert set(zip(new.track, new.velocity, strict=True)) == {(0, 40), (1, 30)}
        assert rows(given.drums) < rows(take.drums) and set(take.drums.start // 4) == set(range(12))
    alone = model.extend(given, bars=4, seed=0, only_new=True)
    assert alone.notes == takes[0].excerpt(32, 48).notes


@pytest.mark.parametrize("hand", [None, "left", "right"])
@pytest.mark.parametrize(("first", "last"), [(1, 2), (4, 5), (8, 8)])
def test_infill_changes_only_what_it_was_asked_to(model, first, last, hand):
    given = song()
    notes, start, end = given.notes, 4 * first - 4, 4 * last
    hands = {None: [RIGHT, LEFT], "right": [RIGHT], "left": [LEFT]}[hand]
    gone = (notes.start >= start) & (notes.start < end) & np.isin(notes.hand, hands)
    result = model.infill(given, from_bar=first, to_bar=last, hand=hand, seed=0)
    new = added(result, notes[~gone], given)
    assert start <= new.start.min() and new.end.max() <= end
    assert set(new.track) == set(hands)
    assert hand is None or result.drums == given.drums


def test_infill_fills_bars_that_were_left_empty(model):
    notes = song().notes
    given = song().replace(notes=notes[(notes.start < 12) | (notes.start >= 20)])
    new = added(model.infill(given, from_bar=4, to_bar=5, seed=0), given.notes, given)
    assert set(new.start // 4) == {3, 4}


def test_harmonize_adds_a_quieter_piano_on_tracks_of_its_own(model):
    given = song().replace(notes=song().notes[song().notes.hand == RIGHT])
    result = model.harmonize(given, seed=0)
    new = added(result, given.notes, given)
    assert set(new.track) <= {3, 4} and new.velocity.mean() < 40 and new.pitch.mean() < 72
    assert len({track.channel for track in result.tracks}) == 5


def test_only_the_named_tracks_are_written(model):
    given = song()
    result = model.infill(given, from_bar=3, to_bar=6, tracks="bass", chords="Am | F", seed=0)
    gone = (given.notes.track == 1) & (given.notes.start >= 8) & (given.notes.start < 24)
    new = added(result, given.notes[~gone], given)
    assert set(new.track) == {1} and result.drums == given.drums
    assert (new.pitch[new.start % 4 == 0] % 12).tolist() == [9, 5, 9, 5]
    assert model.extend(given, bars=2, tracks="kit", seed=0).notes == given.notes


def test_one_hand_of_one_track_can_be_rewritten_again_and_again(model):
    piece = Piece(song().notes.replace(track=0), tracks=(Track("Piano"),))
    right = rows(piece.notes[piece.notes.hand == RIGHT])
    for seed in range(3):
        piece = model.infill(piece, from_bar=3, to_bar=6, hand="left", seed=seed)
        piece = bytes_to_piece(piece_to_bytes(piece))
        assert {(p, round(s, 2)) for p, s, *_ in right} <= {
            (p, round(s, 2)) for p, s, *_ in rows(piece.notes)
        }


def test_a_right_hand_is_written_over_block_chords(model):
    chords = [(p, 4 * bar, 4 * bar + 4, 60, LEFT, 1) for bar in range(8) for p in (48, 52, 55)]
    given = Piece(Notes.from_rows(chords))
    result = model.infill(given, from_bar=1, to_bar=8, hand="right", seed=0)
    new = added(result, given.notes, given)
    assert len(new) >= 24 and np.median(new.pitch) > 60


def melody():
    return Piece(
        Notes((*TUNE[:15], 72), np.arange(16), np.arange(16) + 1), tracks=(Track("Voice", 53),)
    )


def test_add_keeps_everything_and_brings_new_tracks(model):
    given = song().replace(drums=Notes(), tracks=song().tracks[:2])
    result = model.add(given, parts="guitar,drums", seed=0)
    assert set(added(result, given.notes, given).track) == {2}
    assert result.tracks[3].is_drum and set(result.drums.start // 4) == set(range(8))
    with_tune = model.add(
        Piece(Notes(), tracks=song().tracks, drums=song().drums), parts="flute,bass", seed=0
    )
    assert set(with_tune.notes.track) == {3, 4} and with_tune.drums == song().drums


def test_harmonize_names_its_chords_and_follows_those_that_are_given(model):
    found = model.harmonize(melody(), seed=0).chord_symbols
    assert found[0].label == found[-1].label == "C"
    result = model.harmonize(melody(), chords="Am | G | F | C", texture="block", seed=0)
    assert symbols_to_chart(result.chord_symbols, result.bars) == "Am | G | F | C"
    with pytest.raises(rt.RitornelloError, match="last 5 bars"):
        model.harmonize(melody(), chords="C | C | C | C | C")


def test_an_accompaniment_waits_for_a_late_melody(model):
    late = melody().replace(notes=melody().notes.shifted(32))
    assert model.harmonize(late, seed=0).notes.start.min() == 32


def test_a_choir_sings_under_the_tune_in_order(model):
    low = melody().replace(notes=melody().notes.replace(pitch=melody().notes.pitch - 5))
    result = model.harmonize(low, parts="choir", seed=0)
    assert [track.name for track in result.tracks] == ["Voice", "Alto", "Tenor", "Bass"]
    means = [result.notes.pitch[result.notes.track == n].mean() for n in range(4)]
    assert means == sorted(means, reverse=True)
    high = melody().replace(notes=melody().notes.replace(pitch=melody().notes.pitch + 7))
    with pytest.raises(rt.RitornelloError, match="soprano sings from"):
        model.harmonize(high, parts="choir")


def test_variations_follow_the_theme_keep_its_main_notes_and_differ(model):
    theme = melody()
    result = model.vary(theme, variations=3, seed=0)
    assert rows(theme.notes) <= rows(result.notes) and result.bars.count == 16
    assert [section.label for section in result.sections][:2] == ["Theme", "Variation 1"]
    takes = [result.excerpt(16 * n, 16 * n + 16).notes for n in range(4)]
    assert len({frozenset(rows(take.replace(velocity=1))) for take in takes}) == 4
    for take in takes[1:]:
        on_bar_lines = take.pitch[np.isin(take.start, [0, 4, 8, 12])]
        assert np.abs(on_bar_lines - theme.notes.pitch[::4]).max() <= 1


def test_playing_with_no_click_keeps_its_own_clock(model):
    notes, rng = song(16).notes, np.random.default_rng(0)
    wobble = rng.normal(0, 0.015, len(notes)) + 0.3
    given = Piece(notes.replace(start=1.13 * notes.start + wobble, end=1.13 * notes.end + 0.25))
    result = model.extend(given, bars=2, seed=0, close=False)
    new = added(result, given.notes, given)
    assert result.tempos == given.tempos
    sixteenths = (new.start - 0.3) / 1.13 * 4
    assert np.median(np.abs(sixteenths - sixteenths.round())) < 0.25


@pytest.mark.parametrize(
    ("job", "options", "message"),
    [
        ("infill", {"from_bar": 7, "to_bar": 9}, "from 1 to 8"),
        ("infill", {"from_bar": 3, "to_bar": 2}, "earlier one first"),
        ("infill", {"from_bar": 1, "to_bar": 2, "hand": "foot"}, "left or right"),
        ("harmonize", {}, "chords .*bar 1"),
        ("extend", {"tempo": 90}, "no click"),
    ],
)
def test_a_job_that_cannot_be_done_says_why(model, job, options, message):
    with pytest.raises(rt.RitornelloError, match=message):
        getattr(model, job)(song(), **options)


def test_the_pedal_holds_a_chord_and_leaves_a_scale_dry():
    chord = [(pitch, 0, 4) for pitch in (48, 64, 67)]
    scale = [(60 + step, 4 + step / 2, 4.5 + step / 2) for step in range(8)]
    piece = Piece(Notes.from_rows(chord + scale))
    assert pedalling(piece.notes, piece.bars, 0.5, [0]) == (Pedal(0.125, 4, 0),)


def test_a_waltz_is_pedalled_bar_by_bar_and_changed_with_a_second_chord():
    bar = [(48, 0, 1), (64, 1, 3), (67, 1, 3), (72, 0, 1), (74, 1, 2), (76, 2, 3)]
    turning = [(48, 0, 2), (64, 0, 2), (72, 0, 2), (43, 2, 3), (62, 2, 3), (71, 2, 3)]
    bars = enumerate([bar, turning, bar, bar])
    rows = [(pitch, 3 * n + on, 3 * n + off) for n, notes in bars for pitch, on, off in notes]
    piece = Piece(Notes.from_rows(rows), (Meter(0, 3, 4),))
    pedals = pedalling(piece.notes, piece.bars, 0.5, [0])
    assert [(int(p.start), p.end) for p in pedals] == [(0, 3), (3, 5), (5, 6), (6, 9), (9, 12)]

"""Extend, infill and harmonize give the user's music back untouched, with new notes that fit."""

import numpy as np
import pytest

import ritornello as rt
from ritornello.midi import bytes_to_piece, piece_to_bytes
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
    assert (result.drums, result.meters) == (given.drums, given.meters)
    assert result.tempos[: len(given.tempos)] == given.tempos
    assert result.tracks[: len(given.tracks)] == given.tracks
    new = np.array(sorted(rows(result.notes) - rows(kept)))
    return Notes(*new.T[:4], track=new[:, 4])


def test_extend_goes_on_with_the_same_instruments_and_loudness(model):
    given = song()
    takes = model.extend_many(given, 2, bars=4, seed=0)
    assert takes[0].notes != takes[1].notes
    for take in takes:
        new = added(take, given.notes, given)
        assert new.start.min() >= 32 and take.bars.count == 12
        assert set(zip(new.track, new.velocity, strict=True)) == {(0, 40), (1, 30)}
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
    assert set(new.track) <= set(hands)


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

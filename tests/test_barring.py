"""True bar lines are found, and nothing that is heard moves."""

import numpy as np
import pytest

import ritornello as rt
from ritornello.analysis.barring import BARS_FIT, in_true_bars, remembering, upbeat_of
from ritornello.midi import bytes_to_piece, piece_to_bytes, read_midi
from ritornello.music.bars import Meter
from ritornello.music.chords import Chord, ChordSymbol
from ritornello.music.notes import Notes
from ritornello.music.piece import Event, Pedal, Piece, Section, Tempo, Track
from ritornello.music.swing import as_played, as_written
from ritornello.render.score import piece_to_musicxml

CHORDS = ((48, 64, 67), (45, 64, 69), (41, 65, 69), (43, 62, 67))
pytestmark = pytest.mark.filterwarnings("ignore::ritornello.errors.RitornelloWarning")


def song(lengths=(4,) * 16, upbeat=0.0, off_beat=0.5, **fields):
    """A chord to each bar, of these lengths, under a tune that rests on each downbeat."""
    rows, at = [(67, 0, upbeat)] * (upbeat > 0), upbeat
    for bar, length in enumerate(lengths):
        bass, third, top = CHORDS[bar % 4]
        rows += [(bass, at, at + length), (top + 12, at, at + 1)]
        for beat in at + np.arange(1, length):
            rows += [(third - 12, beat, beat + 1), (third + 12, beat, beat + off_beat)]
            rows += [(top + 12, beat + off_beat, beat + 1)]
        at += length
    return Piece(Notes.from_rows([*rows, (48, at, at + 2), (72, at, at + 2)]), **fields)


def downbeats(piece):
    """Where in its bar each bass note falls."""
    return set(piece.bars.position(piece.notes.start[piece.notes.pitch <= 48]).round(6).tolist())


def heard(piece):
    piece = as_played(piece)
    marks = (*piece.sections, *piece.chord_symbols, *piece.tracks[0].events, *piece.pedals)
    times = [*piece.notes.start, *piece.notes.end, *(mark.start for mark in marks)]
    return piece.quarters_to_seconds([*times, *(pedal.end for pedal in piece.pedals)])


@pytest.mark.parametrize("beats", [2, 3, 4])
def test_bars_that_fit_are_left_alone(beats):
    piece = song([beats] * 16, meters=(Meter(0, beats, 4),))
    assert in_true_bars(piece) is piece


@pytest.mark.parametrize(("beats", "upbeat"), [(4, 0.5), (4, 1), (3, 1), (4, 0.125), (3, 1 / 3)])
def test_an_unpadded_upbeat_becomes_a_pickup(beats, upbeat):
    found = in_true_bars(song([beats] * 16, upbeat, meters=(Meter(0, beats, 4),)))
    assert found.bars.has_pickup and downbeats(found) == {0}
    assert 4 * upbeat_of(found) == pytest.approx(upbeat) and "upbeat" in found.remarks[-1]


def test_a_change_of_meter_after_an_unpadded_upbeat_stays():
    piece = song([4] * 8 + [3] * 8, 1, meters=(Meter(), Meter(33, 3, 4)))
    assert in_true_bars(piece).meters == (Meter(), Meter(1), Meter(33, 3, 4))


@pytest.mark.parametrize(("beats", "declared"), [(3, "4/4"), (3, "1/4"), (4, "1/4")])
def test_a_default_or_absent_meter_is_found(beats, declared):
    found = in_true_bars(song([beats] * 24, meters=(Meter.parse(declared),)))
    assert found.meters == (Meter(0, beats, 4),)


def test_a_meter_that_is_told_overrules_the_file():
    found = in_true_bars(song([5] * 12, true_bars=True), meter="5/4")
    assert found.meters == (Meter(0, 5, 4),)


@pytest.mark.parametrize("fields", [{"true_bars": True}, {"origin": {"seed": 1}}])
def test_the_bars_of_scores_and_composed_pieces_are_trusted(fields):
    piece = song(upbeat=1, **fields)
    assert in_true_bars(piece) is piece


@pytest.mark.parametrize("seed", range(8))
def test_an_offset_song_with_a_short_bar_is_rebarred_and_sounds_the_same(seed):
    rng = np.random.default_rng(seed)
    plain = song([4] * 16 + [2] + [4] * 16, off_beat=rng.choice([0.5, 0.58, 2 / 3]))
    piece = Piece(
        plain.notes.shifted(rng.uniform(0.1, 6)),
        meters=(Meter(0, 1, 4),),
        tempos=(Tempo(0, 70), Tempo(40.3, 66)),
        pedals=(Pedal(7.2, 9.6),),
        tracks=(Track(events=(Event(0.05, b"\xb0\x07\x50"), Event(20.55, b"\xb0\x07\x40"))),),
        sections=(Section(33.7, "Chorus"),),
        chord_symbols=(ChordSymbol(12.6, Chord.parse("Am")),),
    )
    found = in_true_bars(piece)
    assert downbeats(found) == {0} and len(found.remarks) == 1
    assert np.allclose(found.notes.start * 2, np.round(found.notes.start * 2))
    assert np.allclose(heard(found), heard(piece))
    assert in_true_bars(found) is found
    again = in_true_bars(bytes_to_piece(piece_to_bytes(found)))
    assert np.allclose(again.bars.lines, found.bars.lines, atol=0.01)


@pytest.mark.parametrize("depth", [0.55, 0.6, 2 / 3, 0.7])
@pytest.mark.parametrize("has_upbeat", [False, True])
def test_swing_of_any_depth_is_read_as_plain_eighths(depth, has_upbeat):
    piece = song(upbeat=has_upbeat * (1 - depth), off_beat=depth)
    found = in_true_bars(piece)
    assert found.swing == pytest.approx(depth) and downbeats(found) == {0}
    assert np.allclose(found.notes.start, song(upbeat=has_upbeat / 2).notes.start)
    assert np.allclose(heard(found), heard(piece))


def test_dotted_rhythms_and_triplets_are_not_swing():
    dotted, shuffle = song(off_beat=0.75), song(off_beat=2 / 3)
    middles = np.arange(64) + 1 / 3
    triplets = shuffle.replace(notes=shuffle.notes + Notes(74, middles, middles + 1 / 3))
    assert in_true_bars(dotted) is dotted and in_true_bars(triplets) is triplets


@pytest.mark.parametrize("seed", range(5))
def test_swing_is_taken_out_and_put_back_exactly(seed):
    rng = np.random.default_rng(seed)
    start = np.sort(rng.uniform(0, 16, 40))
    piece = Piece(Notes(60, start, start + 0.3), (Meter(), Meter(rng.uniform(0.2, 3))))
    assert np.allclose(heard(as_written(piece, rng.uniform(0.54, 0.72))), heard(piece))


@pytest.mark.parametrize("seed", range(40))
def test_nothing_heard_moves_whatever_the_notes_and_meters(seed):
    rng = np.random.default_rng(seed)
    count, step = rng.choice([0, 3, 15, 150]), rng.choice([0.25, 1 / 3, 0.5, 4])
    start = step * rng.integers(2 * count + 1, size=count) + rng.choice([0, 0.02, 0.37, 9.5])
    notes = Notes(rng.integers(128, size=count), start, start + rng.choice([0.01, 1, 40], count))
    signatures = [(1, 4), (4, 4), (4, 4), (6, 8), (7, 16), (3, 1), (99, 4), (1, 64)]
    changes = [0, *np.cumsum(rng.integers(1, 60, rng.choice([0, 0, 2])) / 2)]
    meters = tuple(Meter(float(at), *signatures[rng.integers(8)]) for at in changes)
    piece = Piece(notes[: count * (rng.random() < 0.9)], meters, drums=notes[: rng.integers(9)])
    found = in_true_bars(piece, meter=rng.choice([None, None, "3/4", "5/8"]))
    assert np.allclose(heard(found), heard(piece))
    assert (np.diff(found.bars.lines) > 0).all() and in_true_bars(found) is found


def test_edits_count_true_bars_and_swing_their_new_notes():
    model, given = rt.load(), song([4] * 8, upbeat=1, off_beat=0.6)
    result = model.infill(given, from_bar=2, to_bar=3, seed=0)

    def outside(notes):
        return notes[(notes.start < 5) | (notes.start >= 13)]

    assert outside(result.notes) == outside(given.notes) and result.notes != given.notes
    assert result.meters == given.meters and in_true_bars(result).bars.has_pickup
    longer = model.extend(given, bars=4, seed=0).notes
    assert longer[: len(given.notes)] == given.notes
    new = longer.start[len(given.notes) :]
    assert new.min() >= 37 and np.isclose(new % 1, 0.6).any()


def test_exports_with_a_bare_upbeat_or_swing_are_engraved_without_ties(data_folder):
    bare, swung = (read_midi(data_folder / f"exports/{n}.mid") for n in ("bare_pickup", "swing"))
    assert b"<tie " not in piece_to_musicxml(bare)
    assert rt.load().extend(bare, bars=2, seed=0).notes.start[len(bare.notes)] == 32.5
    score = piece_to_musicxml(swung)
    assert score.count(b"<pitch>") == len(swung.notes) and b"Swing" in score


@pytest.mark.parametrize("delay", [0, 1.37])
def test_an_edit_is_barred_as_it_was_written_whatever_its_new_notes_suggest(delay):
    given = song(upbeat=0.4, off_beat=0.6, origin={BARS_FIT: False})
    given = given.replace(notes=given.notes.shifted(delay))
    barred = in_true_bars(given)
    edit = remembering(given.replace(notes=song([3] * 30).notes), barred)
    found = in_true_bars(bytes_to_piece(piece_to_bytes(edit)))
    assert (found.meters, found.swing) == (barred.meters, barred.swing)
    assert np.allclose(heard(found), heard(edit), atol=0.002) and in_true_bars(found) is found
    for changed in (edit.excerpt(0, 60), edit.replace(tempos=(Tempo(0, 90),))):
        assert str(in_true_bars(changed).meters[-1]) == "3/4"


@pytest.mark.parametrize(
    "damage",
    [{"meters": [[0, 4, 0]]}, {"meters": []}, {"tempos": [[0, 1e12]]}, {"swing": "x"}, {"span": 1}],
)
def test_a_damaged_record_of_an_edits_bars_is_ignored(damage):
    given = song(upbeat=1, origin={BARS_FIT: False})
    record = remembering(given, given).origin["true_bars"] | damage
    assert downbeats(in_true_bars(given.replace(origin={**given.origin, "true_bars": record}))) == {
        0
    }


def test_chord_symbols_vouch_for_the_bar_lines_that_they_stand_on():
    piece = song(upbeat=1)

    def marked(first):
        symbols = (ChordSymbol(at, Chord.parse("C")) for at in range(first, 64, 4))
        return piece.replace(chord_symbols=tuple(symbols))

    assert in_true_bars(marked(0)).meters == piece.meters
    assert upbeat_of(in_true_bars(marked(1))) == 1 / 4


@pytest.mark.parametrize("turn", range(8))
def test_a_line_of_equal_notes_has_no_upbeat(turn):
    pitches = np.roll([60, 62, 64, 65, 67, 69, 67, 64, 65, 69, 67, 65, 64, 62, 60, 60] * 2, turn)
    piece = Piece(Notes(pitches, np.arange(32), np.arange(32) + 1))
    assert in_true_bars(piece) is piece


def test_a_band_in_four_that_was_saved_in_two_is_read_in_four():
    eighths = np.arange(128) / 2
    strokes = [(42, at) for at in eighths] + [(38, at) for at in eighths[2::4]]
    strokes += [(36, at) for at in eighths if at % 4 in (0, 2.5)]
    drums = Notes.from_rows([(pitch, at, at + 0.25) for pitch, at in strokes])
    assert in_true_bars(song(meters=(Meter(0, 2, 4),), drums=drums)).meters == (Meter(),)

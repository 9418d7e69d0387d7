import numpy as np
import pytest

from benchmarks import playing
from ritornello.analysis.beat import has_no_click, on_beat
from ritornello.errors import RitornelloError
from ritornello.midi import bytes_to_piece, piece_to_bytes, read_midi
from ritornello.music.bars import Meter
from ritornello.music.notes import Notes
from ritornello.music.piece import Event, Pedal, Piece, Section, Tempo, Track


def waltz(bpm=120.0, bars=16):
    """An upbeat, then a bass note and two chords to the bar under a tune."""
    rows = [(67, 0, 1, 70, 0)]
    for bar in range(bars):
        at, (bass, third, top) = 1 + 3 * bar, [(48, 64, 72), (43, 65, 74)][bar % 2]
        rows += [(bass, at, at + 1, 80, 1), (top, at, at + 1.5, 90, 0)]
        rows += [
            (pitch, at + beat, at + beat + 0.5, 55, 1) for pitch in (55, third) for beat in (1, 2)
        ]
        rows += [(top - 1, at + 1.5, at + 2, 65, 0), (top, at + 2, at + 3, 70, 0)]
    return Piece(Notes.from_rows(rows), (Meter(0, 3, 4), Meter(1, 3, 4)), (Tempo(0, bpm),))


def seconds_of(piece):
    return piece.quarters_to_seconds([piece.notes.start, piece.notes.end])


def test_a_piece_on_its_grid_is_the_same_object():
    piece = waltz()
    assert on_beat(piece, tempo=77, meter="5/4") is piece


@pytest.mark.parametrize("offbeat", [0.5, 0.57, 0.62, 2 / 3, 0.75])
@pytest.mark.parametrize("spread_seconds", [0, 0.025])
def test_swing_and_loose_playing_keep_to_the_click(offbeat, spread_seconds):
    start = (np.arange(48)[:, None] + [0, offbeat]).ravel()
    piece = Piece(Notes(60, start, start + 0.2))
    assert not has_no_click(playing.with_touch(piece, np.random.default_rng(0), spread_seconds))


def test_too_few_notes_are_left_alone():
    assert not has_no_click(Piece(Notes()))
    assert not has_no_click(Piece(Notes(60, [0.13, 0.81, 1.44], 2)))


@pytest.mark.parametrize("bpm", [71, 90, 100, 104, 118, 150, 167])
def test_steady_playing_at_a_wrong_tempo_is_recovered(bpm):
    piece = waltz(bpm)
    wrong = playing.as_recorded(piece)
    assert has_no_click(wrong)
    found = on_beat(wrong, tempo=round(bpm, -1), meter="3/4")
    assert found.notes.start == pytest.approx(piece.notes.start, abs=1e-6)
    assert found.meters == piece.meters
    assert [tempo.bpm for tempo in found.tempos] == pytest.approx([bpm])


def test_free_playing_lands_on_its_beats_and_stays_there():
    piece = playing.with_rubato(waltz(101), np.random.default_rng(0), 0.4)
    found = on_beat(playing.as_recorded(piece), tempo=100, meter=Meter(0, 3, 4))
    assert found.notes.start == pytest.approx(piece.notes.start, abs=1e-6)
    assert on_beat(found) is found


@pytest.mark.parametrize("seed", range(24))
def test_nothing_heard_moves_whatever_is_played(seed):
    rng = np.random.default_rng(seed)
    gaps = rng.exponential(rng.choice([0.1, 0.6, 3.0]), rng.integers(12, 40))
    gaps[0] = rng.choice([0, 0.03, 1.1, 400])
    gaps[5] += rng.choice([0, 0, 900])
    start = np.cumsum(gaps)
    piece = Piece(
        Notes(rng.permutation(88)[: len(start)] + 21, start, start + 0.3),
        pedals=(Pedal(start[1], start[9]),),
        sections=(Section(start[3], "A"),),
        tracks=(Track(events=(Event(start[4], b"\xb0\x07\x40"),)), Track(channel=9, is_drum=True)),
        drums=Notes([36], [start[2]], [start[2] + 0.1], track=1),
    )
    meter, tempo = [None, "7/8", "3/16", "12/8", "4/2", "1/4"][seed % 6], [None, 30, 320][seed // 8]
    found = on_beat(piece, tempo=tempo, meter=meter)

    def others(of):
        marks = of.sections[0].start, of.tracks[0].events[0].start, of.drums.start[0]
        return of.quarters_to_seconds([*of.pedals[0][:2], *marks])

    assert seconds_of(found) == pytest.approx(seconds_of(piece), abs=1e-6)
    assert others(found) == pytest.approx(others(piece), abs=1e-6)
    assert found is piece or meter in (None, str(found.meters[-1]))
    saved = bytes_to_piece(piece_to_bytes(found))
    assert seconds_of(saved) == pytest.approx(seconds_of(piece), abs=0.02)


def test_senseless_hints_and_endless_recordings_are_refused():
    with pytest.raises(RitornelloError, match="tempo of 0"):
        on_beat(playing.as_recorded(waltz(101)), tempo=0)
    start = np.arange(3000) * 9.37
    with pytest.raises(RitornelloError, match="3 hours"):
        on_beat(Piece(Notes(60, start, start + 1)))


def test_real_files(data_folder):
    assert all(has_no_click(read_midi(path)) for path in data_folder.glob("performances/*.mid"))
    assert not any(has_no_click(read_midi(path)) for path in data_folder.glob("multitrack/*.mid"))


def test_the_path_that_the_manual_of_0_2_gave_still_works():
    from ritornello.music import beat

    assert (beat.has_no_click, beat.on_beat) == (has_no_click, on_beat)

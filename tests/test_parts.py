import numpy as np
import pytest

from ritornello.music.notes import LEFT, Notes
from ritornello.music.parts import find_parts, top_line
from ritornello.music.tracks import PIANO_TRACKS, Track

TUNE = [72, 74, 76, 77, 76, 74, 72, 71] * 3
HYMN = [[72, 72, 74, 71] * 5, [64, 65, 65, 62] * 5, [55, 57, 57, 55] * 5, [48, 41, 50, 43] * 5]


def line(pitches, track=0, *, hand=0, length=1.0, start=0.0):
    starts = start + length * np.arange(len(pitches))
    return Notes(pitches, starts, starts + length, hand=hand, track=track)


def chords(pitches, track, *, hand=0):
    return sum((line([p] * 12, track, hand=hand, length=2) for p in pitches), Notes())


def cast(notes, tracks, drums=None):
    return [(p.name, p.role, p.tracks) for p in find_parts(notes, drums or Notes(), tracks)]


def plain_tracks(count):
    return [Track(channel=number) for number in range(count)]


def test_two_hands_are_one_keyboard_and_keep_their_hands():
    notes = line(TUNE) + chords([48, 52, 55], 1, hand=LEFT)
    staves = [("Treble", "Bass"), ("up:VoiceI", "down:VoiceI"), ("1:voiceOne", "2:voiceOne")]
    for tracks in (PIANO_TRACKS, plain_tracks(2), *(list(map(Track, s)) for s in staves)):
        (part,) = find_parts(notes, Notes(), tracks)
        assert (part.role, part.is_line, part.low, part.high) == ("solo", False, 48, 77)
        assert part.notes == notes


def test_a_lone_line_is_a_tune_and_drums_alone_are_a_kit():
    assert cast(line(TUNE), [Track()]) == [("Piano", "tune", (0,))]
    kit = line([36] * 4) + line([42] * 4, 1)
    assert cast(Notes(), [Track(is_drum=True)] * 2, kit) == [("Drums", "drums", (0, 1))]
    assert cast(Notes(), []) == []


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
def test_a_singer_is_found_with_no_names_or_programs_on_any_track(order):
    voice, right, left = order
    notes = line(TUNE, voice) + chords([76, 79, 84], right) + line([48, 43] * 12, left)
    found = [(role, tracks) for _, role, tracks in cast(notes, plain_tracks(3))]
    assert found == [("tune", (voice,)), ("chords", tuple(sorted((right, left))))]


@pytest.mark.parametrize(
    "tracks",
    [
        [Track("women:sopranos", 73), Track("men:basses")],
        plain_tracks(2),
        plain_tracks(1),
        plain_tracks(4),
    ],
)
def test_a_hymn_has_four_voices_however_it_is_laid_out(tracks):
    notes = sum((line(v, n * len(tracks) // 4) for n, v in enumerate(HYMN)), Notes())
    parts = find_parts(notes, Notes(), tracks)
    assert [part.name for part in parts] == ["Soprano", "Alto", "Tenor", "Bass"]
    assert [part.role for part in parts] == ["tune", "inner", "inner", "bass"]
    assert [part.notes.pitch.tolist() for part in parts] == HYMN


def test_a_voice_moves_under_a_held_one_and_a_unison_goes_to_the_tune():
    upper = Notes.from_rows([(72, 0, 2), (64, 0, 1), (65, 1, 2), (67, 2, 3)])
    soprano, alto = find_parts(upper, Notes(), [Track("Soprano Alto", 52)])
    assert (soprano.notes.pitch.tolist(), alto.notes.pitch.tolist()) == ([72, 67], [64, 65])


def test_pizzicato_rejoins_its_player_and_double_stops_leave_a_line():
    notes = line(TUNE) + line([64] * 6) + line([48] * 12, 1) + line([43] * 12, 2, start=12)
    tracks = [Track("Violino I"), Track("Violoncello", 42), Track("Violoncello pizz.", 45)]
    assert cast(notes, tracks) == [("Violin", "tune", (0,)), ("Cello", "bass", (1, 2))]
    assert all(part.is_line for part in find_parts(notes, Notes(), tracks))


def test_a_band_has_its_roles():
    notes = line([36, 43] * 12) + chords([52, 59, 64], 1) + line(TUNE, 2)
    tracks = [Track(program=33), Track(program=27), Track(program=65), Track(is_drum=True)]
    roles = [(role, tracks) for _, role, tracks in cast(notes, tracks, line([36] * 24, 3))]
    assert roles == [("tune", (2,)), ("chords", (1,)), ("bass", (0,)), ("drums", (3,))]


@pytest.mark.parametrize(
    "tune",
    [
        line(TUNE, start=8),
        line(TUNE, start=8).replace(end=np.arange(24) + 9.3),
        line(TUNE, start=8) + line([p - 3 for p in TUNE[18:]], start=26),
    ],
    ids=["plain", "legato", "thirds"],
)
def test_a_melody_that_enters_after_the_piano_is_no_hand_of_it(tune):
    found = cast(tune + chords([43, 55, 59, 62], 1), plain_tracks(2))
    assert [(role, tracks) for _, role, tracks in found] == [("tune", (0,)), ("chords", (1,))]


def test_a_track_named_melody_has_the_tune():
    notes = line(TUNE) + line([48, 55, 48], 1)
    assert cast(notes, [Track("Soprano", 52), Track("Melody", 42)])[0] == ("Cello", "tune", (1,))


def test_the_top_line_skips_what_lies_under_a_held_note_or_in_a_rest():
    tune = Notes.from_rows([(79, 0, 2), (77, 2, 4), (76, 5, 6), (79, 6, 8), (81, 8, 9)])
    under = line([64, 67, 72, 67] * 2, length=0.5) + line([60], start=4)
    notes = tune + under + line([48, 55] * 9, hand=LEFT, length=0.5)
    assert notes[top_line(notes)] == tune
    leaps = line([84, 60, 83, 84, 86])
    assert top_line(leaps).all()


@pytest.mark.parametrize("seed", range(40))
def test_every_note_is_in_one_part_and_one_part_has_the_tune(seed):
    rng = np.random.default_rng(seed)
    names = ["", "", "Melody", "Piano left", "Alto", "Bass", "Viola", "Viola pizz.", "pizz."]
    tracks = [
        Track(str(rng.choice(names)), int(rng.choice([0, 0, 0, 19, 24, 47, 52, 73])), number)
        for number in range(rng.integers(1, 7))
    ]
    count = rng.integers(1, 90)
    start = rng.integers(0, 24, count) / 2
    end, track = start + rng.integers(0, 4, count) / 2, rng.integers(len(tracks), size=count)
    notes = Notes(rng.integers(36, 84, count), start, end, np.arange(count), track=track)
    parts = find_parts(notes, Notes(), tracks)
    assert sorted(n for part in parts for n in part.notes.velocity) == list(range(count))
    assert [p.role in ("tune", "solo") for p in parts] == [True] + [False] * (len(parts) - 1)
    assert len({part.name for part in parts}) == len(parts)
    assert np.all(np.diff(notes.start[top_line(notes)]) > 0)


def test_a_bass_under_other_parts_stays_the_bass_however_little_they_play():
    notes = line([pitch - 22 for pitch in TUNE] * 8) + chords([64, 67, 72], 1)
    found = cast(notes, [Track(program=33), Track(program=30, channel=1)], line([36] * 8, 2))
    assert ("Electric Bass", "bass", (0,)) in found


def test_a_staff_called_bass_under_a_discant_is_the_left_hand():
    notes = line(TUNE) + chords([76], 0) + line([48, 43] * 12, 1, hand=LEFT)
    assert cast(notes, [Track("Discant:"), Track("Bass:", channel=1)]) == [
        ("Piano", "solo", (0, 1))
    ]


def test_a_low_singer_who_waits_out_the_introduction_wins_over_a_higher_fill():
    sung = line([60, 60, 62, 64, 64, 62, 59, 59, 57, 60, 62, 62] * 3, 0, start=12)
    fill = line([67, 69, 72, 74, 76, 79, 81, 79, 76, 74, 72, 69] * 4, 1)
    piano = sum((line([pitch] * 24, 2, length=2) for pitch in (43, 55, 64, 67)), Notes())
    assert cast(sung + fill + piano, plain_tracks(3))[0][1:] == ("tune", (0,))

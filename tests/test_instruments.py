import pytest

from ritornello.errors import RitornelloError
from ritornello.music.instruments import (
    ENSEMBLES,
    FAMILIES,
    GENERAL_MIDI,
    INSTRUMENTS,
    find_instrument,
    instrument_of,
    parse_parts,
)
from ritornello.music.pitches import parse_pitch, pitch_name


def test_the_table_has_every_program_and_finds_each_by_its_name():
    assert [instrument.program for instrument in GENERAL_MIDI] == list(range(128))
    assert {instrument.family for instrument in INSTRUMENTS} == set(FAMILIES)
    for instrument in INSTRUMENTS:
        assert 21 <= instrument.low <= instrument.high - 12 <= 96
        assert find_instrument(instrument.name.upper()) == instrument


def test_pitch_names_round_trip():
    assert [parse_pitch(pitch_name(pitch)) for pitch in range(12, 128)] == list(range(12, 128))
    assert parse_pitch("b♭3") == parse_pitch("bb3") == 58


@pytest.mark.parametrize(
    ("program", "name", "expected"),
    [
        (0, "Violino I", "Violin"),
        (6, ":ViolinII", "Violin"),
        (0, "Fagotto 2do", "Bassoon"),
        (0, "Flöte", "Flute"),
        (0, "Alto", "Alto"),
        (41, "Alto", "Viola"),
        (0, "Alto Sax", "Alto Sax"),
        (0, "Marimba", "Marimba"),
        (52, "BASSVS.", "Bass Voice"),
        (34, "Bass", "Electric Bass (pick)"),
        (42, "Basso", "Cello"),
        (45, "Violoncello pizz.", "Cello"),
        (68, "Singstimme", "Voice"),
        (30, "Guitar solo", "Distortion Guitar"),
        (0, "The Minstrel's Harp", "Piano"),
        (0, "MELODY", "Piano"),
        (0, "Piano left", "Piano"),
    ],
)
def test_a_name_corrects_a_program(program, name, expected):
    assert instrument_of(program, name).name == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("piano", "Piano solo"),
        ("cello", "Cello tune"),
        ("cello, piano", "Cello tune, Piano chords"),
        ("drums,bass", "Electric Bass bass, Drums drums"),
        ("piano,bass,drums", "Piano solo, Electric Bass bass, Drums drums"),
        ("bass,tenor,alto,soprano", "Soprano tune, Alto inner, Tenor inner, Bass bass"),
        ("String Quartet", "Violin 1 tune, Violin 2 inner, Viola inner, Cello bass"),
        ("flute,voice", "Voice tune, Flute inner"),
    ],
)
def test_seats_get_a_musicians_roles(text, expected):
    assert ", ".join(f"{seat.name} {seat.role}" for seat in parse_parts(text)) == expected


def test_ensembles_have_one_tune_unless_they_accompany():
    for name in ENSEMBLES:
        roles = [seat.role for seat in parse_parts(name)]
        assert [role in ("tune", "solo") for role in roles] == [True] + [False] * (len(roles) - 1)
        assert not {"tune", "solo"} & {s.role for s in parse_parts(name, accompanying=True)}
    assert [seat.role for seat in parse_parts("band")][1:] == ["chords", "chords", "bass", "drums"]


def test_a_range_is_applied():
    (seat,) = parse_parts("violin:G3-B5")
    assert (seat.instrument.low, seat.instrument.high) == (55, 83)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("violn", "nearest names are: violin"),
        (" , ", "No parts"),
        ("violin:G3", "lowest and a highest"),
        ("violin:H3-B5", "not a pitch"),
        ("violin:C1-C2", "out of reach"),
        ("violin:C4-D4", "too narrow"),
        ("choir:C3-C5", "whole ensemble"),
        ("drums:C2-C3", "no range"),
        ("flute," * 16, "too many"),
    ],
)
def test_bad_lists_are_refused(text, message):
    with pytest.raises(RitornelloError, match=message):
        parse_parts(text)

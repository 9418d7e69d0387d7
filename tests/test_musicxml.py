from zipfile import ZIP_BZIP2

import pytest
from musicxml_text import attributes, backup, direction, note, packed, part, score

from ritornello.corpus import file_to_piece
from ritornello.errors import RitornelloError
from ritornello.midi import bytes_to_piece, piece_to_bytes
from ritornello.scores.musicxml import document

OPEN = '<barline location="left"><repeat direction="forward"/></barline>'
CLOSE = '<barline><repeat direction="backward"/></barline>'
FINAL = "<barline><bar-style>light-heavy</bar-style></barline>"
TIE = '<tie type="start"/>'
SIMPLE = score(part(attributes() + note("C4") + note("D4")))


def read(*parts, **options):
    return file_to_piece(score(*parts, **options).encode(), "song.musicxml")


def rows(notes):
    return list(zip(notes.pitch.tolist(), notes.start.tolist(), notes.end.tolist(), strict=True))


def ending(turns, kind="start"):
    return f'<barline><ending number="{turns}" type="{kind}"/></barline>'


def words(text):
    return direction(f"<words>{text}</words>")


@pytest.mark.parametrize("timewise", [False, True])
def test_upbeat_ties_tuplets_and_chords(timewise):
    triplet = note("D4", 1 / 3) + note("E4", 1 / 3) + note("F#4", 1 / 3)
    chord = note("G4", 1, TIE) + note("B4", 1, before="<chord/>")
    piece = read(
        part(attributes() + note("C4"), triplet + chord, note("G4", 2)),
        part(attributes() + note("r"), note("C3", 2), "", name="Cello"),
        head="<movement-title>Air</movement-title>",
        timewise=timewise,
    )
    assert rows(piece.notes) == [
        *[(60, 0, 1), (48, 1, 3), (62, 1, 4 / 3), (64, 4 / 3, 5 / 3), (66, 5 / 3, 2)],
        *[(67, 2, 5), (71, 2, 3)],
    ]
    assert (piece.bars.has_pickup, piece.bars.lines.tolist()) == (True, [0, 1, 3, 5])
    assert [(track.name, track.program) for track in piece.tracks] == [("Flute", 73), ("Cello", 42)]
    assert (piece.title, piece.true_bars) == ("Air", True)
    assert bytes_to_piece(piece_to_bytes(piece)) == piece


@pytest.mark.parametrize(
    ("signs", "order"),
    [
        (["", OPEN, CLOSE, ""], "012123"),
        ([CLOSE, "", CLOSE], "001212"),
        ([OPEN, OPEN + CLOSE, CLOSE], "01120112"),
        ([CLOSE.replace("/>", ' times="3"/>'), ""], "0001"),
        (["", ending("1, 2") + CLOSE, ending(3), ""], "0101023"),
        (["", ending(1) + ending(1, "discontinue"), CLOSE, ending(2)], "01203"),
        ([CLOSE + words("Fine"), "", words("D.C. al Fine")], "00120"),
        (
            ["", direction("<segno/>"), words("To Coda"), words("D.S. al Coda"), words("Coda")],
            "0123124",
        ),
        (["", '<sound segno="a"/>', '<sound fine="yes"/>', '<sound dalsegno="a"/>'], "012312"),
        (["", ending(1) + CLOSE, ending(2), words("D.C.")], "01023023"),
        ([CLOSE, words("Trio") + CLOSE, words("Menuetto da capo.")], "001120"),
        # A rondeau, whose refrain ends it.
        (
            [
                "",
                ending("1,4") + CLOSE + words("Fine"),
                ending(2) + CLOSE,
                ending(3) + words("D.C."),
            ],
            "01020301",
        ),
        # The second movement's signs stay in it, and the third is still played.
        (
            [
                OPEN + FINAL,
                attributes() + CLOSE + words("Fine"),
                words("D.C.") + FINAL,
                attributes(),
            ],
            "011213",
        ),
    ],
)
def test_repeats_and_jumps_are_played_out(signs, order):
    measures = [sign + note(f"C{octave}", 2) for octave, sign in enumerate(signs)]
    piece = read(part(attributes() + measures[0], *measures[1:]))
    assert "".join(str(pitch // 12 - 1) for pitch in piece.notes.pitch) == order


def test_a_transposing_part_sounds_at_concert_pitch_with_its_key_and_chords():
    written = (
        "<key><fifths>2</fifths><mode>dorian</mode></key>"
        "<clef><sign>G</sign><clef-octave-change>-1</clef-octave-change></clef>"
        "<transpose><diatonic>-1</diatonic><chromatic>-2</chromatic>"
        "<octave-change>-1</octave-change></transpose>"
    )
    chord = "<harmony><root><root-step>E</root-step></root><kind>minor</kind></harmony>"
    piece = read(part(attributes(extra=written) + chord + note("E5", 2), name="Tenor Sax"))
    assert piece.notes.pitch.tolist() == [62]
    assert (str(piece.keys[0].key), piece.chord_symbols[0].label) == ("D dorian", "Dm")


def test_chord_symbols_keep_their_bass_degrees_and_place():
    def harmony(root, kind, extra=""):
        named = f"<root><root-step>{root}</root-step></root><kind>{kind}</kind>"
        return f"<harmony>{named}{extra}</harmony>"

    flat_nine = (
        "<degree><degree-value>9</degree-value><degree-alter>-1</degree-alter>"
        "<degree-type>add</degree-type></degree>"
    )
    first = harmony("C", "major", "<bass><bass-step>E</bass-step></bass>")
    first += harmony("G", "dominant", flat_nine) + note("C4", 2)
    second = harmony("B", "half-diminished") + harmony("C", "none", "<offset>18</offset>")
    piece = read(part(attributes() + first, second + note("C4", 2)))
    assert [(symbol.start, symbol.label) for symbol in piece.chord_symbols] == [
        *[(0, "C/E"), (1, "G7(b9)"), (2, "Bm7b5"), (3.5, "N.C.")]
    ]


def test_a_keyboard_has_hands_pedal_dynamics_tempo_and_sections():
    metronome = "<beat-unit>quarter</beat-unit><beat-unit-dot/><per-minute>60</per-minute>"
    marks = direction(f"<metronome>{metronome}</metronome><rehearsal>A</rehearsal>")
    marks += direction('<dynamics><p/></dynamics><pedal type="start"/><wedge type="crescendo"/>')
    upper = note("C3", 1, "<staff>1</staff>") * 2
    lower = backup(2) + note("C5", 2, "<voice>5</voice><staff>2</staff>")
    after = direction('<wedge type="stop"/><dynamics><f/></dynamics><pedal type="stop"/>')
    after += direction("<dynamics><sfz/></dynamics>", '<sound dynamics="130"/>')
    piece = read(part(attributes() + marks + upper + lower, after + note("D3", 2), name="Piano"))
    assert [track.name for track in piece.tracks] == ["Piano right", "Piano left"]
    assert piece.notes.hand.tolist() == piece.notes.track.tolist() == [0, 1, 0, 0]
    assert piece.notes.velocity.tolist() == [49, 49, 73, 96]
    assert piece.pedals == ((0, 2, 0), (0, 2, 1))
    assert (piece.tempos, piece.sections) == (((0, 90),), ((0, "A"),))


def test_each_voice_of_a_choir_has_a_track():
    def staff(high, low):
        return attributes() + note(high, 2) + backup(2) + note(low, 2, "<voice>2</voice>")

    piece = read(part(staff("C5", "C5"), name="Soprano\nAlto"), part(staff("E4", "C3"), name="T B"))
    assert [track.name for track in piece.tracks] == ["Soprano", "Alto", "Tenor", "Bass"]
    assert sorted(zip(piece.notes.track, piece.notes.pitch, strict=True)) == [
        (0, 72),
        (1, 72),
        (2, 64),
        (3, 48),
    ]


def test_unpitched_notes_are_drums():
    kit = '<midi-instrument id="ride"><midi-unpitched>52</midi-unpitched></midi-instrument>'
    stroke = "<note><unpitched><display-step>F</display-step><display-octave>4</display-octave>"
    stroke += "</unpitched><duration>12</duration>{}</note>"
    strokes = stroke.format('<instrument id="ride"/>') + stroke.format('<instrument id="other"/>')
    piece = read(part(attributes() + strokes, name="Drumset", entry=kit))
    assert (piece.drums.pitch.tolist(), len(piece.notes)) == ([51, 36], 0)
    assert piece.tracks[0].is_drum


def test_grace_notes_come_before_the_beat_and_cues_are_silent():
    notes = note("C4") + note("E4", 0, before="<grace/>") + note("D4")
    piece = read(part(attributes(3) + notes + note("A4", before="<cue/>")))
    assert rows(piece.notes) == [(60, 0, 0.875), (64, 0.875, 1), (62, 1, 2)]


@pytest.mark.parametrize(
    "data",
    [
        packed(SIMPLE),
        packed(SIMPLE, "Won't you.xml"),
        f'<?xml version="1.0" encoding="UTF-16"?>{SIMPLE}'.encode("utf-16"),
        f'\n\n<?xml version="1.0"?>{SIMPLE}'.encode(),
        f'<!DOCTYPE score-partwise SYSTEM "absent.dtd">{SIMPLE}'.encode("utf-8-sig"),
        SIMPLE.replace(">D<", ">\n D\n<").replace(">12<", "> 12.0 <").encode(),
    ],
    ids=range(6),
)
def test_however_it_is_saved_it_is_the_same(data):
    assert file_to_piece(data, "a.xml") == file_to_piece(SIMPLE.encode())


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (f'<!DOCTYPE score-partwise [<!ENTITY a "b">]>{SIMPLE}'.encode(), "entities"),
        (b"<score-partwise>" + b"<a>" * 40, "32 deep"),
        (SIMPLE[:-30].encode(), "cut short"),
        (packed(SIMPLE)[:-30], "damaged"),
        (packed(SIMPLE, method=ZIP_BZIP2), "forbids"),
        (packed(SIMPLE + " " * 9000), "larger than"),
        (b"<html/>", "not a MusicXML score"),
        (b"", "empty file"),
        (SIMPLE.replace("<duration>12", "<duration>nan").encode(), "'nan' .* measure 1"),
        (SIMPLE.replace("<duration>12", "<duration>99999999").encode(), "too long"),
        (
            SIMPLE.replace(
                "</measure", CLOSE.replace("/>", ' times="999999"/>') + "</measure"
            ).encode(),
            "too long",
        ),
    ],
    ids=range(11),
)
def test_bad_files_are_refused_with_their_cause(data, cause, monkeypatch):
    monkeypatch.setattr(document, "MOST_BYTES", 8000)
    with pytest.raises(RitornelloError, match=cause):
        file_to_piece(data, "a.mxl")

import pytest

from ritornello.corpus import file_to_piece, read_corpus, read_piece, source_paths
from ritornello.errors import RitornelloError
from ritornello.midi import bytes_to_piece, piece_to_bytes

BOOK = """%abc-2.1
L:1/4

Tunes from the session.

X:1
T:Soldier's Joy
K:D
DEFG|

X:2
T:Broken
K:Q
ABcd|

X:7
T:Si Bheag S\\'i Mh\\'or
K:G
GABc|
"""


def read(music, head="M:2/4\nL:1/4", key="C"):
    return file_to_piece(f"X:1\n{head}\nK:{key}\n{music}\n".encode(), "tune.abc")


def rows(piece):
    notes = piece.notes
    return list(zip(notes.pitch.tolist(), notes.start.tolist(), notes.end.tolist(), strict=True))


def letters(piece):
    return "".join("C.D.EF.G.A.B"[pitch % 12] for pitch in piece.notes.pitch)


@pytest.mark.parametrize(
    ("key", "music", "pitches"),
    [
        ("C", "C, C c c' ^^C __E", [48, 60, 72, 84, 62, 62]),
        ("D", "F =F f | F", [66, 65, 77, 66]),
        ("C", "^F- | F F", [66, 65]),
        ("ADor", "F c", [66, 72]),
        ("Bb minor", "D G", [61, 66]),
        ("HP", "c f g", [73, 78, 79]),
        ("D exp _b ^g", "F B G", [65, 70, 68]),
        ("Dphr ^f", "E F", [63, 66]),
        ("C treble-8", "c", [60]),
        ("C bass", "C", [60]),
        ("G transpose=-2 octave=1", "G", [77]),
        ("G", "F [K:F] F B [K:clef=bass] B", [66, 65, 70, 70]),
        ("C", "%%propagate-accidentals octave\n^F f F", [66, 77, 66]),
    ],
)
def test_pitches(key, music, pitches):
    assert read(music, key=key).notes.pitch.tolist() == pitches


@pytest.mark.parametrize(
    ("music", "lengths"),
    [
        ("C2 C/ C// C3/2 C/4 C3/", [2, 0.5, 0.25, 1.5, 0.25, 1.5]),
        ("C>D C<D C>>D", [1.5, 0.5, 0.5, 1.5, 1.75, 0.25]),
        ("(3CDE F", [2 / 3, 2 / 3, 2 / 3, 1]),
        ("(3:2:2C2D F", [4 / 3, 2 / 3, 1]),
        ("(3zC[DF] F", [2 / 3, 2 / 3, 2 / 3, 1]),
        ("[CE]2 [C/E/]3 [CE]>D", [2, 2, 1.5, 1.5, 1.5, 1.5, 0.5]),
        ("C-C [CE]-[CE] [C-E][CE] (DD)", [2, 2, 2, 2, 1, 1, 1, 1]),
        ("[AA]-[AA] +CE+", [2, 1, 1]),
        ("C{e}D", [0.875, 0.125, 1]),
        ("{e}D", [0.125, 0.875]),
        ("C [L:1/8] C", [1, 0.5]),
        ('~C .D !trill!E "^a|b"uF y', [1, 1, 1, 1]),
    ],
)
def test_lengths(music, lengths):
    assert read(music).notes.length.tolist() == pytest.approx(lengths)


@pytest.mark.parametrize(
    ("music", "order"),
    [
        ("C2|:D2:|E2", "CDDE"),
        ("C2::D2:||:E2:|\n|:F2:|", "CCDDEEFF"),
        ("C2:|D2||E2:|", "CCDEE"),
        ("|::C2::|", "CCC"),
        ("|:C2|:D2:|", "CCDD"),
        ("C2|1D2:|2E2||F2", "CDCEF"),
        ("C2|[1D2|E2:|\n[2F2:|", "CDECF"),
        ("C2|1,3D2:|2E2:|4F2|]", "CDCECDCF"),
        ("C2|1D2:|2E2|F2|G2|A2:|", "CDCEFGAFGA"),
        ("C2 !fine!||D2 !D.C.!|]", "CDC"),
        ('C2|SD2|E2O||F2"^D.S. al Coda"||OG2|]', "CDEFDEG"),
        ("C|D2|1EF:|2G2|]", "CDEFDG"),
    ],
)
def test_repeats_and_jumps(music, order):
    assert letters(read(music)) == order


def test_parts_are_played_in_the_order_of_the_header():
    piece = read("G2|\nP:A\n|:C2:|\nP:B\nD2|", head="M:2/4\nL:1/4\nP:(AB)2.B")
    assert letters(piece) == "GCCDCCDD"
    assert piece.sections == (
        (2, "A"),
        (4, "A"),
        (6, "B"),
        (8, "A"),
        (10, "A"),
        (12, "B"),
        (14, "B"),
    )


def test_an_upbeat_is_a_pickup_and_bars_split_by_repeats_are_whole():
    piece = read("|:C|DEF|GA:|\n|:B|cde|fg:|", head="M:3/4\nL:1/4")
    assert piece.meters == ((0, 3, 4), (1, 3, 4))
    assert (piece.bars.has_pickup, piece.bars.count) == (True, 8)
    assert bytes_to_piece(piece_to_bytes(piece)) == piece


def test_a_bar_of_the_wrong_length_moves_no_later_bar_line():
    assert read("CD|EFG|A|Bc|de|").bars.lines.tolist() == [0, 2, 5, 6, 8, 10]


def test_a_tie_reaches_into_both_endings():
    assert rows(read("CD-|1DE:|2DF|]"))[1::3] == [(62, 1, 3), (62, 5, 7)]


def test_chord_symbols_are_not_annotations():
    piece = read('"Am"C "^G"C|"D7/f#"C "(Em)"C|"Em (C)"C "Chorus"C|"N.C."C "Fine"C|')
    assert [(s.start, s.label) for s in piece.chord_symbols] == [
        *[(0, "Am"), (2, "D7/F#"), (4, "Em"), (6, "N.C.")]
    ]


@pytest.mark.parametrize(
    ("head", "bpm", "length"),
    [
        ("M:6/8\nQ:3/8=100", 150, 0.5),
        ("M:2/4\nQ:90", 90, 0.25),
        ('M:C|\nQ:"Lively" 1/2 = 80', 160, 0.5),
        ('Q:"Andante"', 84, 0.5),
    ],
)
def test_tempo_and_the_unit_that_follows_from_the_meter(head, bpm, length):
    piece = read("C", head=head)
    assert (piece.tempos, piece.end) == (((0, bpm),), length)


def test_a_repeat_brings_back_its_key_and_tempo():
    piece = read("|:G2|[K:Ddor][Q:1/4=60]D2:|", key="G")
    assert [str(change.key) for change in piece.keys] == ["G major", "D dorian"] * 2
    assert piece.tempos == ((0, 120), (2, 60), (4, 120), (6, 60))


def test_voices_become_tracks_and_a_brace_is_a_keyboard():
    head = 'M:2/4\nL:1/4\n%%score V {(1 2) 3}\nV:V name="Violin"\nV:1\nV:2\nV:3 bass\nV:D perc'
    piece = read("[V:V] |:!f!g2:|\nV:1\ne2|\nV:2\ncd|\nV:3\n%%MIDI program 0\nC2|\n[V:D] Fc|", head)
    assert [(t.name, t.program) for t in piece.tracks] == [
        *[("Violin", 40), ("Piano right", 0), ("Piano left", 0), ("Drums", 0)]
    ]
    assert piece.notes.track.tolist() == [2, 1, 1, 0, 1] * 2
    assert piece.notes.velocity[3] == 96
    assert piece.drums.pitch.tolist() == [36, 38] * 2


def test_a_bass_beside_other_singers_is_a_singer():
    piece = read("V:S\nc2|\nV:A\nG2|\nV:T\nE2|\nV:B\nC2|")
    assert [track.name for track in piece.tracks] == ["Soprano", "Alto", "Tenor", "Bass"]
    assert len({track.program for track in piece.tracks}) == 1


def test_overlays_and_voices_with_other_bar_lines():
    expected = [(60, 0, 2), (67, 0, 2), (62, 2, 4), (69, 2, 4)]
    for music in ("G2 & C2|A2 & D2|", "(& G2|A2 & C2|D2 &)|", "V:1\nG2|A2|\nV:2\nC2 D2|"):
        assert rows(read(music)) == expected


@pytest.mark.parametrize(
    "text",
    [
        'X: 1\r\nM: 2/4 % two\r\nL: 1/4\r\nK: G major\r\n"G"GA|\\\r\nB:|\r\n',
        '\ufeffT:No number\rM:2/4\rL:1/4\rK:g\r  "G"GA|B :|\r',
        'X:1\nM:2/4\nL:1/8\nK:G\n|\n:"G"G\n2[A\n]2|B4\n/2:\n|',
        "M:2/4\n\nL:1/4\n\nK:G\n\n\u201cG\u201dGA|\n\nw:la la\n\nB:|\n\nPlay it | or not",
        'H:A\nstory\nM:2/4\nL:1/4\nK:G\n%%begintext\nab\n%%endtext\n"G"GA|!\nB:|\n\u7d42\u308f\u308a',
    ],
)
def test_however_it_is_typed_it_is_the_same(text):
    assert file_to_piece(text.encode(), "a.abc") == read('"G"GA|B:|', key="G")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("X:1\nT:A\nabc|", "no K: line"),
        ("X:1\nK:C\nab|\n[ce|", r'Line 4: A "\[" is never closed'),
        ('X:1\nK:C\n"Gab|', "quotation mark"),
        ("X:1\nM:3/0\nK:C\na", "no meter"),
        ("X:1\nK:C\na/0", "no length"),
        ("X:1\nK:C\nz4|", "no notes"),
        ("X:1\nP:((A99)99)99\nK:C\nP:A\na", "too long"),
        ("X:1\nK:C\naZ999999", "too long"),
        ("A shopping list", "no tune"),
    ],
)
def test_what_cannot_be_read_is_named(text, cause):
    with pytest.raises(RitornelloError, match=cause):
        file_to_piece(text.encode(), "a.abc")


def test_a_book_is_a_folder_and_a_bad_tune_does_not_stop_it(tmp_path):
    (tmp_path / "reels.abc").write_text(BOOK)
    (tmp_path / "settings.xml").write_text("<settings/>")
    corpus = read_corpus(tmp_path)
    assert [piece.title for piece in corpus.pieces] == ["Soldier's Joy", "Si Bheag Sí Mhór"]
    assert (corpus.styles, corpus.pieces[0].end) == ((("reels",), ("reels",)), 4)
    ((name, cause),) = corpus.skipped
    assert name.endswith("reels.abc#2 Broken")
    assert cause.startswith('Line 13: "K:Q" is no key')
    with pytest.raises(RitornelloError, match="not a MusicXML score"):
        read_corpus(tmp_path / "settings.xml")


def test_one_tune_of_a_book_is_named_after_a_hash(tmp_path):
    book = tmp_path / "book.abc"
    book.write_text(BOOK)
    for wanted in ("7", "mhor", "7 Si Bheag Sí Mhór"):
        assert letters(read_piece(f"{book}#{wanted}")) == "GABC"
    assert read_corpus(f"{book}#soldiers joy").pieces[0].title == "Soldier's Joy"
    assert source_paths(f"{book}#1") == [book]
    with pytest.raises(RitornelloError, match=r'book of 3 tunes.*"book\.abc#1".*2 Broken'):
        read_piece(book)
    with pytest.raises(RitornelloError, match='None of its tunes match "9"'):
        read_piece(f"{book}#9")

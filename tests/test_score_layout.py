"""What a copyist decides: values, repeats, staves, parts, and the forms that they are saved in."""

import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

import ritornello as rt
from benchmarks.engraving import played_by_abc2midi, share_in_place
from benchmarks.scores import read_back
from ritornello.cli.outputs import Destination
from ritornello.music.bars import Meter
from ritornello.music.chords import ChordSymbol
from ritornello.music.keys import Key
from ritornello.music.notes import LEFT, Notes
from ritornello.music.piece import KeyChange, Pedal, Piece, Section, Tempo, Track
from ritornello.render.score import piece_to_musicxml, piece_to_svg_pages, share_of_scraps
from ritornello.render.score import score_files as files
from ritornello.render.score.pages import mended
from ritornello.scores.formats import file_to_piece

COMPOSED = {"key": "C major"}
IN_C = (KeyChange(0, Key()),)
WHITE_KEYS = np.array([60, 62, 64, 65, 67, 69, 71, 72])


def line(pitches, step=1.0, held=None, start=0.0, **columns):
    starts = start + step * np.arange(len(pitches))
    return Notes(pitches, starts, starts + (held or step), **columns)


def composed(notes, **fields):
    return Piece(notes, **({"keys": IN_C, "origin": COMPOSED} | fields))


def score(piece):
    return ElementTree.fromstring(piece_to_musicxml(piece))


def texts(root, path):
    return [element.text for element in root.iterfind(path)]


def reread(piece, ending):
    return file_to_piece(files([piece], ending)[None][0], f"piece{ending}")


def jig(seed, upbeat, changed):
    """Two strains of eight bars, each played twice. The last `changed` eighths of each differ."""
    rng, pitches = np.random.default_rng(seed), []
    for strain in rng.choice(WHITE_KEYS, (2, 48)):
        pitches += [*strain, *strain[: 48 - changed], *strain[48 - changed :] + 12]
    meters = (Meter(0, 6, 8), Meter(upbeat, 6, 8))[: 1 + bool(upbeat)]
    sections = tuple(Section(upbeat + 24 * n, label) for n, label in enumerate("AABB"))
    return composed(line(pitches, 0.5), meters=meters, sections=sections)


def band():
    tracks = (Track("Clarinet", 71), Track("Guitar", 25, 1), Track("Bass", 33, 2))
    notes = line([70, 72, 74, 73] * 2) + line([34, 41] * 2, 2, track=2)
    notes += Notes([58, 62, 65] * 2, np.repeat([0, 4], 3), np.repeat([4, 8], 3), track=1)
    strokes = line([42] * 16, 0.5, 0.1, track=3) + line([36, 38] * 4, 1, 0.1, track=3)
    return composed(
        notes,
        drums=strokes,
        tracks=(*tracks, Track("Drums", 0, 9, is_drum=True)),
        keys=(KeyChange(0, Key(-2)),),
        chord_symbols=(
            ChordSymbol.match(0, "Bbmaj13"),
            ChordSymbol.match(2.5, "F7(b9)/A"),
            ChordSymbol(6, None),
        ),
    )


@pytest.mark.parametrize(("step", "value"), [(0.5, "eighth"), (1, "quarter")])
def test_short_notes_are_plain_values_with_staccato(step, value):
    root = score(composed(line(WHITE_KEYS, step, step / 2)))
    assert texts(root, ".//note/type") == [value] * 8
    assert len(root.findall(".//staccato")) == 8
    assert texts(root, ".//staves") == ["1"]


def test_a_lingering_finger_makes_no_second_voice():
    root = score(composed(line(WHITE_KEYS, 0.5) + Notes([48], [0], [0.75])))
    assert set(texts(root, ".//note[pitch]/voice")) == {"1"}


def test_scraps_are_counted_by_the_bar():
    notes = Notes([60, 62, 64], [0, 4 + 1 / 3, 8], [4, 5, 16])
    assert share_of_scraps(piece_to_musicxml(Piece(notes, true_bars=True))) == 0.25


@pytest.mark.parametrize("seed", range(4))
def test_composed_notes_all_appear_near_their_time_with_few_scraps(seed):
    rng = np.random.default_rng(seed)
    start = np.arange(24) + rng.choice([0, 0, 1 / 8, 1 / 3, 1 / 2, 2 / 3, 7 / 8], 24)
    start[0] = 0
    notes = Notes(rng.choice(WHITE_KEYS, 24), start, start + rng.choice([1 / 8, 1 / 3, 0.7], 24))
    document = piece_to_musicxml(composed(notes))
    found = np.array(sorted(read_back(document), key=lambda row: row[1]))
    assert found[:, :2] == pytest.approx(np.c_[notes.pitch, notes.start], abs=0.26)
    as_it_is = piece_to_musicxml(Piece(notes, true_bars=True))
    assert share_of_scraps(document) < 0.2 < 0.6 < share_of_scraps(as_it_is)


@pytest.mark.parametrize(("upbeat", "changed"), [(0, 0), (0.5, 0), (0.5, 3), (1, 8), (0, 7)])
def test_repeats_and_endings_play_back_the_same(upbeat, changed):
    piece = jig(changed, upbeat, changed)
    root = score(piece)
    assert [r.get("direction") for r in root.iterfind(".//repeat")] == ["forward", "backward"] * 2
    assert len(root.findall(".//ending[@type='start']")) == 4 * bool(changed)
    assert texts(root, ".//rehearsal") == ["A", "B"]
    for ending in (".musicxml", ".abc"):
        assert share_in_place(piece, reread(piece, ending)) == 1


def test_the_screen_writes_repeats_out():
    pages = piece_to_svg_pages(jig(0, 0, 0), for_screen=True)
    assert "".join(pages).count('class="measure"') == 32


def test_a_padded_upbeat_is_a_short_bar_and_the_last_bar_makes_up_for_it():
    bars = score(Piece(line(np.tile(WHITE_KEYS, 2)[:12], start=3), true_bars=True)).iter("measure")
    assert [len(bar.findall("note")) for bar in bars] == [1, 4, 4, 3]


def test_slurs_end_at_rests():
    root = score(composed(line([60, 62, 64]) + line([65, 67, 69], start=4)))
    assert [slur.get("type") for slur in root.iterfind(".//slur")] == ["start", "stop"] * 2


def test_tempo_words_swing_and_modes():
    dorian = composed(line(WHITE_KEYS), keys=(KeyChange(0, Key.parse("D dorian")),))
    assert texts(score(dorian), ".//mode") == ["dorian"]
    assert b"K:Ddor" in files([dorian], ".abc")[None][0]
    assert texts(score(dorian.replace(swing=2 / 3)), ".//words") == ["Medium Swing "]
    root = score(dorian.replace(meters=(Meter(0, 6, 8),), tempos=(Tempo(0, 120),)))
    assert texts(root, ".//words") + texts(root, ".//per-minute") == ["Andante ", "80"]
    root = score(dorian.replace(meters=(Meter(0, 2, 2),), tempos=(Tempo(0, 164),)))
    assert texts(root, ".//words") + texts(root, ".//per-minute") == ["Allegro ", "82"]


@pytest.mark.parametrize(("press", "bars"), [((11.5, 16), ["4"]), ((8, 11), []), ((2, 4), ["1"])])
def test_a_pedal_in_a_rest_is_marked_at_the_next_note(press, bars):
    notes = [(pitch, start, start + 4) for pitch in (36, 55, 76) for start in (0, 12)]
    root = score(Piece(Notes.from_rows(notes), pedals=(Pedal(*press),)))
    marked = [m for m in root.iter("measure") if m.find(".//pedal[@type='start']") is not None]
    assert [measure.get("number") for measure in marked] == bars


def test_a_tuplet_of_mixed_values_names_its_unit():
    root = score(Piece(Notes([60, 62], [0, 2 / 3], [2 / 3, 1]), true_bars=True))
    assert texts(root, ".//normal-type") == ["eighth"] * 2


def test_an_octave_sign_stops_before_a_low_note():
    notes = line([98, 100, 101, 64] * 4, 0.5) + Notes([48], [0], [8], hand=LEFT)
    shift = "stop"
    for element in score(composed(notes)).iter():
        shift = element.get("type") if element.tag == "octave-shift" else shift
        assert not (element.tag == "octave" and element.text == "4" and shift != "stop")


def test_a_hymn_has_two_staves_and_each_singer_a_part():
    names = ("Soprano", "Alto", "Tenor", "Bass")
    voices = [line([top, top + 2] * 2, track=n) for n, top in enumerate((72, 67, 60, 48))]
    hymn = composed(sum(voices, Notes()), tracks=tuple(Track(name, 52) for name in names))
    root = score(hymn)
    assert texts(root, ".//clef/sign") == ["G", "F"]
    assert texts(root, ".//stem") == (["up"] * 4 + ["down"] * 4) * 2
    parts = files([hymn], ".musicxml", with_parts=True)
    assert {row[0] for row in read_back(parts["Tenor"][0])} == {60, 62}


def test_a_tied_voice_in_unison_with_another_keeps_its_tie():
    voices = [Notes([67, 62], [0, 4], [4, 8]), Notes([62, 60], [0, 5], [5, 8], track=1)]
    voices += [Notes([pitch], 0, 8, track=n) for n, pitch in ((2, 55), (3, 48))]
    tracks = tuple(Track(name, 52) for name in ("Soprano", "Alto", "Tenor", "Bass"))
    hymn = Piece(sum(voices, Notes()), tracks=tracks, true_bars=True)
    assert share_in_place(hymn, reread(hymn, ".musicxml")) == 1


def test_a_band_has_named_transposing_and_drum_staves():
    root = score(piece := band())
    assert texts(root, ".//part-name") == [
        "Clarinet in B♭",
        "Acoustic Guitar",
        "Electric Bass",
        "Drums",
    ]
    assert texts(root, ".//fifths") == ["0", "-2", "-2"]
    assert texts(root, "part[1]//step")[:3] == ["C", "D", "E"]
    assert texts(root, "part[4]//notehead") == ["x"] * 16
    for ending in (".musicxml", ".abc"):
        again = reread(piece, ending)
        assert share_in_place(piece, again) == 1
        assert again.chord_symbols == piece.chord_symbols


@pytest.mark.skipif(not shutil.which("abc2midi"), reason="abc2midi is not installed")
def test_abc2midi_plays_the_same_notes(tmp_path):
    for piece in (band(), jig(1, 0.5, 3)):
        assert (
            share_in_place(piece, played_by_abc2midi(files([piece], ".abc")[None][0], tmp_path))
            == 1
        )


def test_a_part_has_its_own_chord_names_and_counts_its_rests(tmp_path):
    piece = band().replace(title="Song")
    late = piece.replace(notes=piece.notes + line([70, 72], start=24))
    paths = rt.write(late, tmp_path / "song.musicxml", stems=True)
    assert len(paths) == 5
    root = ElementTree.parse(tmp_path / "song-clarinet.musicxml")
    assert root.findtext(".//work-title") == "Song \N{EN DASH} Clarinet in B♭"
    assert texts(root, ".//root-step") + texts(root, ".//bass-step") == ["C", "G", "C", "B"]
    assert texts(root, ".//multiple-rest") == ["4"]


def exercise():
    notes = line([64, 62, 60, 67] * 4, 2) + line([55, 48] * 4, 4, hand=LEFT, track=1)
    return composed(notes, title="Exercise", origin=COMPOSED | {"difficulty": "beginner"})


def test_each_hand_of_an_exercise_has_a_starting_finger():
    assert texts(score(exercise()), ".//fingering") == ["3", "1"]


def test_five_exercises_share_a_sheet(tmp_path):
    destination = Destination(
        [tmp_path / "a.pdf", tmp_path / "a.abc"], together=True, paper="Letter"
    )
    destination.check([], count=5)
    destination.deliver([exercise()] * 5)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.abc", "a.pdf"]
    assert re.findall(rb"/MediaBox \[ 0 0 (\d+)\S* (\d+)", (tmp_path / "a.pdf").read_bytes()) == [
        (b"612", b"792")
    ]
    assert (tmp_path / "a.abc").read_text().count("\nX:") == 5


def test_a_wrong_paper_or_too_many_pieces_are_refused(tmp_path):
    with pytest.raises(rt.RitornelloError, match="A4 or Letter"):
        rt.write(exercise(), tmp_path / "a.pdf", paper="A5")
    with pytest.raises(rt.RitornelloError, match="cannot hold 2 pieces"):
        rt.write([exercise()] * 2, tmp_path / "a.mid")
    assert not list(tmp_path.iterdir())


def test_a_title_stays_text_in_abc_and_pdf():
    piece = composed(line([60]), title='50% "$\\oops$"\nK:G \U0010fffd')
    assert reread(piece, ".abc").title == '50% "$\\oops$" K:G'
    with pytest.warns(rt.RitornelloWarning, match="No installed font"):
        assert files([piece], ".pdf")[None][0].startswith(b"%PDF")


def test_a_failed_engraving_is_reported(monkeypatch):
    monkeypatch.setattr("verovio.toolkit.loadData", lambda toolkit, document: False)
    with pytest.raises(rt.RitornelloError, match="could not engrave"):
        piece_to_svg_pages(exercise())


def test_a_tempo_stays_clear_of_chord_symbols_that_a_slur_has_lifted():
    piece = Piece(line([60, 62, 64, 65] * 2), chord_symbols=(ChordSymbol.match(0, "C"),))
    page, place = piece_to_svg_pages(piece)[0], r'(class="%s"[^>]*>\s*<text x="\d+" y=")(\d+)'
    clashing = re.sub(place % "(?:reh|harm)", r"\g<1>1400", page)
    assert re.search(place % "reh", mended(clashing))[2] == "920"
    assert mended(page) == page


def test_the_third_of_a_chord_symbol_is_spelled_as_a_third():
    symbols = (ChordSymbol.match(0, "Abm"),)
    piece = Piece(line([68, 71, 72, 75]), keys=(KeyChange(0, Key(-3)),), chord_symbols=symbols)
    steps = ElementTree.fromstring(piece_to_musicxml(piece)).iterfind(".//note/pitch/step")
    assert [step.text for step in steps] == ["A", "C", "C", "E"]

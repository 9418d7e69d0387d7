import numpy as np
import pytest

from ritornello import RitornelloError
from ritornello.music.chords import Chord, ChordSymbol, symbols_at
from ritornello.music.keys import MODES, Key

WRITTEN = {
    "C": ("C Cmaj CM Cmajor c", (0, 4, 7)),
    "Cm": ("Cmin C- Cmi cm Cminor", (0, 3, 7)),
    "C7": ("Cdom7 C(7) C⁷", (0, 4, 7, 10)),
    "Cmaj7": ("CΔ CΔ7 CM7 Cma7 CMaj7 C△7 C^7 C(maj7)", (0, 4, 7, 11)),
    "Cm7": ("C-7 Cmin7 Cmi7", (0, 3, 7, 10)),
    "Cm7b5": ("Cø Cø7 Cm7(b5) C-7♭5 Cm7-5", (0, 3, 6, 10)),
    "Cdim": ("C° Co Cº Cm(b5)", (0, 3, 6)),
    "Cdim7": ("C°7 Co7", (0, 3, 6, 9)),
    "Caug": ("C+ C+5 C(#5)", (0, 4, 8)),
    "Caug7": ("C+7 C7+ C7#5 C7+5 C7aug", (0, 4, 8, 10)),
    "CmMaj7": ("Cm(maj7) CmM7 C-Δ7 Cm/maj7 Cminmaj7", (0, 3, 7, 11)),
    "Csus4": ("Csus C4", (0, 5, 7)),
    "Csus2": ("C(sus2)", (0, 2, 7)),
    "C7sus4": ("C7sus Csus4(add7)", (0, 5, 7, 10)),
    "C9sus4": ("Csus4(add7,add9)", (0, 2, 5, 7, 10)),
    "C(add9)": ("Cadd9 Cadd2 C2 C(9)", (0, 2, 4, 7)),
    "Cm(add9)": ("Cmadd9", (0, 2, 3, 7)),
    "C69": ("C6/9 C6add9", (0, 2, 4, 7, 9)),
    "C5": ("C(no3)", (0, 7)),
    "C9": ("C7(9)", (0, 2, 4, 7, 10)),
    "C7(b9)": ("C7b9 C7-9", (0, 1, 4, 7, 10)),
    "C13(b9)": ("C13b9", (0, 1, 4, 7, 9, 10)),
    "C9(#11)": ("C9♯11", (0, 2, 4, 6, 7, 10)),
    "Cmaj9": ("CΔ9 CM9", (0, 2, 4, 7, 11)),
    "Caug7(b9,#9)": ("C7alt", (0, 1, 3, 4, 8, 10)),
}


@pytest.mark.parametrize("name", WRITTEN)
def test_symbols_as_people_write_them(name):
    others, steps = WRITTEN[name]
    for text in [name, *others.split()]:
        assert (Chord.parse(text).steps, str(Chord.parse(text))) == (steps, name), text


@pytest.mark.parametrize("text", ["Bb", "A#m", "Cb7", "F##dim7/A#", "C/Gb", "C/F#", "Eb69/Bb"])
def test_spelling_is_kept(text):
    assert str(Chord.parse(text)) == text


def test_fields_triads_and_transposition():
    assert Chord.parse("B♭m7/D♭") == Chord(10, 0b010100100010, 1) == Chord.of(10, "m7", 1)
    triads = [str(Chord.parse(text).triad) for text in ["A#m9/C#", "G7#9", "Bø", "D9sus4", "E7+"]]
    assert triads == ["A#m", "G", "Bdim", "Dsus4", "Eaug"]
    moved = [str(Chord.parse(text).transposed(1)) for text in ["A7/C#", "Cm", "C", "Adim", "F/A"]]
    assert moved == ["Bb7/D", "C#m", "Db", "A#dim", "F#/A#"]
    assert str(Chord.of(8).spelled(Key.parse("C#m"))) == "G#"


@pytest.mark.parametrize("text", ["", "H7", "Coda", "Bridge", "End", "A'", "B1", "C/", "C(", "Am8"])
def test_other_words_are_no_chords(text):
    assert ChordSymbol.match(0, text) is None
    with pytest.raises(RitornelloError, match="is not a chord"):
        Chord.parse(text)


def test_any_set_of_notes_has_a_symbol_that_reads_back():
    for root, classes, bass in np.random.default_rng(0).integers([12, 4096, 12], size=(60, 3)):
        chord = Chord(int(root), int(classes | 1 << root), int(bass))
        assert Chord.parse(str(chord)) == chord


def test_the_symbol_in_force():
    symbols = [ChordSymbol.match(1, "G7"), ChordSymbol.match(3, "n.c.")]
    assert [symbol.label for symbol in symbols] == ["G7", "N.C."]
    assert symbols_at(symbols, [0, 1, 2.9, 3]).tolist() == [-1, 0, 0, 1]


def test_modes():
    dorian = Key.parse("D dorian")
    assert (dorian.sharps, dorian.minor, dorian.tonic, dorian.mode) == (0, True, 2, "dorian")
    assert dorian.scale == (2, 4, 5, 7, 9, 11, 0)
    assert Key.parse("AMix") == Key.signed(2, "mixolydian")
    assert Key.parse("A aeolian") == Key(0, True)
    for mode in MODES:
        for tonic in range(12):
            key = Key.of(tonic, mode=mode)
            assert (key.tonic, key.mode, Key.parse(str(key))) == (tonic, mode, key)
    with pytest.raises(RitornelloError, match="is not a key"):
        Key.parse("D doric")

"""Keys, chords and phrases, found in music that was written for these tests."""

from itertools import pairwise

import numpy as np
import pytest

from ritornello.music.bars import Bars, Meter
from ritornello.music.cadences import name_cadence
from ritornello.music.chords import Chord, ChordSymbol
from ritornello.music.keys import Key
from ritornello.music.notes import Notes
from ritornello.music.phrases import CADENCES, find_phrases
from ritornello.music.recognition import recognise_chords
from ritornello.music.tonality import find_key, local_keys

PITCHES = dict(
    zip("CDEFGABcdefga", [60, 62, 64, 65, 67, 69, 71, 72, 74, 76, 77, 79, 81], strict=True)
)
JIG = "G cBc GEG cde g-e fed cBc dBG G-G cBc GEG cde g-e fed dcB c-- c-"
DORIAN = "D-FA dcBA G-EC EGEC D-FA dcBA GECE D---"
HYMN = "C F C/E G Am Dm/F G G C Em F C Dm/F G C C"


def melody(text, step, start=0.0):
    """One letter to a step; a dash holds the note."""
    text = text.replace(" ", "")
    at = [place for place, letter in enumerate(text) if letter != "-"]
    times = start + step * np.array([*at, len(text)])
    return Notes([PITCHES[text[place]] for place in at], times[:-1], times[1:])


def played(symbols, quarters, *, broken=False):
    """Each chord over its bass, as a block or spread over its whole length."""
    rows = []
    for place, chord in enumerate(map(Chord.parse, symbols.split())):
        pitches = [36 + chord.bass, *sorted(60 + pitch for pitch in chord.pitch_classes)]
        step = quarters / len(pitches) * broken
        for order, pitch in enumerate(pitches):
            start = place * quarters + order * step
            rows.append((pitch, start, start + (step or quarters)))
    return Notes.from_rows(rows)


def barred(notes, meter="4/4"):
    return Bars.covering([Meter.parse(meter)], notes.end.max(initial=0))


def labels(notes, meter="4/4"):
    symbols = recognise_chords(notes, barred(notes, meter))
    return " ".join(f"{symbol.start:g}:{symbol.label}" for symbol in symbols)


def phrases(tune, notes, meter="4/4"):
    bars = barred(notes, meter)
    key = find_key(notes, bars)
    return find_phrases(tune, notes, bars, recognise_chords(notes, bars, key), key)


@pytest.mark.parametrize(
    ("notes", "stated", "found"),
    [
        (melody(DORIAN, 1), Key(), "D dorian"),
        (melody("G-Bd fedB F-Ac fcAF G-Bd gfed cAFA G---", 1), None, "G mixolydian"),
        (played("Cm Fm G7 Cm Ab Fm G Cm", 4), Key(-3), "C minor"),
        (played("E A B7 E C#m A B E", 4), Key(), "E major"),
        (played("F# B C#7 F#", 4), Key(6), "F# major"),
        (played("F# B C#7 F#", 4), Key(-6), "Gb major"),
        (melody(DORIAN, 1), Key.parse("G mixolydian"), "G mixolydian"),
        (Notes(), None, "C major"),
    ],
)
def test_the_signature_is_a_hint(notes, stated, found):
    assert str(find_key(notes, barred(notes), stated)) == found


def test_a_long_stay_changes_the_key_and_one_chord_does_not():
    notes = played("C D7 G7 C F G C C " + "E A B7 E " * 2 + "C F G7 C", 4)
    keys = [str(key) for key in local_keys(notes, barred(notes), Key())]
    assert keys == ["C major"] * 8 + ["E major"] * 8 + ["C major"] * 4


def test_a_hymn_changes_on_each_beat_and_a_broken_chord_does_not():
    assert labels(played("C F C/E G7 Am Dm/F G C", 1)) == "0:C 1:F 2:C/E 3:G7 4:Am 5:Dm/F 6:G 7:C"
    piano = played("F Bb Gm C7 F", 4, broken=True)
    tune = melody("A-Gc d-cd d-cd e-dc f---", 1).replace(track=1)
    assert labels(piano + tune) == "0:F 4:Bb 8:Gm 12:C7 16:F"


def test_timing_and_transposition_change_nothing_else():
    notes = played("C Am Dm7 G7 Em Bdim E7 Am Fmaj7 Gsus4 G C", 2)
    slips = np.random.default_rng(0).uniform(-0.08, 0.08, len(notes))
    loose = notes.replace(pitch=notes.pitch + 3, start=np.abs(notes.start + slips))
    assert [chord for _, chord in recognise_chords(loose, barred(notes))] == [
        chord.transposed(3) for _, chord in recognise_chords(notes, barred(notes))
    ]


def test_silence_has_no_chord():
    assert labels(played("C", 4).shifted(4) + played("G C", 4).shifted(12)) == (
        "4:C 8:N.C. 12:G 16:C"
    )


def test_a_long_piece_is_heard_in_stretches(monkeypatch):
    notes = played("C F G7 C", 4) + played("Am E", 4).shifted(40)
    monkeypatch.setattr("ritornello.music.recognition._STRETCH", 8)
    assert labels(notes) == "0:C 4:F 8:G7 12:C 16:N.C. 40:Am 44:E"


def test_a_melody_implies_a_guitarists_chords():
    assert labels(melody("CEGE FAcA GBdB c---", 1)) == "0:C 4:F 8:G 12:C"
    assert {name.partition(":")[2] for name in labels(melody(DORIAN, 1)).split()} == {"Dm", "C"}


def test_a_jig_is_in_fours_with_its_upbeat():
    jig = melody(JIG + JIG, 0.5, start=2.5)
    assert [phrase[:4] for phrase in phrases(jig, jig, "6/8")] == [
        (2.5, 13.5, 14.5, "half"),
        (14.5, 24, 26.5, "perfect"),
        (26.5, 37.5, 38.5, "half"),
        (38.5, 48, 51, "perfect"),
    ]


def test_a_hymn_goes_by_its_lines():
    tune = melody("efed cdd- eefe dBc-" * 2, 1).replace(track=1)
    found = phrases(tune, tune + played(f"{HYMN} {HYMN}", 1))
    assert [(phrase.start, phrase.cadence) for phrase in found] == [
        (0, "half"),
        (8, "perfect"),
        (16, "half"),
        (24, "perfect"),
    ]


def test_a_loop_is_in_fours_wherever_its_tune_breathes():
    tune = melody("e-dc A--c" * 8, 1).replace(track=1)
    found = phrases(tune, tune + played("Am F " * 8, 4))
    assert [phrase.start for phrase in found] == [0, 16, 32, 48]


@pytest.mark.parametrize(
    ("chords", "tune", "key", "named"),
    [
        ("G7 C", "c", "C", "perfect C major"),
        ("G7 C", "e", "C", "imperfect C major"),
        ("G/B C", "c", "C", "imperfect C major"),
        ("F C", "c", "C", "plagal C major"),
        ("G Am", "c", "C", "deceptive C major"),
        ("Dm G", "d", "C", "half C major"),
        ("D7 G", "d", "C", "half C major"),
        ("D7 G", "g", "C", "perfect G major"),
        ("Dm/F E", "e", "C", "half A minor"),
        ("G C", "c", "Am", "perfect C major"),
        ("C Dm", "d", "D dorian", "perfect D dorian"),
        ("Dm C", "e", "D dorian", "half D dorian"),
        ("C F", "f", "C", "none C major"),
    ],
)
def test_cadences(chords, tune, key, named):
    cadence, key = name_cadence(*map(Chord.parse, chords.split()), PITCHES[tune], Key.parse(key))
    assert f"{cadence} {key}" == named


@pytest.mark.parametrize("seed", range(40))
def test_any_notes_give_ordered_chords_and_phrases_without_gaps(seed):
    rng = np.random.default_rng(seed)
    count, span = rng.choice([1, 2, 5, 80]), rng.choice([0.2, 3, 40, 200])
    starts = (rng.random(count) * span).round(rng.integers(3))
    lengths, tracks = rng.choice([0.01, 0.5, 9], count), rng.integers(3, size=count)
    notes = Notes(rng.integers(128, size=count), starts, starts + lengths, track=tracks)
    meters = [Meter(0, 1, 8), Meter(0.5, *[(4, 4), (6, 8), (7, 16), (12, 2), (1, 4)][seed % 5])]
    bars = Bars.covering(meters, notes.end.max())
    key = find_key(notes, bars)
    chords = recognise_chords(notes, bars, key)
    assert chords and all(a.start < b.start and a.chord != b.chord for a, b in pairwise(chords))
    found = find_phrases(notes[notes.track == 0], notes, bars, chords * (seed % 2), key)
    assert found[0].start <= notes.start[0] + 0.1 and found[-1].end == bars.lines[-1]
    assert all(a.end == b.start for a, b in pairwise(found))
    assert all(p.start <= p.arrival < p.end and p.cadence in CADENCES for p in found)


def test_written_chords_settle_a_melodys_tonic():
    tune = melody("EGEC EcBc EGEC E---", 1)
    for names, key in (("Am F Dm Am", "A minor"), ("C F G C", "C major")):
        written = [ChordSymbol.match(4 * bar, name) for bar, name in enumerate(names.split())]
        assert str(find_key(tune, barred(tune), None, written)) == key

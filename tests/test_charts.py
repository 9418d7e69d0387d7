import random

import pytest

from ritornello.errors import RitornelloError
from ritornello.music.bars import Meter
from ritornello.music.charts import chart_text, parse_chart
from ritornello.music.keys import Key

POP = "C | G | Am | F"


@pytest.mark.parametrize(
    "text",
    [
        *(POP, "|C|G|Am|F|", "|| C | G | Am | F |]", "C G Am F", "c g am f", "C\tG\tAm\tF\r\n"),
        *("C, G, Am, F", "C;G;Am;F", "C-G-Am-F", "C - G - Am - F", "C\N{EN DASH}G\N{EM DASH}Am-F"),
        *("C -> G -> Am -> F", "C / G / Am / F", "C/G/Am/F", "C G A- F", "C G Am F.", "C G Am F…"),
        *("C\nG\n\nAm\nF", "C | G\nAm | F", '"C","G","Am","F"', "C major, G, A minor, F maj"),
        *("C / / / G / / / Am / / / F / / /", "C/// G/// Am/// F///", "C... | G... | Am | F"),
        *("C //// G //// Am //// F ////", "| C - - - | G - - - | Am - - - | F - - - |"),
        *("[Verse]\nC G\nChorus: Am F", "[A]\nC G\n[B] Am F", "Intro C G\nVerse 1\nAm F"),
        *("A: C G\nB: Am F", "[C] [G] [Am] [F]", "4/4 | C | G | Am | F |", "# mine\nC G Am F"),
        "A Long Way\nCapo 2\n\nC      G\nAm I on a hill\n  Am   F\nA day\nGo go go",
        "{title: Hill}\n{soc}\n[C]Up the [G]hill we\nwent, a-[Am]way, a[F]way\n{eoc}",
        "Hill\n--------\nAm x02210\nC G (let ring)\nKey to my heart\nAm F\nTime goes by",
        "C G Am F\ne|---0---3---|\nB|---1---0---|",
    ],
)
def test_one_progression_however_it_is_typed(text):
    chart = parse_chart(text)
    assert (str(chart), chart.bars, chart.key) == (POP, 4, Key())


@pytest.mark.parametrize(
    ("text", "played"),
    [
        ("C | % | F G | %", "C | C | F G | F G"),
        ("C | G | %% | F |   | N.C.", "C | G | C | G | F | F | N.C."),
        ("|: C G :| F", "C | G | C | G | F"),
        ("||: C | G :|| x3\nF", "C | G | C | G | C | G | F"),
        ("|: C |1. G :|2. F |", "C | G | C | F"),
        ("F\nC G (x2)", "F | C | G | C | G"),
        ("F\n\nC\nG\n2x", "F | C | G | C | G"),
        (
            "[Chorus x2]\nC\nG\n[Verse 1]\nF\nChorus\nVerse 2:\nla la",
            "C | G | C | G | F | C | G | F",
        ),
        ("(C G) Am", "C G | Am"),
        ("B♭Δ D-7 G7(b9,#11) C6/9 F♯m7b5/A b7", "Bbmaj7 | Dm7 | G7(b9,#11) | C69 | F#m7b5/A | B7"),
    ],
)
def test_repeats_are_played_out(text, played):
    assert str(parse_chart(text)) == played


@pytest.mark.parametrize(
    ("bar", "meter", "starts"),
    [
        ("C G", "4/4", [0, 2]),
        ("C - G", "4/4", [0, 2]),
        ("C F G", "4/4", [0, 2, 3]),
        ("C G", "3/4", [0, 2]),
        ("C G", "6/8", [0, 1.5]),
        ("C G", "5/4", [0, 3]),
        ("C F G", "2/2", [0, 2, 3]),
        ("C / / G", "4/4", [0, 3]),
        ("C G . .", "4/4", [0, 1]),
        ("C // G //", "4/4", [0, 2]),
        ("C . . . . G", "6/8", [0, 2.5]),
    ],
)
def test_a_bar_is_shared_out_on_beats(bar, meter, starts):
    assert [s.start for s in parse_chart(f"| {bar} |", Meter.parse(meter)).symbols()] == starts


def test_symbols_go_round_to_fill_the_bars():
    symbols = parse_chart("Time: 3/4\nC | / G /").symbols(3, start=1)
    assert [(s.start, s.label) for s in symbols] == [(1, "C"), (5, "G"), (7, "C")]


@pytest.mark.parametrize(
    ("text", "key", "played"),
    [
        ("I-V-vi-IV", "C", POP),
        ("1-5-6-4", "C", POP),
        ("1 5 6m 4", "C", POP),
        ("1 2 2-7 57 b7 5/7", "G", "G | A | Am7 | D7 | F | D/F#"),
        ("ii7 V7/V bVII IIm7 Imaj7 viiø7", "F", "Gm7 | G7 | Eb | Gm7 | Fmaj7 | Em7b5"),
        ("i VII bVI V vii°7", "A minor", "Am | G | F | E | G#dim7"),
        ("ii6 I6/4 V65 I/3", "C", "Dm/F | C/G | G7/B | C/E"),
    ],
)
def test_numerals_count_from_the_key(text, key, played):
    assert str(parse_chart(text, key=Key.parse(key))) == played
    assert str(parse_chart(f"Key: {key}\n{text}")) == played


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("Dm7 G7 Cmaj7", "C major"),
        ("Am F C G", "A minor"),
        ("Am G F E", "A minor"),
        ("F G C Am", "C major"),
        ("Bm7b5 E7 Am", "A minor"),
        ("A7 D7 A7 A7 D7 D7 A7 A7 E7 D7 A7 E7", "A major"),
        ("D C G D", "D mixolydian"),
        ("Em A Em D", "E dorian"),
        ("F# B C#", "F# major"),
        ("C E7 Am F Fm C G7", "C major"),
        ("Dm7 G7 Cmaj7 A7", "C major"),
        ("Cm7 F7 Bbmaj7 Ebmaj7 Am7b5 D7 Gm Gm", "G minor"),
        ("G", "G major"),
    ],
)
def test_the_key_is_implied(text, key):
    assert str(parse_chart(text).key) == key


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("C | G\nAm | Fmja7 G", 'Line 2, bar 2: "Fmja7" is not a chord'),
        ("C G\nHm", 'Line 2, bar 1: "Hm"'),
        ("C\nGmja\nF", 'Line 2, bar 1: "Gmja"'),
        ("C-G-Xm-F", 'Line 1, bar 3: "Xm"'),
        ("C G\nla la la\nAm Fsu G\nla la", 'Line 3, bar 2: "Fsu"'),
        ("hello there", 'Line 1, bar 1: "hello"'),
        ("I IV V", 'Line 1, bar 1: "I" needs a key'),
        ("% C", "nothing to repeat"),
        ("| C / / G / / F |", "do not fit a bar of 4/4"),
        ("C / / G /", "5 beats do not fill bars of 4/4"),
        ("3/4 C | 4/4 G", "both 3/4 and 4/4"),
        ("C x9999 x2\nx9999", "10,000 bars"),
        ("C " * 30_000, "too long"),
        (" \n", "no chords"),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_read_is_named_with_its_place(text, message):
    with pytest.raises(RitornelloError, match=message):
        parse_chart(text)


def test_a_file_is_read_as_it_was_saved(tmp_path):
    path = tmp_path / "song.txt"
    path.write_bytes("My Song\r\nB♭ | F\r\n".encode("utf-8-sig"))
    chart = parse_chart(chart_text(path))
    assert (str(chart), chart.skipped) == ("Bb | F", (1,))
    path.write_bytes("B♭ | F".encode("utf-16"))
    with pytest.raises(RitornelloError, match="UTF-8"):
        parse_chart(chart_text(path))


def test_any_text_gives_rising_symbols_or_a_message():
    chance = random.Random(0)
    signs = [*"CG|||/.-%()[]:,15\n  ", "Am", "ii", "|:", ":|", "x2", "N.C.", "Verse", "1.", "3/4"]
    for _ in range(600):
        text = chance.choice(["", " "]).join(chance.choices(signs, k=chance.randint(1, 10)))
        try:
            chart = parse_chart(text, key=Key())
        except RitornelloError:
            continue
        starts = [symbol.start for symbol in chart.symbols()]
        assert starts[0] == 0 and starts == sorted(set(starts)), text
        assert starts[-1] < chart.bars * chart.meter.quarters, text

"""The 128 General MIDI instruments, the four voices of a choir, and the drum kit."""

from typing import NamedTuple

from ritornello.music.pitches import parse_pitch

FAMILIES = (
    *("keyboard", "organ", "mallet", "harp", "guitar", "electric-guitar", "bass"),
    *("violin", "viola", "cello", "strings", "voice", "brass", "reed", "flute"),
    *("lead", "pad", "effect", "percussion", "drums"),
)
"""Instruments that are written for alike. Trained weights depend on this order."""


class Instrument(NamedTuple):
    """`low` and `high` are the sounding pitches that a good amateur can rely on."""

    name: str
    program: int  # General MIDI, counted from 0
    low: int
    high: int
    is_line: bool  # plays one note at a time
    family: str
    transposition: int = 0  # semitones from the sounding pitch up to the written one
    clef: str = "treble"  # or bass, alto, grand, percussion, treble-8 (itself an octave lower)

    @property
    def is_drum(self) -> bool:
        return self.family == "drums"

    @property
    def has_hands(self) -> bool:
        """Whether one player's two hands each have a staff."""
        return self.clef == "grand" and self.family in ("keyboard", "organ", "harp")

    @property
    def can_solo(self) -> bool:
        """Whether it can play a tune and accompany it too."""
        return self.has_hands or (not self.is_line and self.family in ("guitar", "harp", "mallet"))

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2


# Program, name, family, lowest and highest pitch, what it plays, clef, transposition.
_TABLE = """\
0   Piano                    keyboard         A0   C8   chords  grand     0
1   Bright Acoustic Piano    keyboard         A0   C8   chords  grand     0
2   Electric Grand Piano     keyboard         A0   C8   chords  grand     0
3   Honky-tonk Piano         keyboard         A0   C8   chords  grand     0
4   Electric Piano 1         keyboard         E1   E7   chords  grand     0
5   Electric Piano 2         keyboard         E1   E7   chords  grand     0
6   Harpsichord              keyboard         F1   F6   chords  grand     0
7   Clavinet                 keyboard         F1   E6   chords  grand     0
8   Celesta                  mallet           C4   C8   chords  treble    -12
9   Glockenspiel             mallet           G5   C8   line    treble    -24
10  Music Box                mallet           C4   C7   chords  treble    0
11  Vibraphone               mallet           F3   F6   chords  treble    0
12  Marimba                  mallet           A2   C7   chords  treble    0
13  Xylophone                mallet           F4   C8   line    treble    -12
14  Tubular Bells            mallet           C4   F5   line    treble    0
15  Dulcimer                 harp             G3   D6   chords  treble    0
16  Drawbar Organ            organ            C2   C7   chords  grand     0
17  Percussive Organ         organ            C2   C7   chords  grand     0
18  Rock Organ               organ            C2   C7   chords  grand     0
19  Church Organ             organ            C2   G6   chords  grand     0
20  Reed Organ               organ            F1   F6   chords  grand     0
21  Accordion                organ            E2   A6   chords  grand     0
22  Harmonica                reed             C4   C7   line    treble    0
23  Tango Accordion          organ            C2   A6   chords  grand     0
24  Acoustic Guitar (nylon)  guitar           E2   B5   chords  treble-8  0
25  Acoustic Guitar (steel)  guitar           E2   B5   chords  treble-8  0
26  Electric Guitar (jazz)   electric-guitar  E2   D6   chords  treble-8  0
27  Electric Guitar (clean)  electric-guitar  E2   D6   chords  treble-8  0
28  Electric Guitar (muted)  electric-guitar  E2   D6   chords  treble-8  0
29  Overdriven Guitar        electric-guitar  E2   D6   chords  treble-8  0
30  Distortion Guitar        electric-guitar  E2   D6   chords  treble-8  0
31  Guitar Harmonics         electric-guitar  E3   E6   line    treble-8  0
32  Acoustic Bass            bass             E1   G3   line    bass      12
33  Electric Bass (finger)   bass             E1   G3   line    bass      12
34  Electric Bass (pick)     bass             E1   G3   line    bass      12
35  Fretless Bass            bass             E1   G3   line    bass      12
36  Slap Bass 1              bass             E1   G3   line    bass      12
37  Slap Bass 2              bass             E1   G3   line    bass      12
38  Synth Bass 1             bass             C1   C4   line    bass      12
39  Synth Bass 2             bass             C1   C4   line    bass      12
40  Violin                   violin           G3   E6   line    treble    0
41  Viola                    viola            C3   E5   line    alto      0
42  Cello                    cello            C2   A4   line    bass      0
43  Contrabass               cello            E1   G3   line    bass      12
44  Tremolo Strings          strings          C2   C7   chords  grand     0
45  Pizzicato Strings        strings          C2   C6   chords  grand     0
46  Orchestral Harp          harp             C1   G7   chords  grand     0
47  Timpani                  percussion       D2   A3   line    bass      0
48  String Ensemble 1        strings          C2   C7   chords  grand     0
49  String Ensemble 2        strings          C2   C7   chords  grand     0
50  Synth Strings 1          strings          C2   C7   chords  grand     0
51  Synth Strings 2          strings          C2   C7   chords  grand     0
52  Choir Aahs               voice            E2   A5   chords  grand     0
53  Voice                    voice            A3   F5   line    treble    0
54  Synth Voice              voice            C3   C6   chords  treble    0
55  Orchestra Hit            effect           C3   C5   line    treble    0
56  Trumpet                  brass            F#3  Bb5  line    treble    2
57  Trombone                 brass            E2   Bb4  line    bass      0
58  Tuba                     brass            E1   Bb3  line    bass      0
59  Muted Trumpet            brass            F#3  Bb5  line    treble    2
60  French Horn              brass            B2   F5   line    treble    7
61  Brass Section            brass            E2   Bb5  chords  grand     0
62  Synth Brass 1            brass            C3   C6   chords  treble    0
63  Synth Brass 2            brass            C3   C6   chords  treble    0
64  Soprano Sax              reed             Ab3  Eb6  line    treble    2
65  Alto Sax                 reed             Db3  Ab5  line    treble    9
66  Tenor Sax                reed             Ab2  Eb5  line    treble    14
67  Baritone Sax             reed             Db2  Ab4  line    treble    21
68  Oboe                     reed             Bb3  E6   line    treble    0
69  English Horn             reed             E3   A5   line    treble    7
70  Bassoon                  reed             Bb1  Bb4  line    bass      0
71  Clarinet                 reed             D3   D6   line    treble    2
72  Piccolo                  flute            D5   A7   line    treble    -12
73  Flute                    flute            C4   A6   line    treble    0
74  Recorder                 flute            C5   C7   line    treble    -12
75  Pan Flute                flute            C4   C7   line    treble    0
76  Blown Bottle             flute            C4   C6   line    treble    0
77  Shakuhachi               flute            D4   D6   line    treble    0
78  Whistle                  flute            D5   B6   line    treble    -12
79  Ocarina                  flute            A4   F6   line    treble    0
80  Lead 1 (square)          lead             G3   C7   line    treble    0
81  Lead 2 (sawtooth)        lead             G3   C7   line    treble    0
82  Lead 3 (calliope)        lead             G3   C7   line    treble    0
83  Lead 4 (chiff)           lead             G3   C7   line    treble    0
84  Lead 5 (charang)         lead             G3   C7   line    treble    0
85  Lead 6 (voice)           lead             G3   C7   line    treble    0
86  Lead 7 (fifths)          lead             G3   C7   line    treble    0
87  Lead 8 (bass + lead)     lead             C2   C6   line    treble-8  0
88  Pad 1 (new age)          pad              C3   C6   chords  treble    0
89  Pad 2 (warm)             pad              C3   C6   chords  treble    0
90  Pad 3 (polysynth)        pad              C3   C6   chords  treble    0
91  Pad 4 (choir)            pad              C3   C6   chords  treble    0
92  Pad 5 (bowed)            pad              C3   C6   chords  treble    0
93  Pad 6 (metallic)         pad              C3   C6   chords  treble    0
94  Pad 7 (halo)             pad              C3   C6   chords  treble    0
95  Pad 8 (sweep)            pad              C3   C6   chords  treble    0
96  FX 1 (rain)              pad              C3   C6   chords  treble    0
97  FX 2 (soundtrack)        pad              C3   C6   chords  treble    0
98  FX 3 (crystal)           pad              C3   C6   chords  treble    0
99  FX 4 (atmosphere)        pad              C3   C6   chords  treble    0
100 FX 5 (brightness)        pad              C3   C6   chords  treble    0
101 FX 6 (goblins)           pad              C3   C6   chords  treble    0
102 FX 7 (echoes)            pad              C3   C6   chords  treble    0
103 FX 8 (sci-fi)            pad              C3   C6   chords  treble    0
104 Sitar                    guitar           C3   F5   line    treble    0
105 Banjo                    guitar           C3   A5   chords  treble-8  0
106 Shamisen                 guitar           D3   G5   line    treble    0
107 Koto                     harp             G3   C6   chords  treble    0
108 Kalimba                  mallet           C4   E6   chords  treble    0
109 Bagpipe                  reed             G4   A5   line    treble    0
110 Fiddle                   violin           G3   B5   line    treble    0
111 Shanai                   reed             A3   A5   line    treble    0
112 Tinkle Bell              mallet           C5   C7   line    treble    0
113 Agogo                    percussion       C4   C5   line    treble    0
114 Steel Drums              mallet           C4   E6   chords  treble    0
115 Woodblock                percussion       C4   C5   line    treble    0
116 Taiko Drum               percussion       C2   C4   line    bass      0
117 Melodic Tom              percussion       C2   C4   line    bass      0
118 Synth Drum               percussion       C2   C4   line    bass      0
119 Reverse Cymbal           effect           C3   C5   line    treble    0
120 Guitar Fret Noise        effect           C3   C5   line    treble    0
121 Breath Noise             effect           C3   C5   line    treble    0
122 Seashore                 effect           C3   C5   line    treble    0
123 Bird Tweet               effect           C3   C5   line    treble    0
124 Telephone Ring           effect           C3   C5   line    treble    0
125 Helicopter               effect           C3   C5   line    treble    0
126 Applause                 effect           C3   C5   line    treble    0
127 Gunshot                  effect           C3   C5   line    treble    0
52  Soprano                  voice            C4   G5   line    treble    0
52  Alto                     voice            G3   D5   line    treble    0
52  Tenor                    voice            C3   G4   line    treble-8  0
52  Bass Voice               voice            E2   D4   line    bass      0
"""


def _read(row: str) -> Instrument:
    program, *name, family, low, high, plays, clef, transposition = row.split()
    compass = parse_pitch(low), parse_pitch(high)
    return Instrument(
        " ".join(name), int(program), *compass, plays == "line", family, int(transposition), clef
    )


DRUMS = Instrument("Drums", 0, 35, 81, False, "drums", clef="percussion")
INSTRUMENTS = (*map(_read, _TABLE.splitlines()), DRUMS)
GENERAL_MIDI = INSTRUMENTS[:128]
"""Indexed by program."""
CHOIR = INSTRUMENTS[128:132]
"""Soprano, alto, tenor and bass."""
PIANO = GENERAL_MIDI[0]

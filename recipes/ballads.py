"""Made-up pop songs, from which the network that finds bar lines learns what no free set shows.

A ballad often has two chords to the bar and a tune that comes to rest on beat 3. Only its stock
progressions, and where its sections and phrases begin, tell the two halves of a bar apart.
"""

import numpy as np

from ritornello.music.bars import Meter
from ritornello.music.notes import Notes
from ritornello.music.piece import Piece

# Roots, as degrees of the major scale.
PROGRESSIONS = (
    *("15634125", "15654325", "15634145", "45362511", "45362555", "63412633", "62514233"),
    *("1564", "1563", "6415", "6451", "4536", "4516", "1645", "1625", "6341", "6543", "6251"),
    *("4511", "4566", "4156", "1345", "1451", "2516", "4325", "1144", "6545", "1415", "2345"),
)
ENDINGS = ("2511", "4511", "2255", "4455", "4566", "2366", "4125", "4325")
FORMS = ("iAABCCiABCC", "iAACCiACC", "iABCiABCC", "iiAACBCC", "AABCiBCC")
SCALE = np.array([0, 2, 4, 5, 7, 9, 11])
UNITS = 8  # the shortest notes in the time of one chord
Row = tuple[float, float, float]  # degree, start and end, in units


def harmony(count: int, rng: np.random.Generator) -> np.ndarray:
    roots = np.resize([*rng.choice(PROGRESSIONS)], count).astype(int) - 1
    if count > 8 and rng.random() < 0.3:
        roots = np.repeat(roots, 2)[:count]
    if rng.random() < 0.6:
        roots[-4:] = np.array([*rng.choice(ENDINGS)], int) - 1
    return np.where(rng.random(count) < 0.1, rng.integers(6, size=count), roots)


def rhythm(size: int, rng: np.random.Generator) -> list[int]:
    """The onsets of a phrase that has `size` units to itself."""
    first = rng.choice([-6, -4, -3, -2, -1, 0, 0, 0, 0, 0, 1, 2, 2, 4, 4, 6, 10])
    rests_on = [at for at in range(size // 2, size + 1, 2) if size / 3 <= at - first <= size - 2]
    weights = np.array([1 + 3 * (at % UNITS == 0) for at in rests_on])
    last = rng.choice(rests_on, p=weights / weights.sum()) - (rng.random() < 0.3)
    chances = np.resize([0.85, 0.3, 0.7, 0.5], UNITS) ** rng.uniform(0.4, 1.6)
    figure = np.resize(rng.random(rng.choice([UNITS, size])), size)
    inner = (at for at in range(first + 1, last) if figure[at % size] < chances[at % UNITS])
    return [first, *inner, last]


def melody(roots: np.ndarray, rng: np.random.Generator) -> list[Row]:
    """Two or three motifs, fitted to each chord that they come over."""
    size, rows = UNITS * rng.choice([2, 4]), []
    motifs = [(rhythm(size, rng), rng.integers(-2, 3, 2 * size).cumsum()) for _ in range(3)]
    order = np.resize([*rng.choice(["0001", "0101", "0102", "0012", "0000"])], 16).astype(int)
    centre = rng.integers(15, 21)
    for begins, motif in zip(range(0, UNITS * len(roots), size), order, strict=False):
        onsets, contour = motifs[motif]
        ends = [*onsets[1:], onsets[-1] + rng.integers(2, 9)]
        for start, end, height in zip(onsets, ends, contour.clip(-4, 4), strict=False):
            root = roots[np.clip((begins + start + 1) // UNITS, 0, len(roots) - 1)]
            clashes = (centre + height - root) % 7 not in (0, 2, 4)
            degree = centre + height + (clashes and (end - start > 2 or start % 4 == 0))
            if rng.random() < 0.93 and (not rows or begins + start > rows[-1][1]):
                rows.append((degree, begins + start, begins + end))
    return rows


def accompaniment(roots: np.ndarray, rng: np.random.Generator) -> list[Row]:
    """One figure for every chord, freely played."""
    pace, is_broken, inverts = rng.choice([1, 2, 2, 4]), rng.random() < 0.6, rng.random() < 0.4
    figure = [(at, rng.choice([4, 7, 9, 11, 14])) for at in range(pace, UNITS, pace)]
    is_full, pushes, bass, rows = rng.random() < 0.7, rng.random() < 0.15, 0, []
    for slot, root in enumerate(roots):
        at = UNITS * slot
        bass = root + 2 if inverts and (bass - root) % 7 == 3 else root
        low, early = (bass + 4) % 7 - 4, pushes and slot % 2
        tones = 9 + (root + np.array([0, 2, 4]) - 9) % 7
        if not slot or root != roots[slot - 1] or slot % 2 == 0 or rng.random() < 0.6:
            rows += [(tone, at - early, at + UNITS) for tone in [low, *tones[: 3 * is_full]]]
        for place, above in figure:
            struck = [(root + 4) % 7 - 4 + above] if is_broken else tones
            end = at + (UNITS if is_broken else place + pace)
            rows += [(tone, at + place, end) for tone in struck if rng.random() < 0.8]
        if rng.random() < 0.15:
            rows.append((low + rng.choice([-1, 0, 1, 4]), at + rng.choice([4, 6, 7]), at + UNITS))
    return rows


def played(rows: list[Row], unit: float, level: float, rng: np.random.Generator) -> Notes:
    degree, start, end = np.array(rows, float).T
    octave, step = np.divmod(degree.astype(int), 7)
    length = (end - start) * rng.uniform(rng.uniform(0.3, 0.95), 1, len(rows))
    start = start * unit + rng.normal(0, rng.choice([0, 0.015]), len(rows))
    velocity = rng.normal(level, 7, len(rows)).clip(1, 127)
    return Notes(43 + 12 * octave + SCALE[step], start, start + length * unit, velocity)


def ballad(rng: np.random.Generator) -> Piece:
    """A song in 4/4 for a singer and a piano, in which a section may have some beats to spare."""
    unit, form = rng.choice([0.25, 0.25, 0.5]), rng.choice(FORMS)
    sections = {}
    for name in sorted(set(form)):
        roots = harmony(rng.choice([8, 8, 16] if unit == 0.25 else [4, 8, 8]), rng)
        spare = rng.choice([0, 2, 4, 1], p=[0.73, 0.14, 0.12, 0.01])
        sections[name] = roots, melody(roots, rng), spare, rng.uniform(55, 85)
    notes, meters, at = Notes(), [Meter()], 4.0
    for name in form:
        roots, tune, spare, level = sections[name]
        under, length = accompaniment(roots, rng), UNITS * len(roots)
        if spare := spare * (rng.random() < 0.7):
            last = accompaniment(np.array([rng.choice([roots[-1], 4])]), rng)
            under += [(d, length + a, length + b) for d, a, b in last if a * unit < spare]
        notes += played(under, unit, level, rng).replace(track=2).shifted(at)
        if name != "i" or rng.random() < 0.7:
            notes += played(tune, unit, 95, rng).replace(track=int(name == "i")).shifted(at)
        at += length * unit
        if spare % 4:
            meters += [Meter(at, int(spare), 4), Meter(at + spare)]
        at += spare
    return Piece(notes.replace(pitch=notes.pitch + rng.integers(-3, 6)), tuple(meters))

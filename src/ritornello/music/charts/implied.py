"""The key that a progression implies."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

from ritornello.music.chords import Chord
from ritornello.music.keys import Key, spell

_RARITY = {"major": 0, "minor": 0.15, "mixolydian": 0.9, "dorian": 0.9, "phrygian": 2, "lydian": 2}


def chords_to_key(chords: Sequence[Chord]) -> Key:
    """The key whose notes the chords use, and whose own chord opens, closes or is led up to."""
    changes = [chord for chord, _ in groupby(chords)]
    counts, moves = Counter(changes), Counter(pairwise(changes))
    leading = {a for a, b in moves if {4, 10} <= set(a.steps) and (a.root - b.root) % 12 == 7}

    after_two_five = {
        one
        for two, five, one in zip(changes, changes[1:], changes[2:], strict=False)
        if five in leading
        and 3 in two.steps
        and (two.root - 7) % 12 == five.root == (one.root + 7) % 12
    }

    def fit(key: Key) -> float:
        home = {chord for chord in counts if set(chord.triad.pitch_classes) <= set(key.triad)}
        home = {chord for chord in home if chord.root == key.tonic}
        dominants = {c for c in counts if c.root == key.triad[2] and 4 in c.steps}
        # A chord that leads to the next one, as E7 does to Am, may borrow a note for that.
        foreign = sum(
            count * len(set(chord.triad.pitch_classes) - set(key.scale)) / (1 + (chord in leading))
            for chord, count in counts.items()
            if not (chord in dominants and key.mode == "minor")
        )
        # A seventh points to its key, unless every chord has one, as in a blues.
        led_home = max(
            (1 + (10 in a.steps) for a, b in moves if a in dominants and b in home), default=0
        )
        return (
            (3 * sum(counts[chord] for chord in home) - 6 * foreign) / len(changes)
            + 1.2 * (changes[0] in home)
            + 0.8 * (changes[-1] in home)
            + 0.7 * led_home
            + 1.0 * bool(home & after_two_five)
            + 0.3 * (changes[-1] in dominants)
            - _RARITY[key.mode]
        )

    key = max((Key.of(tonic, mode=mode) for mode in _RARITY for tonic in range(12)), key=fit)
    # Spelled as the chart spells its tonic: F# major or Gb major.
    typed = next((c.spelling[0] for c in counts if c.root == key.tonic and c.spelling), key.fifths)
    sharps = key.sharps + spell(key.tonic, typed) - key.fifths
    return Key.signed(sharps, key.mode) if abs(sharps) <= 7 else key

"""Which drum a note on a percussion staff is, where the file does not say."""

_SNARE, _CLOSED_HAT = 38, 42
_NAMED = {"bass drum": 36, "snare": 38, "hi-hat": 42, "ride": 51, "cymbal": 49, "tambourine": 54}
_NAMED |= {"cowbell": 56, "bongo": 60, "conga": 63, "claves": 75, "block": 76, "triangle": 81}
# The usual places of a kit's drums and cymbals, named as if in the treble clef.
_DRUMS = {"E4": 35, "F4": 36, "G4": 41, "A4": 43, "B4": 45, "C5": 38, "D5": 47, "E5": 48, "F5": 50}
_CYMBALS = {"D4": 44, "C5": 37, "F5": 51, "G5": 42, "A5": 49, "B5": 57}


def staff_to_drum(place: str, name: str = "", *, crossed: bool = False) -> int:
    """General MIDI's number for a note at a place such as "C5" in a part with this name."""
    if named := [drum for word, drum in _NAMED.items() if word in name.lower()]:
        return named[0]
    if crossed or place not in _DRUMS:
        return _CYMBALS.get(place, _CLOSED_HAT if crossed else _SNARE)
    return _DRUMS[place]

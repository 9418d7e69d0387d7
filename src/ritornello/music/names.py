"""The words in a track's name. `words` is a regular expression of alternatives, in lower case."""

import re


def says(name: str, words: str) -> bool:
    """Whether the name has one of these words, as "PianoRight_2" has "right"."""
    return re.search(rf"\b({words})\b", _spaced(name)) is not None


def says_only(name: str, words: str) -> bool:
    """Whether the name has no other words, as a song's title would."""
    return not re.sub(rf"\b({words})\b|\W", "", _spaced(name))


def _spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_\d]", " ", name).lower()

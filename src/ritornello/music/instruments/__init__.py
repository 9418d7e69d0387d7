"""Instruments: what each can play, what people call it, and how they sit in an ensemble."""

from ritornello.music.instruments.ensembles import ENSEMBLES, ROLES, Role, Seat, parse_parts
from ritornello.music.instruments.names import find_instrument, instrument_of
from ritornello.music.instruments.table import (
    CHOIR,
    DRUMS,
    FAMILIES,
    GENERAL_MIDI,
    INSTRUMENTS,
    PIANO,
    Instrument,
)

__all__ = [
    "CHOIR",
    "DRUMS",
    "ENSEMBLES",
    "FAMILIES",
    "GENERAL_MIDI",
    "INSTRUMENTS",
    "PIANO",
    "ROLES",
    "Instrument",
    "Role",
    "Seat",
    "find_instrument",
    "instrument_of",
    "parse_parts",
]

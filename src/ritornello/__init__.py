"""Ritornello learns a style from MIDI files and composes piano pieces in it."""

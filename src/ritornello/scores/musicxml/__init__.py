"""MusicXML, plain or compressed, partwise or timewise."""

from ritornello.scores.musicxml.document import MOST_BYTES, NotAScoreError
from ritornello.scores.musicxml.reader import musicxml_to_score

__all__ = ["MOST_BYTES", "NotAScoreError", "musicxml_to_score"]

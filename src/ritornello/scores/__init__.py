"""Scores to `Piece`s. Each reader makes a `written.Score`, which `playing` plays out."""

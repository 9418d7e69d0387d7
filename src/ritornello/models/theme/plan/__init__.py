"""The plan that a piece follows: read out of real music, or drawn for a new piece."""

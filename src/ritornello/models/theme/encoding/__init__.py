"""Between a `Piece` and the integer tables that the model works on."""

"""The theme model: a step per note, with recall of the piece so far and a plan for each bar."""

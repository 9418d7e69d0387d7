"""Figures of craft: what a musician checks in one piece. docs/measures.md defines each."""

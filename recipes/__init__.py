"""Experiments and training runs. Run one as `python -m recipes.NAME`."""

"""Timings and quality figures. Run one as `python -m benchmarks.NAME`."""

"""Moved to `ritornello.analysis.hands`."""

from ritornello.analysis.hands import assign_hands, estimate_hands

__all__ = ["assign_hands", "estimate_hands"]

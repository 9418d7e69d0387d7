"""ABC, after its standard 2.1 and as tune books are typed."""

from ritornello.scores.abc.book import MOST_BYTES, Tune, split_book
from ritornello.scores.abc.tune import tune_to_score

__all__ = ["MOST_BYTES", "Tune", "split_book", "tune_to_score"]

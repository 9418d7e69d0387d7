"""The embedding that the critic shares with the judge."""

from ritornello.evaluation.judge.torch_backend import DROPOUT, CategoryEmbedding

__all__ = ["DROPOUT", "CategoryEmbedding"]

"""Is it any good? Likelihood, the musical report, the judge and the listening test."""

from ritornello.evaluation.assessment import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]

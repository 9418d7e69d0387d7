"""A network that tells real music from composed music, and what is done with its opinion."""

from ritornello.evaluation.judge.verdict import Verdict, compose_best, judge_pieces, load_judge

__all__ = ["Verdict", "compose_best", "judge_pieces", "load_judge"]

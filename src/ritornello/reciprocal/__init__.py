"""Reciprocal training: a composer and a critic improve each other."""

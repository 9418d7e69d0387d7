"""The judge's operations in NumPy, so that judging starts at once and needs no PyTorch."""

import numpy as np
from scipy.special import ndtr, softmax

from ritornello.evaluation.judge.features import CLASSES, NoteFeatures
from ritornello.evaluation.judge.layers import NORM_EPSILON, SHAPES, Array, bar_evidence
from ritornello.models.storage import Arrays
from ritornello.music.notes import Floats, Ints


class NumpyNetwork:
    library = np

    def __init__(self, weights: Arrays) -> None:
        if {name: array.shape for name, array in weights.items()} != SHAPES:
            raise ValueError("the weights do not fit the network")
        self.weights = {name: array.astype(np.float32) for name, array in weights.items()}
        self.position = self.weights["position"]

    def embed(self, categories: Ints, owner: Ints) -> Array:
        tables = self.weights["categories.weight"].reshape(categories.shape[1], CLASSES, -1)
        return sum(table[column] for table, column in zip(tables, categories.T, strict=True))

    def linear(self, name: str, x: Array) -> Array:
        return x @ self.weights[f"{name}weight"].T + self.weights[f"{name}bias"]

    def norm(self, name: str, x: Array) -> Array:
        x = x - x.mean(axis=-1, keepdims=True)
        x /= np.sqrt(np.square(x).mean(axis=-1, keepdims=True) + NORM_EPSILON)
        return x * self.weights[f"{name}weight"] + self.weights[f"{name}bias"]

    def gelu(self, x: Array) -> Array:
        return x * ndtr(x)

    def softmax(self, x: Array) -> Array:
        return softmax(x, axis=-1)

    def drop(self, x: Array) -> Array:
        return x

    def sums(self, x: Array, group: Ints, groups: int) -> Array:
        sums = np.zeros((groups, x.shape[1]), x.dtype)
        present, firsts = np.unique(group, return_index=True)
        sums[present] = np.add.reduceat(x, firsts)
        return sums

    def weigh(self, features: NoteFeatures) -> Floats:
        evidence: Floats = bar_evidence(self, *features)
        return evidence

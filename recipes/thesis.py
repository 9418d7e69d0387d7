"""The experiments of Krušna (2018) on the 21 Mozart pieces.

python -m recipes.thesis [PICTURE]
"""

import sys
from dataclasses import replace

import numpy as np

import ritornello as rt
from benchmarks.common import MOZART
from ritornello.models.esn import ridge, rules
from ritornello.models.esn.model import EsnModel
from ritornello.render.roll import save_rolls

ZEROED = {"leak_rate": 0.02, "input_scaling": 2.5e-4, "sparsity": 0.1}
VARIANTS = [  # with the thesis's figure from its tables 4, 7, 10 and 9
    ("tanh", "thesis", {}, 0.030769),
    ("logistic", "thesis-logistic", {}, 0.030719),
    ("tanh with hands", "thesis-hands", {}, 0.029015),
    ("logistic, 10% zeroed", "thesis-logistic", ZEROED, 0.030761),
]
DEGREES = {1: 0.0811, 1.25: 0.0528, 1.5: 0.0445, 1.6: 0.0430, 1.8: 0.0412, 2: 0.0403}  # table 11
SWEEP_STEPS = 8000
PICTURES = [(False, 1), (True, 1), (True, 1.1), (True, 1.3)]  # from figure 31


def predict(corpus):
    models = {}
    print(f"{'':22}{'thesis':10}{'absolute, RMSE':26}{'no reservoir':19}last frame")
    for name, preset, changes, reported in VARIANTS:
        models[name] = rt.train(corpus, family="esn", preset=preset, settings=changes)
        errors = models[name].card.training["errors"]
        own, *baselines = (f"{e['absolute']:.6f} {e['rmse']:.6f}" for e in errors.values())
        off = errors["network"]["absolute"] / reported - 1
        print(f"{name:22}{reported:<10.6f}{own} {off:+.1%}   {'  '.join(baselines)}", flush=True)
    return models


def sweep_degrees(network, corpus):
    """Let the network run freely with no rules, and compare it with the music it never heard."""
    roll, split = ridge.split_roll(corpus.pieces, (), network.settings)
    given = roll.window(split - network.settings.washout, split)
    real = roll.window(split, split + SWEEP_STEPS)
    free = replace(network, settings=network.settings.changed({"rules": False}))
    print(f"\ndegree  thesis  absolute  keys down (real: {np.abs(real).sum(axis=1).mean():.2f})")
    for degree, reported in DEGREES.items():
        rng = np.random.default_rng(0)
        drawn = rules.generate(free, given, SWEEP_STEPS, degree, rng, lambda share: None)
        error, down = np.abs(drawn - real).mean(), np.abs(drawn).sum(axis=1).mean()
        print(f"{degree:<8}{reported:<8.4f}{error:<10.4f}{down:.2f}")
    print(f"silence 0.0398  {np.abs(real).mean():.4f}")


def draw_rules(model, path):
    pieces, titles = [], []
    print("\nComposing freely")
    for with_rules, degree in PICTURES:
        settings = {**model.card.settings, "rules": with_rules, "degree": degree}
        variant = EsnModel.from_arrays(replace(model.card, settings=settings), model.to_arrays())
        pieces.append(variant.compose(bars=16, seed=0))
        titles.append(f"Rules {'on' if with_rules else 'off'}, degree {degree}")
        notes = pieces[-1].notes
        print(f"{titles[-1]}: {len(notes)} notes, {notes.length.sum() / 64:.1f} keys down")
    save_rolls(pieces, path, titles)
    print(f"Wrote {path}")


def main(picture="thesis-rules.png"):
    corpus = rt.read_music(MOZART)
    hands = predict(corpus)["tanh with hands"]
    sweep_degrees(hands.composer.network, corpus)
    draw_rules(hands, picture)


if __name__ == "__main__":
    main(*sys.argv[1:])

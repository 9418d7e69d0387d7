"""From each format of a judge's file to the next, and from its fields to today's."""

from dataclasses import replace

from ritornello.evaluation.judge.features import AMOUNTS, CATEGORIES, CLASSES
from ritornello.models.fields import rearranged
from ritornello.models.storage import Arrays, Card, latest_format, migrated


def _from_1(card: Card, weights: Arrays) -> tuple[Card, Arrays]:
    """The file did not name its fields."""
    names = "register length place place_in_beat gap step top_step rank above_bass below_top"
    categories = dict.fromkeys([*names.split(), "held_over", "overhang", "bar"], 1) | {"echoes": 3}
    amounts = dict.fromkeys(["sounding", "sounded", "in_bar", "in_excerpt"], 12) | {"nearness": 18}
    return replace(card, fields={"categories": categories, "amounts": amounts}), weights


MIGRATIONS = (_from_1,)
FORMAT = latest_format(MIGRATIONS)
LAYOUTS = {"categories": CATEGORIES.layout, "amounts": AMOUNTS.layout}


def up_to_date(card: Card, weights: Arrays) -> tuple[Card, Arrays]:
    card, weights = migrated(card, weights, MIGRATIONS)
    width = weights["categories.weight"].shape[-1]
    embedded = weights["categories.weight"].reshape(-1, CLASSES * width).T
    embedded = rearranged(embedded, card.fields["categories"], CATEGORIES)
    return card, weights | {
        "categories.weight": embedded.T.reshape(-1, width),
        "amounts.weight": rearranged(weights["amounts.weight"], card.fields["amounts"], AMOUNTS),
    }

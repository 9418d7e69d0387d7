import pytest
from players import Parrot, song

from ritornello.errors import RitornelloError, RitornelloWarning
from ritornello.evaluation import reciprocal
from ritornello.evaluation.judge.model import Rating
from ritornello.evaluation.reciprocal import check_rounds, train_reciprocally
from ritornello.models.options import Lesson
from ritornello.models.storage import Card
from ritornello.music.passages import PassageIndex

REAL = [song(seed) for seed in range(12)]
LESSON = Lesson(REAL, [("mine",)] * len(REAL), steps=3)


class Pupil(Parrot):
    lesson = None

    def adapt(self, lesson):
        adapted = Pupil()
        adapted.lesson = lesson
        adapted.card = Card(self.family, {}, training={"best_step": 3, "stopped": "budget"})
        return adapted


class FondOfLateSeeds:
    card = Card("judge", {}, training={"auc": 0.9, "stopped": "budget"})

    def __init__(self, real, composed, **options):
        self.heard = {piece.origin["seed"] for piece in composed}

    def rate(self, piece):
        assert piece.origin["seed"] not in self.heard
        return Rating(piece.origin["seed"] / 2**41, piece.bars.lines[1:])


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(reciprocal, "train_judge", FondOfLateSeeds)
    monkeypatch.setattr(reciprocal, "FEWEST_TAKES", 16)


def test_the_composer_learns_from_favourites_and_real_music():
    first = Pupil()
    first.passages = PassageIndex.of(REAL)
    model = train_reciprocally(first, LESSON, 2)
    lesson = model.lesson
    seeds = sorted(p.origin["seed"] for p in (*lesson.pieces, *lesson.valid) if p.origin)
    assert [seed - seeds[0] for seed in seeds] == [0, 2, 4, 6]
    assert lesson.styles.count(("mine",)) == sum(piece in REAL for piece in lesson.pieces) == 8
    assert not any(piece in lesson.pieces for piece in lesson.valid)
    assert model.passages is first.passages
    rounds = model.card.training["rounds"]
    assert [figures["favourites_score"] > figures["mean_score"] for figures in rounds] == [True] * 2


def test_copies_are_never_learned_from():
    first = Pupil()
    first.passages = PassageIndex.of(REAL)

    def copying(model, real, count, **options):
        return [REAL[0].replace(origin={"seed": seed}) for seed in range(count)]

    with pytest.warns(RitornelloWarning, match="loop or copy"):
        assert train_reciprocally(first, LESSON, 1, compose=copying) is first


def test_an_interruption_keeps_the_model():
    def stop(update):
        raise KeyboardInterrupt

    first = Pupil()
    assert train_reciprocally(first, Lesson(REAL, progress=stop), 2) is first
    assert first.card.training["stopped"] == "interrupted"


@pytest.mark.parametrize(
    ("family", "pieces", "rounds", "cause"),
    [(Parrot, 12, 1, "theme model"), (Pupil, 3, 1, "at least 8"), (Pupil, 12, -1, "rounds is -1")],
)
def test_refusals(family, pieces, rounds, cause):
    with pytest.raises(RitornelloError, match=cause):
        check_rounds(family, Lesson(REAL[:pieces]), rounds)

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from players import Parrot, song

from ritornello.errors import RitornelloError, RitornelloWarning
from ritornello.evaluation.answers import Answer, count_results
from ritornello.evaluation.listening import ListeningTest
from ritornello.music.piece import Tempo

REAL = [song(seed, bars=32).replace(tempos=(Tempo(0, 33),)) for seed in range(6)]


@pytest.fixture
def test(tmp_path):
    return ListeningTest.build(tmp_path / "test", Parrot(), REAL, clips=8, seed=0)


def test_nothing_but_the_notes_tells_the_clips_apart(test):
    clips = test.clips.values()
    assert sum(clip.is_composed for clip in clips) == 4
    assert len({clip.source.split(",")[0] for clip in clips}) == 8
    assert len({len(name) for name in test.clips}) == 1
    assert len({int(v) for clip in clips for v in clip.piece.notes.velocity}) == 1
    assert all(clip.piece.seconds == pytest.approx(15) for clip in clips)
    one_of_each = {clip.is_composed: name for name, clip in test.clips.items()}.values()
    real, composed = map(test.audio, one_of_each)
    assert (len(real), real[:44]) == (len(composed), composed[:44])
    assert real != composed


def test_each_listener_has_an_order_of_their_own(test):
    assert sorted(test.order("Ann")) == sorted(test.clips)
    assert test.order(" Ann ") == ListeningTest.open(test.folder).order("Ann")
    assert len({tuple(test.order(name)) for name in "abcd"}) > 1


def test_a_listener_is_the_same_however_the_name_is_typed(test):
    first, second, *_ = test.order("Clara")
    test.answer("Clara", first, says_human=True)
    test.answer(" CLARA", second, says_human=True)
    assert (test.listeners(), len(test.answers("clara"))) == (["Clara"], 2)
    assert test.order("clara") == test.order("Clara")


def test_loose_playing_does_not_give_a_real_clip_away(tmp_path):
    def clips(name, real):
        test = ListeningTest.build(tmp_path / name, Parrot(), real, clips=4, seed=0)
        return {clip.source: clip.piece.notes for clip in test.clips.values()}

    def loosely(piece, random=np.random.default_rng(0)):  # noqa: B008
        early, late = random.uniform(0, 0.04, (2, len(piece.notes)))
        notes = piece.notes.replace(start=piece.notes.start + early, end=piece.notes.end - 2 * late)
        return piece.replace(notes=notes, tempos=(Tempo(0, 100),), true_bars=True)

    strict = [piece.replace(true_bars=True) for piece in REAL]
    assert clips("live", list(map(loosely, REAL))) == clips("strict", strict)


@pytest.mark.parametrize(("right", "words"), [(19, "better"), (12, "guessing"), (1, "worse")])
def test_a_sentence_says_whether_they_beat_chance(right, words):
    answers = [Answer("Ann", str(i), i < right, "") for i in range(20)]
    assert words in count_results(answers, set()).verdict


def test_no_answer_is_lost_among_many_listeners(test):
    def take(listener):
        for clip in test.order(listener):
            ListeningTest.open(test.folder).answer(listener, clip, says_human=True)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(take, ["Ann", "../Bo", "李", "*"]))
    results = ListeningTest.open(test.folder).results()
    assert (results.listeners, results.fooled.count, results.correct.share) == (4, 16, 0.5)
    assert test.results("*").fooled.total == 4


def test_an_answer_can_change_until_the_test_is_finished(test):
    first, *rest = test.order("Ann")
    test.answer("Ann", first, says_human=True)
    test.answer("Ann", first, says_human=False)
    assert test.answers("Ann") == {first: False}
    for clip in rest:
        test.answer("Ann", clip, says_human=False)
    with pytest.raises(RitornelloError, match="finished"):
        test.answer("Ann", first, says_human=True)


def test_one_damaged_answer_spoils_no_other(test):
    for clip in test.order("Ann")[:3]:
        test.answer("Ann", clip, says_human=True)
    next((test.folder / "answers").iterdir()).write_text("{")
    with pytest.warns(RitornelloWarning, match="not counted"):
        assert test.results().correct.total == 2


def test_refusals(test, tmp_path):
    with pytest.raises(RitornelloError, match="already holds"):
        ListeningTest.build(test.folder, Parrot(), REAL)
    with pytest.raises(RitornelloError, match="longer pieces"):
        ListeningTest.build(tmp_path / "short", Parrot(), [song(0, bars=4)])
    with pytest.raises(RitornelloError, match="no clip"):
        test.answer("Ann", "nothing", says_human=True)
    with pytest.raises(RitornelloError, match="name"):
        test.order("  ")
    for stored, cause in (({"format": 99}, "newer"), ([], "damaged")):
        (test.folder / "test.json").write_text(json.dumps(stored))
        with pytest.raises(RitornelloError, match=cause):
            ListeningTest.open(test.folder)


def test_little_music_gives_fewer_clips_and_says_so(tmp_path):
    with pytest.warns(RitornelloWarning, match="only 4 of the 20"):
        ListeningTest.build(tmp_path, Parrot(), [song(0, bars=12)], seed=0)


def test_the_interval_is_wilsons_and_widens_when_listeners_differ():
    def fooled(listeners, said):
        answers = [Answer(who, str(i), said[i], "") for i, who in enumerate(listeners)]
        return count_results(answers, {answer.clip for answer in answers}).fooled

    said = np.arange(20) < 10
    assert fooled("a" * 20, said).interval == pytest.approx((0.2993, 0.7007), abs=1e-4)
    assert fooled("a" * 10 + "b" * 10, said).interval[0] < 0.15
    assert count_results([], set()).fooled.share is None


@pytest.mark.parametrize("seed", range(4))
def test_a_piece_that_is_too_short_for_a_clip_does_not_set_the_meter(tmp_path, seed):
    real = [song(0, bars=12), *(song(n, bars=9, beats=2) for n in range(5))]
    test = ListeningTest.build(tmp_path / "test", Parrot(), real, clips=2, seed=seed)
    assert len(test.clips) == 2

import csv
import json

import numpy as np
import pytest

import ritornello as rt
from ritornello.models.esn.tuning import tune

START = np.arange(200) / 2
PIECE = rt.Piece(rt.Notes(60 + np.arange(200) ** 2 % 7, START, START + 0.4))
SMALL = {"units": 12, "washout": 20, "spectral_radius": 0.5}
GRID = {"leak_rate": [0.2, 0.6], "input_scaling": [0.01, 1], "ridge": [0.01, 1e4]}


def search(**changes):
    return tune([PIECE], **{"settings": SMALL, "grid": GRID, "jobs": 1} | changes)


def test_the_best_trial_is_what_training_with_its_values_gives():
    tuning = search()
    assert len(tuning.trials) == 8
    assert [trial.rmse for trial in tuning.trials] == sorted(t.rmse for t in tuning.trials)
    model = rt.train(PIECE, family="esn", preset="thesis", settings=SMALL | tuning.best)
    assert model.card.training["errors"]["network"]["rmse"] == pytest.approx(tuning.trials[0].rmse)


def test_a_stopped_search_resumes_and_redoes_a_damaged_result(cache):
    def stop(update):
        if update.done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        search(progress=stop)
    next(cache.rglob("*.json")).write_text("[{")
    resumed = search()
    assert (resumed.reused, search().reused) == (2, 4)
    assert search().trials == resumed.trials


def test_an_unusable_cache_costs_only_a_warning(cache):
    (cache / "tuning").write_text("a file, where the folder should be")
    with pytest.warns(rt.RitornelloWarning, match="RITORNELLO_CACHE"):
        assert len(search().trials) == 8


def test_other_music_or_another_seed_is_never_taken_from_the_cache():
    search()
    assert search(seed=1).reused == search(valid=[PIECE]).reused == 0


def test_two_processes_find_what_one_does(tmp_path, monkeypatch):
    alone = search()
    monkeypatch.setenv("RITORNELLO_CACHE", str(tmp_path))
    assert np.array(search(jobs=2).trials) == pytest.approx(np.array(alone.trials), abs=1e-6)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"preset": "default", "settings": {}}, "thesis"),
        ({"grid": {"units": [1]}}, "units"),
        ({"grid": {"spectral_radius": [1]}}, "one place"),
        ({"grid": {"ridge": [0]}}, "ridge is 0"),
        ({"grid": {"ridge": range(1, 100)}}, "too large"),
        ({"jobs": 0}, "jobs"),
    ],
)
def test_bad_searches_are_refused(changes, cause):
    with pytest.raises(rt.RitornelloError, match=cause):
        search(**changes)


def test_the_command_prints_tables_and_writes_plots(run, tmp_path):
    rt.write(PIECE, tmp_path / "a.mid")
    command = ["tune", "a.mid", "--set", "units=12", "--leak-rate", "0.5", "--jobs", 1]
    result = run(*command, "-o", "grid")
    assert result.code == 0
    assert all(part in result.out for part in ("Best", "Worst", "no reservoir", "--set ridge="))
    with (tmp_path / "grid" / "trials.csv").open() as table:
        rows = list(csv.DictReader(table))
    trials = json.loads(run(*command, "--json").out)["trials"]
    assert [float(row["rmse"]) for row in rows] == [trial["rmse"] for trial in trials]
    assert len(rows) == 72 and len(list(tmp_path.glob("grid/*.png"))) == 2
    assert "--force" in run(*command, "-o", "grid").err
    assert "no list of numbers" in run("tune", "a.mid", "--ridge", "few").err

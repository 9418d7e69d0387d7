import os
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def data_folder():
    """The folder of real music, which is no part of the repository."""
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("RITORNELLO_DATA") or default)
    if not folder.is_dir():
        pytest.skip(f"no data in {folder}; set RITORNELLO_DATA")
    return folder


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """Keep every test out of the user's cache and settings, and out of every other test's."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("RITORNELLO_CACHE", str(folder))
    monkeypatch.setenv("RITORNELLO_SETTINGS", str(tmp_path_factory.mktemp("settings")))
    monkeypatch.delenv("RITORNELLO_SOUNDFONT", raising=False)
    return folder


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in this process, in `tmp_path`; the result has `code`, `out` and `err`."""
    from ritornello.cli import main

    def command(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ending.value.code, out=out, err=err)

    monkeypatch.chdir(tmp_path)
    return command


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that no worker is left to run one alone at the end."""
    slow = ["studio_browser", "manual", "mishaps", "part_writing", "theme_composing", "fuzzing"]
    slow += ["studio_api", "families", "reciprocal", "training", "midi_reading"]
    ranks = {f"test_{name}": rank for rank, name in enumerate(slow)}
    items.sort(key=lambda item: ranks.get(item.path.stem, len(slow)))

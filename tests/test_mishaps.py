"""Real processes that are killed, run out of disk or share a cache. Nothing stored is harmed.

`RITORNELLO_SOAK=5` kills each five times as often, and every family in training.
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import numpy as np
import pytest
from players import song
from test_families import TINY

import ritornello as rt
from benchmarks.browser import running_studio
from ritornello.studio.library import Library
from ritornello.studio.pieces import Pieces

SOAK = int(os.environ.get("RITORNELLO_SOAK", 1))


@pytest.fixture
def music(tmp_path):
    for seed in range(3):
        rt.write(song(seed), tmp_path / "music" / f"{seed}.mid")
    return tmp_path / "music"


def start(*arguments):
    command = [sys.executable, "-m", "ritornello", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def kill_after(process, has_begun, seconds):
    with process:
        while not has_begun():
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.01)
        time.sleep(seconds)
        process.kill()


def changes(settings):
    return [f"--set={name}={value}" for name, value in settings.items()]


@pytest.mark.parametrize("family", ["theme", "biaxial"][: 1 + (SOAK > 1)])
def test_killed_training_resumes(family, music, run, tmp_path):
    model, checkpoint = tmp_path / "m.safetensors", tmp_path / "m.safetensors.checkpoint"
    command = ["train", music, "-o", model, "--family", family, *changes(TINY[family]["settings"])]
    command += ["--from-scratch"] * (family == "theme")
    for seconds in np.random.default_rng(0).uniform(0, 1.5, SOAK):
        checkpoint.unlink(missing_ok=True)
        kill_after(start(*command, "--force", "--minutes", 0.2), checkpoint.exists, seconds)
        assert not model.exists() or rt.load(model).family == family
        assert run(*command, "--resume", "--steps", 2).code == 0
        assert len(rt.load(model).compose(bars=2, seed=0).notes)


def test_killed_tuning_ends_as_one_run_would(music, run, monkeypatch, tmp_path):
    command = ["tune", music, "--jobs", 1, "--json", *changes({"units": 40, "washout": 20})]
    whole = run(*command).out
    for number, seconds in enumerate(np.random.default_rng(0).uniform(0, 0.1, SOAK)):
        kept = tmp_path / f"cache{number}"
        monkeypatch.setenv("RITORNELLO_CACHE", str(kept))
        kill_after(start(*command), lambda kept=kept: any(kept.rglob("[!.]*.json")), seconds)
        assert run(*command).out == whole


def test_a_killed_studio_has_kept_all_that_it_confirmed(music, tmp_path):
    root, confirmed, data = tmp_path / "library", [], (music / "0.mid").read_bytes()

    def upload(address):
        with suppress(httpx2.TransportError), httpx2.Client(trust_env=False, timeout=60) as client:
            while True:
                reply = client.post(f"{address}api/pieces?name=a.mid", content=data)
                confirmed.append(reply.json()["piece"]["id"])

    for seconds in np.random.default_rng(0).uniform(0, 0.3, SOAK):
        with running_studio(root) as (address, studio), ThreadPoolExecutor() as pool:
            before, uploads = len(confirmed), [pool.submit(upload, address) for _ in range(3)]
            kill_after(studio, lambda before=before: len(confirmed) > before, seconds)
        assert not any(task.exception() for task in uploads)
    pieces = Pieces(Library(root).pieces)
    listed = {piece["id"]: piece["version"] for piece in pieces.listed()}
    assert set(confirmed) <= set(listed)
    assert all(pieces.file(*source, "piece.mid") == data for source in listed.items())


@pytest.mark.parametrize("ending", ["mid", "wav", "mp3", "png", "musicxml", "safetensors"])
def test_a_full_disk_leaves_the_old_file(ending, music, run, tmp_path):
    resource = pytest.importorskip("resource")
    target = tmp_path / "out" / f"old.{ending}"
    target.parent.mkdir()
    target.write_bytes(b"old")
    job = ["train", "--family", "esn"] if ending == "safetensors" else ["convert"]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    assert run(*job, music / "0.mid", "-o", f"whole.{ending}").code == 0
    room = (tmp_path / f"whole.{ending}").stat().st_size // 2
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        result = run(*job, music / "0.mid", "--force", "-o", target)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (result.code, f"Cannot write {target}" in result.err) == (1, True)
    assert [path.read_bytes() for path in target.parent.iterdir()] == [b"old"]


def test_two_commands_learn_one_folder_into_one_cache(music, cache, tmp_path):
    pieces = [tmp_path / f"{name}.mid" for name in "ab"]
    command = ["compose", music, "--family", "esn", "--bars", 4, "--seed", 0, "-o"]
    for process in [start(*command, piece) for piece in pieces]:
        assert "Warning" not in process.communicate()[0]
    assert pieces[0].read_bytes() == pieces[1].read_bytes()
    assert [rt.load(path).family for path in (cache / "models").iterdir()] == ["esn"]


def test_the_models_load_where_compiled_code_cannot_be_kept():
    code = (
        "import ritornello.models.biaxial.model, ritornello.models.theme.model;"
        "from ritornello.jit import CACHING; print(CACHING)"
    )
    nowhere = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    assert subprocess.check_output([sys.executable, "-c", code], env=nowhere).strip() == b"False"

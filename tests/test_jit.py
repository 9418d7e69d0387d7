"""Compiled code is kept between runs, but never past an edit to anything that it reads."""

import importlib
import os
import subprocess
import sys

import pytest

SOURCES = {
    "tables": """
from typing import NamedTuple
import numpy as np
from ritornello.models.fields import Fields
from ritornello.jit import inlaid
ROW, STEPS, BONUS, UNUSED = Fields(first=1, second=2), np.array([10, 20]), 100, 0
class Pair(NamedTuple):
    low: int
    high: int
@inlaid()
def raised(x):
    return x + BONUS
""",
    "user": """
from ritornello.jit import compiled
from tables import ROW, STEPS, raised
@compiled()
def total(pair):
    return raised(pair.low + ROW.span.second[1] + STEPS[0])
""",
}


@pytest.fixture
def fresh_run(tmp_path, monkeypatch):
    """Import both modules anew; give the kernel's answer, and whether it came from the disk."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "user.py").write_text(SOURCES["user"])

    def run(tables):
        (tmp_path / "tables.py").write_text(tables)
        for name in SOURCES:
            sys.modules.pop(name, None)
        total = importlib.import_module("user").total
        return total(sys.modules["tables"].Pair(0, 1000)), bool(total.stats.cache_hits)

    yield run
    for name in SOURCES:
        sys.modules.pop(name, None)


def test_an_edit_in_another_file_compiles_again_only_if_the_kernel_reads_it(fresh_run):
    tables = SOURCES["tables"]
    assert fresh_run(tables) == (112, False)
    assert fresh_run(tables.replace("100, 0", "100, 5")) == (112, True)
    for old, new, answer in [
        ("second=2", "second=3", 113),
        ("[10, 20]", "[30, 20]", 132),
        ("100, 0", "200, 0", 212),
        ("x + BONUS", "x - BONUS", -88),
        ("low: int\n    high", "high: int\n    low", 1112),
    ]:
        assert fresh_run(tables.replace(old, new)) == (answer, False)


def test_every_run_files_a_kernel_under_the_same_name():
    code = (
        "from ritornello.render.sound.sampler import play;"
        "print(play._cache._index_key((), play.targetctx.codegen())[1])"
    )
    names = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": n}
        )
        for n in "123"
    }
    assert len(names) == 1

"""One declaration serves Python, the commands and the studio; one check serves every value."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

import ritornello as rt
from ritornello import options
from ritornello.checking import Option, checked, declared
from ritornello.cli.tables import as_command
from ritornello.models.melody import melody_of
from ritornello.models.options import sample_of
from ritornello.models.settings import CheckedSettings, between
from ritornello.studio.entries import Job


class Looping(options.Composing, total=False):
    turns: Annotated[int | None, Option("Times around.", "N", (1, 9))]


def test_one_entry_reaches_every_front_end():
    heard, app = [], typer.Typer()

    def command(asked: Looping):
        heard.append(asked)

    class Body(Job):
        table = Looping

    app.command()(as_command(command))
    assert "Times around" in CliRunner().invoke(app, ["--help"]).output
    CliRunner().invoke(app, ["--turns", "3"])
    assert heard == [{"turns": 3}]
    assert Body(turns=3).options() == checked(Looping, heard[0]) == {"bars": 32, "turns": 3}
    with pytest.raises(rt.RitornelloError, match="turns is 10"):
        Body(turns=10)


@pytest.mark.parametrize(
    ("command", "table"),
    [
        ("compose", options.Choosing),
        ("extend", options.Extending),
        ("infill", options.Infilling),
        ("harmonize", options.Harmonizing),
        ("train", options.Training),
        ("evaluate", options.Evaluating),
        ("jam", options.Answering),
    ],
)
def test_a_command_offers_its_whole_table(run, command, table):
    text = run(command, "--help").out
    assert all(f"--{name.replace('_', '-')}" in text for name in {*declared(table)} - {"progress"})


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"bar": 8}, 'no option "bar". Choose from .*bars'),
        ({"bars": "8"}, "whole number"),
        ({"bars": True}, "whole number"),
        ({"tempo": float("nan")}, "from 20 to 400"),
        ({"difficulty": "brutal"}, "easy, medium or hard"),
        ({"progress": "please"}, "progress is"),
    ],
)
def test_a_bad_value_is_named_with_its_remedy(values, words):
    with pytest.raises(rt.RitornelloError, match=words):
        checked(options.Composing, values)


def test_numbers_come_out_plain_and_required_options_are_missed():
    found = checked(options.Composing, {"seed": np.int64(3), "bars": None, "key": None})
    assert (found, type(found["seed"])) == ({"bars": 32, "seed": 3}, int)
    with pytest.raises(rt.RitornelloError, match="to_bar"):
        checked(options.Infilling, {"from_bar": 1})


def test_a_setting_keeps_to_its_own_limits():
    @dataclass(frozen=True)
    class Settings(CheckedSettings):
        width: int = 8
        layers: Annotated[int, between(0, 2)] = 1
        sizes: Annotated[tuple[int, ...], between(1, 9)] = (1,)

    assert Settings().changed({"layers": 0, "sizes": [2, 3]}) == Settings(8, 0, (2, 3))
    for name, value in (("width", 0), ("layers", 3), ("sizes", [1, 10]), ("depth", 1)):
        with pytest.raises(rt.RitornelloError, match=name):
            Settings().changed({name: value})


def test_a_melody_is_kept_whole_and_chords_give_their_top_line_only_if_asked():
    start = np.arange(16)
    tune = rt.Notes(72 + start % 5, start, start + 1)
    double_stop = rt.Piece(tune + rt.Notes([65], [3], [4]))
    assert melody_of(double_stop, {"top_line": True})[0] == double_stop
    thirds = rt.Piece(tune + tune.replace(pitch=tune.pitch - 4))
    with pytest.raises(rt.RitornelloError, match="--top-line"):
        melody_of(thirds, {})
    with pytest.warns(rt.RitornelloWarning, match="16 notes are left out"):
        assert melody_of(thirds, {"top_line": True})[0].notes == tune


def test_a_sample_has_all_of_a_small_folder_and_every_subfolder_of_a_large_one():
    assert sample_of([()] * 7) == set(range(7))
    sample = sample_of([("many",)] * 2999 + [("many", "rare")])
    assert sample == {*range(0, 3000, 10), 2999}

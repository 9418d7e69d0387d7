"""The manual's examples, run as they are written but with few bars and few steps of learning."""

import re
import shlex
from pathlib import Path

import pytest

import ritornello as rt
from ritornello.models.options import Lesson

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.fixture
def music(tmp_path, monkeypatch):
    """The files that the examples name."""

    def brief(*pieces, **options):
        return Lesson(*pieces, **options | {"minutes": None, "steps": 1})

    monkeypatch.setattr("ritornello.api.Lesson", brief)
    monkeypatch.chdir(tmp_path)
    song, other = rt.load().compose_many(
        2, bars=16, seed=0, meter="4/4", tempo=200, difficulty="easy"
    )
    rt.write(song, "song.mid")
    rt.write(song, "my-folder/song.mid")
    rt.write(other, "my-folder/other.mid")
    reel = "|:DFAF dFAF|GBdB gBdB|AFDF ABde|fdec d2D2:|"
    Path("book.abc").write_text(f"X:1\nT:First\nM:4/4\nL:1/8\nK:D\n{reel}\n{reel}\n")
    tune = [60, 62, 64, 65, 67, 65, 62, 60] * 2
    rt.write(rt.Piece(rt.Notes(tune, range(16), range(1, 17))), "melody.mid")


def commands(page):
    """The studio runs until it is closed, and has tests of its own."""
    return re.findall(r"^ritornello (?!studio).*", "".join(examples(page, "sh")), re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_the_commands(run, music, page, monkeypatch):
    for line in commands(page):
        words = shlex.split(line)[1:]
        if "--chart" in words and words[0] == "evaluate":
            words += ["--samples", "2", "--bars", "8"]
        if words[0] == "compose" and not {"--bars", "--chords"} & set(words):
            words += ["--bars", "8"]
        if "esn" in words:  # which takes no budget in steps
            monkeypatch.setattr("ritornello.api.Lesson", Lesson)
        result = run(*words)
        assert result.code == 0, f"{line}\n{result.err}"


def test_the_python(music):
    names = {"rt": rt}
    for page in PAGES:
        for example in examples(page, "python"):
            exec(example, names)
    assert len(names["takes"]) == 3
    assert Path("piece.wav").exists()
    assert names["test"].results().fooled.share == 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, heading in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.is_file(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert heading in [title.lower().replace(" ", "-") for title in titles], path

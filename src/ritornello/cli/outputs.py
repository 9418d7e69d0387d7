"""Where results go. All of it is checked before any long work begins."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

import ritornello as rt
from ritornello.cli import options
from ritornello.cli.console import clock, count_of, say, showing_progress
from ritornello.cli.player import find_player, play_piece
from ritornello.errors import RitornelloError
from ritornello.files import check_free, scratch_in
lazy from ritornello.models.options import check_limits
lazy from ritornello.render import BOOK_ENDINGS, PAPER_ENDINGS, PART_ENDINGS, check_form, write
lazy from ritornello.render.audio import AUDIO_ENDINGS
lazy from ritornello.render.score import paper_size
lazy from ritornello.render.stems import stem_paths

CHART_ENDINGS = (".png", ".svg", ".pdf")


def check_target(
    path: Path, *, force: bool, inputs: Iterable[Path | None] = (), endings: Sequence[str] = ()
) -> None:
    """Refuse a file that could not or should not be written. Nothing is left behind."""
    if endings and path.suffix.lower() not in endings:
        raise RitornelloError(f"Cannot write {path} in that form. End it with {endings[0]}.")
    try:
        if path.exists():
            if not path.is_file():
                raise RitornelloError(f"{path} is a folder or a device. Name a file to write.")
            if any(given and given.exists() and path.samefile(given) for given in inputs):
                raise RitornelloError(f"{path} is an input, which is never replaced. Name another.")
        check_free(path, force)
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        # Not `tempfile`, which on Windows takes a refusal for a clash of names, and tries on.
        (trial := scratch_in(folder)).touch()
        trial.unlink()
    except OSError as error:
        raise RitornelloError(
            f"Cannot write {path}: {error.strerror}. Choose another place."
        ) from error


@dataclass
class Destination:
    """The options of every command that writes music."""

    output: Annotated[
        list[Path] | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Where to write; may be repeated. The ending picks the form: "
            ".mid .wav .flac .ogg .mp3 .png (piano roll) .pdf .musicxml .abc .svg (score) .csv.",
        ),
    ] = None
    soundfont: Annotated[
        Path | None, Option(metavar="FILE", help="Make sound with this .sf2 or .sf3, this once.")
    ] = None
    stems: Annotated[bool, Option("--stems", help="Also write a file for each part.")] = False
    together: Annotated[
        bool, Option("--together", help="Put all the pieces in one .pdf or .abc.")
    ] = False
    paper: Annotated[
        str | None, Option(metavar="SIZE", help="A4 (the default) or Letter, for .pdf and .svg.")
    ] = None
    play: Annotated[bool, Option("--play", help="Play the result.")] = False
    force: options.Force = False

    def check(self, inputs: Sequence[Path | None], stem: str | None = None, count: int = 1) -> None:
        """With no outputs, a free name is made from `stem`; with no stem either, none is."""
        check_limits(count=count)
        self.output = list(
            dict.fromkeys(self.output or ([_free_name(stem, count)] if stem else []))
        )
        endings = {check_form(path, self.soundfont) for path in self.output}
        if self.play:
            check_form("played.wav", self.soundfont)
            find_player()
        elif self.soundfont and not endings & set(AUDIO_ENDINGS):
            raise RitornelloError("--soundfont shapes only sound. Add --play or -o piece.wav.")
        if self.stems and not endings & set(PART_ENDINGS):
            raise RitornelloError("--stems needs a form that has parts. Add -o piece.wav or .mid.")
        if self.together and not endings & set(BOOK_ENDINGS):
            raise RitornelloError("--together needs a form that holds several. Add -o pieces.pdf.")
        if self.paper is not None:
            paper_size(self.paper)
            if not endings & set(PAPER_ENDINGS):
                raise RitornelloError("--paper shapes only printed pages. Add -o piece.pdf.")
        self._inputs = inputs
        for take, path in itertools.product(range(count), self.output):
            target = path if self._is_book(path) else _numbered(path, take, count)
            check_target(target, force=self.force, inputs=inputs)

    def deliver(self, takes: Sequence[rt.Piece]) -> None:
        """Write all that can be written, and say so, before any failure is raised."""
        failures: list[RitornelloError] = []
        for take, piece in enumerate(takes):
            say(describe(piece))
            for path in itertools.filterfalse(self._is_book, self.output or ()):
                self._write([piece], _numbered(path, take, len(takes)), failures)
        for path in filter(self._is_book, self.output or ()):
            self._write(takes, path, failures)
        if failures:
            raise failures[0]
        if self.play:
            for piece in takes:
                play_piece(piece, self.soundfont)

    def _is_book(self, path: Path) -> bool:
        return self.together and path.suffix.lower() in BOOK_ENDINGS

    def _takes_stems(self, piece: rt.Piece, path: Path) -> bool:
        if not self.stems or path.suffix.lower() not in PART_ENDINGS:
            return False
        for stem in stem_paths(piece, path):
            check_target(stem, force=self.force, inputs=self._inputs)
        return True

    def _write(
        self, pieces: Sequence[rt.Piece], path: Path, failures: list[RitornelloError]
    ) -> None:
        stems, paths = False, []
        with _noting(failures):  # the whole is written even if its parts cannot be
            stems = self._takes_stems(pieces[0], path)
        with _noting(failures), showing_progress() as progress:
            paths = write(
                pieces,
                path,
                soundfont=self.soundfont if path.suffix.lower() in AUDIO_ENDINGS else None,
                stems=stems,
                paper=self.paper or "a4",
                force=self.force,
                progress=progress,
            )
        for written in paths:
            say(f"Wrote {written}")


@contextmanager
def _noting(failures: list[RitornelloError]) -> Iterator[None]:
    try:
        yield
    except RitornelloError as error:
        failures.append(error)


def describe(piece: rt.Piece) -> str:
    bars = (rt.in_true_bars(piece) if piece.origin else piece).bars  # as an edit counts them
    facts = [count_of(bars.count, "bar"), str(bars.meters[0])]
    facts += [str(change.key) for change in piece.keys[:1]]
    facts += [count_of(len(piece.notes), "note"), clock(piece.loop_seconds or piece.seconds)]
    facts += [f"a loop of {piece.length:g} quarter notes"] * piece.is_loop
    facts += [
        f"{name.replace('_', ' ')} {f'{value:.2f}' if isinstance(value, float) else value}"
        for name in ("seed", "form", "judge_score")
        if (value := piece.origin.get(name)) is not None
    ]
    passage = piece.origin.get("longest_passage")
    shared = f"\nLongest passage shared with the training music: {passage}" if passage else ""
    return ", ".join(facts) + shared


def _numbered(path: Path, take: int, count: int) -> Path:
    return path if count == 1 else path.with_stem(f"{path.stem}-{take + 1}")


def _free_name(stem: str, count: int) -> Path:
    names = (Path(f"{stem}{number if number > 1 else ''}.mid") for number in itertools.count(1))
    return next(
        name
        for name in names
        if not any(_numbered(name, take, count).exists() for take in range(count))
    )

"""Where results go. All of it is checked before any long work begins."""

import itertools
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ritornello.cli.console import clock, count_of, say
from ritornello.cli.player import find_player, play_piece
from ritornello.errors import RitornelloError

if TYPE_CHECKING:
    from ritornello.music.piece import Piece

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
            if not force:
                raise RitornelloError(f"{path} exists. Choose another name, or add --force.")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise RitornelloError(
            f"Cannot write {path}: {error.strerror}. Choose another place."
        ) from error


@dataclass(frozen=True)
class Destination:
    """`paths` holds the files of each take."""

    paths: list[list[Path]]
    force: bool
    soundfont: Path | None
    play: bool

    @classmethod
    def checked(
        cls,
        outputs: Sequence[Path] | None,
        *,
        stem: str | None,
        count: int = 1,
        force: bool,
        soundfont: Path | None,
        play: bool,
        inputs: Sequence[Path | None] = (),
    ) -> "Destination":
        """With no outputs, a free name is made from `stem`; with no stem either, none is."""
        from ritornello.models.options import check_limits
        from ritornello.render import check_form
        from ritornello.render.audio import AUDIO_ENDINGS

        check_limits(count=count)
        named = list(dict.fromkeys(outputs or ([_free_name(stem, count)] if stem else [])))
        endings = {check_form(path, soundfont) for path in named}
        if play:
            check_form("played.wav", soundfont)
            find_player()
        elif soundfont and not endings & set(AUDIO_ENDINGS):
            raise RitornelloError("--soundfont shapes only sound. Add --play or -o piece.wav.")
        paths = [[_numbered(path, take, count) for path in named] for take in range(count)]
        for path in itertools.chain(*paths):
            check_target(path, force=force, inputs=inputs)
        return cls(paths, force, soundfont, play)

    def deliver(self, takes: Sequence["Piece"]) -> None:
        """Write all that can be written, and say so, before any failure is raised."""
        from ritornello.render import write
        from ritornello.render.audio import AUDIO_ENDINGS

        failures = []
        for piece, paths in zip(takes, self.paths, strict=True):
            say(describe(piece))
            for path in paths:
                soundfont = self.soundfont if path.suffix.lower() in AUDIO_ENDINGS else None
                try:
                    for written in write(piece, path, soundfont=soundfont, force=self.force):
                        say(f"Wrote {written}")
                except RitornelloError as error:
                    failures.append(error)
        if failures:
            raise failures[0]
        if self.play:
            for piece in takes:
                play_piece(piece, self.soundfont)


def describe(piece: "Piece") -> str:
    facts = [count_of(piece.bars.count, "bar"), str(piece.bars.meters[0])]
    facts += [str(change.key) for change in piece.keys[:1]]
    facts += [count_of(len(piece.notes), "note"), clock(piece.seconds)]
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

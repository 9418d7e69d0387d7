"""The blind listening test: can people tell a model's excerpts from real ones?

A test is a folder. `test.json` holds the clips and never changes; each answer is a small file of
its own in `answers/`, so no crash and no second listener can spoil an earlier answer.
"""

import hashlib
import json
import secrets
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from warnings import warn

from ritornello.errors import RitornelloError, RitornelloWarning
from ritornello.evaluation.answers import Answer, Results, count_results
from ritornello.evaluation.clips import Clip, choose_clips, clip_to_wav
from ritornello.files import PathLike, write_whole
from ritornello.models.base import Model
from ritornello.models.options import check_limits, fresh_seed
from ritornello.music.piece import Piece
from ritornello.progress import Progress, silent

FORMAT_VERSION = 1
DEFAULT_CLIPS = 20
MOST_CLIPS = 200
LONGEST_NAME = 100


@dataclass(frozen=True)
class ListeningTest:
    """Show a listener only `order`, `audio` and `answers`: `clips` and `results` tell the truth."""

    folder: Path
    clips: dict[str, Clip]
    """By a random name."""
    about: dict[str, Any]
    """The model's `family`, the `seed`, and when the test was `made`."""

    @classmethod
    def build(
        cls,
        folder: PathLike,
        model: Model,
        real: Sequence[Piece],
        names: Sequence[str] | None = None,
        *,
        clips: int = DEFAULT_CLIPS,
        seed: int | None = None,
        progress: Progress = silent,
    ) -> ListeningTest:
        """Make a test in a new folder. Half of the clips are real; short music gives fewer."""
        seed = fresh_seed() if seed is None else seed
        check_limits(seed=seed)
        if clips % 2 or not 2 <= clips <= MOST_CLIPS:
            raise RitornelloError(f"clips is {clips}. Give an even number from 2 to {MOST_CLIPS}.")
        place = Path(folder)
        if (place / "test.json").exists() or (place / "answers").exists():
            raise RitornelloError(f"{place} already holds a listening test. Choose a new folder.")
        names = names or [piece.title for piece in real]
        chosen = choose_clips(model, real, names, clips // 2, seed=seed, progress=progress)
        if len(chosen) < clips:
            warn(
                f"This music gives only {len(chosen)} of the {clips} clips. Add pieces for more.",
                RitornelloWarning,
                stacklevel=2,
            )
        stored = {
            "format": FORMAT_VERSION,
            "about": {"family": model.family, "seed": seed, "made": _now()},
            "clips": {secrets.token_hex(8): clip.to_dict() for clip in chosen},
        }
        write_whole(place / "test.json", json.dumps(stored, sort_keys=True).encode())
        return cls.open(place)

    @classmethod
    def open(cls, folder: PathLike) -> ListeningTest:
        path = Path(folder) / "test.json"
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT_VERSION:
                raise RitornelloError(f"{path} comes from a newer Ritornello. Upgrade to open it.")
            clips = {name: Clip.from_dict(clip) for name, clip in stored["clips"].items()}
            return cls(path.parent, clips, dict(stored["about"]))
        except OSError as error:
            raise RitornelloError(
                f"Cannot read {path}: {error.strerror}. Check the folder, or build a new test."
            ) from error
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise RitornelloError(
                f"{path} is damaged. Restore a copy; the answers beside it are untouched."
            ) from error

    def order(self, listener: str) -> list[str]:
        """The clips' names, shuffled for this listener, and the same whenever they come back."""
        name = _folded(_checked(listener))
        return sorted(self.clips, key=lambda c: hashlib.sha256(ascii((c, name)).encode()).digest())

    def audio(self, clip: str) -> bytes:
        """A WAV file. All are of one length and one loudness."""
        return clip_to_wav(self._clip(clip))

    def answer(self, listener: str, clip: str, *, says_human: bool) -> None:
        """Keep an answer; it is on disk when this returns.

        It may be changed until the listener has answered every clip and so may see the truth.
        """
        self._clip(clip)
        listener = self._known(listener)
        if self.answers(listener).get(clip) == says_human:
            return
        self.check_unfinished(listener)
        answer = Answer(listener, clip, bool(says_human), _now())
        # The count comes first in the name, so that the order does not rest on a clock.
        count = len(self._files(listener))
        name = f"{_digest(listener)}-{count:06}-{secrets.token_hex(4)}.json"
        write_whole(self.folder / "answers" / name, json.dumps(answer._asdict()).encode())

    def check_unfinished(self, listener: str) -> None:
        if len(self.answers(listener)) == len(self.clips):
            raise RitornelloError(
                f"{self._known(listener)} has finished this test. "
                "If you are someone else, add your surname."
            )

    def listeners(self) -> list[str]:
        """Everyone who has answered, by the name that they first gave."""
        return sorted({answer.listener for answer in self._standing(None)}, key=_folded)

    def answers(self, listener: str) -> dict[str, bool]:
        """For each clip that this listener has answered, whether they took it for human."""
        return {answer.clip: answer.says_human for answer in self._standing(self._known(listener))}

    def results(self, listener: str | Sequence[str] | None = None) -> Results:
        """The figures for one listener, for several, or for everyone."""
        composed = {name for name, clip in self.clips.items() if clip.is_composed}
        chosen = [listener] if isinstance(listener, str) else listener
        names = [None] if chosen is None else map(self._known, chosen)
        return count_results([given for name in names for given in self._standing(name)], composed)

    def _known(self, listener: str) -> str:
        """The name that this listener's answers are under: "clara" is Clara."""
        name = _checked(listener)
        if self._files(name):
            return name
        return next((known for known in self.listeners() if _folded(known) == _folded(name)), name)

    def _clip(self, name: str) -> Clip:
        if name not in self.clips:
            raise RitornelloError(f'This test has no clip "{name}". Open the test again.')
        return self.clips[name]

    def _files(self, listener: str | None) -> list[Path]:
        prefix = "" if listener is None else _digest(listener)
        return sorted((self.folder / "answers").glob(f"{prefix}[!.]*.json"))

    def _standing(self, listener: str | None) -> list[Answer]:
        """The last answer of each listener to each clip."""
        standing = {}
        for path in self._files(listener):
            try:
                answer = Answer(**json.loads(path.read_bytes()))
                if answer.clip in self.clips:
                    standing[answer.listener, answer.clip] = answer
            except OSError, TypeError, ValueError:
                warn(f"{path} is unreadable and is not counted.", RitornelloWarning, stacklevel=3)
        return list(standing.values())


def _checked(listener: str) -> str:
    name = " ".join(listener.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise RitornelloError(f"Give the listener a name of 1 to {LONGEST_NAME} characters.")
    return name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _digest(listener: str) -> str:
    """A listener's name is their own text, so it never becomes part of a path."""
    return hashlib.sha256(ascii(_checked(listener)).encode()).hexdigest()[:16]


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")

"""What the library records of each thing. The page gets the same fields."""

import time
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, computed_field

from ritornello.checking import checked, declared

BUILT_IN = "built-in"
LONGEST_NAME = 200
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_NAME)
]
Origin = Literal["take", "edit", "file", "duet"]


class Asked(BaseModel):
    """The body of a request. An unknown field is refused, so that none is ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Job(Asked):
    """A request for a model's work. Beside its own fields, it takes the options of its `table`."""

    model_config = ConfigDict(extra="allow")
    table: ClassVar[type]
    model: str = BUILT_IN

    def model_post_init(self, context: Any) -> None:
        self.options()

    def options(self) -> dict[str, Any]:
        """As the library takes them."""
        own = type(self).model_fields.keys() - declared(self.table).keys()
        return checked(self.table, self.model_dump(exclude=own))


class Entry(BaseModel):
    id: str
    name: str
    made: float = Field(default_factory=time.time)
    starred: bool = False

    def summary(self) -> dict[str, Any]:
        """What a list needs."""
        return self.model_dump()


class PieceEntry(Entry):
    """A piece and its whole history. Its music is that of `version`."""

    kind: Origin
    version: str
    undone: list[str] = []
    """The versions that Redo leads through, the next one last."""


class VersionEntry(Entry):
    """Its music never changes: an edit is a new version, whose `parent` is the way back."""

    kind: Origin
    key: str
    meter: str
    tempo: int
    bars: int
    seconds: float
    settings: dict[str, Any] = {}
    """What was asked of the model, with the seed."""
    passage: str = ""
    """The longest that it shares with the training music."""
    parent: str | None = None
    change: str = ""
    changed_bars: tuple[int, int] | None = None
    is_harmonized: bool = False
    """If so, its first track is the melody."""
    token: str = ""
    """Of an edit by hand, so that one that is sent again is not made again."""


class Point(BaseModel):
    """On a learning curve."""

    seconds: float
    train_loss: float | None
    valid_loss: float | None


class StyleEntry(Entry):
    family: str
    folder: str
    pieces: int
    notes: int
    minutes: float
    seed: int
    parts: list[str]
    """The subfolders that can be asked for by name."""
    took: dict[str, str] = {}
    """What it found in the folder, in words."""
    stopped: str
    curve: list[Point]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def has_improved(self) -> bool | None:
        """Whether training ever did better than at its start; None if that was not measured."""
        losses = [point.valid_loss for point in self.curve if point.valid_loss is not None]
        return min(losses) < losses[0] if losses else None


class ReadFile(BaseModel):
    name: str
    bars: int
    notes: int
    seconds: float
    remarks: list[str]


class SkippedFile(BaseModel):
    name: str
    cause: str


class FolderEntry(Entry):
    read: list[ReadFile]
    skipped: list[SkippedFile]

    def summary(self) -> dict[str, Any]:
        return self.model_dump(exclude={"read", "skipped"}) | {"pieces": len(self.read)}


class TestEntry(Entry):
    model: str
    clips: int

"""What the library records of each thing. The page gets the same fields."""

import time
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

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


class PieceEntry(Entry):
    """Its music never changes: an edit is a new piece, whose `parent` is the way back."""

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
    stopped: str
    curve: list[Point]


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


class TestEntry(Entry):
    model: str
    clips: int

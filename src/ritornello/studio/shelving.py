"""Routes that every kind of thing has: list, rename or star, delete, and undo the deleting."""

from typing import Any

from fastapi import APIRouter

from ritornello.studio.entries import Asked, Name
from ritornello.studio.library import Shelf


class Changes(Asked):
    name: Name | None = None
    starred: bool | None = None


def routes(shelf: Shelf[Any]) -> APIRouter:
    router = APIRouter(prefix=f"/{shelf.noun}s")

    @router.get("")
    def everything() -> list[dict[str, Any]]:
        return [entry.model_dump() for entry in shelf.newest_first()]

    @router.patch("/{id}")
    def change(id: str, changes: Changes) -> Any:
        return shelf.change(id, changes.model_dump(exclude_none=True))

    @router.delete("/{id}")
    def discard(id: str) -> None:
        shelf.discard(id)

    @router.post("/{id}/restore")
    def restore(id: str) -> Any:
        return shelf.restore(id)

    return router

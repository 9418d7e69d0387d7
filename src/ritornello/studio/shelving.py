"""Routes that every kind of thing has: rename or star, delete, and restore."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter

from ritornello.studio.entries import Asked, Name
from ritornello.studio.shelf import Shelf


class Changes(Asked):
    name: Name | None = None
    starred: bool | None = None


def routes(shelf: Shelf[Any], cancel: Callable[[str], bool]) -> APIRouter:
    """`cancel` ends the work on a thing and discards it, and says whether there was any."""
    router = APIRouter(prefix=f"/{shelf.noun}s")

    @router.patch("/{id}")
    def change(id: str, changes: Changes) -> Any:
        return shelf.change(id, changes.model_dump(exclude_none=True)).summary()

    @router.delete("/{id}")
    def discard(id: str) -> None:
        if not cancel(id):
            shelf.discard(id)

    @router.post("/{id}/restore")
    def restore(id: str) -> Any:
        return shelf.restore(id).summary()

    return router

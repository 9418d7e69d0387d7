"""Who plays what in a piece: its parts, and the role of each."""

from ritornello.music.instruments import ROLES, Role
from ritornello.music.parts.roles import Part, find_parts
from ritornello.music.parts.tune import top_line

__all__ = ["ROLES", "Part", "Role", "find_parts", "top_line"]

"""What a server offers and returns, in terms that need no SDK."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class RemoteTool:
    name: str
    description: str
    schema: dict[str, Any]
    read_only: bool  # By the server's own word.


@dataclass(frozen=True)
class Returned:
    text: str
    pictures: tuple[bytes, ...] = ()


class ServerFailed(Exception):
    """Its text is the cause."""

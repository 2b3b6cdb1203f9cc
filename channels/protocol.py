"""The seam between a chat platform and the gateway. Ids are opaque strings on both sides of it."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Protocol, runtime_checkable


@dataclass(frozen=True)
class Address:
    """Where a message is shown. A direct chat's `id` is the other person's, so it is known before they write."""

    id: str
    thread: str = ""
    is_group: bool = False


@dataclass(frozen=True)
class Sender:
    id: str
    shared_id: str = ""  # The same on all of a platform's accounts, where it has such an id.


@dataclass(frozen=True)
class Incoming:
    id: str
    chat: Address
    sender: Sender
    sent_at: datetime
    text: str = ""
    unsupported: str = ""  # The platform's name for a kind of message that the channel cannot read.


@dataclass(frozen=True)
class Outgoing:
    """One part of a message. Every attempt at the part carries the same `key`, of at most 50 characters."""

    chat: Address
    text: str
    key: str


@dataclass(frozen=True)
class Receipt:
    message_id: str | None  # None: the platform raised no error, but did not confirm the message either.


class State(StrEnum):
    CONNECTING = "connecting"
    CONNECTED = "connected"
    RECONNECTING = "reconnecting"
    NEEDS_LOGIN = "needs_login"


@dataclass(frozen=True)
class Health:
    state: State
    detail: str = ""  # The cause, free of secrets.


@dataclass
class Draft:
    """An answer that is still being written. `text` may shrink, as when a model call is tried again."""

    chat: Address
    text: str = ""
    _changed: asyncio.Event = field(default_factory=asyncio.Event)

    def update(self, text: str) -> None:
        self.text = text
        self._changed.set()

    async def changed(self) -> str:
        """Wait until the text has changed since the last call, and return it."""
        await self._changed.wait()
        self._changed.clear()
        return self.text


class Host(Protocol):
    """What the gateway offers to one account."""

    async def accept(self, messages: Sequence[Incoming], state: Mapping[str, str] | None = None) -> None:
        """Commit the messages and the changed keys of `state` together. Repeated messages are ignored.

        Raises NotStored if nothing was committed: the platform must then be left to deliver them again.
        """

    async def saved_state(self) -> Mapping[str, str]:
        """What `accept` has stored for this account, in this run or an earlier one."""

    def report(self, health: Health) -> None: ...


class Channel(Protocol):
    """One account on one platform."""

    async def run(self) -> None:
        """Receive until cancelled, through any network fault. Acknowledge only after `Host.accept` returns."""

    def split(self, markdown: str) -> list[str]:
        """The parts in which this text is sent, adapted to the platform. The same text gives the same parts."""

    async def send(self, message: Outgoing) -> Receipt:
        """Make one attempt at one part, or raise a SendError. Retrying is the outbox's job."""


@runtime_checkable
class ShowsProgress(Protocol):
    async def show_progress(self, draft: Draft) -> None:
        """Show that an answer is coming, until cancelled. The answer itself follows through `send`."""

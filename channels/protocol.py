"""The seam between a chat platform and the gateway. Ids are opaque strings on both sides of it."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from enum import StrEnum
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

from channels.errors import TooLarge

MAX_MESSAGE_CHARS = 20_000  # The gateway refuses a longer message.
MAX_MENTIONS = 20  # In one message that the bot sends.

_PICTURE_SIGNATURES = {"png": b"\x89PNG", "jpg": b"\xff\xd8\xff", "jpeg": b"\xff\xd8\xff", "gif": b"GIF8"}

AttachmentKind = Literal["image", "file", "audio", "video", "forward"]
Addressee = Literal["bot", "others", "nobody"]  # Whom a message in a group chat mentions.


@dataclass(frozen=True)
class Address:
    """Where a message is shown. A direct chat's `id` is the other person's, so it is known before they write."""

    id: str
    thread: str = ""
    is_group: bool = False


LOCAL_CHAT = Address("owner")  # The only chat of a local account.


@dataclass(frozen=True)
class Sender:
    id: str
    shared_id: str = ""  # The same on all of a platform's accounts, where it has such an id.


@dataclass(frozen=True)
class Attachment:
    """Something to download later, and only for an admitted sender. A `forward` downloads as UTF-8 text."""

    kind: AttachmentKind
    ref: str = field(repr=False)  # Only its own channel can read this, and it may hold a key.
    name: str = ""  # Chosen by the sender, so it must never be used as a path.
    size: int | None = None


@dataclass(frozen=True)
class Content:
    text: str = ""
    attachments: tuple[Attachment, ...] = ()
    by_person: bool = False  # The platform confirms that a person, not a bot, wrote the looked-up message.
    is_edited: bool = False  # The looked-up message was changed after it was sent.


@dataclass(frozen=True)
class Quote:
    id: str  # The `id` of an Incoming, or the `message_id` of a Receipt.
    text: str = ""  # Where the platform sends it along.
    attachments: tuple[Attachment, ...] = ()  # Likewise.


@dataclass(frozen=True)
class Incoming:
    """A message that a person wrote. A mention of the bot is taken out of its text."""

    id: str
    chat: Address
    sender: Sender
    sent_at: datetime
    text: str = ""
    unsupported: str = ""  # The platform's name for a kind of message that the channel cannot read.
    attachments: tuple[Attachment, ...] = ()
    quote: Quote | None = None
    addressee: Addressee = "bot"  # Only a channel that `Overhears` passes on the other kinds.
    sender_name: str = ""  # Their display name in a group chat, if it is known. Anyone can choose any name.


@dataclass(frozen=True)
class File:
    """A file to send. It is shown as a picture if its name and bytes are a picture's."""

    name: str
    data: bytes = field(repr=False)

    @property
    def is_picture(self) -> bool:
        signature = _PICTURE_SIGNATURES.get(self.name.lower().rpartition(".")[2])
        return signature is not None and self.data.startswith(signature)


@dataclass(frozen=True)
class Buttons:
    """A yes and a no button. A press arrives as an Incoming with a command, such as `/ok N [wording]` or `/no N`."""

    number: int
    approvers: tuple[str, ...]  # Whose press takes the buttons away. The gateway checks the rights itself.
    ok_label: str
    no_label: str
    not_yours: str  # What anyone else is told.
    wording: str = ""  # If there is one, it can be edited before it is accepted.
    rows: tuple[str, ...] = ()  # The labels of rows that can be unticked. `/ok N 1 3` accepts only those two.
    ok_command: str = "ok"  # What goes between the slash and the number.
    no_command: str = "no"


@dataclass(frozen=True)
class Mention:
    """A person whom a message in a group chat should notify."""

    sender: str
    name: str


@dataclass(frozen=True)
class Outgoing:
    """One part of a message. Every attempt at the part carries the same `key`, of at most 45 characters."""

    chat: Address
    text: str
    key: str
    file: File | None = None  # Sent in place of `text`.
    reply_to: str = ""  # In a group chat, the id of the message that it answers.
    pictures: tuple[File, ...] = ()  # PNG files to show under `text`. Only a platform that only sends is given any.
    buttons: Buttons | None = None  # A channel without buttons sends the text, which names the commands.
    draft: str = ""  # The last `Draft.save_state` of a draft that this part must replace and close.
    preface: str = ""  # The start of `text`, if that says when it was written. A subject line leaves it out.
    masking_note: str = ""  # What to add if the platform takes the text only with its personal data masked.
    mentions: tuple[Mention, ...] = ()  # Only if the platform can mention people. `text` mentions nobody.


@dataclass(frozen=True)
class Receipt:
    message_id: str | None  # None: the platform raised no error, but did not confirm the message either.


class State(StrEnum):
    CONNECTING = "connecting"
    CONNECTED = "connected"
    RECONNECTING = "reconnecting"
    NEEDS_LOGIN = "needs_login"
    OUT_OF_QUOTA = "out_of_quota"


@dataclass(frozen=True)
class Health:
    state: State
    detail: str = ""  # The cause, free of secrets.


@dataclass
class Draft:
    """An answer that is still being written. `text` may shrink, as when a model call is tried again."""

    chat: Address
    key: str  # The key of the answer's first part.
    # Commits what the channel needs to take the draft up again. Call it before a platform call that leaves a trace.
    save_state: Callable[[str], Awaitable[None]]
    saved_state: str = ""  # What was last saved, if the turn is being resumed.
    reply_to: str = ""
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

    async def recall(self, message_id: str) -> None:
        """Commit that a message was taken back. One that is unknown is ignored. Raises NotStored."""

    async def saved_state(self) -> Mapping[str, str]:
        """Return what `accept` has stored for this account, in this run or an earlier one."""

    def report(self, health: Health) -> None: ...

    def find_file(self, ref: str) -> Path:
        """Return the path of an upload that the gateway has stored. Only a local channel needs this."""


class Channel(Protocol):
    """One account on one platform."""

    async def run(self) -> None:
        """Receive until cancelled, through any network fault. Acknowledge only after `Host.accept` returns."""

    def split(self, markdown: str) -> Sequence[str | File]:
        """Return the parts in which this text is sent, adapted to the platform. The same text gives the same parts."""

    async def send(self, message: Outgoing) -> Receipt:
        """Make one attempt at one part, or raise a SendError. Retrying is the outbox's job."""


@runtime_checkable
class ShowsProgress(Protocol):
    async def show_progress(self, draft: Draft) -> None:
        """Show that an answer is coming, until cancelled. The answer itself follows through `send`."""


@dataclass
class Sink:
    """Takes a download chunk by chunk, so that no file is ever whole in memory, and enforces its size limit."""

    max_bytes: int
    save: Callable[[bytes], Awaitable[None]]
    zone: tzinfo = UTC  # In which to write the times in a `forward`.
    size: int = 0

    def check_size(self, size: int) -> None:
        """Raise TooLarge if a file of this size would not fit."""
        if size > self.max_bytes:
            raise TooLarge(f"the file is over {self.max_bytes} bytes")

    async def write(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self.check_size(self.size)
        await self.save(chunk)


@runtime_checkable
class Downloads(Protocol):
    async def download(self, attachment: Attachment, sink: Sink) -> None:
        """Write the attachment to `sink` as it arrives; `network.copy_body` does that for an HTTP response.

        Raises TooLarge or a SendError, and lets the sink's own errors pass. Make one attempt: the gateway discards
        what was written, and tries again with a new sink.
        """


@runtime_checkable
class LooksUp(Protocol):
    async def look_up(self, message_id: str) -> Content:
        """Fetch a message that the gateway has no record of, such as a quoted one. Raises a SendError."""


@dataclass(frozen=True)
class Finding:
    """The result of one check. It is shown with the catalogue line `doctor.<key>`, or `doctor.<key>_ok`."""

    key: str
    ok: bool
    detail: str = ""


@runtime_checkable
class Checks(Protocol):
    async def check(self) -> Sequence[Finding]:
        """Test the credentials, then the permissions. Refused credentials are the finding `<platform>_credentials`.

        A gateway may be running on the same account, so take no message and open no long connection.
        """


@runtime_checkable
class Overhears(Protocol):
    """A channel that also passes on the messages of group chats that do not mention the bot."""

    async def hearing_problem(self) -> Finding | None:
        """Return the setting on the platform that keeps such messages from the bot, if any. Raises a SendError."""


@dataclass(frozen=True)
class GroupInfo:
    title: str
    present: frozenset[str]
    names: dict[str, str] = field(default_factory=dict)  # Display names by id, if messages do not carry them.


@runtime_checkable
class ListsMembers(Protocol):
    async def group_info(self, chat: Address, senders: Collection[str]) -> GroupInfo:
        """Return a group chat's name, and those of `senders` who are in it now. Raises a SendError."""


class Screen(Protocol):
    """An open `homing chat` or chat page."""

    async def show_draft(self, text: str) -> None: ...

    async def show(self, message: Outgoing) -> bool:
        """Show the message, and return whether the screen confirmed it."""


@runtime_checkable
class LocalChannel(Protocol):
    """The channel of a local platform, to which the console attaches the owner's screens."""

    def attach(self, screen: Screen) -> AbstractContextManager[None]: ...

    async def receive(self, text: str, at: datetime, attachments: tuple[Attachment, ...] = ()) -> None:
        """Accept a message that the owner typed. An attachment's `ref` is one that `Host.find_file` knows."""

"""The owner's own terminal or browser, as a channel. What is sent while no screen is attached is held."""

import asyncio
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Protocol

from channels.errors import HoldUntilUserWrites, Rejected, TooLarge
from channels.protocol import Address, Attachment, Draft, Health, Host, Incoming, Outgoing, Receipt, Sender, State

TERMINAL_USER = "owner"
TERMINAL_CHAT = Address(TERMINAL_USER)


class Screen(Protocol):
    async def show_draft(self, text: str) -> None: ...

    async def show(self, message: Outgoing) -> bool:
        """Returns whether it was seen."""


class TerminalChannel:
    def __init__(self, host: Host, find_file: Callable[[str], Path]) -> None:
        self._host, self._find_file = host, find_file
        self._screens: list[Screen] = []

    @contextmanager
    def attach(self, screen: Screen) -> Iterator[None]:
        self._screens.append(screen)
        try:
            yield
        finally:
            self._screens.remove(screen)

    async def hear(self, text: str, at: datetime, attachments: tuple[Attachment, ...] = ()) -> None:
        """An attachment's `ref` is what `find_file` knows it by."""
        message = Incoming(uuid.uuid4().hex, TERMINAL_CHAT, Sender(TERMINAL_USER), at, text, attachments=attachments)
        await self._host.accept([message])

    async def download(self, attachment: Attachment, most_bytes: int) -> bytes:
        if (attachment.size or 0) > most_bytes:
            raise TooLarge
        try:
            return await asyncio.to_thread(self._find_file(attachment.ref).read_bytes)
        except OSError as error:
            raise Rejected(error.strerror) from error

    async def run(self) -> None:
        self._host.report(Health(State.CONNECTED))
        await asyncio.Event().wait()

    def split(self, markdown: str) -> list[str]:
        return [markdown]

    async def send(self, message: Outgoing) -> Receipt:
        if not any(await asyncio.gather(*(screen.show(message) for screen in self._screens))):
            raise HoldUntilUserWrites("no terminal is open")
        return Receipt(message.key)

    async def show_progress(self, draft: Draft) -> None:
        while True:
            text = await draft.changed()
            await asyncio.gather(*(screen.show_draft(text) for screen in self._screens))

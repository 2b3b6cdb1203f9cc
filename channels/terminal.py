"""The owner's own keyboard, as a channel. What is sent while no screen is attached is held."""

import asyncio
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Protocol

from channels.errors import HoldUntilUserWrites
from channels.protocol import Address, Draft, Health, Host, Incoming, Outgoing, Receipt, Sender, State

TERMINAL_USER = "owner"
TERMINAL_CHAT = Address(TERMINAL_USER)


class Screen(Protocol):
    async def show_draft(self, text: str) -> None: ...

    async def show(self, text: str) -> bool:
        """Returns whether the text was seen."""


class TerminalChannel:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._screens: list[Screen] = []

    @contextmanager
    def attach(self, screen: Screen) -> Iterator[None]:
        self._screens.append(screen)
        try:
            yield
        finally:
            self._screens.remove(screen)

    async def hear(self, text: str, at: datetime) -> None:
        await self._host.accept([Incoming(uuid.uuid4().hex, TERMINAL_CHAT, Sender(TERMINAL_USER), at, text)])

    async def run(self) -> None:
        self._host.report(Health(State.CONNECTED))
        await asyncio.Event().wait()

    def split(self, markdown: str) -> list[str]:
        return [markdown]

    async def send(self, message: Outgoing) -> Receipt:
        if not any(await asyncio.gather(*(screen.show(message.text) for screen in self._screens))):
            raise HoldUntilUserWrites("no terminal is open")
        return Receipt(message.key)

    async def show_progress(self, draft: Draft) -> None:
        while True:
            text = await draft.changed()
            await asyncio.gather(*(screen.show_draft(text) for screen in self._screens))

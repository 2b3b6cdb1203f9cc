"""Keeps one app's sends within Feishu's rate limits."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from channels.feishu.settings import FeishuSettings


class Pacer:
    def __init__(self, settings: FeishuSettings) -> None:
        self._chat_limit = settings.chat_sends_per_second
        self._per_second = asyncio.Semaphore(settings.sends_per_second)
        self._per_minute = asyncio.Semaphore(settings.sends_per_minute)
        # Only its senders and pending timers keep a chat's entry alive.
        self._per_chat = WeakValueDictionary[str, asyncio.Semaphore]()

    @asynccontextmanager
    async def turn(self, chat_id: str) -> AsyncIterator[None]:
        """Wait until one call to this chat may be made."""
        per_chat = self._per_chat.setdefault(chat_id, asyncio.Semaphore(self._chat_limit))
        async with _slot(per_chat, 1), _slot(self._per_minute, 60), _slot(self._per_second, 1):
            yield


@asynccontextmanager
async def _slot(slots: asyncio.Semaphore, window: float) -> AsyncIterator[None]:
    """The window runs from the call's end: Feishu counts arrivals, which uneven latency would bunch together."""
    await slots.acquire()
    try:
        yield
    finally:
        asyncio.get_running_loop().call_later(window, slots.release)

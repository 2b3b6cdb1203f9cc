"""Keeps one app's calls within Feishu's rate limits, which count each API apart."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from weakref import WeakValueDictionary

from channels.feishu.settings import FeishuSettings


class Pacer:
    def __init__(self, settings: FeishuSettings) -> None:
        self._settings = settings
        # Only its callers and pending timers keep an entry alive.
        self._slots = WeakValueDictionary[tuple[str, str, float], asyncio.Semaphore]()

    @asynccontextmanager
    async def turn(self, api: str, chat: str = "") -> AsyncIterator[None]:
        """Wait until one call of this API, about this chat if any, may be made."""
        limits = self._settings
        in_chat: AbstractAsyncContextManager[None] = (
            self._slot(api, chat, limits.chat_sends_per_second, 1) if chat else nullcontext()
        )
        async with (
            in_chat,
            self._slot(api, "", limits.sends_per_minute, 60),
            self._slot(api, "", limits.sends_per_second, 1),
        ):
            yield

    @asynccontextmanager
    async def _slot(self, api: str, chat: str, most: int, window: float) -> AsyncIterator[None]:
        """The window runs from the call's end: Feishu counts arrivals, which uneven latency would bunch together."""
        slots = self._slots.setdefault((api, chat, window), asyncio.Semaphore(most))
        await slots.acquire()
        try:
            yield
        finally:
            asyncio.get_running_loop().call_later(window, slots.release)

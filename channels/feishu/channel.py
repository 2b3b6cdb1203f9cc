"""One Feishu app as a channel."""

import asyncio
from collections.abc import Callable, Mapping, Sequence

import aiohttp
import structlog

from channels.errors import LoginRequired
from channels.feishu.api import Api
from channels.feishu.events import read_event
from channels.feishu.failures import BadContent
from channels.feishu.link import Link, Sleep
from channels.feishu.pacing import Pacer
from channels.feishu.render import card_request, fits_card, text_request
from channels.feishu.settings import FeishuSettings
from channels.protocol import Health, Host, Outgoing, Receipt, State
from channels.split import split_markdown

log = structlog.get_logger()


class FeishuChannel:
    def __init__(
        self, settings: FeishuSettings, http: aiohttp.ClientSession, host: Host, *, sleep: Sleep = asyncio.sleep
    ) -> None:
        """`sleep` does the waiting between attempts to connect."""
        self._app_id, self._host = settings.app_id, host
        self._api = Api(settings, http)
        self._pacer = Pacer(settings)
        self._link = Link(self._api, http, self._store, self._link_changed, sleep)
        self._link_health = self._reported = Health(State.CONNECTING)

    async def run(self) -> None:
        with structlog.contextvars.bound_contextvars(app=self._app_id):
            await self._link.run()

    def split(self, markdown: str) -> list[str]:
        """The parts stay Markdown: `send` adapts each to the form in which it goes out."""
        return split_markdown(markdown, fits_card)

    async def send(self, message: Outgoing) -> Receipt:
        try:
            receipt = await self._send_card_or_text(message)
        except LoginRequired as error:  # An open socket can outlive the secret that opened it.
            self._report(Health(State.NEEDS_LOGIN, str(error)))
            raise
        if self._reported != self._link_health:
            self._report(self._link_health)
        return receipt

    async def _send_card_or_text(self, message: Outgoing) -> Receipt:
        try:
            return await self._send_as(card_request, message)
        except BadContent as error:
            log.warning("feishu refused a card, so it goes as plain text", app=self._app_id, cause=str(error))
            return await self._send_as(text_request, message)  # Under the same key, so at most one is shown.

    async def _send_as(self, render: Callable[[Outgoing], Mapping[str, str]], message: Outgoing) -> Receipt:
        body = await asyncio.to_thread(render, message)
        async with self._pacer.turn(message.chat.id):
            return Receipt(await self._api.send(body))

    async def _store(self, payloads: Sequence[bytes]) -> None:
        if messages := [message for payload in payloads if (message := read_event(payload))]:
            await self._host.accept(messages)

    def _link_changed(self, health: Health) -> None:
        self._link_health = health
        self._report(health)

    def _report(self, health: Health) -> None:
        self._reported = health
        self._host.report(health)

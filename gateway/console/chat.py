"""Joins a terminal's socket to a bot's terminal channel."""

import asyncio

import structlog
from aiohttp import WSMsgType, web

from channels.errors import NotStored
from channels.terminal import TERMINAL_CHAT, TerminalChannel
from gateway.accounts import terminal_account
from gateway.app import Gateway
from gateway.console.frames import Frame
from gateway.errors import Refused, explain
from gateway.store import chats, outbox
from gateway.store.database import Tx

_SEEN_WITHIN = 10

log = structlog.get_logger()


async def serve(gateway: Gateway, request: web.Request) -> web.WebSocketResponse:
    home, socket = gateway.home, web.WebSocketResponse()
    await socket.prepare(request)
    await gateway.catch_up()
    screen = _Screen(socket)
    try:
        bot = home.settings.bot_named(request.query.get("bot"))
    except Refused as refusal:
        await screen.send(Frame(kind="refused", text=explain(refusal, home.words)))
        return socket
    channel = gateway.links.channel(terminal_account(bot))
    assert isinstance(channel, TerminalChannel)

    said = asyncio.Event()
    said.set()
    with channel.attach(screen):
        chat = await home.db.write(_release_backlog, bot)
        gateway.delivery.lanes.wake(chat)
        announcer = asyncio.create_task(_announce_idle(gateway, chat, screen, said))
        try:
            async for received in socket:
                if received.type != WSMsgType.TEXT:
                    break
                if (frame := Frame.model_validate_json(received.data)).kind == "seen":
                    screen.acknowledge()
                else:
                    await channel.hear(frame.text, home.now())
                    said.set()
        except NotStored as error:
            await screen.send(Frame(kind="refused", text=home.words("chat.not_stored", cause=error)))
        finally:
            announcer.cancel()
            screen.acknowledge(seen=False)
    return socket


def _release_backlog(tx: Tx, bot: str) -> int:
    chat = chats.find_or_add(tx, terminal_account(bot), TERMINAL_CHAT, bot)
    outbox.release_chat(tx, chat.id)
    return chat.id


async def _announce_idle(gateway: Gateway, chat: int, screen: "_Screen", said: asyncio.Event) -> None:
    while await said.wait():
        said.clear()
        await gateway.idle(chat)
        if not said.is_set():
            await screen.send(Frame(kind="done"))


class _Screen:
    def __init__(self, socket: web.WebSocketResponse) -> None:
        self._socket = socket
        self._seen: asyncio.Future[bool] | None = None

    async def show_draft(self, text: str) -> None:
        await self.send(Frame(kind="draft", text=text))

    async def show(self, text: str) -> bool:
        self._seen = seen = asyncio.get_running_loop().create_future()
        if await self.send(Frame(kind="message", text=text)):
            await asyncio.wait([seen], timeout=_SEEN_WITHIN)
        return seen.done() and seen.result()

    def acknowledge(self, *, seen: bool = True) -> None:
        if self._seen and not self._seen.done():
            self._seen.set_result(seen)

    async def send(self, frame: Frame) -> bool:
        try:
            async with asyncio.timeout(_SEEN_WITHIN):
                await self._socket.send_str(frame.model_dump_json())
        except (ConnectionError, TimeoutError):
            log.info("the terminal has gone")
            return False
        return True

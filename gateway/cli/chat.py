"""`homing chat`: a client of the gateway's console port. If no gateway is running, it runs one for itself."""

import asyncio
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp

from channels.protocol import MAX_MESSAGE_CHARS
from gateway.base.errors import UserError
from gateway.base.paths import Paths
from gateway.base.process_lock import AlreadyRunning, process_lock
from gateway.cli.common import installation_for_command, on_signals, read_line, say, show
from gateway.console.frames import ScreenFrame
from gateway.console.token import current_token

_MAX_START_SECONDS = 15


async def chat(*text: str, bot: str | None = None) -> None:
    """Talk to a bot from the terminal. Ctrl-C stops an answer, and Ctrl-D leaves.

    Parameters
    ----------
    text
        Say this, print the answer and leave. Quote it if it holds options, such as "/remember --team …".
    bot
        The bot's name, if not the default one.
    """
    paths = Paths.from_environment()
    async with _gateway_at(paths) as url, aiohttp.ClientSession() as http:
        http.headers["Authorization"] = f"Bearer {current_token(paths)}"
        try:
            async with http.ws_connect(f"{url}/terminal", params={"bot": bot} if bot else {}) as socket:
                await _Session(socket).run(" ".join(text))
        except (aiohttp.ClientError, ConnectionError) as error:
            raise UserError("start.cannot_connect", url=url, cause=type(error).__name__) from None


@asynccontextmanager
async def _gateway_at(paths: Paths) -> AsyncIterator[str]:
    """Yield the URL of the running gateway, or else of one that runs for the length of the block."""
    paths.create()
    async with AsyncExitStack() as stack:
        try:
            stack.enter_context(process_lock(paths))
        except AlreadyRunning:
            url = await _published_url(paths)
        else:
            url = await stack.enter_async_context(_own_gateway())
        yield url


async def _published_url(paths: Paths) -> str:
    for _ in range(_MAX_START_SECONDS * 10):
        if paths.url.exists():
            return paths.url.read_text(encoding="utf-8")
        await asyncio.sleep(0.1)
    raise UserError("start.not_listening", folder=paths.root)


@asynccontextmanager
async def _own_gateway() -> AsyncIterator[str]:
    from gateway.console.server import serving
    from gateway.runtime.app import running

    async with (
        installation_for_command(needs_secrets=True) as installation,
        running(installation, local_only=True) as gateway,
        serving(gateway, "127.0.0.1", 0) as url,
    ):
        yield url


class _Session:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._socket = socket
        self._done = asyncio.Event()
        self._interrupted = asyncio.Event()
        self._shown = ""  # The part of the current answer that has been printed.

    async def run(self, text: str) -> None:
        tasks = [asyncio.create_task(work) for work in (self._listen(), self._speak(text), self._stop_on_request())]
        try:
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            ended.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _speak(self, text: str) -> None:
        await self._done.wait()
        if text:
            await self._say(text)
            return
        if sys.stdin.isatty():
            say("start.chat_hint")
        while True:
            try:
                line = await read_line("> ")
            except EOFError:
                return
            if line:
                await self._say(line)

    async def _say(self, text: str) -> None:
        if len(text) > MAX_MESSAGE_CHARS:
            raise UserError("chat.too_long", length=len(text), limit=MAX_MESSAGE_CHARS)
        self._done.clear()
        await self._send(ScreenFrame(kind="say", text=text.encode(errors="replace").decode()))
        with on_signals(self._interrupted.set, signal.SIGINT):
            await self._done.wait()

    async def _stop_on_request(self) -> None:
        while True:
            await self._interrupted.wait()
            self._interrupted.clear()
            await self._send(ScreenFrame(kind="say", text="/stop"))

    async def _listen(self) -> None:
        async for received in self._socket:
            if received.type != aiohttp.WSMsgType.TEXT:
                break
            frame = ScreenFrame.model_validate_json(received.data)
            match frame.kind:
                case "draft":
                    self._continue_with(frame.text.rstrip())
                case "message":
                    self._print_message(frame.text.lstrip() + "\n")
                    await self._send(ScreenFrame(kind="seen"))
                case "done":
                    self._shown = ""
                    self._done.set()
                case "refused":
                    raise UserError("start.refused", text=frame.text)
        raise UserError("start.gateway_stopped")

    def _print_message(self, text: str) -> None:
        """Print a whole message. One that comes in between, such as the reply to /stop, leaves the draft open."""
        draft = self._shown
        self._continue_with(text)
        self._shown = "" if text.startswith(draft) else draft

    def _continue_with(self, text: str) -> None:
        """Print what the text adds to the draft on the screen, or all of it on a new line if it starts otherwise."""
        text = text.lstrip()
        show(text.removeprefix(self._shown) if text.startswith(self._shown) else f"\n{text}", end="")
        self._shown = text

    async def _send(self, frame: ScreenFrame) -> None:
        await self._socket.send_str(frame.model_dump_json())

"""What the fakes of WeCom, DingTalk and Telegram share: a loopback server for one bot, its chats, and faults.

Each names its calls alike for `fail`, `cut` and `calls`: whatever shows a new message is `send`, and a change to one
is `edit`.
"""

import asyncio
import ssl
import time
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field

from aiohttp import web

from tests.fakes.feishu.wire import until

CUT = object()  # The fault of a call that takes effect, but whose answer is lost.


class Violation(Exception):
    """The client broke the protocol. The test fails when the fake is closed."""


def need(condition, what):
    if not condition:
        raise Violation(what)


@dataclass(frozen=True)
class Media:
    kind: str  # image, file or audio.
    data: bytes
    name: str = ""


@dataclass
class Bubble:
    """A message as a phone shows it."""

    chat: str
    id: str
    text: str = ""
    media: Media | None = None
    buttons: dict = field(default_factory=dict)  # What a press sends, by label.
    streaming: bool = False
    request: dict = field(default_factory=dict)  # What the bot last sent for it.


class FakeChatApp:
    name = ""
    has_message_ids = sends_recordings = True

    def __init__(self):
        self.shown, self.violations, self.calls = [], [], Counter()
        self.sockets = []  # Those on which the bot receives, oldest first.
        self._faults = defaultdict(deque)
        self.app = web.Application(client_max_size=64 << 20, middlewares=[self._recording_violations])

    async def __aenter__(self):
        self._runner = web.AppRunner(self.app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, failure, *_):
        await self._runner.cleanup()
        assert failure or not self.violations, self.violations

    async def serve_tls(self, certificate):
        """Also listen with TLS, and return that host and port."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate)
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=context).start()
        return f"127.0.0.1:{self._runner.addresses[-1][1]}"

    def fail(self, call, fault, times=1):
        """Refuse the next calls of this kind. A number is an HTTP status or an error code; each fake has more."""
        self._faults[call] += [fault] * times

    def cut(self, call, times=1):
        self.fail(call, CUT, times)

    def limit_faults(self, limit):
        """Forget the faults that wait for one kind of call, beyond the first `limit`."""
        for waiting in self._faults.values():
            while len(waiting) > limit:
                waiting.pop()

    def drop(self):
        """Break the bot's sockets without a word."""
        while self.sockets:
            if transport := self.sockets.pop().transport:  # It has none if the bot was killed while it connected.
                transport.abort()

    def forget(self, socket):
        socket.ended_at = time.monotonic()
        self.sockets = [other for other in self.sockets if other is not socket]

    def shown_in(self, chat):
        return [bubble for bubble in self.shown if bubble.chat == chat]

    async def connected(self, seconds=30):
        await until(lambda: self.sockets, seconds)

    def next_fault(self, call):
        self.calls[call] += 1
        return self._faults[call].popleft() if self._faults[call] else None

    @web.middleware
    async def _recording_violations(self, request, handler):
        try:
            return await handler(request)
        except (Violation, KeyError, TypeError, ValueError, web.HTTPNotFound) as error:
            self.violations.append(f"{request.path}: {error!r}")
            raise web.HTTPBadRequest() from error


class Socket(web.WebSocketResponse):
    """A server's WebSocket that a test can break, or make deaf."""

    ended_at = None

    async def accept(self, request):
        self.transport = request.transport
        await self.prepare(request)
        return self

    def mute(self):
        self.transport.pause_reading()


async def hang_up(request):
    request.transport.abort()
    raise asyncio.CancelledError

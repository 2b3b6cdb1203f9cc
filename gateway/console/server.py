"""The console's port. All but /healthz needs the installation's token."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from gateway.app import Gateway
from gateway.console import chat
from gateway.errors import Refused
from gateway.paths import Paths, write_private

_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@asynccontextmanager
async def serving(gateway: Gateway, host: str, port: int) -> AsyncIterator[str]:
    """Listen for the length of the block, and yield the URL, which `homing chat` finds in the data directory."""
    paths = gateway.home.paths
    app = web.Application(middlewares=[_guard(await asyncio.to_thread(_token, paths))])
    app.router.add_get("/healthz", _healthz)
    app.router.add_get("/terminal", partial(chat.serve, gateway))
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise Refused(
                "start.cannot_listen", host=host, port=port, cause=error.strerror, file=paths.settings
            ) from None
        bound, port, *_ = runner.addresses[0]
        reachable = _LOOPBACK_FOR.get(bound, bound)
        url = f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"
        await asyncio.to_thread(write_private, paths.url, url)
        yield url
    finally:
        await runner.cleanup()


def _token(paths: Paths) -> str:
    if not (paths.token.exists() and (token := paths.token.read_text(encoding="utf-8").strip())):
        write_private(paths.token, token := secrets.token_urlsafe(32))
    return token


def _guard(token: str) -> Middleware:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if request.path != "/healthz" and not secrets.compare_digest(given, f"Bearer {token}".encode()):
            raise web.HTTPUnauthorized
        return await handler(request)

    return guard


async def _healthz(_: web.Request) -> web.Response:
    return web.Response(text="ok\n")

import asyncio
import logging
import signal
import sys

import structlog

from gateway import logs
from gateway.app import running
from gateway.cli.common import on_signals, show
from gateway.cli.setup import agrees, walk_through
from gateway.console.server import serving
from gateway.errors import Refused, explain
from gateway.home import Home, open_home
from gateway.locales import Words
from gateway.ownership import AlreadyRunning, sole_owner
from gateway.paths import Paths
from gateway.settings.first_run import ensure_settings

log = structlog.get_logger()


async def run() -> None:
    """Run the gateway in the foreground, until Ctrl-C or SIGTERM."""
    logs.configure(logging.INFO)
    paths = Paths.chosen()
    first_run = ensure_settings(paths)
    with sole_owner(paths):
        async with open_home(paths) as home:
            if first_run:
                await _welcome(home)
            await _serve(home)
    log.info("stopped")


async def offer_to_run(paths: Paths, words: Words) -> None:
    """The last step of `homing setup`."""
    try:
        with sole_owner(paths):
            pass
    except AlreadyRunning:
        show(words("setup.running"))
        return
    if _has_terminal() and await agrees(words("setup.offer_run")):
        await run()
    else:
        show(words("setup.run_later"))


async def _welcome(home: Home) -> None:
    show(home.words("start.created", file=home.paths.settings))
    if _has_terminal() and await agrees(home.words("setup.offer")):
        try:
            await walk_through(home)
        except Refused as refusal:  # Whatever became of the set-up, they asked for a gateway.
            show(explain(refusal, home.words))


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


async def _serve(home: Home) -> None:
    stop, console = asyncio.Event(), home.settings.console
    with on_signals(stop.set, signal.SIGINT, signal.SIGTERM):
        async with running(home) as gateway, serving(gateway, console.host, console.port) as url:
            show(home.words("start.ready", folder=home.paths.root, url=url))
            if not home.settings.model:
                show(home.words("chat.no_model"))
            await stop.wait()

"""Wires the gateway's parts together, and starts and stops them in order."""

import asyncio
import math
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from datetime import timedelta

import aiohttp
import structlog

from channels.protocol import Channel, Health
from gateway.base.errors import format_error
from gateway.core.approvals.expiry import sweep_approvals
from gateway.core.installation import Installation, Running
from gateway.features.actions import action_of
from gateway.features.people.alerts import tell_owner
from gateway.features.rules.destination import fallback_chat
from gateway.features.rules.nagging import record_shown
from gateway.features.rules.outcome import record_undelivered
from gateway.features.rules.sweep import sweep
from gateway.features.search.background import indexing_job
from gateway.features.suite.upkeep import upkeep_job
from gateway.mcp.servers import in_use
from gateway.runtime.clock import follow_clock
from gateway.runtime.connections import Connections
from gateway.runtime.delivery import Delivery, Hooks
from gateway.runtime.dispatcher import Dispatcher
from gateway.runtime.intake import Intake
from gateway.runtime.lanes import cancel
from gateway.runtime.pruning import pruning_job, scrubbing_job
from gateway.settings.accounts import Account
from gateway.store import inbox, outbox, turns
from memory.errors import MemoryStoreError
from scheduler.jobs import Job, run_jobs

MAX_OVERDUE_WAIT_SECONDS = 3  # Enough for any reminder. A slow report arrives later, during the chat.
# Threads start only when needed. Python's default is six on two cores, and six chats that wait for a lock or a slow
# disk would make all others wait. This is several times the number of turns that may use a model at once.
_MAX_THREADS = 512
_SWEEP_INTERVAL = timedelta(seconds=30)  # It is short because the event loop's timer does not count a laptop's sleep.
_SWEEP_RETRY = timedelta(seconds=5)

log = structlog.get_logger()


class Gateway(Running):
    def __init__(self, installation: Installation, http: aiohttp.ClientSession, *, local_only: bool) -> None:
        self.installation, self._local_only = installation, local_only
        self.delivery = Delivery(installation, Hooks(record_shown, record_undelivered, fallback_chat))
        self.dispatcher = Dispatcher(installation, self.delivery)
        self.connections = Connections(installation, http, Intake(installation, self.dispatcher.wake))
        self.alarm = Job(name="sweep", work=self._sweep, every=_SWEEP_INTERVAL, retry_after=_SWEEP_RETRY)
        self.grants = upkeep_job(installation)
        self._settings_seen: tuple[object, float] = (None, 0)  # A version, and when to report it if refused.
        self._catching_up = asyncio.Lock()
        installation.running = self

    def health(self) -> Mapping[str, Health]:
        return self.connections.health()

    def channel(self, account: str) -> Channel | None:
        return self.connections.channel(account)

    async def stop_turn(self, chat: int, only: int | None = None) -> bool:
        return await self.dispatcher.stop_turn(chat, only)

    def wake_delivery(self, chat: int) -> None:
        self.delivery.lanes.wake(chat)

    async def idle(self, chat: int) -> None:
        """Wait until all that the chat has said is answered, and the answers are delivered or held."""
        await self.catch_up()
        await self.dispatcher.lanes.idle(inbox.urgent_lane(chat))
        await self.dispatcher.lanes.idle(inbox.chat_lane(chat))
        await self.delivery.lanes.idle(chat)

    async def catch_up(self) -> None:
        """Act on whatever has changed in the settings or the database, in this process or another."""
        installation = self.installation
        async with self._catching_up:
            await installation.refresh_settings()
            if not (await installation.db.changed_elsewhere() or installation.changed.is_set()):
                return
            installation.changed.clear()
            await self.dispatcher.stop_turns_without_rights()
            served = {key: account for key, account in installation.accounts.items() if self._serves(account)}
            await self.connections.follow(served)
            await installation.mcp.keep_only(in_use(installation.settings))
            await self.delivery.resume()
            await self.dispatcher.resume(served)
            self.alarm.wake()
            self.grants.wake()

    async def fire_overdue(self) -> None:
        """Run the overdue rules now, since a gateway that serves one `homing chat` may end before its first sweep."""
        await self._sweep()
        await self.dispatcher.lanes.all_idle(MAX_OVERDUE_WAIT_SECONDS)
        await self.delivery.lanes.all_idle(MAX_OVERDUE_WAIT_SECONDS)

    async def watch(self) -> None:
        """Catch up with changes as they are announced, and once a second for those of other processes."""
        while True:
            try:
                await self.catch_up()
                await self._report_refused_settings()
            except Exception:
                log.exception("could not catch up with changes")
                self.installation.changed.set()
                await asyncio.sleep(5)
            with suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await self.installation.changed.wait()

    async def _report_refused_settings(self) -> None:
        """Tell the owner, once, of a settings file that was refused and has not been saved again since."""
        installation, now = self.installation, asyncio.get_running_loop().time()
        version, report_at = self._settings_seen
        if version != installation.settings_version:
            self._settings_seen = (installation.settings_version, now + installation.timings.settings_grace)
        elif now >= report_at and (problem := installation.settings_problem(installation.translate)):
            await installation.db.write(tell_owner, installation, outbox.key_for("settings", version), problem)
            self._settings_seen = (version, math.inf)

    async def _sweep(self) -> timedelta | None:
        await follow_clock(self.installation)
        await sweep_approvals(self.installation, action_of)
        return await sweep(self.installation, self.dispatcher.wake)

    def _serves(self, account: Account) -> bool:
        return account.platform.is_local or not self._local_only


@asynccontextmanager
async def running(installation: Installation, *, local_only: bool = False) -> AsyncIterator[Gateway]:
    """Run the gateway for the length of the block. The caller must be the directory's sole owner."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_MAX_THREADS, "gateway"))
    try:
        await asyncio.to_thread(installation.memory.recover)
    except MemoryStoreError as error:
        log.error("memory can be read, but not changed", cause=format_error(error, installation.translate))
    await installation.db.write(turns.count_crashes)
    # No limit on connections: each account holds one open for its long poll or socket.
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
        gateway = Gateway(installation, http, local_only=local_only)
        await gateway.catch_up()
        upkeep = [pruning_job(installation), scrubbing_job(installation), indexing_job(installation)]
        tasks = [asyncio.create_task(gateway.watch())]
        try:
            await gateway.dispatcher.load_handlers()  # The channels log in meanwhile.
            tasks.append(asyncio.create_task(run_jobs([gateway.alarm, gateway.grants, *upkeep])))
            if local_only:
                await gateway.fire_overdue()
            yield gateway
        finally:
            await cancel(tasks)
            await gateway.connections.stop_receiving()
            await gateway.dispatcher.close(installation.timings.turn_grace)
            await gateway.delivery.close(installation.timings.delivery_grace)

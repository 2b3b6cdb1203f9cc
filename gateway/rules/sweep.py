"""The only way that a rule fires, on time or late: it is put in the inbox under (rule, due time)."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from gateway.home import Home
from gateway.store import chats, inbox, rules
from gateway.store.database import Tx, to_ms
from gateway.store.rules import Rule
from scheduler.when import load

_AT_A_TIME = 200

_Firing = tuple[Rule, datetime, datetime | None]  # A rule, the time that it fires for, and its next.


async def sweep(home: Home, wake_lane: Callable[[str], None]) -> timedelta | None:
    """Fire what is due, and return how long it is until the next rule is."""
    now = home.now()
    if due := await home.db.read(rules.due, now, _AT_A_TIME):
        for lane in await home.db.write(_fire, await asyncio.to_thread(_firings, due, now)):
            wake_lane(lane)
    earliest = await home.db.read(rules.earliest_due)
    return None if earliest is None else max(earliest - home.now(), timedelta())


def _firings(due: Sequence[Rule], now: datetime) -> list[_Firing]:
    """After downtime only the latest of a rule's missed runs is made up."""
    firings = []
    for rule in due:
        schedule = load(rule.schedule, rule.timezone)
        latest = schedule.latest_due(rule.next_due or now, now)
        firings.append((rule, latest, schedule.next_after(latest)))
    return firings


def _fire(tx: Tx, firings: Sequence[_Firing]) -> list[str]:
    lanes = []
    for rule, due, following in firings:
        if rules.get(tx, rule.id) != rule:
            continue  # It was changed or deleted in the meantime.
        account, key, lane = chats.get(tx, rule.chat).account, f"rule:{rule.id}:{to_ms(due)}", inbox.rule_lane(rule.id)
        inbox.add(tx, inbox.Item(account, key, lane, rule.chat, rule.sender, rule.person, "rule", "", due, rule.id))
        rules.advance(tx, rule.id, following)
        lanes.append(lane)
    return lanes

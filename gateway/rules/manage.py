"""Rules on someone's behalf. Tools and commands are thin callers of these functions."""

import asyncio

from gateway.caller import ChatCaller
from gateway.errors import Refused
from gateway.store import rules
from gateway.store.database import Tx
from gateway.store.rules import Rule
from scheduler.when import parse, zone_named

MOST_RULES = 200  # For each person.
LONGEST_BODY = 4000
LONGEST_TITLE = 30


async def create(
    caller: ChatCaller, when: str, kind: rules.Kind, body: str, title: str = "", timezone: str = ""
) -> Rule:
    """It delivers to the caller's chat, and nowhere else."""
    home, access, body = caller.home, caller.access, body.strip()
    if made := await home.db.read(rules.made_by, caller.key):
        return made
    if len(body) > LONGEST_BODY:
        raise Refused("rules.too_long", length=len(body), limit=LONGEST_BODY)

    def draw_up() -> Rule:
        zone, now = zone_named(timezone) if timezone else caller.settings.timezone, home.now()
        schedule = parse(when, zone, now)
        maker = (caller.key, caller.chat.id, access.bot, caller.sender, access.person)
        return Rule(*maker, _title(title or body), kind, body, schedule.text, zone, schedule.next_after(now))

    def add(tx: Tx, rule: Rule) -> Rule:
        if len(rules.upcoming(tx, access.person)) >= MOST_RULES:
            raise Refused("rules.too_many", limit=MOST_RULES)
        return rules.add(tx, rule)

    rule = await home.db.write(add, await asyncio.to_thread(draw_up))
    home.changed.set()
    return rule


async def own(caller: ChatCaller) -> list[Rule]:
    """The caller's rules. A group chat is shown only those that deliver to it."""
    found = await caller.home.db.read(rules.upcoming, caller.access.person)
    return [rule for rule in found if rule.chat == caller.chat.id or not caller.chat.address.is_group]


async def delete(caller: ChatCaller, number: int) -> Rule:
    if not (rule := next((rule for rule in await own(caller) if rule.id == number), None)):
        raise Refused("rules.not_found", number=number)
    await caller.home.db.write(rules.delete, rule.id)
    return rule


def confirmation(caller: ChatCaller, rule: Rule) -> str:
    return caller.words("rules.created", rule=describe(caller, rule), number=rule.id)


def describe(caller: ChatCaller, rule: Rule) -> str:
    due = f"{rule.next_due.astimezone(rule.timezone):%Y-%m-%d %H:%M}" if rule.next_due else "-"
    key = "rules.line_once" if rule.schedule.startswith("once") else "rules.line"
    return caller.words(key, number=rule.id, title=rule.title, schedule=rule.schedule, due=due, zone=rule.timezone)


def _title(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LONGEST_TITLE else line[: LONGEST_TITLE - 1] + "…"

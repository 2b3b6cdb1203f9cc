"""The household's use of lists, ledgers, nagging reminders, approvals, search and a group chat during a storm."""

import asyncio
import csv
import re
import time
from collections import Counter, defaultdict

from tests.chaos.files import in_memory
from tests.chaos.index import index_faults
from tests.chaos.verdict import COLLEAGUES, GROUP, Sent, person_of
from tests.world import ANN, APP

SPEAKER = "ou_speaker"  # Talks to the bot in the group chat, and nowhere else.
MAX_REMINDERS = 6  # The first, and five repeats.

# The tool call that the model makes for each word before a ping.
_CALLS = {
    "清单": lambda number: ("checklist", {"action": "add", "name": "chores", "items": [f"item-{number}号"]}),
    "记账": lambda number: ("ledger", {"action": "add", "amount": "12.5", "note": f"row-{_spelled(number)}."}),
    "共享": lambda number: ("remember", {"text": f"shared-{number}.", "scope": "team", "topic": "common"}),
    "搜索": lambda _: ("search_chats", {"keywords": "pong"}),
}
_TO_LETTERS = str.maketrans("0123456789", "abcdefghij")


def _spelled(number):
    """Write a number in letters, since a second number in a ledger's row could be taken for its amount."""
    return str(number).translate(_TO_LETTERS)


class Household:
    def __init__(self, world, dice):
        self._world, self._dice = world, dice
        self._asked = defaultdict(dict)  # For each kind of work, who asked for it, by the message's number.
        self._keys = {}  # Each message's id on its platform, by its number.
        self._requests = {}  # The last seen row of each request, by id. Those made by a clock behind are soon pruned.
        self._is_stopped = False
        self.used = Counter()  # How much there was for each check to look at.
        world.bot["memory"] = {"share": ["team"]}
        world.bot["feishu"]["members"].append(SPEAKER)
        world.bot["feishu"] |= {"group_chats": [GROUP], "listens_in": [GROUP]}
        world.feishu.apps[APP].hears_all = True

    # What people do

    def message(self, who, number):
        """Return a message that asks for the kind of work least asked for, and what must then appear on the phone."""
        kinds = ["item by tool", "item by command", "row by tool", "row by command", "search"]
        kinds += ["request"] * (person_of(who) != ANN)  # The owner needs nobody's yes.
        kinds += ["nag"] * (who in COLLEAGUES)  # Only Feishu promises that a message is never shown twice.
        kind = min(reversed(kinds), key=lambda kind: len(self._asked[kind]))
        self._asked[kind][number] = who
        ping, pong, row = f"ping-{number}", f"pong-{number}.", f"row-{_spelled(number)}."
        text, answer = {
            "item by tool": (f"清单{ping}", pong),
            "item by command": (f"/list chores add item-{number}号", f"item-{number}号"),
            "row by tool": (f"记账{ping}", pong),
            "row by command": (f"/ledger {row} 12.5", row),
            "search": (f"搜索{ping}", pong),
            "request": (f"共享{ping}", pong),
            "nag": (f"/remind in 2s nag-{number}. --nag 1s", f"“nag-{number}.”。"),
        }[kind]
        return text, Sent(who, answer)

    def record(self, key, number):
        self._keys[number] = key

    async def chat(self, number):
        """Have a member or a stranger say something in the group chat that is not for the bot."""
        speaker = self._asked["talk"][number] = self._dice.choice([SPEAKER, "ou_stranger"])
        self.record(await self._world.feishu.say(APP, speaker, f"talk-{number}.", group=GROUP), number)

    def calls_for(self, text):
        return [_CALLS[word](number) for word, number in re.findall(rf"({'|'.join(_CALLS)})ping-(\d+)", text)]

    async def answer_requests(self):
        """Have the owner answer each waiting request, perhaps for the second time. Return whether there was any."""
        world = self._world
        rows = world.sql("SELECT id, action, state, expires_at FROM requests")
        self._requests |= {row[0]: row for row in rows}
        waiting = [request for request, _, state, _ in rows if state == "waiting"]
        for request in waiting:
            await world.feishu.say(APP, ANN, f"/{'ok' if _is_wanted(request) else 'no'} {request}")
        return bool(waiting)

    async def answer_reminders(self):
        """Answer every other reminder that begins to nag, until `stop` is called."""
        nagging, seen = "SELECT rule, body FROM reminders JOIN rules ON rules.id = rule WHERE next_at", set()
        while not self._is_stopped:
            for rule, body in set(self._world.sql(nagging)) - seen:
                seen.add((rule, body))
                if len(seen) % 2:
                    who = self._asked["nag"][int(re.search(r"\d+", body)[0])]
                    await self._world.feishu.say(APP, who, f"/done {rule}")
            await asyncio.sleep(1)

    def stop(self):
        self._is_stopped = True

    # The checks

    async def faults(self):
        """Return a line for each thing that is wrong. The gateway must have stopped."""
        stored = {key for (key,) in self._world.sql("SELECT key FROM inbox")}
        accepted = defaultdict(set)
        for kind, messages in self._asked.items():
            accepted[kind] = {number for number in messages if self._keys[number] in stored}
            self.used[kind] = len(accepted[kind])
        talk = set(self._asked["talk"])  # Feishu delivers until it is acknowledged, so none may be missing.
        return [
            *self._item_faults(accepted["item by tool"] | accepted["item by command"]),
            *self._row_faults(accepted["row by tool"] | accepted["row by command"]),
            *self._request_faults(accepted["request"]),
            *self._nag_faults(accepted["nag"]),
            *self._talk_faults(talk),
            *await index_faults(self._world, self.used),
        ]

    def _item_faults(self, expected):
        items = in_memory(self._world.data, r"- item-(\d+)号")
        return _not_once("list item", map(str, expected), items.elements())

    def _row_faults(self, expected):
        notes = []
        for file in (self._world.data / "memory").rglob("*.csv"):
            rows = csv.DictReader(file.read_text("utf-8-sig").splitlines())
            notes += [f"{row['note'].rstrip('.')} {row['amount']}" for row in rows]
        return _not_once("ledger row", (f"row-{_spelled(number)} 12.5" for number in expected), notes)

    def _request_faults(self, expected):
        """Each proposal is in one request, which ends as the owner answered, and is saved only if that was a yes."""
        proposed, approved, faults = [], [], []
        for request, action, state, expires_at in self._requests.values():
            numbers = set(re.findall(r"shared-(\d+)\.", action))
            proposed += numbers
            approved += numbers if state == "approved" else ()
            self.used[f"request {state}"] += 1
            was_made_by_a_clock_behind = state == "expired" and expires_at < time.time() * 1000
            if state != ("approved" if _is_wanted(request) else "refused") and not was_made_by_a_clock_behind:
                faults.append(f"request {request} ended as {state}")
        saved = in_memory(self._world.data, r"- shared-(\d+)\.").elements()
        return [*faults, *_not_once("proposal", map(str, expected), proposed), *_not_once("approval", approved, saved)]

    def _nag_faults(self, expected):
        """A reminder's repeats count up without a gap or a double, and none comes after the receipt of its answer."""
        shown = defaultdict(list)
        for who in COLLEAGUES:
            for message in self._world.feishu.phone(APP, who):
                if found := re.search(r"⏰ nag-(\d+)\.(?:（第 (\d+) 次)?", message.text):
                    shown[int(found[1])].append(int(found[2] or 1))
                elif found := re.search(r"✅ “nag-(\d+)\.", message.text):
                    shown[int(found[1])].append("done")
        faults = []
        for number in expected:
            counts = shown[number][:-1] if shown[number][-1:] == ["done"] else shown[number]
            self.used["nag repeated"] += len(counts) > 1
            self.used["nag answered"] += "done" in shown[number]
            if not 0 < len(counts) <= MAX_REMINDERS or counts != list(range(1, len(counts) + 1)):
                faults.append(f"reminder nag-{number} was shown as {shown[number]}")
        return faults

    def _talk_faults(self, expected):
        rows = self._world.sql("SELECT text FROM messages WHERE text LIKE '%: talk-%' AND text NOT LIKE '[People%'")
        heard = [number for (text,) in rows for number in re.findall(r"talk-(\d+)\.", text)]
        replies = [reply.text for reply in self._world.feishu.phone(APP, GROUP) if "pong-" not in reply.text]
        return [
            *_not_once("overheard talk", map(str, expected), heard),
            *(f"the group chat got a message that nobody asked for: {text}" for text in replies),
        ]


def _is_wanted(request):
    return request % 3 != 0


def _not_once(what, expected, found):
    expected, counts = set(expected), Counter(found)
    wrong = sorted(key for key in {*expected, *counts} if counts[key] != (key in expected))
    return [f"{what} {key} is stored {counts[key]} times, not {int(key in expected)}" for key in wrong]

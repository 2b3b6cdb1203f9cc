"""A seeded run of messages and the work they ask for through kills, faults on every wire and a home's accidents."""

import asyncio
import random
import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from memory.scope import Scope
from tests.chaos.apps import PEOPLE
from tests.chaos.clock import Clock
from tests.chaos.files import Backups, Editor
from tests.chaos.guests import PREFIX, Guests
from tests.chaos.household import SPEAKER, Household
from tests.chaos.verdict import COLLEAGUES, DATED, EVERYONE, FAMILY, GROUP, Sent, judge, numbers_in, person_of
from tests.fakes.model import Answer, echo
from tests.world import ANN, ANN_WX, APP, until

DRAIN_EVERY = 4  # Rounds. A turn that is cut off ten times running is set aside, by design.
BACK_UP_EVERY = 3  # Rounds, or more in a long run.
OVERHEARD_EVERY = 15  # Messages.
MAX_BACKUPS = 40  # Each copies all that the run has stored so far.
MAX_FAULTS_IN_A_ROW = 3  # Each broken connection doubles the wait, so eight would outlast the run's patience.
_UNDELIVERED = f"""
    SELECT 1 FROM outbox JOIN chats ON chats.id = chat WHERE state IN ('held', 'stalled')
      AND chats.id NOT IN (SELECT chat FROM inbox WHERE sender LIKE '{PREFIX}%')
"""
_UNFINISHED = (
    "turns",
    "inbox WHERE state = 'waiting'",
    "outbox WHERE state IN ('draft', 'pending', 'held', 'stalled')",
    "rules WHERE next_due",
    "reminders WHERE next_at",
    "requests WHERE state IN ('draft', 'waiting')",
)


class Storm:
    def __init__(self, world, apps, seed, kills, *, forgiving_wechat):
        """A forgiving WeChat replays from an old cursor and shows a repeated client_id once. Reports differ on both."""
        self.world, self.dice, self.model_dice = world, random.Random(seed), random.Random(seed + 1)
        self.apps = apps
        self.kills, self.sent = kills, {}  # What was sent is kept by the message's id.
        self.facts, self.failed_once = set(), set()
        self.outbox = {}  # Each row's text and state, by id. Pruning soon deletes those that a clock behind has dated.
        self.authors = []  # The person who sent each message, by its number.
        self.mixed_prompts = []  # For each request to the model that held several people's words, a message of each.
        self.dated_by_a_jump, self._dated_before_jump = set(), set()  # A jump ahead makes unsent messages old.
        self.tokens = {who: world.token if who == ANN_WX else world.wechat.add_account(who) for who in FAMILY}
        login = world.bot["wechat"]
        world.bot["wechat"] = [
            login,
            *(login | {"token": self.tokens[who], "owners": [], "members": [who]} for who in FAMILY[1:]),
        ]
        world.settings["rules"] = {"fallback": "off"}  # The verdict looks for each reminder where it was asked for.
        world.bot["feishu"]["members"] = [*COLLEAGUES]
        world.wechat.replay = world.wechat.dedup = forgiving_wechat
        world.feishu.limits.redelivery, world.feishu.limits.ping_interval = (0.5,) * 1000, 2
        world.model.script = self._model
        self.clock, self.guests = Clock(world), Guests(world)
        self.editor, self.backups = Editor(world, seed + 2), Backups(world)
        self.household = Household(world, self.dice)
        self._back_up_every = max(BACK_UP_EVERY, kills // MAX_BACKUPS)

    async def run(self, messages):
        print(f"The data directory and gateway.log are in {self.world.folder}")
        try:
            await self._run(messages)
        except BaseException:
            self._print_unfinished_work()
            raise
        verdict = judge(self)
        await self.world.stop()
        verdict.household_faults, verdict.household = await self.household.faults(), self.household.used
        return verdict

    def _print_unfinished_work(self):
        print(f"It ended after {len(self.authors)} messages, with the clock off by {self.clock.shift} days.")
        for unfinished in _UNFINISHED:
            print(unfinished, *self.world.sql(f"SELECT * FROM {unfinished} LIMIT 20"), sep="\n  ")

    async def _run(self, messages):
        world = self.world
        await self._set_daily_reminder()
        editing = asyncio.create_task(self.editor.run())
        answering = asyncio.create_task(self.household.answer_reminders())
        for number in range(self.kills):
            if number % DRAIN_EVERY == DRAIN_EVERY - 1:
                await self._recover()  # Before this round's messages, so that its kill too falls among work.
            else:
                if number % DRAIN_EVERY == DRAIN_EVERY - 2 or number == self.kills - 1:
                    self._dated_before_jump = self._dated_outside_wechat()
                    self.clock.jump()
                await world.start(wait=False)
            await self._round(number, messages * (number + 1) // self.kills - len(self.authors))
        await self._recover()
        await until(lambda: not world.sql("SELECT 1 FROM rules WHERE next_due AND schedule LIKE 'once%'"), 120)
        await self._settle()
        while await self.household.answer_requests():
            await self._settle()
        await until(lambda: not world.sql("SELECT 1 FROM reminders WHERE next_at"), 120)
        self.household.stop()
        await answering
        await self._settle()
        while world.sql(_UNDELIVERED):
            for who in EVERYONE:
                await self._say(who, "在吗")
            await self._settle()
        self.editor.stop()
        await asyncio.gather(editing, *self.guests.revokes.values())

    async def _set_daily_reminder(self):
        """Set a reminder whose time is half a day off. It must still be due then, whatever the clock has done."""
        later = datetime.now(ZoneInfo(self.world.settings["timezone"])) + timedelta(hours=12)
        await self.world.start()
        await self.world.ask(f"/remind daily {later:%H:%M} 吃药")
        await self.world.stop()
        self.daily_due = later.replace(second=0, microsecond=0)

    async def _round(self, number, messages):
        """Talk to the gateway, and kill it at a random moment."""
        world = self.world
        world.model.calls.clear()
        tasks = [asyncio.create_task(self._talk(messages))]
        if number % self._back_up_every == self._back_up_every - 1:
            tasks.append(asyncio.create_task(self._back_up()))
        await self.guests.visit()
        await self.household.answer_requests()
        if self.clock.shift:
            await self.clock.noticed()
        if self.dice.random() < 0.8:  # Else the kill may fall within start-up.
            await self._model_is_called()
        await asyncio.sleep(self.dice.uniform(0, 1))
        assert world.process.returncode is None, "the gateway ended by itself"
        await world.kill()
        await asyncio.gather(*tasks)

    async def _back_up(self):
        async with self.editor.saving:  # A backup rightly copies a file as it is, even if an editor has emptied it.
            await self.backups.take()

    async def _recover(self):
        """Start the gateway with the right time, and let it finish all its work."""
        if has_jumped := bool(self.clock.shift):
            await self.clock.correct()
        await self.world.start(wait=False)
        await self.clock.noticed()
        await self.guests.visit()  # No kill cuts this guest's turn short.
        await self._settle()
        if has_jumped:
            self.dated_by_a_jump |= self._dated_outside_wechat() - self._dated_before_jump

    def _dated_outside_wechat(self):
        shown = [*self.world.feishu.phone(), *(bubble for who in PEOPLE for bubble in self.apps.phone(who))]
        return {message.text for message in shown if DATED in message.text}

    async def _model_is_called(self):
        for _ in range(300):
            if self.world.model.calls:
                return
            await asyncio.sleep(0.01)

    async def _settle(self):
        world = self.world
        unacknowledged = lambda: {p.key for p in world.feishu.pushes} - {p.key for p in world.feishu.pushes if p.ok}  # noqa: E731
        await until(lambda: world.read("homing.url") and not unacknowledged(), 120)
        for token in self.tokens.values():
            await world.wechat.polling(token, 120)
        await self.apps.connected()
        await world.idle(120)
        self.outbox |= {row[0]: row[1:] for row in world.sql("SELECT id, text, state FROM outbox")}

    async def _talk(self, count):
        for _ in range(count):
            await asyncio.sleep(self.dice.uniform(0, 0.3))
            if self.dice.random() < 0.4:
                self._fault()
            number = len(self.authors)
            is_overheard = number % OVERHEARD_EVERY == 0
            who = GROUP if is_overheard else self.dice.choice([*EVERYONE, *FAMILY, *PEOPLE * 2])
            self.authors.append(person_of(who))
            if is_overheard:
                await self.household.chat(number)
            else:
                text, sent = self._message(who, number)
                self.sent[key := await self._say(who, text)] = sent
                self.household.record(key, number)

    def _message(self, who, number):
        """Return a message's text, and what must then appear on the phone."""
        kind = 1 if who == GROUP else self.dice.random()
        if kind < 0.07:
            return f"/remind in 2s tick-{number}.", Sent(who, f"“tick-{number}.”。", f"⏰ tick-{number}.")
        if kind < 0.12:
            return f"/rules add in 2s task-{number}.", Sent(who, f"“task-{number}.”。", f"report-{number}.")
        if kind < 0.55:
            return self.household.message(who, number)
        return f"{'记住' * (kind < 0.7)}ping-{number}", Sent(who, f"pong-{number}.")

    async def _say(self, who, text):
        world = self.world
        if who in PEOPLE:
            return await self.apps.say(who, text)
        if who == GROUP:
            return await world.feishu.say(APP, SPEAKER, text, group=GROUP, mention=True)
        return str(
            await (world.wechat.say(self.tokens[who], who, text) if who in FAMILY else world.feishu.say(APP, who, text))
        )

    def _fault(self):
        feishu, wechat = self.world.feishu, self.world.wechat
        call = self.dice.choice(["send", "send", "card_create", "card_content", "card_update", "card_settings"])
        self.dice.choice(
            [
                lambda: feishu.drop(APP),
                lambda: feishu.mute(APP),
                lambda: feishu.expire_tokens(APP),
                lambda: feishu.cut_next(APP, op=call),
                lambda: feishu.fail_next(APP, code=99991400, status=429, op=call),
                lambda: wechat.cut("getupdates"),
                lambda: wechat.cut("sendmessage"),
                lambda: wechat.fail("sendmessage", status=502),
                lambda: wechat.fail("sendmessage", ret=-2),
                *self.apps.faults(),
            ]
        )()
        for fake in self.apps.fakes.values():
            fake.limit_faults(MAX_FAULTS_IN_A_ROW)

    async def _model(self, call):
        """It fails a request at most once, so every message has a real answer to look for."""
        if len(by_author := {self.authors[number]: number for number in numbers_in(str(call.messages))}) > 1:
            self.mixed_prompts.append(by_author)
        if "<transcript>" in call.user:
            return Answer("- 聊过一些事。")  # A long chat is being summarised.
        if answer := await self.guests.answer(call):
            return answer
        dice, numbers = self.model_dice, re.findall(r"ping-(\d+)", call.user)
        if dice.random() < 0.1 and call.user not in self.failed_once:
            self.failed_once.add(call.user)
            return dice.choice([Answer(status=500), Answer(status=429), Answer("写到一半" * 20, cut=True)])
        if task := re.search(r"\[A scheduled run of “task-(\d+)", call.user):
            return Answer(f"report-{task[1]}.", delay=dice.uniform(0, 1))
        if not call.after_tool and (calls := await self._saves(call.user) + self.household.calls_for(call.user)):
            return Answer(calls=calls)
        text = " ".join(f"pong-{number}." for number in numbers) or echo(call).text
        if dice.random() < 0.15 or not self.world.feishu.calls["card_create"]:  # Slow enough to be streamed in a card.
            asyncio.get_running_loop().call_later(1.5, (pause := asyncio.Event()).set)
            return Answer("让我想想。" * 10 + text, pause=pause)
        return Answer(text, delay=dice.uniform(0, 0.3))

    async def _saves(self, text):
        """Return the calls that save the facts in a text, and have the editor save the same file meanwhile."""
        if facts := re.findall(r"记住ping-(\d+)", text):
            self.facts.update(facts)
            who = self.authors[int(facts[0])]
            await self.editor.save_during_write(Scope("bot", "assistant") if who == ANN else Scope("person", who))
        return [("remember", {"text": f"事实 {fact}", "topic": "chaos"}) for fact in facts]

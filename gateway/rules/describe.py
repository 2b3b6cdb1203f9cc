"""Rules and their runs in words. All of it is made from what is stored, never from what a model says."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

from gateway import holding
from gateway.caller import Caller
from gateway.locales import Words
from gateway.rules.places import has_access
from gateway.rules.terms import schedule_of, unknown_year
from gateway.store import chats, runs
from gateway.store.chats import Chat
from gateway.store.database import Tx
from gateway.store.rules import Rule
from gateway.store.runs import ON_TIME, Run
from scheduler.days import Days, Monthly, Weekly, Yearly
from scheduler.schedule import Every, Once, OnDays, Schedule

_RUNS_SHOWN = 3
_EXCERPT = 40
_WANTS_THE_WEB = re.compile(
    r"新闻|资讯|热[点搜]|头条|天气|股[价市]|行情|汇率|订阅源|\b(?:news|headlines?|weather|stocks?|rss|feeds?)\b",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"https?://", re.IGNORECASE)


@dataclass(frozen=True)
class Summary:
    """A rule in pieces, for a page to lay out."""

    rule: Rule
    chat: Chat
    title: str
    when: str
    state: str  # Empty for a rule that is running as planned.
    coming: list[str]
    warnings: list[str]
    last: Run | None


async def summaries(caller: Caller, rules: Sequence[Rule]) -> list[Summary]:
    def summary(rule: Rule, chat: Chat, latest: Sequence[Run]) -> Summary:
        words, schedule = caller.words, schedule_of(rule, caller.settings)
        coming = schedule.runs_from(rule.next_due, _RUNS_SHOWN)
        return Summary(
            rule,
            chat,
            _title(caller, rule, chat),
            _when(words, schedule),
            _state(caller, rule, chat),
            [_moment(words, rule.timezone, due) for due in coming],
            [*_calendar_warnings(words, schedule, coming), *_warnings(caller, rule, chat)],
            next(iter(latest), None),
        )

    found = await caller.home.db.read(_with_chat_and_last_run, rules)
    return await asyncio.to_thread(lambda: [summary(*each) for each in found])


async def confirmation(caller: Caller, rule: Rule, head: str) -> str:
    """The rule in full, under the catalogue line `head`, with whatever its maker should know before relying on it."""
    chat = await caller.home.db.read(chats.get, rule.chat)
    return await asyncio.to_thread(_confirmation, caller, rule, chat, head)


async def listing(caller: Caller, rules: Sequence[Rule]) -> str:
    found = await caller.home.db.read(_with_chat_and_last_run, rules)
    return await asyncio.to_thread(lambda: "\n".join(_line(caller, *each) for each in found))


def history(words: Words, rule: Rule, found: Sequence[Run], *, whole: bool = False) -> str:
    def line(run: Run) -> str:
        facts = [_outcome(words, run)]
        if run.trial:
            facts.append(words("rules.run_trial"))
        if run.started:
            late = not run.trial and run.started - run.due > ON_TIME
            started = run.started.astimezone(rule.timezone)
            facts.append(words("rules.run_late" if late else "rules.run_started", started=started))
        if run.tokens:
            facts.append(words("rules.run_tokens", tokens=run.tokens))
        text = run.text if whole else _excerpt(run.text)
        head = words("rules.run", due=run.due.astimezone(rule.timezone), facts=words("rules.comma").join(facts))
        return f"{head}\n{text}".strip()

    if not found:
        return words("rules.no_runs", number=rule.id)
    if whole:
        return "\n\n".join(map(line, found))
    return "\n".join(f"{place}. {line(run)}".replace("\n", "\n   ") for place, run in enumerate(found, 1))


def done(caller: Caller, key: str, rule: Rule) -> str:
    return caller.words(key, number=rule.id, title=_title(caller, rule), command=_command(caller))


def proposal(words: Words, rule: Rule) -> str:
    key = "rules.propose_change" if rule.id else "rules.propose"
    return words(key, number=rule.id, title=rule.title, schedule=rule.schedule, zone=rule.timezone, body=rule.body)


def undelivered(caller: Caller, found: Sequence[holding.Undelivered]) -> str:
    """Without their texts, which may be a member's."""

    def line(each: holding.Undelivered) -> str:
        letter, words = each.letter, caller.words
        return words(
            "rules.letter",
            number=each.number,
            written=letter.written_at.astimezone(caller.settings.timezone),
            account=each.chat.account,
            what=words("rules.letter_of_rule", number=letter.rule) if letter.rule else words("rules.letter_of_chat"),
            state=words(f"rules.outcome_{each.state}"),
            cause=letter.cause or "-",
        )

    return "\n".join(map(line, found)) or caller.words("rules.nothing_held")


def _with_chat_and_last_run(tx: Tx, rules: Sequence[Rule]) -> list[tuple[Rule, Chat, list[Run]]]:
    return [(rule, chats.get(tx, rule.chat), runs.latest(tx, rule.id, 1)) for rule in rules]


def _excerpt(text: str) -> str:
    line = " ".join(text.replace("*", "").split())
    return line if len(line) <= _EXCERPT else f"{line[:_EXCERPT]}…"


def _confirmation(caller: Caller, rule: Rule, chat: Chat, head: str) -> str:
    words, schedule = caller.words, schedule_of(rule, caller.settings)
    coming = schedule.runs_from(rule.next_due, _RUNS_SHOWN)
    lines = [done(caller, head, rule), words("rules.when", when=_when(words, schedule), zone=rule.timezone)]
    if state := _state(caller, rule, chat):
        lines.append(state)
    elif rule.repeats:
        moments = (_moment(words, rule.timezone, due) for due in coming)
        lines.append(words("rules.coming", runs=words("rules.comma").join(moments)))
    if rule.late_limit is not None:
        lines.append(words("rules.late_limit", limit=_span(words, rule.late_limit)))
    if rule.body != rule.title and rule.person == caller.access.person:
        lines.append(words("rules.task" if rule.kind == "prompt" else "rules.text", body=rule.body))
    lines.append(done(caller, "rules.try_or_cancel" if rule.kind == "prompt" else "rules.cancel", rule))
    warnings = [*_calendar_warnings(words, schedule, coming), *_warnings(caller, rule, chat)]
    return "\n\n".join(["\n".join(lines), *warnings])


def _calendar_warnings(words: Words, schedule: Schedule, coming: Sequence[datetime]) -> list[str]:
    years = sorted({year for due in coming if (year := unknown_year(schedule, due))})
    return [words("rules.unknown_year", year=year) for year in years[:1]]


def _warnings(caller: Caller, rule: Rule, chat: Chat) -> list[str]:
    settings, keys = caller.settings, []
    has_source = settings.web.can_search or (settings.web.enabled and _ADDRESS.search(rule.body))
    if rule.kind == "prompt" and _WANTS_THE_WEB.search(rule.body) and not has_source:
        keys.append("rules.no_source")
    far_off = rule.next_due is not None and rule.next_due - caller.home.now() > timedelta(hours=12)
    if holding.allowance(caller.home, chat) and (rule.repeats or far_off):
        if not caller.access.is_owner:
            keys.append("rules.wechat_window")
        else:
            keys.append("rules.wechat_fallback" if settings.rules.fallback else "rules.wechat_window_for_owner")
    return [caller.words(key) for key in keys]


def _line(caller: Caller, rule: Rule, chat: Chat, latest: Sequence[Run]) -> str:
    words = caller.words
    facts = [words("rules.when_briefly", when=_when(words, schedule_of(rule, caller.settings)), zone=rule.timezone)]
    if state := _state(caller, rule, chat):
        facts.append(state)
    elif rule.repeats and rule.next_due:
        facts.append(words("rules.next", due=_moment(words, rule.timezone, rule.next_due)))
    facts += [words("rules.last", outcome=_outcome(words, run)) for run in latest]
    return words("rules.line", number=rule.id, title=_title(caller, rule, chat), facts=words("rules.comma").join(facts))


def _title(caller: Caller, rule: Rule, chat: Chat | None = None) -> str:
    """The owner may stop a member's rule, but not read what the member wrote in private."""
    public = rule.person == caller.access.person or (chat and chat.address.is_group)
    return rule.title if public else caller.words("rules.someone_elses", person=rule.person)


def _command(caller: Caller) -> str:
    return "homing rule" if caller.via == "cli" else "/rules"


def _state(caller: Caller, rule: Rule, chat: Chat) -> str:
    """Empty for a rule that is running as planned."""
    if not has_access(caller.home, rule, chat):
        return caller.words("rules.state_stopped")
    return "" if rule.next_due else caller.words("rules.state_paused" if rule.paused else "rules.state_finished")


def _outcome(words: Words, run: Run) -> str:
    return words(f"rules.outcome_{run.fate}")


def _moment(words: Words, zone: tzinfo, moment: datetime) -> str:
    local = moment.astimezone(zone)
    return words("rules.moment", at=local, weekday=words("rules.weekdays").split()[local.weekday()])


def _when(words: Words, schedule: Schedule) -> str:
    match schedule:
        case Once(at=at):
            return _moment(words, schedule.zone, at)
        case Every(interval=interval):
            return words("rules.every", span=_span(words, interval))
        case OnDays(days=days):
            return f"{_days(words, days)} {schedule.text.split()[-1]}"
    return schedule.text


def _days(words: Words, days: Days) -> str:
    match days:
        case Weekly(weekdays=weekdays) if " " in days.text:
            names = words("rules.weekdays").split()
            return words("rules.on_weekly", days=words("rules.and").join(names[day] for day in sorted(weekdays)))
        case Monthly(day=day):
            return words("rules.on_monthly" if day else "rules.on_month_end", day=day)
        case Yearly(month=month, day=day):
            return words("rules.on_yearly", month=month, day=day)
    return words(f"rules.on_{days.text}")


def _span(words: Words, span: timedelta) -> str:
    minutes, seconds = divmod(span.seconds, 60)
    amounts = zip((span.days, *divmod(minutes, 60), seconds), words("rules.units").split(), strict=True)
    return "".join(f"{amount}{unit}" for amount, unit in amounts if amount) or "0"

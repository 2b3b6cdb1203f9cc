import re
from dataclasses import dataclass
from itertools import groupby

from gateway import memories
from gateway.caller import ChatCaller
from gateway.commands.command import command
from gateway.errors import Refused, explain

# Phones turn two hyphens into a dash.
_OPTION = re.compile(r"(?:--|—|–)(?:topic[\s=:]+(?P<topic>\S+)|(?P<scope>(?:team|bot|person|group)(?::\S+)?))(?:\s+|$)")


@dataclass(frozen=True)
class _Arguments:
    text: str
    scope: str
    topic: str


def _arguments(rest: str) -> _Arguments:
    scope = topic = ""
    while option := _OPTION.match(rest):
        scope, topic, rest = option["scope"] or scope, option["topic"] or topic, rest[option.end() :]
    if re.match(r"(--|—)[a-z]", rest):
        raise Refused("memory.unknown_option", option=rest.split()[0][:20])
    return _Arguments(rest, scope, topic)


@command("remember", "记住")
async def remember(caller: ChatCaller, rest: str) -> str:
    given = _arguments(rest)
    if not given.text:
        raise Refused("memory.remember_usage")
    return memories.receipt(caller, await memories.remember(caller, given.text, given.scope, given.topic))


@command("forget", "忘记", "忘掉")
async def forget(caller: ChatCaller, rest: str) -> str:
    given = _arguments(rest)
    if not given.text:
        raise Refused("memory.forget_usage")
    change = await memories.forget(caller, given.text, given.scope, given.topic)
    return f"{memories.receipt(caller, change)}\n{caller.words('memory.still_in_chat')}"


@command("undo", "撤销")
async def undo(caller: ChatCaller, _: str) -> str:
    return caller.words("memory.undone", change=memories.receipt(caller, await memories.undo(caller), hint=False))


@command("memory", "记忆")
async def memory(caller: ChatCaller, rest: str) -> str:
    given, words = _arguments(rest), caller.words
    view = await memories.view(caller, given.scope)
    if searching := bool(given.text or given.topic):
        entries, topics = await memories.recall(caller, given.text, given.scope, given.topic), []
    else:
        entries = [entry for entry in view.entries if not entry.topic]
        topics = list(dict.fromkeys(fact.topic for fact in view.headlines if fact.topic))
    blocks = [
        "\n".join([f"**{place}**", *(f"- {entry.text}" for entry in group)])
        for place, group in groupby(entries, lambda entry: memories.place_of(caller, entry))
    ]
    if topics:
        blocks.append(words("memory.topics", topics=", ".join(topics), example=topics[0]))
    blocks += [explain(problem, words) for problem in view.problems]
    return "\n\n".join(blocks) or words("memory.no_match" if searching else "memory.empty")

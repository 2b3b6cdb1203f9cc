from typing import Annotated

from pydantic import Field

from gateway import memories
from gateway.caller import ChatCaller
from gateway.tools.tool import Result, tool

ScopeName = Annotated[str, Field(description="bot, group, group:<name>, team or person")]


def _can_read(caller: ChatCaller) -> bool:
    return bool(caller.access.reads)


def _can_write(caller: ChatCaller) -> bool:
    return _can_read(caller) and caller.via == "chat"


@tool(offered=_can_write, repeatable=True, shows_memory=True)
async def remember(
    caller: ChatCaller,
    text: Annotated[str, Field(description="One fact, in the user's language, at most 300 characters")],
    scope: ScopeName = "",
    topic: Annotated[str, Field(description="Only for details that need not be in every prompt")] = "",
    replaces: Annotated[str, Field(description="Words of an entry that this one updates")] = "",
) -> Result:
    """Save to long-term memory."""
    change = await memories.remember(caller, text, scope, topic, replaces)
    if not change.added:
        return Result("It was already there.")
    return Result(f"Saved to {change.added[0].scope.key}.", memories.receipt(caller, change))


@tool(offered=_can_write, repeatable=True, shows_memory=True)
async def forget(caller: ChatCaller, match: str, scope: ScopeName = "", topic: str = "") -> Result:
    """Delete the one memory entry that contains `match`."""
    return Result("Deleted.", memories.receipt(caller, await memories.forget(caller, match, scope, topic)))


@tool(offered=_can_read, repeatable=True, shows_memory=True)
async def recall(caller: ChatCaller, query: str = "", topic: str = "", scope: ScopeName = "") -> Result:
    """Search long-term memory, or read a topic."""
    found = await memories.recall(caller, query, scope, topic)
    lines = [f"- [{' · '.join(filter(None, (entry.scope.key, entry.topic)))}] {entry.text}" for entry in found]
    return Result("\n".join(lines) or "Nothing found.", facts=tuple(entry.fact for entry in found))

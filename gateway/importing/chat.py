"""An import from a chat: finding what was sent, and leaving it as one numbered request."""

import asyncio
from datetime import timedelta

from gateway.approvals.ask import ask
from gateway.attachments.kept import keep
from gateway.attachments.quotes import find_quoted
from gateway.attachments.reader import Reader, form_of
from gateway.caller import ChatCaller
from gateway.errors import Refused
from gateway.importing import batch, wording
from gateway.memories.proposal import MemoryProposal
from gateway.memories.reach import in_group, open_scopes
from gateway.store import outbox
from gateway.store.importing import command_and_before

JUST_BEFORE = timedelta(minutes=10)

_ASKS_FOR_PROMPT = ("prompt", "--prompt", "—prompt", "提示词")


async def offer(caller: ChatCaller, pasted: str) -> str:
    """Returns the reply, which is empty if the request says it all."""
    if pasted.lower() in _ASKS_FOR_PROMPT:
        return caller.words("importing.prompt")
    if in_group(caller):
        raise Refused("importing.not_in_group")
    open_scopes(caller)

    async def progress(number: int, total: int) -> None:
        if number == 1 < total:
            await _send(caller, "progress", caller.words("importing.reading", total=total))

    preview = await batch.preview(caller, await _source(caller, pasted), progress=progress)
    summary, is_all = wording.abridged(caller, preview)
    if not is_all:
        path = caller.home.paths.attachments(caller.conversation.id) / f"{caller.key}.txt"
        await asyncio.to_thread(keep, path, wording.whole(caller, preview).encode())
        await _send(caller, "preview", caller.words("importing.file_name"), file=str(path))
    if not preview.additions:
        return summary
    proposal = MemoryProposal(edits=preview.additions, source=caller.via, in_group=False)
    await ask(caller, proposal, summary, caller.access.person)
    return ""


async def _source(caller: ChatCaller, pasted: str) -> str:
    command, *before = await caller.home.db.read(command_and_before, caller.key)
    text, attachments = "", command.attachments
    if command.quote:
        if not (quoted := await find_quoted(caller, command.quote, command.person)):
            raise Refused("attachments.quote_unavailable")
        text, attachments = quoted.content.text, (*attachments, *quoted.content.attachments)
    elif not (pasted or attachments) and before and command.at - before[0].at <= JUST_BEFORE:
        attachments = before[0].attachments
    if pasted and not attachments:
        return pasted
    if not attachments and text:
        return text
    if pasted or len(attachments) != 1 or form_of(attachments[0]) != "document":
        raise Refused("importing.usage")
    text, limit = await Reader(caller).text(attachments[0]), caller.settings.attachments.max_characters
    if len(text) > limit:  # The reader may have stopped short of its end.
        raise Refused("importing.file_too_long", limit=limit)
    return text


async def _send(caller: ChatCaller, about: str, text: str, file: str = "") -> None:
    key = outbox.key_for("import", caller.key, about)
    await caller.home.db.write(outbox.add, outbox.Letter(key, caller.chat.id, "notice", text, caller.home.now(), file=file))
    caller.home.changed.set()

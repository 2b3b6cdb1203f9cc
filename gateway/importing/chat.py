"""An import from a chat: finding what was sent, and leaving it as one numbered request."""

import asyncio
from dataclasses import replace
from datetime import timedelta

from gateway.approvals.ask import ask
from gateway.attachments.kept import keep
from gateway.attachments.quotes import find_quoted
from gateway.attachments.reader import Reader, form_of
from gateway.caller import ChatCaller
from gateway.errors import Refused
from gateway.importing import batch, wording
from gateway.memories.proposal import MemoryProposal
from gateway.memories.reach import open_scopes
from gateway.store import outbox
from gateway.store.importing import sent_before

JUST_BEFORE = timedelta(minutes=10)

_ASKS_FOR_PROMPT = ("prompt", "--prompt", "—prompt", "提示词")


async def offer(caller: ChatCaller, pasted: str) -> str:
    """Returns the reply, which is empty if the request says it all."""
    if pasted.lower() in _ASKS_FOR_PROMPT:
        return caller.words("importing.prompt")
    if caller.in_group:
        raise Refused("importing.not_in_group")
    open_scopes(caller)
    preview = await batch.preview(caller, await _source(caller, pasted))
    summary, is_all = wording.abridged(caller, preview)
    if not is_all:
        await _send_file(caller, wording.whole(caller, preview))
    if not preview.additions:
        return summary
    proposal = MemoryProposal(edits=preview.additions, source=caller.via, in_group=False)
    request = await ask(caller, proposal, summary, caller.access.person)
    # The chat may be showing the model's progress, which needs a last word.
    return caller.words("importing.waiting", number=request.id) if preview.had_prose else ""


async def _source(caller: ChatCaller, pasted: str) -> str:
    [command] = caller.items
    text, attachments = pasted, command.attachments
    if command.quote:
        if not (quoted := await find_quoted(caller, command.quote, command.person)):
            raise Refused("attachments.quote_unavailable")
        text, attachments = pasted or quoted.content.text, (*attachments, *quoted.content.attachments)
    elif not (pasted or attachments):
        before = await caller.home.db.read(sent_before, command)
        attachments = before.attachments if before and command.at - before.at <= JUST_BEFORE else ()
    if text and not attachments:
        return text
    if pasted or len(attachments) != 1 or form_of(attachments[0]) != "document":
        raise Refused("importing.usage")
    text, limit = await Reader(caller).text(attachments[0]), caller.settings.attachments.max_characters
    if len(text) > limit:  # The reader may have stopped short of its end.
        raise Refused("importing.file_too_long", limit=limit)
    return text


async def _send_file(caller: ChatCaller, text: str) -> None:
    home, name = caller.home, caller.words("importing.file_name")
    path = home.paths.attachments(caller.conversation.id) / f"{caller.key}.txt"
    await asyncio.to_thread(keep, path, text.encode())
    letter = outbox.Letter(outbox.key_for("import", caller.key), caller.chat.id, "notice", name, home.now())
    await home.db.write(outbox.add, replace(letter, file=str(path)))

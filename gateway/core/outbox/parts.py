"""Turns a message into the parts that a channel sends. The same message always gives the same parts."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from channels.protocol import MAX_MENTIONS, Buttons, Channel, File, Mention, Outgoing
from gateway.base.identity import OWNER
from gateway.base.markdown import literal
from gateway.core.installation import Installation
from gateway.core.outbox import charts
from gateway.core.outbox.mentions import mentions_for
from gateway.store import approvals, reminders
from gateway.store.approval_rows import rows_of
from gateway.store.chats import Chat
from gateway.store.outbox import OutboxMessage

_MAX_INLINE_CHARS = 1000  # Longer texts are split on a thread.


async def parts_of(installation: Installation, chat: Chat, message: OutboxMessage, channel: Channel) -> list[Outgoing]:
    """Return the parts to send, each with its key. The first replaces a draft; the last has buttons and mentions.

    Any charts follow as parts of their own, except in mail, which holds text and pictures together.
    """
    reply_to = message.reply_to if chat.address.is_group else ""
    if message.file:
        message = replace(message, file=str(installation.paths.stored_attachment(message.file)))
    mentions = await _mentions(installation, chat, message)
    if len(mentions) > MAX_MENTIONS and not message.file:
        message = replace(message, text=f"{message.text}\n\n{_not_notified(installation, mentions[MAX_MENTIONS:])}")
    pieces = await pieces_of(message, channel) or ["…"]
    pictures = await _charts(installation, chat, message)
    parts, note = [], installation.translate("chat.masked")
    for number, piece in enumerate(pieces):
        text, file = (piece.name, piece) if isinstance(piece, File) else (piece, None)
        parts.append(Outgoing(chat.address, text, f"{message.key}-{number}", file, reply_to, masking_note=note))
    parts[0] = replace(parts[0], draft=message.draft, preface=message.heading)
    parts[-1] = replace(parts[-1], mentions=mentions[:MAX_MENTIONS])
    if message.request:
        parts[-1] = replace(parts[-1], buttons=await _buttons(installation, chat, message.request))
    if message.reminder:
        parts[-1] = replace(parts[-1], buttons=await _reminder_buttons(installation, chat, message))
    if pictures and installation.accounts[chat.account].platform.is_send_only:
        return [*parts[:-1], replace(parts[-1], pictures=tuple(pictures))]
    numbered = enumerate(pictures, len(parts))
    return parts + [Outgoing(chat.address, file.name, f"{message.key}-{number}", file) for number, file in numbered]


async def pieces_of(message: OutboxMessage, channel: Channel) -> Sequence[str | File]:
    """Return the message's file, or its text split to the size that the channel allows."""
    if message.file:
        return [File(message.text, await asyncio.to_thread(Path(message.file).read_bytes))]
    if len(message.text) <= _MAX_INLINE_CHARS:
        return channel.split(message.shown)
    return await asyncio.to_thread(channel.split, message.shown)


def is_chart(message: OutboxMessage, part: Outgoing) -> bool:
    """Whether the part only draws figures that the message's text also has."""
    return bool(part.file and part.file.is_picture and not message.file)


async def _mentions(installation: Installation, chat: Chat, message: OutboxMessage) -> tuple[Mention, ...]:
    if not (message.rule and message.kind == "report" and chat.address.is_group):
        return ()
    account = installation.accounts[chat.account]
    return await installation.db.read(mentions_for, account, message.rule) if account.platform.can_mention else ()


def _not_notified(installation: Installation, left_out: Sequence[Mention]) -> str:
    names = installation.translate("lists.separator").join(literal(mention.name) for mention in left_out)
    return installation.translate("reports.too_many_mentions", limit=MAX_MENTIONS, names=names)


async def _charts(installation: Installation, chat: Chat, message: OutboxMessage) -> list[File]:
    """Draw the tables that a report has marked, if its chat is one that shows pictures."""
    is_wanted = message.kind == "report" and not (message.file or message.reminder) and charts.MARK in message.text
    if not is_wanted or installation.accounts[chat.account].platform.is_local:
        return []

    def draw_all() -> list[File]:
        from gateway.core.outbox.drawing import draw

        return [File("chart.png", png) for chart in charts.charts_in(message.text) if (png := draw(chart))]

    return await asyncio.to_thread(draw_all)


async def _buttons(installation: Installation, chat: Chat, number: int) -> Buttons | None:
    if not (approval := await installation.db.read(approvals.get, number)):
        return None
    owners = installation.accounts[chat.account].settings.owners
    approvers = owners if approval.approver == OWNER else (approval.sender,)
    ok, no, not_yours = map(installation.translate, ("approvals.ok_label", "approvals.no_label", "approvals.not_yours"))
    rows = (installation.translate("approvals.row_label", row=row + 1) for row in range(len(rows_of(approval))))
    return Buttons(number, approvers, ok, no, not_yours, approval.wording, tuple(rows))


async def _reminder_buttons(installation: Installation, chat: Chat, message: OutboxMessage) -> Buttons | None:
    if not await installation.db.read(reminders.asks_for_answer, message.reminder):
        return None
    readers = installation.accounts[chat.account].settings.admitted if chat.address.is_group else (chat.address.id,)
    keys = ("reminders.done_label", "reminders.later_label", "reminders.not_yours")
    done, later, not_yours = map(installation.translate, keys)
    return Buttons(message.reminder, readers, done, later, not_yours, ok_command="done id", no_command="snooze id")

"""Stores an action for approval, and asks the person who can approve it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import ClassVar

from pydantic import BaseModel

from gateway.base.errors import UserError
from gateway.base.locales import Translator
from gateway.base.markdown import literal
from gateway.core.caller import Caller
from gateway.core.direct_chats import private_chats
from gateway.core.installation import Installation
from gateway.core.outbox.post import post
from gateway.store import approvals, outbox, people, reviews
from gateway.store.approval_rows import MAX_ROWS, Batch, Row, rows_of
from gateway.store.approvals import Approval
from gateway.store.database import Tx
from gateway.store.outbox import OutboxMessage
from memory.invisible import escape_invisible, without_invisible

MAX_WAITING = 30  # Approvals asked for by each person.


class Action(BaseModel, ABC, defer_build=True):
    """Something that is done once it is approved. It is stored as JSON, so any new field needs a default."""

    kind: ClassVar[str]
    lifetime: ClassVar[timedelta]

    @abstractmethod
    async def run(
        self, installation: Installation, approver: Caller, approval: Approval, wording: str, translate: Translator, /
    ) -> str:
        """Check the rights again, act, and say what was done. A repeat with the same `approver.key` does nothing.

        `approver` has that person's rights at the bot that asked. `wording` is what they wrote after the number.
        """

    def joined_with(self, other: "Action") -> "Action | None":
        """Return one action that does both, so that they are undone together, or None if there is none."""
        return None


async def ask(
    installation: Installation, caller: Caller, action: Action, summary: str, approver: str, wording: str = ""
) -> Approval:
    """Store the action, and show `summary` to the person who can settle it. `wording` is a text they may edit."""
    new = _new_approval(installation, caller, action, summary, approver, wording)

    def add(tx: Tx) -> Approval:
        if made := approvals.made_by(tx, caller.key):
            return made
        approval = _add(tx, installation, new)
        _show(tx, installation, caller, approval)
        return approval

    return await installation.db.write(add)


async def ask_for_change(
    installation: Installation,
    caller: Caller,
    action: Action,
    summary: str,
    approver: str,
    wording: str = "",
    *,
    parts: Sequence[tuple[Action, str]] = (),
    notes: Sequence[str] = (),
) -> Approval:
    """Ask as `ask` does, but gather the changes of a model's turn into one request. `send_changes` sends it.

    `parts` are the rows that the change makes, each with its line. By default it is one row, shown as `summary`.
    Its `notes` follow the request's last row.
    """
    if not caller.turn_key:
        return await ask(installation, caller, action, summary, approver, wording)
    alone = _new_approval(installation, caller, action, summary, approver, wording)
    new_rows = tuple(
        Row(
            key=caller.key,
            kind=part.kind,
            action=part.model_dump(mode="json"),
            summary=alone.summary,
            wording=alone.wording,
            line=escape_invisible(line),
            notes=tuple(notes),
        )
        for part, line in parts or [(action, summary)]
    )

    def add(tx: Tx) -> Approval:
        # It stays a draft until the turn ends, so that nobody can say yes before they have seen every row.
        drafts = approvals.drafts(tx, caller.turn_key)
        draft = next((draft for draft in drafts if (draft.bot, draft.approver) == (alone.bot, approver)), None)
        rows = rows_of(draft) if draft else ()
        if all(row.key != caller.key for row in rows):
            rows += new_rows
        if len(rows) > MAX_ROWS:
            raise UserError("approvals.too_many_rows", limit=MAX_ROWS)
        draft = draft or approvals.made_by(tx, caller.key) or _add(tx, installation, replace(alone, state="draft"))
        if draft.state == "draft":
            approvals.update(tx, replace(draft, kind=Batch.kind, action=Batch(rows=rows).model_dump_json()))
        return draft

    return await installation.db.write(add)


async def send_changes(installation: Installation, caller: Caller, turn_key: str) -> None:
    """Send the requests that a turn has gathered: one for each person who must say yes."""

    def send(tx: Tx) -> None:
        for draft in approvals.drafts(tx, turn_key):
            rows = rows_of(draft)
            if len(rows) > 1:
                summary = _summary_of(rows, draft, people.name_of(tx, draft.person), installation.translate)
                approval = replace(draft, state="waiting", summary=summary, wording="")
            else:
                approval = replace(rows[0].within(draft), state="waiting")
            approvals.update(tx, approval)
            _show(tx, installation, caller, approval)

    if await installation.db.read(approvals.drafts, turn_key):
        await installation.db.write(send)


def _summary_of(rows: Sequence[Row], approval: Approval, asker: str, translate: Translator) -> str:
    key = "approvals.changes" if approval.approver == approval.person else "approvals.changes_by"
    heading = translate(key, name=literal(asker), bot=approval.bot, count=len(rows))
    lines = [translate("approvals.row", row=number, line=row.line) for number, row in enumerate(rows, 1)]
    return "\n\n".join([heading, *lines, *dict.fromkeys(note for row in rows for note in row.notes)])


def _new_approval(
    installation: Installation, caller: Caller, action: Action, summary: str, approver: str, wording: str
) -> Approval:
    chat, sender = (caller.chat.id, caller.sender) if caller.chat else (None, "")
    return Approval(
        key=caller.key,
        kind=action.kind,
        action=action.model_dump_json(),
        summary=escape_invisible(summary),
        wording=without_invisible(wording),
        bot=caller.access.bot,
        chat=chat,
        sender=sender,
        person=caller.access.person,
        approver=approver,
        expires_at=installation.now() + action.lifetime,
    )


def _add(tx: Tx, installation: Installation, new: Approval) -> Approval:
    if sum(approval.person == new.person for approval in approvals.waiting(tx, installation.now())) >= MAX_WAITING:
        raise UserError("approvals.too_many", limit=MAX_WAITING)
    return approvals.add(tx, new)


def _show(tx: Tx, installation: Installation, caller: Caller, approval: Approval) -> None:
    if (shown_in := _where_to_ask(tx, installation, caller, approval)) is not None:
        text, now = render(installation, approval), installation.now()
        message = OutboxMessage(key_for(approval), shown_in, "request", text, now, request=approval.id)
        post(tx, installation, message, after_answer=approval.chat is not None and approval.approver == approval.person)


def render(installation: Installation, approval: Approval) -> str:
    """Return the chat message that asks for the approval."""
    key = "approvals.editable_request" if approval.wording else "approvals.request"
    if approval.kind == Batch.kind:
        key = "approvals.request_with_rows"
    until = approval.expires_at.astimezone(installation.settings.timezone)
    how = installation.translate("review.how") if approval.kind == reviews.KIND else ""
    summary = "\n\n".join(filter(None, [approval.summary, how]))
    return installation.translate(key, number=approval.id, summary=summary, until=until)


def key_for(approval: Approval, purpose: str = "") -> str:
    """Return the idempotency key of one of the approval's effects. By default, that is the message that asks."""
    return outbox.key_for("request", approval.key, purpose)


def _where_to_ask(tx: Tx, installation: Installation, caller: Caller, approval: Approval) -> int | None:
    """Return the chat to ask in. If there is none, the approval waits until its approver lists what is waiting."""
    if approval.approver == approval.person and (caller.chat or approval.kind == reviews.KIND):
        return approval.chat  # Outside a chat, a review's rows are shown to whoever started it.
    if direct := private_chats(tx, installation.accounts, approval.approver):
        return direct[0].id
    return approval.chat if caller.in_group else None

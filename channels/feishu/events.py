"""Reads Feishu's events: messages that people write, and buttons that they press."""

import structlog
from pydantic import AliasPath, AwareDatetime, BaseModel, Field, ValidationError

from channels.feishu.buttons import Press
from channels.feishu.content import Mention, faults, read_content
from channels.protocol import Address, Content, Incoming, Quote, Sender

log = structlog.get_logger()


class _Envelope(BaseModel):
    event_type: str = Field(validation_alias=AliasPath("header", "event_type"))
    sender_type: str = Field("", validation_alias=AliasPath("event", "sender", "sender_type"))


class _SenderIds(BaseModel):
    open_id: str = Field(min_length=1)
    union_id: str | None = None


class _Message(BaseModel):
    message_id: str = Field(min_length=1)
    create_time: AwareDatetime  # In milliseconds, which pydantic tells by their size.
    chat_id: str = Field(min_length=1)
    chat_type: str
    message_type: str = Field(min_length=1)
    content: str = ""
    mentions: list[Mention] | None = None
    root_id: str | None = None
    parent_id: str | None = None
    thread_id: str | None = None


class Received(BaseModel):
    sender: _SenderIds = Field(validation_alias=AliasPath("event", "sender", "sender_id"))
    message: _Message = Field(validation_alias=AliasPath("event", "message"))

    @property
    def in_group(self) -> bool:
        return self.message.chat_type != "p2p"

    def incoming(self, bot: str) -> Incoming | None:
        """None for a message in a group that does not mention the open_id `bot`."""
        message, mentions = self.message, self.message.mentions or []
        if self.in_group and not (bot and any(mention.open_id == bot for mention in mentions)):
            return None
        read = read_content(message.message_id, message.message_type, message.content, mentions, bot)
        content = read or Content()
        return Incoming(
            id=message.message_id,
            chat=self._address(),
            sender=Sender(self.sender.open_id, self.sender.union_id or ""),
            sent_at=message.create_time,
            text=content.text,
            unsupported="" if read else message.message_type,
            attachments=content.attachments,
            quote=Quote(message.parent_id) if message.parent_id else None,
        )

    def _address(self) -> Address:
        message = self.message
        if not self.in_group:
            return Address(self.sender.open_id)
        # The way into a thread is to reply to a message in it, so its first message stands for it.
        thread = (message.root_id or message.message_id) if message.thread_id else ""
        return Address(message.chat_id, thread, is_group=True)


def read_event(payload: bytes) -> Received | Press | None:
    try:
        match _Envelope.model_validate_json(payload):
            case _Envelope(event_type="im.message.receive_v1", sender_type="user"):
                return Received.model_validate_json(payload)
            case _Envelope(event_type="card.action.trigger"):
                return Press.model_validate_json(payload)
    except ValidationError as error:
        log.warning("malformed feishu event ignored", faults=faults(error))
    return None

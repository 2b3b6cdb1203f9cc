"""Reads Feishu's events as incoming messages."""

import re

import structlog
from pydantic import AliasPath, AwareDatetime, BaseModel, Field, TypeAdapter, ValidationError

from channels.protocol import Address, Incoming, Sender

log = structlog.get_logger()

_MENTION_KEY = re.compile(r"@_user_\d+")
_UNREAD_NODES = {"img": "[image]", "media": "[video]"}  # So that the model knows that it has not seen everything.


class _Envelope(BaseModel):
    event_type: str = Field(validation_alias=AliasPath("header", "event_type"))


class _Origin(BaseModel):
    sender_type: str = Field(validation_alias=AliasPath("event", "sender", "sender_type"))
    chat_type: str = Field(validation_alias=AliasPath("event", "message", "chat_type"))


class _SenderIds(BaseModel):
    open_id: str = Field(min_length=1)
    union_id: str | None = None


class _Mention(BaseModel):
    key: str
    name: str | None = None


class _Message(BaseModel):
    message_id: str = Field(min_length=1)
    create_time: AwareDatetime  # In milliseconds, which pydantic tells by their size.
    message_type: str = Field(min_length=1)
    content: str = ""
    mentions: list[_Mention] | None = None


class _Received(BaseModel):
    sender: _SenderIds = Field(validation_alias=AliasPath("event", "sender", "sender_id"))
    message: _Message = Field(validation_alias=AliasPath("event", "message"))


class _Text(BaseModel):
    text: str


class _Node(BaseModel):
    tag: str
    text: str | None = None
    href: str | None = None
    language: str | None = None
    user_id: str | None = None
    user_name: str | None = None
    emoji_type: str | None = None

    def markdown(self) -> str:
        match self.tag:
            case "a" if self.href and self.href != self.text:
                return f"[{self.text}]({self.href})" if self.text else self.href
            case "at":
                return f"@{self.user_name}" if self.user_name else self.user_id or ""
            case "code_block":
                code = (self.text or "").rstrip("\n")
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
                return f"{fence}{(self.language or '').lower()}\n{code}\n{fence}"
            case "emotion":
                return f"[{self.emoji_type}]"
            case "hr":
                return "---"
            case _:
                return _UNREAD_NODES.get(self.tag, self.text or "")


class _Post(BaseModel):
    title: str | None = None
    content: list[list[_Node]]
    content_v2: list[list[_Node]] | None = None


_POSTS = TypeAdapter[_Post | dict[str, _Post]](_Post | dict[str, _Post])


def read_event(payload: bytes) -> Incoming | None:
    """The message in an event, if a person wrote it to the bot in a direct chat."""
    try:
        if _Envelope.model_validate_json(payload).event_type != "im.message.receive_v1":
            return None
        origin = _Origin.model_validate_json(payload)
        if origin.sender_type != "user" or origin.chat_type != "p2p":
            return None
        event = _Received.model_validate_json(payload)
    except ValidationError as error:
        log.warning("malformed feishu event ignored", faults=_faults(error))
        return None
    text = _text(event.message)
    return Incoming(
        id=event.message.message_id,
        chat=Address(event.sender.open_id),
        sender=Sender(event.sender.open_id, event.sender.union_id or ""),
        sent_at=event.message.create_time,
        text=text,
        unsupported="" if text else event.message.message_type,
    )


def _text(message: _Message) -> str:
    try:
        if message.message_type == "text":
            text = _Text.model_validate_json(message.content).text
        elif message.message_type == "post":
            text = _post_text(message.content)
        else:
            return ""
    except ValidationError as error:
        log.warning("feishu message is unreadable", message=message.message_id, faults=_faults(error))
        return ""
    names = {mention.key: f"@{mention.name}" for mention in message.mentions or () if mention.name}
    return _MENTION_KEY.sub(lambda key: names.get(key[0], key[0]), text)


def _post_text(content: str) -> str:
    """Empty if the post has nothing but pictures and videos."""
    parsed = _POSTS.validate_json(content)  # A post comes bare, or under the name of its language.
    post = parsed if isinstance(parsed, _Post) else next(iter(parsed.values()), _Post(content=[]))
    lines = post.content_v2 or post.content
    if not post.title and all(node.tag in _UNREAD_NODES for line in lines for node in line):
        return ""
    return "\n".join([post.title or "", *("".join(node.markdown() for node in line) for line in lines)]).strip()


def _faults(error: ValidationError) -> list[str]:
    """Where the event is wrong, without the private words in it."""
    return [f"{'.'.join(map(str, fault['loc']))}: {fault['type']}" for fault in error.errors()[:3]]

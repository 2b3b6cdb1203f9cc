"""Anthropic's Messages protocol. A Replay holds the blocks of a reply with thinking in it, as they came."""

from gateway.models.messages.reply import BlockReply
from gateway.models.messages.request import body_of
from gateway.models.wire import Wire

WIRE = Wire("/messages", body_of, BlockReply)

"""A history made fit for a model that has no tools or cannot see."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from gateway.models.interface import Message, Request, ToolCall, Traits

UNSEEN = "[A picture, which you cannot see.]"


def fitted(request: Request, traits: Traits) -> Request:
    tools = request.tools if traits.tools else ()
    messages: Iterable[Message] = request.messages
    if not traits.images:
        messages = map(_without_images, messages)
    if not traits.tools:
        messages = _without_calls(messages)
    return replace(request, messages=tuple(messages), tools=tools)


def _without_images(message: Message) -> Message:
    if not message.images:
        return message
    return replace(message, text="\n".join([message.text, *(UNSEEN for _ in message.images)]).strip(), images=())


def _without_calls(messages: Iterable[Message]) -> Iterator[Message]:
    """Calls are told on the user's side, since a model copies what it seems to have written itself."""
    calls: dict[str, ToolCall] = {}
    for message in messages:
        if message.role == "tool":
            call = calls[message.call_id]
            told = f"[Your tool {call.name} was called with {call.arguments} and returned:]\n{message.text}"
            yield Message("user", told, images=message.images)
        elif message.calls:
            calls = {call.id: call for call in message.calls}
            if message.text:
                yield Message("assistant", message.text)
        else:
            yield message

"""A request in the form that goes on the wire. The same history always gives the same bytes."""

import re
from base64 import b64encode
from collections.abc import Iterator, Sequence, Set
from enum import StrEnum
from itertools import groupby

from pydantic_core import from_json

from gateway.models.chat_completions.reasoning import unpacked
from gateway.models.interface import Image, Message, Request, ToolCall, ToolSpec


class Demand(StrEnum):
    """A field that some models insist on and others refuse. The 400 of one that insists names it."""

    # DeepSeek and Kimi want it on every assistant message, even one that they did not write.
    REASONING_CONTENT = "reasoning_content"
    # OpenAI's newer models take tools over this protocol only with reasoning turned off.
    REASONING_EFFORT = "reasoning_effort"


def body_of(request: Request, model: str, demands: Set[Demand]) -> dict[str, object]:
    """`model` is "provider/model"."""
    system = [{"role": "system", "content": request.system}] if request.system else []
    body: dict[str, object] = {
        "model": model.partition("/")[2],
        "messages": [*system, *_messages(request.messages, model, demands)],
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    if request.tools:
        body["tools"] = [_tool(tool) for tool in request.tools]
    if Demand.REASONING_EFFORT in demands:
        body["reasoning_effort"] = "none"
    return body


def is_json_object(text: str) -> bool:
    try:
        return isinstance(from_json(text, allow_inf_nan=False), dict)
    except ValueError:
        return False


def _tool(tool: ToolSpec) -> dict[str, object]:
    function = {"name": tool.name, "description": tool.description, "parameters": dict(tool.parameters)}
    return {"type": "function", "function": function}


def _messages(messages: Sequence[Message], model: str, demands: Set[Demand]) -> Iterator[dict[str, object]]:
    for is_result, group in groupby(messages, lambda message: message.role == "tool"):
        run = list(group)
        yield from (_message(message, model, demands) for message in run)
        if is_result and (images := [image for result in run for image in result.images]):
            yield _user("[The pictures that the tools returned.]", images)


def _user(text: str, images: Sequence[Image]) -> dict[str, object]:
    urls = (f"data:{image.media_type};base64,{b64encode(image.data).decode()}" for image in images)
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return {"role": "user", "content": [*parts, *([{"type": "text", "text": text}] if text else [])] if parts else text}


def _message(message: Message, model: str, demands: Set[Demand]) -> dict[str, object]:
    if message.role == "user":
        return _user(message.text, message.images)
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
    reasoning = unpacked(message.replay, model)
    content = f"<think>{reasoning.thought}</think>\n\n{message.text}" if reasoning.thought else message.text
    wire = {"role": "assistant", "content": content or None, **reasoning.fields}
    if Demand.REASONING_CONTENT in demands:
        wire.setdefault("reasoning_content", " ")  # An empty one counts as missing.
    if message.calls:
        wire["tool_calls"] = [_call(call, reasoning.signatures.get(call.id)) for call in message.calls]
    return wire


def _call(call: ToolCall, signature: object) -> dict[str, object]:
    # Providers refuse a history that holds a malformed call, even their own. Its result says what was wrong.
    function = {
        "name": call.name if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", call.name) else "invalid_name",
        "arguments": call.arguments if is_json_object(call.arguments) else "{}",
    }
    wire: dict[str, object] = {"id": call.id, "type": "function", "function": function}
    if signature:
        wire["extra_content"] = signature
    return wire

"""Reads the events of a model's response.

Relays send events that have no name, no data or no blank line after them. Some ignore `stream` or mislabel the body, so
only the bytes are trusted here.
"""

import json
import re
from codecs import BOM_UTF8
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

from gateway.llm.errors import AttemptError, classify
from gateway.llm.interface import ModelFailure

Json = dict[str, Any]

DONE: Json = {"type": "[DONE]"}  # The server says that it has sent everything.
CAUGHT_UP: Json = {"type": "[CAUGHT UP]"}  # All that has arrived so far has been read.

_MAX_BUFFERED_BYTES = 16 << 20
_KEEP_ALIVE = re.compile(r":.*|\[?(ping|keep.?alive|heartbeat)\]?", re.IGNORECASE)


async def read_events(chunks: AsyncIterator[bytes]) -> AsyncGenerator[Json]:
    """Yield each server-sent event, and CAUGHT_UP before each wait for more.

    A reply that came in one piece is yielded as one event, followed by DONE.
    """
    parser = _EventParser()
    async for lines in _lines(chunks):
        for line in lines:
            if (event := parser.add(line)) is not None:
                yield event
        yield CAUGHT_UP
    if parser.whole_body and not parser.is_stream:
        yield _whole_reply(parser.whole_body)
        yield DONE


class _EventParser:
    def __init__(self) -> None:
        self.is_stream = False
        self.whole_body = bytearray()  # What has come so far, if it is not a stream.
        self._name, self._data = "", bytearray()  # Of the event that is being read.

    def add(self, line: bytes) -> Json | None:
        """Add a line, and return the event that it completes, if any."""
        field, _, value = line.partition(b":")
        if field == b"event":
            self._name = value.strip().decode()
        elif field == b"data":
            return self._add_data(value)
        elif not line:
            _reject_unparsed(self._name, self._data)
            self._name, self._data = "", bytearray()
        elif field and not self.is_stream:  # A line without a field is a comment.
            _extend(self.whole_body, line)
        return None

    def _add_data(self, value: bytes) -> Json | None:
        if value.strip() == b"[DONE]":
            _reject_unparsed(self._name, self._data)
            return DONE
        self.is_stream = True
        _extend(self._data, value)
        try:
            event = json.loads(self._data)
        except ValueError:  # It may go on in the next line.
            return None
        self._data.clear()
        return None if event is None else _checked(self._name, event)


async def read_body(chunks: AsyncIterator[bytes]) -> bytearray:
    body = bytearray()
    async for chunk in chunks:
        _extend(body, chunk)
    return body


def parse_body(body: bytearray) -> Any:
    """Return a body's JSON, or else its text."""
    try:
        return json.loads(body)
    except ValueError:
        return body.decode(errors="replace").strip()


async def _lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[list[bytes]]:
    """Yield the lines that each chunk completes."""
    pending = bytearray()
    async for chunk in chunks:
        _extend(pending, chunk)
        if b"\n" in chunk:
            *lines, rest = bytes(pending).split(b"\n")
            pending[:] = rest
            yield [line.removeprefix(BOM_UTF8).strip() for line in lines]
    yield [bytes(pending).strip()]


def _extend(buffer: bytearray, more: bytes) -> None:
    buffer += more
    if len(buffer) > _MAX_BUFFERED_BYTES:
        raise AttemptError(ModelFailure.BAD_REPLY, "the reply does not end", costly=True)


def _checked(name: str, event: object) -> Json:
    if not isinstance(event, dict):
        raise AttemptError(ModelFailure.BAD_REPLY, "the reply has an unknown shape: an event is not an object")
    event = {"type": name, **event} if name else event
    if name == "error" or _is_error(event):
        raise classify(None, event)
    return event


def _is_error(event: Json) -> bool:
    """Return whether an event reports a failure. DONE often follows one, and half a reply would pass for a whole."""
    if event.get("error") or event.get("type") in ("error", "response.error") or event.get("object") == "error":
        return True
    if isinstance(status := event.get("base_resp"), dict):  # MiniMax
        return bool(status.get("status_code"))
    return event.get("code") not in (None, 0, "0", "", 200, "200") and not (event.get("choices") or event.get("type"))


def _reject_unparsed(name: str, data: bytearray) -> None:
    text = data.decode(errors="replace").strip()
    if name == "error" and text:
        raise classify(None, text)
    if text and not (_KEEP_ALIVE.fullmatch(name) or _KEEP_ALIVE.fullmatch(text)):
        raise AttemptError(ModelFailure.BAD_REPLY, "an event is not JSON")


def _whole_reply(body: bytearray) -> Json:
    """Parse a body that is not a stream. It may also be a web page at a wrong URL, or an error sent as a success."""
    match parsed := parse_body(body):
        case {"choices": [_, *_]} | {"type": "message"} | {"object": "response"}:
            return dict(parsed)
        case {"data": {"choices": [_, *_]} as wrapped}:
            return dict(wrapped)
    raise classify(200, parsed)

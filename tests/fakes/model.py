"""A strict, scriptable stand-in for an OpenAI-compatible chat endpoint, on loopback."""

import asyncio
import inspect
import itertools
import json
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web

Json = dict[str, Any]


@dataclass
class Answer:
    """What the model does with one request."""

    text: str = ""  # The error's message, if `status` is not 200.
    calls: list[tuple[str, Json | str]] = field(default_factory=list)
    reasoning: str = ""  # If it comes with calls, later requests to this model must send it back.
    status: int = 200
    delay: float = 0.0
    chunk: int = 8
    cut: bool = False  # Drop the connection half-way through the stream.
    pause: asyncio.Event | None = None  # Wait for this half-way through the stream.
    finish: str | None = None  # Another finish reason, such as "length".
    cached: int = 0
    headers: dict[str, str] = field(default_factory=dict)
    body: object = None  # A whole response body, in a provider's own shape.
    events: list[Json | str] | None = None  # A whole stream, in a provider's own shape. A string is sent as it is.


@dataclass
class Call:
    """One request, as the gateway sent it."""

    body: Json
    at: float
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def messages(self) -> list[Json]:
        return self.body["messages"]

    @property
    def system(self) -> str:
        return "\n".join(text_of(m) for m in self.messages if m["role"] in ("system", "developer"))

    @property
    def user(self) -> str:
        return next((text_of(m) for m in reversed(self.messages) if m["role"] == "user"), "")

    @property
    def after_tool(self) -> bool:
        return self.messages[-1]["role"] == "tool"

    @property
    def tools(self) -> list[str]:
        return [t["function"]["name"] for t in self.body.get("tools") or []]

    @property
    def prompt(self) -> str:
        """The request in the order that a provider's prefix cache reads it."""
        parts = [self.body.get("tools") or [], *self.messages]
        return "".join(json.dumps(p, ensure_ascii=False) for p in parts)


def text_of(message: Json) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def echo(call: Call) -> Answer:
    """Answer every ping-N in the newest user turns with pong-N, so merged bursts count too."""
    pending = itertools.takewhile(lambda m: m["role"] == "user", reversed(call.messages))
    asked = re.findall(r"ping-(\w+)", " ".join(reversed([text_of(m) for m in pending])))
    return Answer(" ".join(f"pong-{n}." for n in asked) or "好的。")


def event(delta: Json, finish: str | None = None) -> Json:
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def broken_pairing(messages: list[Json]) -> str | None:
    """Why a real provider would answer 400 to the order of this history, if it would."""
    waiting: set[str] = set()
    for message in messages:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                return "a tool message answers no preceding tool call"
            waiting.remove(message["tool_call_id"])
            continue
        if waiting:
            return "a tool call has no result"
        waiting = {c["id"] for c in message.get("tool_calls") or []}
        if len(waiting) != len(message.get("tool_calls") or []):
            return "two tool calls have one id"
        if not waiting and not text_of(message).strip():
            return f"a message of the {message['role']} is empty"
    return "a tool call has no result" if waiting else None


def _broken_shape(call: Call) -> str | None:
    if not any(m["role"] == "user" for m in call.messages):
        return "there is no user message"
    if any(m["role"] not in ("user", "assistant", "tool") for m in call.messages[1:]):
        return "only the first message may be a system message"
    if call.body.get("tools") == [] or any(m.get("tool_calls") == [] for m in call.messages):
        return "a list of tools or tool calls is empty"
    made = [c for m in call.messages for c in m.get("tool_calls") or []]
    if not all(re.fullmatch(r"[\w-]{1,64}", n, re.ASCII) for n in call.tools + [c["function"]["name"] for c in made]):
        return "a function's name is invalid"
    if not all(c["id"] and _is_object(c["function"]["arguments"]) for c in made):
        return "a tool call has no id, or arguments that are not a JSON object"
    return None


def _is_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


def _error(status: int, message: str, headers: dict[str, str] | None = None) -> web.Response:
    return web.json_response({"error": {"message": message}}, status=status, headers=headers)


class FakeModel:
    """With a `key`, it answers 401 to any other. `refused` lists the reasons for its own 400s."""

    def __init__(self, script: Callable[[Call], Answer | Awaitable[Answer]] = echo, key: str | None = None) -> None:
        self.script = script
        self.key = key
        self.models = ["one", "two"]
        self.calls: list[Call] = []
        self.refused: list[str] = []
        self.url = ""
        self._ids = itertools.count(1)
        self._reasoning: dict[str, tuple[str, str]] = {}  # A call's id, to the model that made it and its reasoning.

    async def __aenter__(self) -> "FakeModel":
        app = web.Application(client_max_size=64 << 20, middlewares=[self._check_key])
        app.router.add_post("/v1/chat/completions", self._complete)
        app.router.add_get("/v1/models", self._models)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    @web.middleware
    async def _check_key(self, request: web.Request, handler) -> web.StreamResponse:
        given = request.headers.get("Authorization", "")
        if self.key and given != f"Bearer {self.key}":
            return _error(401, f"Incorrect API key provided: {given.removeprefix('Bearer ')}")
        return await handler(request)

    async def _models(self, _: web.Request) -> web.Response:
        return web.json_response({"object": "list", "data": [{"id": m, "object": "model"} for m in self.models]})

    def _broken_reasoning(self, call: Call) -> str | None:
        for message in call.messages:
            for made in message.get("tool_calls") or []:
                model, reasoning = self._reasoning.get(made["id"], ("", ""))
                if reasoning and (model == call.body["model"]) != (message.get("reasoning_content") == reasoning):
                    return "reasoning_content must go back to the model that wrote it, and to no other"
        return None

    async def _complete(self, request: web.Request) -> web.StreamResponse:
        call = Call(await request.json(), time.monotonic(), request.headers)
        self.calls.append(call)
        if why := _broken_shape(call) or broken_pairing(call.messages) or self._broken_reasoning(call):
            self.refused.append(why)
            return _error(400, why)
        answer = self.script(call)
        if inspect.isawaitable(answer):
            answer = await answer
        await asyncio.sleep(answer.delay)
        if answer.body is not None:
            text = answer.body if isinstance(answer.body, str) else json.dumps(answer.body)
            return web.json_response(text=text, status=answer.status, headers=answer.headers)
        if answer.status != 200:
            return _error(answer.status, answer.text or "failed", answer.headers)
        calls = [
            {
                "id": f"call_{next(self._ids)}",
                "type": "function",
                "function": {"name": name, "arguments": args if isinstance(args, str) else json.dumps(args)},
            }
            for name, args in answer.calls
        ]
        self._reasoning |= {c["id"]: (call.body["model"], answer.reasoning) for c in calls}
        head = {"id": f"chatcmpl-{next(self._ids)}", "created": int(time.time()), "model": call.body["model"]}
        sent = len(call.prompt) // 3
        usage = {"prompt_tokens": sent, "completion_tokens": 20, "total_tokens": sent + 20}
        usage["prompt_tokens_details"] = {"cached_tokens": answer.cached}
        finish = answer.finish or ("tool_calls" if calls else "stop")
        if not call.body.get("stream"):
            message = {"role": "assistant", "content": answer.text or None, "tool_calls": calls or None}
            choice = {"index": 0, "message": message, "finish_reason": finish}
            return web.json_response({**head, "object": "chat.completion", "choices": [choice], "usage": usage})

        events = answer.events
        if events is None:
            events = [*map(event, _deltas(answer, calls)), event({}, finish)]
            if call.body.get("stream_options", {}).get("include_usage"):
                events.append({"choices": [], "usage": usage})
            events.append("data: [DONE]\n\n")
        head["object"] = "chat.completion.chunk"
        lines = [e if isinstance(e, str) else f"data: {json.dumps(head | e)}\n\n" for e in events]
        return await _stream(request, answer, lines)


def _deltas(answer: Answer, calls: list[Json]) -> list[Json]:
    def pieces(text: str) -> list[str]:
        return [text[i : i + answer.chunk] for i in range(0, len(text), answer.chunk)]

    deltas: list[Json] = [{"role": "assistant", "content": ""}]
    deltas += [{"reasoning_content": piece, "content": None} for piece in pieces(answer.reasoning)]
    deltas += [{"content": piece} for piece in pieces(answer.text)]
    for index, call in enumerate(calls):
        deltas += [{"tool_calls": [{"index": index, **call, "function": {**call["function"], "arguments": ""}}]}]
        for piece in pieces(call["function"]["arguments"]):
            deltas += [{"tool_calls": [{"index": index, "function": {"arguments": piece}}]}]
    return deltas


async def _stream(request: web.Request, answer: Answer, lines: list[str]) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    half = max(len(lines) // 2, 1) if answer.cut or answer.pause else 0
    with suppress(ConnectionError):  # The gateway under test hung up, or was killed.
        await response.prepare(request)
        if half:
            await response.write("".join(lines[:half]).encode())
        if answer.pause:
            await answer.pause.wait()
        if answer.cut and request.transport:
            request.transport.abort()
        else:
            await response.write_eof("".join(lines[half:]).encode())
    return response

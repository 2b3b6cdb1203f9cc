"""A reply, put together from its chunks. They are read as plain JSON, since this runs once for every token."""

import json
from dataclasses import dataclass
from secrets import token_hex
from typing import Any

from gateway.models.chat_completions.reasoning import Reasoning
from gateway.models.chat_completions.request import is_json_object
from gateway.models.faults import Fault
from gateway.models.interface import Failure, Message, Reply, ToolCall, Usage
from gateway.models.visible import VisibleText, well_formed

_Json = dict[str, Any]

_CUT_OFF = ("length", "model_context_window_exceeded")
_FAILED = {
    "content_filter": Failure.REFUSED,
    "sensitive": Failure.REFUSED,  # GLM
    "network_error": Failure.UNREACHABLE,  # GLM
    "insufficient_system_resource": Failure.UNREACHABLE,  # DeepSeek
    "error": Failure.UNREACHABLE,  # OpenRouter
}


@dataclass
class _Call:
    index: int | None
    id: str = ""
    name: str = ""
    arguments: str = ""
    signature: object = None


class PartialReply:
    def __init__(self) -> None:
        self.visible = VisibleText()
        self._reasoning = {"reasoning_content": "", "reasoning": ""}
        self._details: list[_Json] = []
        self._calls: list[_Call] = []
        self._usage = Usage()
        self._finish = ""

    def add(self, chunk: _Json) -> bool:
        """Return whether the visible text changed."""
        try:
            choice = (chunk.get("choices") or [{}])[0]
            if usage := chunk.get("usage") or choice.get("usage"):  # Kimi's is inside the choice.
                self._usage = _usage(usage)
            self._finish = str(choice.get("finish_reason") or self._finish)
            return self._add_delta(choice.get("delta") or {})
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise Fault(Failure.BAD_REPLY, f"a chunk has an unknown shape: {error}") from error

    def finished(self, model: str) -> Reply:
        if not self._finish:
            raise Fault(Failure.UNREACHABLE, "the stream ended before the reply did")
        if self._finish in _FAILED:
            raise Fault(_FAILED[self._finish], f"finish_reason: {self._finish}")
        cut_off = self._finish in _CUT_OFF
        self.visible.finish(cut_off)
        made = {} if cut_off else _by_unique_id(self._calls)
        if not (self.visible.text or made):
            raise Fault(Failure.BAD_REPLY, f"the reply is empty (finish_reason: {self._finish})")
        calls = tuple(ToolCall(key, call.name, well_formed(call.arguments) or "{}") for key, call in made.items())
        fields: dict[str, object] = {name: text for name, text in self._reasoning.items() if text}
        if self._details:
            fields["reasoning_details"] = self._details
        signatures = {key: call.signature for key, call in made.items() if call.signature}
        replay = Reasoning(fields, signatures, self.visible.thought).packed(model)
        return Reply(Message("assistant", self.visible.text, calls, replay=replay), self._usage, cut_off)

    def _add_delta(self, delta: _Json) -> bool:
        for name in self._reasoning:
            if piece := delta.get(name):
                self._reasoning[name] += piece
        for detail in delta.get("reasoning_details") or ():
            self._add_detail(detail)
        for call in delta.get("tool_calls") or ():
            self._add_call(call)
        piece = delta.get("content") or delta.get("refusal")
        return self.visible.add(piece) if piece else False

    def _add_detail(self, detail: _Json) -> None:
        """OpenRouter streams a block's text in pieces, and its signature last. It wants the whole block back."""
        last = self._details[-1] if self._details else None
        if last is None or "data" in detail or any(last.get(key) != detail.get(key) for key in ("type", "index")):
            self._details.append(detail)
            return
        for key, value in detail.items():
            if value:
                last[key] = (last.get(key) or "") + value if key in ("text", "summary") else value

    def _add_call(self, delta: _Json) -> None:
        function = delta.get("function") or {}
        index, call_id, name = delta.get("index"), str(delta.get("id") or ""), str(function.get("name") or "")
        call = next((call for call in reversed(self._calls) if index in (None, call.index)), None)
        if call is None or (name and _starts_another(call, index, call_id)):
            self._calls.append(call := _Call(index))
        arguments = function.get("arguments") or ""
        call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        call.id, call.name = call.id or call_id, call.name or name
        call.signature = delta.get("extra_content") or call.signature


def _starts_another(call: _Call, index: int | None, call_id: str) -> bool:
    """Some servers give every call the same index, or none, and some repeat the name in each piece."""
    if not call.name:
        return False
    return call_id not in ("", call.id) or (index is None and is_json_object(call.arguments or "{}"))


def _by_unique_id(calls: list[_Call]) -> dict[str, _Call]:
    made: dict[str, _Call] = {}
    for call in calls:
        made[call.id if call.id and call.id not in made else f"call_{token_hex(12)}"] = call
    return made


def _usage(usage: _Json) -> Usage:
    details = usage.get("prompt_tokens_details") or {}
    cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or usage.get("cached_tokens")
    return Usage(int(usage.get("prompt_tokens") or 0), int(cached or 0), int(usage.get("completion_tokens") or 0))

"""A tool is a typed function. Its name, description and schema are read from the function itself."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, create_model

from gateway.caller import ChatCaller
from gateway.errors import REFUSALS, explain
from gateway.models.interface import ToolCall, ToolSpec
from memory.entry import Fact

_JSON_OBJECT = TypeAdapter(dict[str, object])


@dataclass(frozen=True)
class Result:
    text: str  # For the model.
    receipt: str = ""  # For the user, under the answer.
    facts: tuple[Fact, ...] | None = None  # The memory that `text` shows.


Function = Callable[..., Awaitable[Result]]


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    function: Function
    arguments: type[BaseModel]
    offered: Callable[[ChatCaller], bool]
    repeatable: bool  # Running it again under the same `caller.key` has no second effect.
    shows_memory: bool  # Its results, refusals too, are blanked when a new snapshot is frozen.


def tool(
    *, offered: Callable[[ChatCaller], bool], repeatable: bool, shows_memory: bool = False
) -> Callable[[Function], Tool]:
    """The function takes the caller first. Its docstring is what the model is told."""

    def declare(function: Function) -> Tool:
        _, *parameters = inspect.signature(function).parameters.values()
        fields: dict[str, Any] = {
            p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters
        }
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
        arguments = create_model(function.__name__, __config__=config, **fields)
        spec = ToolSpec(function.__name__, " ".join((function.__doc__ or "").split()), _schema(arguments))
        return Tool(spec, function, arguments, offered, repeatable, shows_memory)

    return declare


def _schema(arguments: type[BaseModel]) -> dict[str, object]:
    """Without titles and defaults, which would cost tokens on every request and tell the model nothing."""
    schema = arguments.model_json_schema()
    properties = {
        name: {key: value for key, value in about.items() if key not in ("title", "default")}
        for name, about in schema["properties"].items()
    }
    return {"type": "object", "properties": properties, "required": schema.get("required", [])}


class Toolbox:
    def __init__(self, tools: Sequence[Tool]) -> None:
        self._tools = {each.spec.name: each for each in tools}
        self.specs = tuple(each.spec for each in tools)

    async def run(self, caller: ChatCaller, call: ToolCall, *, maybe_started: bool) -> Result:
        """A mistake in the call is a result too, in words that the model can act on."""
        if not (chosen := self._tools.get(call.name)):
            return Result(f"Error: no such tool here. The tools are: {', '.join(self._tools) or 'none'}.")
        if maybe_started and not chosen.repeatable:
            return Result("Error: the gateway restarted during this call, which may or may not have taken effect.")
        try:
            given = _JSON_OBJECT.validate_json(call.arguments.strip() or "{}")
            arguments = chosen.arguments.model_validate({k: v for k, v in given.items() if v is not None})
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, each['loc'])) or 'arguments'}: {each['msg']}" for each in error.errors())
            return Result(f"Error: nothing was done. {'; '.join(faults)}")
        try:
            result = await chosen.function(caller, **dict(arguments))
        except REFUSALS as refusal:
            result = Result(f"Error: {explain(refusal, caller.words)}")
        return replace(result, facts=result.facts or ()) if chosen.shows_memory else result

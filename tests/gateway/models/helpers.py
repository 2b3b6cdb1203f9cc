import pytest

from gateway.models.interface import Message, ModelError, Request, ToolSpec
from gateway.settings.schema import Settings
from tests.fakes.model import Answer, event

KEY = "sk-made-up-0123456789"
HELLO = Message("user", "你好")
REMEMBER = ToolSpec("remember", "记住一件事", {"type": "object", "properties": {"text": {"type": "string"}}})


def settings_for(url, key=KEY, provider="mine"):
    return Settings(timezone="UTC", providers={provider: {"base_url": url, "api_key": key}})


def in_turn(*answers):
    """A script that gives these answers in order, and the last one from then on."""
    waiting = list(answers)
    return lambda _: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def streamed(*deltas, finish="stop"):
    return Answer(events=[*map(event, deltas), event({}, finish), "data: [DONE]\n\n"])


async def ask(model, *history, on_text=lambda _: None):
    return await model.complete(Request("你是助手。", (HELLO, *history), (REMEMBER,)), on_text)


async def error_of(model):
    with pytest.raises(ModelError) as raised:
        await ask(model)
    return raised.value


def with_results(reply):
    return reply.message, *(Message("tool", "已记住", call_id=call.id) for call in reply.message.calls)

import pytest

from gateway.models.interface import Failure, Message, Replay
from gateway.models.providers import Providers
from tests.fakes.model import Answer
from tests.gateway.models.helpers import HELLO, ask, error_of, in_turn, settings_for, streamed, with_results

SIGNATURE = {"google": {"thought_signature": "c2lnbmVk"}}
CALL = {"id": "x", "type": "function", "function": {"name": "remember", "arguments": "{}"}}
THINKING = streamed(
    {"reasoning_content": "先想", "reasoning": "think"},
    {"reasoning_content": "一想", "reasoning": "ing"},
    {"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "a", "signature": None}]},
    {"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "b"}]},
    {"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "", "signature": "s"}]},
    {"reasoning_details": [{"type": "reasoning.encrypted", "index": 0, "data": data} for data in "12"]},
    {"content": "<think>再想</think>\n\n稍等"},
    {"tool_calls": [{**CALL, "extra_content": SIGNATURE}]},
)


async def test_reasoning_is_never_shown_and_goes_back_to_its_model_after_a_restart(fake, model):
    shown = []
    fake.script = in_turn(THINKING, Answer("记住了"))
    reply = await ask(model, on_text=shown.append)
    assert (shown, reply.message.text) == (["稍等"], "稍等")

    restarted = Providers()
    await ask(await restarted.model(settings_for(fake.url), "mine/one"), *with_results(reply))
    await restarted.close()
    assert fake.calls[1].messages[2] == {
        "role": "assistant",
        "content": "<think>再想</think>\n\n稍等",
        "reasoning_content": "先想一想",
        "reasoning": "thinking",
        "reasoning_details": [
            {"type": "reasoning.text", "index": 0, "text": "ab", "signature": "s"},
            {"type": "reasoning.encrypted", "index": 0, "data": "1"},
            {"type": "reasoning.encrypted", "index": 0, "data": "2"},
        ],
        "tool_calls": [{**CALL, "extra_content": SIGNATURE}],
    }


@pytest.mark.parametrize("name", ["mine/two", "other/one"])
async def test_reasoning_goes_to_no_other_model(fake, providers, model, name):
    fake.script = in_turn(THINKING, Answer("记住了"))
    reply = await ask(model)
    other = await providers.model(settings_for(fake.url, provider=name.split("/")[0]), name)
    await ask(other, *with_results(reply))
    assert fake.calls[1].messages[2] == {"role": "assistant", "content": "稍等", "tool_calls": [CALL]}


async def test_reasoning_in_the_stored_format_is_still_read(fake, model):
    stored = Replay("mine/one", '{"fields": {"reasoning": "想"}, "signatures": {}, "thought": "再想"}')
    await ask(model, Message("assistant", "好", replay=stored), HELLO)
    assert fake.calls[0].messages[2] == {"role": "assistant", "content": "<think>再想</think>\n\n好", "reasoning": "想"}


async def test_each_request_begins_with_the_bytes_of_the_one_before(fake, model):
    fake.script = in_turn(Answer(calls=[("remember", {"text": "花生"})], reasoning="该记下来"), Answer("记住了"))
    history = with_results(await ask(model))
    await ask(model, *history, (await ask(model, *history)).message, HELLO)
    first, second, third = (call.prompt for call in fake.calls)
    assert third.startswith(second) and second.startswith(first)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("remember", '{"text": "花'), ("remember", "[1]"), ("remember", '{"n": NaN}'), ("", "{}"), ("记 住", "{}")],
)
async def test_a_malformed_call_reaches_the_caller_as_written_and_the_provider_mended(fake, model, name, arguments):
    fake.script = in_turn(Answer(calls=[(name, arguments)]), Answer("再试一次"))
    reply = await ask(model)
    assert [(call.name, call.arguments) for call in reply.message.calls] == [(name, arguments)]
    assert (await ask(model, *with_results(reply))).message.text == "再试一次"
    assert fake.calls[1].messages[2]["tool_calls"][0]["function"]["arguments"] == "{}"


async def test_a_model_that_wants_reasoning_on_every_message_can_take_over_a_conversation(fake, model):
    def insist(call):
        if all(m.get("reasoning_content") for m in call.messages if m["role"] == "assistant"):
            return Answer("好")
        return Answer("The `reasoning_content` in the thinking mode must be passed back to the API.", status=400)

    fake.script = insist
    for _ in range(2):
        assert (await ask(model, Message("assistant", "别的模型说的"), HELLO)).message.text == "好"
    assert len(fake.calls) == 3  # It is refused only once.


async def test_a_model_that_takes_tools_only_without_reasoning_is_asked_that_way(fake, model):
    refusal = Answer("To use function tools, use /v1/responses or set reasoning_effort to 'none'.", status=400)
    fake.script = lambda call: Answer("好") if call.body.get("reasoning_effort") == "none" else refusal
    assert (await ask(model)).message.text == "好"


async def test_a_demand_that_does_not_help_is_reported_and_not_kept(fake, model):
    refusal = Answer("Unsupported parameter: reasoning_effort", status=400)
    fake.script = in_turn(refusal, refusal, Answer("好"))
    assert (await error_of(model)).failure is Failure.REFUSED
    await ask(model)
    assert ["reasoning_effort" in call.body for call in fake.calls] == [False, True, False]

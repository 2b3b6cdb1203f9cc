"""What holds over every protocol."""

import asyncio
import json
import time
from dataclasses import replace
from email.utils import formatdate
from itertools import pairwise

import pytest

from gateway.llm.interface import Attempt, Message, ModelError, ModelFailure, ModelRequest, Usage
from gateway.llm.retry import RetryPolicy
from tests.fakes.model import APIS, Answer, text_of
from tests.gateway.llm.helpers import HELLO, PHOTO, REMEMBER, ask, error_of, in_turn, settings_for, with_results

ONE, TWO = '{"text": "花生"}', '{"text": "咖啡"}'
THINKING = Answer("稍等", [("remember", ONE), ("remember", TWO)], reasoning="该记下来")


@pytest.fixture(params=APIS)
def api(request, fake):
    yield request.param
    assert not fake.refused
    assert all(call.api == request.param for call in fake.calls)


def has_reasoning(call):
    return THINKING.reasoning in json.dumps(call.body, ensure_ascii=False)


async def test_a_tool_loop_carries_calls_results_reasoning_and_usage(fake, model):
    shown = []
    fake.script = in_turn(THINKING, Answer("记住了", cached=16))
    first = await ask(model, on_text=shown.append)
    assert [(call.name, call.arguments) for call in first.message.calls] == THINKING.calls
    assert shown == ["稍等"]
    second, seen = await ask(model, *with_results(first)), fake.calls[1]
    assert (seen.system, seen.user, seen.tools, seen.after_tool) == ("你是助手。", "你好", ["remember"], True)
    assert has_reasoning(seen)
    assert (second.message, second.usage) == (Message("assistant", "记住了"), Usage(len(seen.prompt) // 3, 16, 20))


async def test_pictures_go_with_a_users_message_and_with_a_result(fake, model):
    fake.script = in_turn(THINKING, Answer("看到了"))
    photo, other = Message("user", images=(PHOTO,)), replace(PHOTO, media_type="image/jpeg")
    calling, first, second = with_results(await ask(model, photo))
    await ask(model, photo, calling, replace(first, images=(other,)), second)
    assert fake.calls[1].images == [PHOTO.url, other.url]


async def test_reasoning_is_kept_from_another_model(fake, providers, model, api):
    fake.script = in_turn(THINKING, Answer("记住了"))
    other = providers.model(settings_for(fake.url, api=api), "mine/two")
    await ask(other, *with_results(await ask(model)))
    assert not has_reasoning(fake.calls[1])


async def test_a_tool_loop_goes_on_after_a_new_prefix_and_later_reasoning_is_replayed(fake, model, api):
    fake.script = in_turn(THINKING, replace(THINKING, reasoning="再想一想"), Answer("记住了"))
    history = with_results(await ask(model))
    history += with_results(await ask(model, *history, system="新的快照"))
    await ask(model, *history, system="新的快照")
    assert has_reasoning(fake.calls[2]) == (api == "openai")  # Whose models insist on it, whatever came before.
    assert "再想一想" in json.dumps(fake.calls[2].body, ensure_ascii=False)


async def test_a_message_that_the_gateway_changed_goes_back_as_changed(fake, model):
    fake.script = in_turn(Answer("密码是 hunter2", reasoning="想"), Answer("好"))
    await ask(model, replace((await ask(model)).message, text="密码是 ***"), HELLO)
    assert text_of(fake.calls[1].messages[2]) == "密码是 ***"


@pytest.mark.parametrize(
    ("failure", "attempts", "answer"),
    [
        (ModelFailure.BAD_KEY, 1, Answer(status=401)),
        (ModelFailure.TOO_LONG, 1, Answer("prompt is too long: 9 tokens > 8 maximum", status=400)),
        (ModelFailure.REFUSED, 1, Answer("半", finish="content_filter")),
        (ModelFailure.RATE_LIMITED, 1, Answer(status=429, headers={"Retry-After": "3600"})),
        (
            ModelFailure.RATE_LIMITED,
            1,
            Answer(status=429, headers={"Retry-After": formatdate(time.time() + 9e4, usegmt=True)}),
        ),
        (ModelFailure.BAD_REPLY, 1, Answer("我明白了。" * 2200, chunk=1000)),
        (ModelFailure.BAD_REPLY, 1, Answer("好", reasoning="再想想。" * 2750, chunk=1000)),
        (ModelFailure.BAD_REPLY, 1, Answer("我明白了。" * 1000, chunk=5000, finish="length")),
        (ModelFailure.RATE_LIMITED, 3, Answer(status=429, headers={"Retry-After": "soon"})),
        (ModelFailure.UNREACHABLE, 3, Answer("Overloaded", status=529)),
        (ModelFailure.UNREACHABLE, 3, Answer("说到一半就断了" * 4, cut=True)),
        (ModelFailure.UNREACHABLE, 3, Answer(events=[])),
        (ModelFailure.UNREACHABLE, 3, Answer(events=[{"type": "error", "error": {"message": "Overloaded"}}])),
        (ModelFailure.BAD_REPLY, 3, Answer(" \n", reasoning="只想不说")),
        (ModelFailure.BAD_REPLY, 3, Answer(calls=[("remember", ONE[:11])], finish="length")),
        (ModelFailure.BAD_REPLY, 3, Answer(events=["event: x\ndata: {oops\n\n"])),
        (ModelFailure.BAD_REPLY, 3, Answer(events=["event: x\ndata: 7\n\n"])),
    ],
)
async def test_a_failure_is_classed_and_the_next_call_works(fake, model, failure, attempts, answer):
    fake.script = in_turn(*[answer] * attempts, Answer("好"))
    assert ((await error_of(model)).failure, len(fake.calls)) == (failure, attempts)
    assert (await ask(model)).message == Message("assistant", "好")


async def test_long_text_and_repetition_that_ends_are_answers(fake, model):
    for text in ("".join(f"第{n}行。" for n in range(9000)), "对不起。" * 2000):
        fake.script = in_turn(Answer(text, chunk=5000))
        assert (await ask(model)).message.text == text


@pytest.mark.parametrize("headers", [{"Retry-After": "0.1"}, {"Retry-After": "60", "Retry-After-Ms": "100"}])
async def test_the_wait_that_a_provider_asks_for_is_kept(fake, model, headers):
    fake.script = in_turn(Answer(status=429, headers=headers), Answer("好"))
    await ask(model)
    assert fake.calls[1].at - fake.calls[0].at >= 0.09


async def test_the_tokens_of_each_attempt_are_reported_whether_or_not_it_failed(fake, model):
    fake.script = in_turn(*[Answer(" ")] * 4, Answer(status=500), Answer("好"))
    attempts = []
    with pytest.raises(ModelError):
        await ask(model, on_attempt=attempts.append)
    assert sum(attempt.usage.output for attempt in attempts) == 60
    reply = await ask(model, on_attempt=attempts.append)
    assert attempts == [Attempt(reply.usage, "")] * 5
    assert reply.usage != Usage()


async def test_the_body_that_is_shown_is_the_one_that_is_sent(fake, model):
    fake.script = in_turn(Answer(calls=[("remember", {"text": "花生"})], reasoning="想一想"), Answer("好"))
    reply = await model.complete(request := ModelRequest("你是助手。", (HELLO,), (REMEMBER,), "chat"), lambda _: None)
    await model.complete(request := replace(request, messages=(HELLO, *with_results(reply))), lambda _: None)
    assert model.body(request) == fake.calls[1].body


async def test_a_number_that_json_cannot_hold_does_not_spoil_later_requests(fake, model):
    fake.script = in_turn(Answer(calls=[("remember", '{"n": 1e999}')], reasoning="想一想"), Answer("好"))
    assert (await ask(model, *with_results(await ask(model)))).message.text == "好"


async def test_a_request_needs_neither_instructions_nor_tools(model):
    reply = await model.complete(ModelRequest("", (HELLO,)), lambda _: None)
    assert reply.message == Message("assistant", "好的。")


async def test_text_is_shown_as_it_grows_and_before_the_stream_ends(fake, model):
    go_on, shown = asyncio.Event(), []
    fake.script = in_turn(Answer("今天\u2028天气很好。", chunk=2, pause=go_on))
    reply = await ask(model, on_text=lambda text: (shown.append(text), go_on.set()))
    assert len(shown) > 1
    assert set(shown) <= {"今天", "今天\u2028天", "今天\u2028天气很", "今天\u2028天气很好。"}
    assert all(later.startswith(earlier) and later != earlier for earlier, later in pairwise(shown))
    assert shown[-1] == reply.message.text == "今天\u2028天气很好。"


async def test_a_reply_that_hits_the_output_limit_keeps_its_text_and_loses_its_calls(fake, model):
    fake.script = in_turn(Answer("我来记一下", [("remember", ONE), ("remember", TWO[:11])], finish="length"))
    reply = await ask(model)
    assert (reply.message, reply.cut_off) == (Message("assistant", "我来记一下"), True)


async def test_a_cancelled_call_stops_and_leaves_the_model_usable(fake, model):
    started = asyncio.Event()
    fake.script = in_turn(Answer("很长的回答" * 10, pause=asyncio.Event()), Answer("好"))
    turn = asyncio.create_task(ask(model, on_text=lambda _: started.set()))
    await started.wait()
    turn.cancel()
    with pytest.raises(asyncio.CancelledError):
        await turn
    assert (await ask(model)).message.text == "好"


async def test_the_callers_own_error_is_not_blamed_on_the_model(fake, model):
    with pytest.raises(ValueError, match="invalid literal"):
        await ask(model, on_text=int)
    assert len(fake.calls) == 1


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


@pytest.mark.parametrize("policy", [RetryPolicy(first_wait=0.001, local_stall=0.3)])
@pytest.mark.parametrize("stalled", [Answer("半" * 40, pause=asyncio.Event()), Answer("迟", delay=60)])
async def test_a_stalled_answer_is_given_up_and_asked_for_again(fake, model, stalled):
    fake.script = in_turn(stalled, Answer("好"))
    assert (await ask(model)).message.text == "好"


@pytest.mark.parametrize("policy", [RetryPolicy(total=0.1)])
async def test_a_call_as_a_whole_has_a_deadline(fake, model):
    fake.script = in_turn(Answer("半" * 40, pause=asyncio.Event()))
    raised = await error_of(model)
    assert (raised.failure, raised.detail) == (ModelFailure.UNREACHABLE, "no complete reply in 0.1 s")

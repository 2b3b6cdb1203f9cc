import asyncio
import json
from dataclasses import asdict, replace

import pytest

from gateway.llm.interface import ToolCall, Usage
from tests.fakes.model import Answer, event
from tests.gateway.llm.helpers import REMEMBER, ask, in_turn, streamed, with_results


def call(name=None, arguments="", **fields):
    return {"tool_calls": [{**fields, "function": {"name": name, "arguments": arguments}}]}


async def test_a_request_holds_the_instructions_the_history_and_the_tools(fake, model):
    await ask(model)
    assert fake.calls[0].body == {
        "model": "one",
        "messages": [{"role": "system", "content": "你是助手。"}, {"role": "user", "content": "你好"}],
        "stream": True,
        "stream_options": {"include_usage": True},
        "tools": [{"type": "function", "function": asdict(REMEMBER)}],
    }


async def test_an_emoji_that_is_split_between_chunks_arrives_whole(fake, model):
    go_on, shown = asyncio.Event(), []
    fake.script = in_turn(replace(streamed({}, {"content": "好\ud83d"}, {"content": "\ude00"}), pause=go_on))
    assert (await ask(model, on_text=lambda text: (shown.append(text), go_on.set()))).message.text == "好😀"
    assert shown == ["好", "好😀"]


async def test_comments_and_chunks_without_choices_are_passed_over(fake, model):
    events = [": PROCESSING\n\n", {"choices": []}, event({"content": "好"}), event(None, "stop"), event({})]
    fake.script = in_turn(Answer(events=events))
    assert (await ask(model)).message.text == "好"


async def test_a_refusal_in_the_models_own_words_is_its_answer(fake, model):
    fake.script = in_turn(streamed({"content": None, "refusal": "这个我帮不了。"}))
    assert (await ask(model)).message.text == "这个我帮不了。"


@pytest.mark.parametrize("in_choice", [False, True])
@pytest.mark.parametrize(
    "cached",
    [
        {"prompt_tokens_details": {"cached_tokens": 64}},
        {"prompt_tokens_details": None, "prompt_cache_hit_tokens": 64},
        {"cached_tokens": 64},
    ],
)
async def test_usage_is_read_in_each_providers_spelling(fake, model, cached, in_choice):
    usage = {"usage": {"prompt_tokens": 100, "completion_tokens": 7, **cached}}
    last = {"choices": [usage]} if in_choice else {"choices": [], **usage}
    fake.script = in_turn(Answer(events=[event({"content": "好"}, "stop"), last]))
    assert (await ask(model)).usage == Usage(input=100, cached=64, output=7)


async def test_thinking_that_only_the_total_holds_counts_as_output(fake, model):
    usage = {"prompt_tokens": 20, "completion_tokens": 7, "total_tokens": 527}
    fake.script = in_turn(Answer(events=[event({"content": "好"}, "stop"), {"choices": [], "usage": usage}]))
    assert (await ask(model)).usage == Usage(input=20, output=507)


@pytest.mark.parametrize("row", ["| {} | 未填 |  |  |\n", "{}" + ",0" * 400 + "\n"], ids=["table", "csv"])
async def test_a_big_table_whose_rows_differ_only_in_their_number_is_no_repetition(fake, model, row):
    table = "".join(row.format(n) for n in range(40_000 // len(row))).strip()
    fake.script = in_turn(
        Answer(table, calls=[("remember", {"text": table})], chunk=1000), Answer(table, chunk=1000, finish="length")
    )
    whole, cut_off = (await ask(model)).message, (await ask(model)).message
    assert whole.text == cut_off.text == json.loads(whole.calls[0].arguments)["text"] == table


ONE, TWO = '{"text": "花生"}', '{"text": "咖啡"}'
TWO_CALLS = {
    "interleaved": [
        call("a", ONE[:5], index=0, id="x"),
        call("b", TWO[:5], index=1, id="y"),
        call(None, ONE[5:], index=0),
        call("", TWO[5:], index=1, id=""),
    ],
    "no index": [call("a", ONE[:5], id="x"), call(None, ONE[5:]), call("b", TWO, id="y")],
    "no id": [call("a", ONE, index=0), call("b", TWO, index=1)],
    "neither": [call("a", ONE[:5]), call(None, ONE[5:]), call("b", TWO)],
    "one index": [call("a", ONE, index=0, id="x"), call("b", TWO, index=0, id="y")],
    "one id": [call("a", ONE, index=0, id="x"), call("b", TWO, index=1, id="x")],
    "name repeated": [call("a", ONE[:5], index=0, id="x"), call("a", ONE[5:], index=0, id="x"), call("b", TWO, id="y")],
    "objects": [call("a", {"text": "花生"}, index=0, id="x"), call("b", {"text": "咖啡"}, index=1, id="y")],
}


@pytest.mark.parametrize("shape", TWO_CALLS)
async def test_tool_calls_are_put_together_and_can_be_answered(fake, model, shape):
    fake.script = in_turn(streamed(*TWO_CALLS[shape]), Answer("记住了"))
    reply = await ask(model)
    assert [(made.name, made.arguments) for made in reply.message.calls] == [("a", ONE), ("b", TWO)]
    assert (await ask(model, *with_results(reply))).message.text == "记住了"


async def test_a_call_without_arguments_has_an_empty_object(fake, model):
    fake.script = in_turn(streamed(call("recall", index=0, id="x")))
    assert (await ask(model)).message.calls == (ToolCall("x", "recall", "{}"),)


async def test_thinking_that_comes_as_a_part_of_the_content_is_hidden(fake, model):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "秘密"}]}
    fake.script = in_turn(streamed({"content": [thinking]}, {"content": [{"type": "text", "text": "答案"}]}))
    assert (await ask(model)).message.text == "答案"

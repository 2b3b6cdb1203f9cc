"""Any history, stopped, cut or compacted anywhere, is one that a provider accepts."""

import random
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from gateway.agent.compaction import summarised, trimmed, where_to_cut
from gateway.agent.prompt_history import PromptHistory
from gateway.core.providers import Providers
from gateway.llm.interface import Image, Message, ToolSpec
from gateway.settings.schema import Settings
from gateway.store.history import Segment, StoredMessage
from tests.fakes.model import APIS, Answer, FakeModel
from tests.gateway.agent.support import picture

NOW = datetime(2027, 3, 1, tzinfo=UTC)
TOOLS = (ToolSpec("recall", "查记忆", {"type": "object", "properties": {"query": {"type": "string"}}}),)
PICTURES = {"here.png": Image("image/png", picture())}
CALLS = [("recall", {"query": "茶"}), ("recall", {}), ("recall", '["一条"]'), ("no such tool", {})]


@pytest.fixture
async def fake():
    async with FakeModel() as fake:
        yield fake
        assert not fake.refused


@pytest.fixture
async def models(fake):
    settings = Settings(timezone="UTC", providers={f"by-{api}": {"api": api, "base_url": fake.url} for api in APIS})
    providers = Providers()
    yield [providers.model(settings, f"by-{api}/{api}-model") for api in APIS]
    await providers.close()


def followed_by(thread, turn, message, **beside):
    record = replace(StoredMessage.from_model(turn, NOW, message), role=message.role, call_id=message.call_id)
    return thread.followed_by(replace(record, id=thread.last_id + 1, **beside))


async def send(model, thread):
    return (await model.complete(thread.request(TOOLS, UTC, PICTURES), lambda _: None)).message


async def a_history(chance, fake, models):
    """Written by the models themselves, so that its ids and reasoning are those that they will check."""
    thread = PromptHistory(Segment("你是助手。"), ())

    def pictures():
        return tuple(chance.sample(["here.png", "gone.png"], chance.choice([0, 0, 0, 1, 2])))

    for turn in range(1, 5):
        if chance.random() < 0.3:
            thread = followed_by(thread, 0, Message("user", "[Rule 1 fell due.]"))
            thread = followed_by(thread, 0, Message("assistant", "早报"))
        thread = followed_by(thread, turn, Message("user", "问" * chance.randint(1, 200)), images=pictures())
        model = chance.choice(models)
        for calls in [*(chance.choices(CALLS, k=chance.randint(1, 3)) for _ in range(chance.randint(0, 2))), []]:
            answer = Answer(chance.choice(["", "稍等。"]) if calls else "答", calls, chance.choice(["", "想一想"]))
            fake.script = lambda _, answer=answer: answer
            thread = followed_by(thread, turn, message := await send(model, thread))
            for call in message.calls:
                result = Message("tool", "果" * chance.choice([1, 50, 2000]), call_id=call.id)
                thread = followed_by(thread, turn, result, facts=chance.choice([None, ()]), images=pictures())
    return thread


def shortened(chance, thread):
    """Every form that compaction can give the thread as its last turn goes on."""
    turn, size = thread.records[-1].turn, thread.size
    for cut in sorted({where_to_cut(thread, turn, room) for room in range(0, size, 40)}):
        shorter = summarised(thread, cut, chance.choice(["", "- 摘要"])) if cut else thread
        refrozen = replace(shorter.segment, system="新的记忆。", frozen_after=chance.randint(0, thread.last_id))
        yield trimmed(PromptHistory(refrozen, shorter.records), chance.randint(0, size)).with_fewer_pictures()


@pytest.mark.parametrize("seed", range(3))
async def test_a_history_that_is_stopped_or_compacted_anywhere_is_valid_in_each_protocol(fake, models, seed):
    chance = random.Random(seed)
    whole, sent = await a_history(chance, fake, models), 0
    for end in range(1, len(whole.records) + 1):
        thread = PromptHistory(whole.segment, whole.records[:end])
        last, following = thread.records[-1], [record.role for record in whole.records[end : end + 1]]
        if not (last.role == "tool" and following == ["assistant"]):  # Otherwise the turn goes on.
            thread = followed_by(thread, 99, Message("user", "还在吗"))
        for shorter in shortened(chance, thread):
            assert shorter.records[0].role == "user"
            assert shorter.records[-1] == thread.records[-1]
            for model in models:
                assert (await send(model, shorter)).text == "答"
                sent += 1
    assert sent >= len(whole.records) * len(APIS)

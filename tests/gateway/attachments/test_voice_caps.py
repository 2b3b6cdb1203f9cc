from tests.gateway.attachments.support import exchange
from tests.gateway.attachments.test_voice import heard as heard


async def test_speech_is_counted_and_none_is_sent_past_a_cap(world, feishu, heard):
    await exchange(world, feishu.speak("明天开会".encode()))
    assert world.sql("SELECT count(*) FROM model_calls WHERE model = 'speech/org/ears'") == [(1,)]
    world.bot["caps"] = {"daily_tokens": 1}
    await world.apply_settings()
    await exchange(world, feishu.speak("后天也开".encode()))
    assert len(heard) == 1
    assert "1 tokens" in world.shown()[-1]

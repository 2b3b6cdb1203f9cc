import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from tests.gateway.attachments.support import exchange, was_outside

KEY = "made-up-speech-key"


@pytest.fixture
async def heard(world):
    """The file names that a transcription endpoint has been sent. A recording's bytes are what it says."""

    async def transcribe(request):
        form = await request.post()
        names.append(form["file"].filename)
        said = form["file"].file.read().decode()
        if (request.headers["Authorization"], form["model"]) != (f"Bearer {KEY}", "org/ears") or said == "noise":
            return web.json_response({"error": {"message": f"refused for {KEY}"}}, status=400)
        return web.json_response({"text": said})

    names, app = [], web.Application()
    app.router.add_post("/v1/audio/transcriptions", transcribe)
    async with Server(app, host="127.0.0.1") as server:
        world.settings["providers"]["speech"] = {"base_url": f"http://127.0.0.1:{server.port}/v1", "api_key": KEY}
        world.settings["attachments"] = {"transcription_model": "speech/org/ears"}
        await world.start_inside()
        yield names


async def test_a_voice_note_is_the_speakers_own_words_and_is_transcribed_once(world, phone, feishu, heard):
    note = await exchange(world, phone.speak("明天开会".encode()))
    assert not was_outside(world)
    await exchange(world, phone.write("几点？", note))
    assert ["明天开会" in call.user for call in world.model.calls] == [True, True]
    assert heard == ["audio.ogg" if phone is feishu else "audio.silk"]


async def test_a_recording_sent_as_a_file_is_outside_content(world, wechat, heard):
    await exchange(world, wechat.send_file("会议.M4A", "散会".encode()), wechat.write("总结"))
    assert "散会" in world.model.calls[0].user
    assert heard == ["audio.m4a"]
    assert was_outside(world)


async def test_a_refusal_and_silence_are_told_without_a_model_call(world, wechat, heard):
    await exchange(world, wechat.speak(b"noise"))
    await exchange(world, wechat.speak(b" "))
    assert wechat.texts[0] == "语音没能读取：speech/org/ears 转写失败（HTTP 400），请发文字。"
    assert "没有听到" in wechat.texts[1]
    assert not world.model.calls

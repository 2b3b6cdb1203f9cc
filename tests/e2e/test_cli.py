"""The `homing` command, as a new user would try it."""

import asyncio
import signal
import stat
import tomllib
from datetime import UTC, datetime, timedelta

import aiohttp

from gateway.core.caller import owner_caller
from gateway.features.rules import manage
from gateway.features.rules.spec import RuleSpec
from gateway.llm.presets import PRESETS
from tests.fakes.model import Answer
from tests.world import ANN_WX, MODEL_KEY, PATIENCE, until


def settings_of(world):
    return tomllib.loads(world.read("homing.toml"))


async def test_with_no_settings_commands_work_and_a_message_says_how_to_connect_a_model(world):
    world.settings = None
    code, printed = await world.cli("chat", typed="/remember 喜欢喝茶\n你好\n")
    saved, advice = printed.splitlines()
    assert code == 0
    assert "喜欢喝茶" in saved
    assert "homing setup" in advice
    assert "喜欢喝茶" in world.read("memory/bots/assistant/MEMORY.md")
    for name in ("homing.toml", "homing.db", "ui-token"):
        assert stat.S_IMODE((world.data / name).stat().st_mode) == 0o600


async def test_a_first_run_takes_a_key_from_the_environment_without_copying_it(world):
    world.settings = None
    world.env |= {"DEEPSEEK_API_KEY": MODEL_KEY, "LANG": "en_GB.UTF-8"}
    _, printed = await world.cli("--data-dir", str(world.folder / "别处"), "chat", "/model")
    assert "This chat uses deepseek/" in printed
    assert 'api_key = "${DEEPSEEK_API_KEY}"' in world.read("../别处/homing.toml")


async def test_a_mistake_in_the_settings_is_one_line(world):
    world.bot["feishu"]["app_secert"] = world.bot["feishu"].pop("app_secret")
    code, printed = await world.cli("run")
    assert code == 1
    assert (
        printed
        == f"{world.data}/homing.toml: bots.assistant.feishu.app_secert: 没有这个设置项，是想写 app_secret 吗？\n"
    )


async def test_a_second_gateway_is_refused_and_the_first_stops_cleanly(world):
    await world.start()
    code, printed = await world.cli("run")
    assert code == 1
    assert "另一个 Homing 进程" in printed
    assert await world.ask("ping-1") == "pong-1."

    async with aiohttp.ClientSession(world.read("homing.url")) as http:
        assert (await http.get("/healthz")).status == 200
        assert (await http.get("/terminal")).status == 401
        assert (await http.get("/terminal", headers={"Authorization": "Bearer 错"})).status == 401

    assert await world.stop() == 0
    assert "Traceback" not in world.log()
    assert world.wechat.calls[-1].endpoint == "notifystop"


async def test_chat_streams_through_the_running_gateway(world):
    pause = asyncio.Event()
    world.model.script = lambda _: Answer("一二三四五六七八九十" * 3 + "完。", chunk=2, pause=pause)
    await world.start_inside()
    chat = await world.spawn("chat", "数数")
    early = await asyncio.wait_for(chat.stdout.readexactly(3), 30)
    pause.set()
    assert (early + await chat.stdout.read()).decode() == "一二三四五六七八九十" * 3 + "完。\n"
    assert await chat.wait() == 0


async def test_chat_shows_once_what_was_delivered_while_it_was_away(world):
    world.add_bot("管家", "cli_b")
    await world.start_inside()
    await world.cli("chat", "--bot", "管家", "/remind", "in", "1m", "喝水")
    await world.pass_time(minutes=1)
    assert await world.cli("chat", "--bot", "管家") == (0, "（写于 03-01 09:01）\n\n⏰ 喝水\n")
    assert await world.cli("chat", "--bot", "管家") == (0, "")
    assert await world.cli("chat", "--bot", "谁", "你好") == (1, "没有叫“谁”的机器人，可选：assistant, 管家。\n")


async def test_ctrl_c_in_chat_stops_the_answer_and_does_not_print_it_again(world):
    world.model.script = lambda _: Answer("从前有座山" + "，" * 60, pause=asyncio.Event())
    await world.start_inside()
    process = await world.spawn("chat", "讲个故事")
    await asyncio.wait_for(process.stdout.readuntil("座山".encode()), PATIENCE)
    process.send_signal(signal.SIGINT)
    rest = (await asyncio.wait_for(process.communicate(), PATIENCE))[0].decode()
    assert "已中断" in rest
    assert "座山" not in rest


async def test_chat_with_no_gateway_running_first_shows_what_is_overdue(world):
    world.now = datetime.now(UTC) - timedelta(minutes=5)
    await world.start_inside()
    spec = RuleSpec(when="in 1m", text="喝水", to="terminal")
    await manage.create(
        world.gateway.installation,
        owner_caller(world.gateway.installation.settings, None, "cli"),
        spec,
    )
    await world.stop()
    code, printed = await world.cli("chat")
    assert (code, printed.count("⏰ 喝水")) == (0, 1)


async def test_setup_asks_again_after_a_bad_key_and_a_running_gateway_takes_the_model_up(world):
    del world.settings["model"], world.settings["providers"]
    await world.start_inside()
    world.write("homing.toml", "# 我的注释\n" + world.read("homing.toml"))
    other, url = len(PRESETS) + 1, world.model.url
    code, printed = await world.cli("setup", typed=f"{other}\n{url}\nwrong-key-123\n{other}\n{url}/\n{MODEL_KEY}\n２\n")
    assert code == 0
    assert "wrong-key-123" not in printed
    assert settings_of(world)["model"] == "custom/two"
    assert world.read("homing.toml").startswith("# 我的注释\n")
    await until(lambda: world.gateway.installation.settings.model)
    assert await world.ask("ping-1") == "pong-1."


async def test_setup_that_is_left_half_way_changes_nothing(world):
    world.save_settings()
    before = world.read("homing.toml")
    code, printed = await world.cli("setup", typed="ollama\n")
    assert (code, printed.splitlines()[-1]) == (1, "已取消，没有做任何改动。")
    assert world.read("homing.toml") == before


async def test_a_new_wechat_scan_is_used_at_once_and_keeps_the_chats_rules(world):
    """Case W5."""
    await world.start_inside()
    await world.ask("/remind daily 08:00 吃药", ANN_WX)
    world.wechat.expire_session(world.token)
    await until(lambda: world.gateway.health()[f"wechat:assistant:{ANN_WX}"].state == "needs_login")
    assert "微信（assistant）：需要重新登录" in await world.ask("/status")

    login = asyncio.create_task(world.cli("login", "wechat", "--base-url", world.wechat.url, typed="4821\n"))
    world.wechat.scan(code := await world.wechat.qr(30), verify_code="4821")
    world.token = await world.wechat.confirm(code, ANN_WX, 30)
    exit_code, printed = await login
    assert exit_code == 0
    assert "以前的绑定" in printed
    assert world.token not in printed
    assert settings_of(world)["bots"]["assistant"]["wechat"]["token"] == world.token
    assert "吃药" in await world.ask("/rules", ANN_WX)

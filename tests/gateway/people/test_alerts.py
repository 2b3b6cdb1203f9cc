"""The owner hears of a channel that only they can mend."""

from tests.world import ANN_WX, APP, until

QUOTA_SPENT = 99991403


async def test_a_lapsed_login_is_told_once_on_feishu_even_if_the_owner_never_wrote_there(world):
    await world.start_inside()
    world.wechat.expire_session(world.token)
    (notice,) = await until(world.shown)
    assert "微信（assistant）需要重新登录" in notice
    assert "homing login wechat --bot assistant" in notice

    await world.stop()
    await world.start_inside()
    await until(lambda: world.gateway.health()[f"wechat:assistant:{ANN_WX}"].state == "needs_login")
    await world.ask("ping-1")
    await world.gateway.catch_up()
    await world.idle()
    assert world.shown() == [notice, "pong-1."]


async def test_a_spent_quota_is_told_once_on_another_platform_and_not_retried(world):
    """Case F10."""
    world.add_bot("b", "cli_b")
    await world.start_inside()
    await world.ask("ping-1", ANN_WX)
    await world.ask("ping-2", app="cli_b")
    world.feishu.fail_next(APP, 100, code=QUOTA_SPENT)
    await world.ask("/help")
    await until(lambda: len(world.shown(ANN_WX)) == 2)
    await world.ask("/help")
    await world.pass_time(days=1)
    assert ["额度已用完" in text for text in world.shown(ANN_WX)] == [False, True]
    assert len(world.feishu.apps[APP].faults["send"]) > 95
    assert world.shown(app="cli_b") == ["pong-2."]


async def test_a_revoked_account_is_not_told(world):
    await world.start_inside()
    await world.ask("ping-1")
    world.bot["feishu"]["owners"] = ["ou_new"]
    await world.apply_settings()
    world.wechat.expire_session(world.token)
    await until(lambda: world.shown("ou_new"))
    assert world.shown() == ["pong-1."]

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from channels.errors import HoldUntilUserWrites, OutcomeUnknown, Rejected, RetryLater
from channels.protocol import MAX_MENTIONS, Address, File, Mention
from channels.telegram.render import render, split_into_messages
from tests.channels.running import ANN, BO, PNG, running
from tests.channels.telegram.conftest import QUICK
from tests.fakes.feishu.wire import until
from tests.fakes.telegram import Refusal, checked_text, units

GROUP = Address("-100", is_group=True)


def styled(markdown):
    rendered = render(markdown)
    data = rendered.text.encode("utf-16-le")
    spans = [(entity["type"], entity["offset"] * 2, entity["length"] * 2) for entity in rendered.entities]
    return rendered.text, [(kind, data[start : start + size].decode("utf-16-le")) for kind, start, size in spans]


@pytest.mark.parametrize(
    ("markdown", "text", "entities"),
    [
        ("CPU<80% a_b_c <b>x</b> 1.5!", "CPU<80% a_b_c <b>x</b> 1.5!", []),
        ("# 😀标题\n**注意：**后面", "😀标题\n\n注意： 后面", [("bold", "😀标题"), ("bold", "注意：")]),
        ("3. 甲\n   - 乙\n4. `丙`", "3. 甲\n    • 乙\n4. 丙", [("code", "丙")]),
        ("```py\nx = 1\n```", "x = 1", [("pre", "x = 1")]),
        ("|a|b|\n|-|-|\n|1|2|", "|a|b|\n|-|-|\n|1|2|", [("pre", "|a|b|\n|-|-|\n|1|2|")]),
        ("> 甲\n> > 乙", "甲\n\n乙", [("blockquote", "甲\n\n乙")]),
        ("[图](https://a.cn) [他](tg://user?id=1)", "图 他", [("text_link", "图")]),
        ("![](https://a.cn/x)", "https://a.cn/x", [("text_link", "https://a.cn/x")]),
        ("问@someone，或 ann@example.com", "问@someone，或 ann@example.com", [("code", "@someone")]),
        ("[x]: https://a.cn", "[x]: https://a.cn", []),
    ],
)
def test_markdown_becomes_text_with_entities(markdown, text, entities):
    assert styled(markdown) == (text, entities)


@given(
    st.lists(st.sampled_from([*"*_`[]()>#|-\n 字😀", "```", "@name", "(tg://x)", "(http://a.cn)", "1. "])).map("".join)
)
def test_telegram_takes_whatever_is_rendered(markdown):
    for part in split_into_messages(markdown):
        checked_text(vars(render(part)))


def test_a_split_counts_utf16_units_and_keeps_every_link():
    assert all(units(part) <= 3900 for part in split_into_messages("😀" * 5000))
    parts = split_into_messages("\n".join(f"- [{number}](http://a.cn)" for number in range(150)))
    assert [len(render(part).entities) for part in parts] == [80, 70]


async def test_each_refusal_gets_its_reaction(bot, telegram):
    for fault, reaction in [
        (Refusal(403, "Forbidden: bot was blocked by the user"), HoldUntilUserWrites),
        (Refusal(403, "Forbidden: bot was kicked from the group chat"), Rejected),
        (Refusal(400, "Bad Request: chat not found"), Rejected),
        (502, OutcomeUnknown),
        (Refusal(429, "Too Many Requests", retry_after=37), RetryLater),
    ]:
        telegram.fail("send", fault)
        with pytest.raises(reaction) as raised:
            await bot.send("嗨")
    assert raised.value.after == 37
    with pytest.raises(HoldUntilUserWrites):
        await bot.send("嗨", Address("telegram:999"))
    with pytest.raises(Rejected, match="50 MB"):
        await bot.send(file=File("大.bin", bytes((50 << 20) + 1)))


async def test_refused_styles_and_photos_go_in_a_plainer_form(bot, telegram):
    telegram.fail("send", Refusal(400, "Bad Request: entity URL is invalid: Wrong HTTP URL"))
    await bot.send("看[**这里**](http://内网)")
    assert (bot.phone.texts[0].split()[0], telegram.shown[0].request["entities"]) == ("看这里", [])
    assert "http://" in bot.phone.texts[0]
    telegram.fail("send", Refusal(400, "Bad Request: PHOTO_INVALID_DIMENSIONS"))
    await bot.send(file=File("长 图.png", PNG))
    assert (telegram.shown[-1].media.kind, telegram.shown[-1].media.name) == ("file", "长 图.png")


async def test_sends_wait_for_the_limit_of_their_own_chat(telegram):
    async with running(telegram, QUICK, group_sends_per_minute=1) as bot:
        await bot.phone.write("你好")
        await telegram.say(ANN, "你好", group=GROUP.id)
        await bot.send("一", GROUP)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(bot.send("二", GROUP), 0.1)
        await bot.send("三")
    assert [bubble.text for bubble in telegram.shown] == ["一", "三"]


async def test_a_press_is_its_command_and_only_an_approvers_takes_the_buttons_away(bot, telegram):
    await bot.hear(telegram.say(ANN, "记住", group=GROUP.id))
    await bot.send("要记吗？", GROUP, buttons=bot.buttons(7))
    await telegram.press(BO, bubble := telegram.shown[-1], "拒绝")
    await telegram.connected()
    assert bubble.buttons
    for _ in range(2):
        await bot.phone.press(bubble, "同意")
    await telegram.connected()
    presses = [(message.sender.id, message.chat, message.text) for message in bot.host.messages[2:]]
    assert presses == [("telegram:1002", GROUP, "/no 7"), ("telegram:1001", GROUP, "/ok 7")]
    assert not bubble.buttons and not telegram.unanswered_presses
    await bot.send("已记住", GROUP, reply_to=bot.host.messages[-1].id)


async def test_a_direct_chat_shows_typing_then_previews_and_the_answer_is_one_new_message(bot, telegram):
    async with bot.drafting() as draft:
        await until(lambda: telegram.calls["typing"])
        for text in ("**写", "**写到**一半"):
            draft.update(text)
            await until(lambda text=text: render(text).text in telegram.previews)
        telegram.fail("preview", Refusal(400, "Bad Request: not supported"))
        draft.update("写到一大半")
        await until(lambda: telegram.calls["typing"] > 1)
    await bot.send("写完了", draft=draft.saved_state)
    assert bot.phone.texts == ["写完了"]


async def test_a_group_streams_into_one_message_which_a_restart_takes_up(bot, telegram):
    await bot.hear(telegram.say(ANN, "写一篇", group=GROUP.id))
    async with bot.drafting(GROUP) as draft:
        draft.update("开头")
        await until(lambda: telegram.shown)
    async with bot.drafting(GROUP, draft.saved_state) as resumed:
        telegram.fail("edit", Refusal(429, "Too Many Requests", retry_after=1))
        resumed.update("重新开头")
        await until(lambda: telegram.calls["edit"])
        resumed.update("重新开头，中间")
        await until(lambda: telegram.shown[0].text == "重新开头，中间")
    for _ in range(2):
        receipt = await bot.send("全文", GROUP, draft=resumed.saved_state)
    assert [(bubble.id, bubble.text) for bubble in telegram.shown] == [(receipt.message_id, "全文")]
    telegram.shown.clear()  # Someone deletes it.
    await bot.send("全文", GROUP, draft=resumed.saved_state)
    assert [bubble.text for bubble in telegram.shown] == ["全文"]


def test_a_full_message_still_mentions_everyone():
    people = [Mention(f"telegram:{number}", "欧阳" * 16) for number in range(MAX_MENTIONS)]
    rendered = render("长" * 3900).mentioning(people)
    assert len(rendered.entities) == MAX_MENTIONS
    assert len(rendered.text) <= 4096

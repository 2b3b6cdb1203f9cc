from dataclasses import replace

import pytest

from channels.protocol import Address, Buttons, Sender
from tests.channels.feishu.support import ANN, APP, heard, outgoing
from tests.fakes.feishu.rendering import nodes

BUTTONS = Buttons(7, (ANN,), "同意", "拒绝", "这个请求要由别人来确认。")
EDITABLE = replace(BUTTONS, wording="喜欢绿茶")

pytestmark = pytest.mark.usefixtures("listening")


def controls(message):
    return [node["tag"] for node in nodes(message.content) if node["tag"] in ("input", "button")]


@pytest.fixture
def ask(feishu, channel):
    async def ask(buttons=BUTTONS, text="**请求 7**", chat=ANN):
        await channel.send(outgoing(text, chat, buttons=buttons))
        return feishu.phone()[-1]

    return ask


@pytest.mark.parametrize(
    ("buttons", "label", "typed", "command"),
    [
        (BUTTONS, "同意", None, "/ok 7"),
        (BUTTONS, "拒绝", None, "/no 7"),
        (EDITABLE, "同意", None, "/ok 7"),
        (EDITABLE, "同意", " 喜欢红茶\n", "/ok 7 喜欢红茶"),
        (EDITABLE, "拒绝", "喜欢红茶", "/no 7"),
    ],
)
async def test_a_press_is_the_command_and_takes_the_buttons_away(feishu, host, ask, buttons, label, typed, command):
    card = await ask(buttons)
    assert controls(card) == ["input"] * bool(buttons.wording) + ["button"] * 2
    await feishu.click(card.message_id, ANN, label, typed and {"wording": typed})
    assert [(m.text, m.chat, m.sender) for m in host.messages] == [(command, Address(ANN), Sender(ANN, "on_" + ANN))]
    assert card.text.startswith(f"**请求 7**\n**▸ {label}**")
    assert not controls(card)
    assert not feishu.rejections


async def test_anyone_else_is_told_that_it_is_not_theirs_and_the_approver_is_answered_in_the_thread(
    feishu, host, channel, ask
):
    chat = (await heard(feishu, host, "记住", group="oc_team", mention=True, thread="omt_1")).chat
    card = await ask(chat=chat)
    push = await feishu.click(card.message_id, "ou_bo", "同意")
    assert push.data == {"toast": {"type": "warning", "content": BUTTONS.not_yours}}
    assert len(host.messages) == 1

    await feishu.click(card.message_id, ANN, "同意")
    press = host.messages[1]
    assert (press.text, press.chat) == ("/ok 7", chat)
    await channel.send(outgoing("已同意", press.chat, reply_to=press.id))
    assert (feishu.phone()[-1].parent_id, feishu.phone()[-1].thread_id) == (card.message_id, "omt_1")


async def test_a_press_that_was_not_stored_leaves_the_buttons(feishu, host, ask):
    card, host.fail_next = await ask(), 1
    push = await feishu.click(card.message_id, ANN, "同意")
    assert (push.code, push.data, len(controls(card))) == (500, None, 2)


async def test_a_repeated_press_has_the_same_id_and_another_answer_has_not(feishu, host, ask):
    card = await ask()
    unanswered = card.content
    for label in ("同意", "同意", "拒绝"):
        card.show(unanswered)
        await feishu.click(card.message_id, ANN, label)
    assert [message.text for message in host.messages] == ["/ok 7", "/no 7"]


async def test_neither_the_request_nor_an_edit_mentions_anyone(feishu, ask):
    card = await ask(EDITABLE, "<at id=all></at>")
    await feishu.click(card.message_id, ANN, "同意", {"wording": "<at id=ou_bo></at>"})
    assert card.text == "<at id=all></at>\n**▸ 同意**\n<at id=ou_bo></at>"
    assert not card.pinged


async def test_after_a_long_request_the_buttons_have_a_card_of_their_own(feishu, host, ask):
    card = await ask(replace(BUTTONS, wording="长" * 1001), "长" * 8000)
    assert [controls(message) for message in feishu.phone()] == [[], ["button", "button"]]
    await feishu.click(card.message_id, ANN, "同意")
    assert (feishu.phone()[0].text, host.messages[0].text) == ("长" * 8000, "/ok 7")
    assert not feishu.rejections


async def test_a_refused_card_arrives_as_its_text(feishu, ask):
    feishu.fail_next(APP, code=230099)
    message = await ask(text="请回复 /ok 7")
    assert (message.msg_type, message.text) == ("text", "请回复 /ok 7")

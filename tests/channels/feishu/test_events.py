from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from structlog.testing import capture_logs

from channels.feishu.events import read_event
from channels.protocol import Address, Incoming, Sender
from tests.channels.feishu.support import ANN, event

IMAGE = {"tag": "img", "image_key": "img_1"}


def read(payload):
    found = read_event(payload)
    return found and found.incoming("ou_bot")


def words(text):
    return {"tag": "text", "text": text, "style": []}


def test_a_message_without_optional_fields_is_read():
    sent_at = datetime.fromtimestamp(1790000000.123, UTC)
    assert read(event({"text": "你好"})) == Incoming("om_1", Address(ANN), Sender(ANN), sent_at, "你好")


def test_mentions_become_names():
    mentions = [{"key": "@_user_1", "name": "安"}, {"key": "@_user_10", "name": "波"}]
    assert read(event({"text": "@_user_10 问 @_user_1"}, mentions=mentions)).text == "@波 问 @安"


@pytest.mark.parametrize("language", [None, "zh_cn"])
def test_a_post_becomes_markdown(language):
    lines = [
        [words("见"), {"tag": "a", "text": "文档", "href": "https://example.com"}],
        [{"tag": "at", "user_id": "@_user_1", "user_name": "波"}, {"tag": "emotion", "emoji_type": "OK"}],
        [IMAGE],
        [{"tag": "code_block", "language": "PYTHON", "text": "print('```')\n"}],
        [{"tag": "hr"}],
        [{"tag": "from_the_future", "text": "完"}],
    ]
    post = {"title": "周报", "content": lines}
    message = read(event({language: post} if language else post, "post"))
    assert (
        message.text == "周报\n见[文档](https://example.com)\n@波[OK]\n[image]\n````python\nprint('```')\n````\n---\n完"
    )
    assert not message.unsupported


def test_a_posts_newer_content_is_preferred():
    post = {"content": [[words("粗")]], "content_v2": [[{"tag": "md", "text": "**粗**"}]]}
    assert read(event(post, "post")).text == "**粗**"


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("sticker", {"file_key": "file_1"}),
        ("folder", {"file_key": "file_1", "file_name": "照片"}),
        ("location", {"name": "家"}),
        ("image", {}),
        ("post", {}),
        ("text", "not JSON"),
    ],
)
def test_what_cannot_be_read_is_handed_over_under_its_kind(kind, content):
    message = read(event(content, kind))
    assert (message.text, message.unsupported) == ("", kind)


def test_a_malformed_event_is_logged_without_its_words():
    with capture_logs() as logs:
        assert read(event({"text": "private"}, create_time="soon")) is None
    assert "create_time" in str(logs)
    assert "private" not in str(logs)


KEYS = st.sampled_from(["text", "title", "content", "content_v2", "zh_cn", "tag", "href"])
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=3), lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner)
)


@given(JSON, st.sampled_from(["text", "post"]))
def test_any_content_gives_either_text_or_an_unsupported_kind(content, kind):
    message = read(event(content, kind))
    assert bool(message.text) != bool(message.unsupported)

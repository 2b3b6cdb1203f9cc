"""Turns Markdown into the body of a send request: a card that renders it, or plain text. Neither mentions anyone."""

import re

from channels.feishu.api import serialise, to_json
from channels.markdown import blocks, count_tables, map_prose
from channels.protocol import Address, Outgoing

_MAX_CARD_BYTES = 25 * 1024  # Feishu takes 30 KB, but counts after it has expanded the styling.
_MAX_TABLES = 3  # The docs allow four, but Feishu's own plugin saw four refused.
_LONGEST_ID = "x" * 50

_LIVE_IN_PROSE = re.compile(
    r"""
      (?P<harmless> \\[^<!] | <br\ ?/?> )
    | <(?P<autolink> https?://[^\s<>\[\]()!\\]+ )>
    | (?<!!) (?P<image> !(?=\[[^\[\]]+\]\() | (?P<unlabelled> !\[\](?=\() ) )
    | \\? (?P<sign> < | !(?=[\[<]) )
    """,
    re.VERBOSE,
)
_MENTION_TAG = re.compile(r"<(?=\s*/?at\b)", re.IGNORECASE)
_TEXT_TAG = re.compile(r"<(?=\s*/?at\b|/?[bisu]>)", re.IGNORECASE)
_SOFT_BREAK = re.compile(r"(?<!\\)(?<!  )\n(?!\Z)")


def card_request(message: Outgoing) -> dict[str, str]:
    markdown = map_prose(_keep_line_breaks(message.text), _defuse_prose, _defuse_code)
    card = {"schema": "2.0", "body": {"elements": [{"tag": "markdown", "content": markdown}]}}
    return _request(message, "interactive", card)


def text_request(message: Outgoing) -> dict[str, str]:
    # Plain text has tags too, and no way to escape them.
    return _request(message, "text", {"text": _TEXT_TAG.sub("＜", message.text)})


def fits_card(markdown: str) -> bool:
    if len(markdown.encode(errors="replace")) > _MAX_CARD_BYTES or count_tables(markdown) > _MAX_TABLES:
        return False
    return len(serialise(card_request(Outgoing(Address(_LONGEST_ID), markdown, _LONGEST_ID)))) <= _MAX_CARD_BYTES


def _request(message: Outgoing, kind: str, content: object) -> dict[str, str]:
    return {"receive_id": message.chat.id, "msg_type": kind, "content": to_json(content), "uuid": message.key}


def _keep_line_breaks(markdown: str) -> str:
    """A card may run a paragraph's lines together, unless they end in CommonMark's two spaces."""
    markdown = re.sub(r"\r\n?", "\n", markdown)
    if "\n" not in markdown:
        return markdown
    pieces, done = [], 0
    for block in blocks(markdown):
        if block.kind == "paragraph":
            pieces += [markdown[done : block.start], _SOFT_BREAK.sub("  \n", markdown[block.start : block.end])]
            done = block.end
    return "".join([*pieces, markdown[done:]])


def _defuse_prose(prose: str) -> str:
    """Tags become text. Images become links, since one that was not uploaded fails the whole card."""

    def replacement(found: re.Match[str]) -> str:
        if url := found["autolink"]:
            return f"[{url}]({url})"
        if found["image"]:
            return "[🖼]" if found["unlabelled"] else ""
        return found["harmless"] or f"&#{ord(found['sign'])};"

    return _LIVE_IN_PROSE.sub(replacement, prose)


def _defuse_code(code: str) -> str:
    """Entities would show as typed here, and Feishu does not promise that a mention in code is inert."""
    return _MENTION_TAG.sub("＜", code)

"""Turns Markdown into plain text with Telegram's entities, so that nothing has to be escaped."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from channels.markdown import repair_emphasis
from channels.protocol import MAX_MENTIONS, Mention
from channels.split import first_part, split_markdown
from channels.telegram.settings import TelegramSettings

_MAX_UNITS = 3900  # Telegram takes 4096. The rest is room for the gateway's note on a repeat.
_MAX_UNITS_WITH_MENTIONS = 4096
_MAX_ENTITIES = 100 - MAX_MENTIONS  # Telegram ignores those after the hundredth, and a link would lose its address.

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_STYLES = {"strong": "bold", "em": "italic", "s": "strikethrough"}
_WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
_USERNAME = re.compile(r"(?<![A-Za-z0-9_/.])(@[A-Za-z]\w{2,})", re.ASCII)


@dataclass(frozen=True)
class Rendered:
    text: str
    entities: list[dict[str, object]]

    def as_plain_text(self) -> "Rendered":
        """Return the text without styles. The addresses of its links follow it, as far as there is room."""
        text = "\n".join([self.text, *(str(entity["url"]) for entity in self.entities if "url" in entity)])
        return Rendered(text if _units(text) <= _MAX_UNITS else self.text, [])

    def mentioning(self, mentions: Sequence[Mention]) -> "Rendered":
        """Add a line that mentions these people, by their initials if there is no room for their names."""
        text, entities = self.text, list(self.entities)
        has_room = _units(" ".join([text, *(mention.name for mention in mentions)])) <= _MAX_UNITS_WITH_MENTIONS
        for number, mention in enumerate(mentions):
            before, label = text + (" " if number else "\n"), mention.name if has_room else mention.name[:1]
            url = f"tg://user?id={mention.sender.removeprefix(TelegramSettings.id_prefix)}"
            entities.append({"type": "text_link", "offset": _units(before), "length": _units(label), "url": url})
            text = before + label
        return Rendered(text, entities)


def render(markdown: str) -> Rendered:
    writer = _Writer(repair_emphasis(markdown))
    # Telegram refuses an empty text, which is what a lone link definition or an empty code block would give.
    return Rendered(writer.text, writer.entities) if writer.text.strip() else Rendered(markdown, [])


def split_into_messages(markdown: str) -> list[str]:
    return split_markdown(markdown, _fits)


def first_message(markdown: str) -> str:
    return first_part(markdown, _fits, _MAX_UNITS)


def _fits(markdown: str) -> bool:
    if _units(markdown) > _MAX_UNITS:
        return False
    rendered = render(markdown)
    return _units(rendered.text) <= _MAX_UNITS and len(rendered.entities) <= _MAX_ENTITIES


def _units(text: str) -> int:
    """Return the length in UTF-16 code units, in which Telegram counts limits and offsets."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class _Writer:
    def __init__(self, markdown: str) -> None:
        self.text, self._length = "", 0
        self.entities: list[dict[str, object]] = []
        self._lines = re.split(r"\r\n?|\n", markdown)
        self._open: list[str] = []  # The kinds of entity that have begun and not yet ended.
        self._blocks(SyntaxTreeNode(_PARSER.parse(markdown)), "\n\n", "")

    def _blocks(self, parent: SyntaxTreeNode, gap: str, indent: str) -> None:
        for number, node in enumerate(parent.children):
            if number:
                self._write(gap + indent)
            self._block(node, indent)

    def _block(self, node: SyntaxTreeNode, indent: str) -> None:
        match node.type:
            case "heading":
                with self._entity("bold"):
                    self._inline(node)
            case "fence" | "code_block":
                with self._entity("pre", language=next(iter(node.info.split()), "")):
                    self._write(node.content.rstrip("\n"))
            case "table" if node.map:  # Telegram has no tables, but a fixed-width font keeps the columns readable.
                with self._entity("pre"):
                    self._write("\n".join(self._lines[slice(*node.map)]))
            case "blockquote":
                with self._entity("blockquote"):
                    self._blocks(node, "\n\n", indent)
            case "bullet_list" | "ordered_list":
                self._blocks(node, "\n", indent)
            case "list_item":
                self._write(f"{node.info}. " if node.info else "• ")
                self._blocks(node, "\n", indent + "    ")
            case "hr":
                self._write("———")
            case _:
                self._inline(node)

    def _inline(self, parent: SyntaxTreeNode) -> None:
        for node in parent.children:
            match node.type:
                case "text":
                    self._prose(node.content)
                case "softbreak" | "hardbreak":
                    self._write("\n")
                case "code_inline":
                    self._code(node.content)
                case "link" | "image":
                    self._link(node, str(node.attrs.get("href") or node.attrs.get("src", "")))
                case kind if kind in _STYLES:
                    with self._entity(_STYLES[kind]):
                        self._inline(node)
                case _:
                    self._inline(node)

    def _link(self, node: SyntaxTreeNode, url: str) -> None:
        """Write a link. Any address but a web page's is left out, since a `tg:` link can mention a person."""
        if not _WEB_ADDRESS.match(url):
            self._inline(node)
            return
        with self._entity("text_link", url=url):
            start = self._length
            self._inline(node)
            if self._length == start:  # The link has no label.
                self._write(url)

    def _prose(self, text: str) -> None:
        """Write text, with each @name as code so that it notifies nobody."""
        for number, piece in enumerate(_USERNAME.split(text)):
            if number % 2:  # The split puts the names between the other pieces.
                self._code(piece)
            else:
                self._write(piece)

    def _code(self, text: str) -> None:
        if "text_link" in self._open:  # Code cannot be a part of a link.
            self._write(text)
            return
        with self._entity("code"):
            self._write(text)

    @contextmanager
    def _entity(self, kind: str, **details: str) -> Iterator[None]:
        start, position, is_nested = self._length, len(self.entities), kind in self._open
        self._open.append(kind)
        yield
        self._open.pop()
        if self._length > start and not is_nested:
            given = {key: value for key, value in details.items() if value}
            self.entities.insert(position, {"type": kind, "offset": start, "length": self._length - start, **given})

    def _write(self, text: str) -> None:
        self.text += text
        self._length += _units(text)

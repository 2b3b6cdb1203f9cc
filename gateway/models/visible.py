"""The part of a model's text that people may see."""

import re

_OPEN, _CLOSE = "<think>", "</think>"
_TAG = re.compile(f"({_OPEN}|{_CLOSE})")


def well_formed(text: str) -> str:
    """Join the halves of an emoji that came in two chunks, and drop a lone half, which UTF-8 cannot store."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")


class VisibleText:
    """Parts streamed text from the thinking that some models put in `<think>` tags, wherever the chunks break."""

    def __init__(self) -> None:
        self._shown = ""
        self._thoughts: list[str] = []
        self._opened_at: int | None = None  # While inside tags: where in `_thoughts` they began.
        self._held = ""  # What may be the start of a tag.

    @property
    def text(self) -> str:
        return well_formed(self._shown).strip()

    @property
    def thought(self) -> str:
        return "".join(self._thoughts)

    def add(self, piece: str) -> bool:
        """Return whether the visible text changed."""
        before = self._shown
        if self._held or "<" in piece:
            piece, self._held = _split_off_partial_tag(self._held + piece)
            for part in _TAG.split(piece):
                self._take(part)
        else:
            self._take(piece)
        return self._shown != before

    def finish(self, cut_off: bool) -> None:
        if cut_off:
            return
        self._take(self._held)
        if self._opened_at is not None and self.text:  # Never closed, in the middle of an answer: it was only named.
            self._shown += _OPEN + "".join(self._thoughts[self._opened_at :])
            del self._thoughts[self._opened_at :]

    def _take(self, part: str) -> None:
        if self._opened_at is not None:
            if part == _CLOSE:
                self._opened_at = None
            else:
                self._thoughts.append(part)
        elif part == _OPEN and not self._in_code():
            self._opened_at = len(self._thoughts)
        elif part == _CLOSE and not (self._in_code() or self._thoughts or self._shown.endswith(" ")):
            # Some chat templates end the prompt with the opening tag, so all that came before was thinking.
            self._thoughts, self._shown = [self._shown], ""
        else:
            self._shown += part

    def _in_code(self) -> bool:
        return self._shown.count("`") % 2 == 1


def _split_off_partial_tag(text: str) -> tuple[str, str]:
    head, bracket, rest = text.rpartition("<")
    tail = bracket + rest
    if bracket and tail not in (_OPEN, _CLOSE) and (_OPEN.startswith(tail) or _CLOSE.startswith(tail)):
        return head, tail
    return text, ""

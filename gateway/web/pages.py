"""A response as text for a model."""

import re

from gateway.web.client import Response
from gateway.web.errors import WebError

MOST_CHARACTERS = 12_000

_TEXT = re.compile(r"text/.*|application/(.*[+-])?(json|ndjson|xml|javascript|yaml)")


def text_of(response: Response) -> str:
    """The main text of a page, or else all of a text file. Blocks."""
    from w3lib.encoding import html_to_unicode

    kind = response.content_type.partition(";")[0].strip().lower() or "text/html"
    if not _TEXT.fullmatch(kind):
        raise WebError("web.not_text", kind=kind[:60])
    # trafilatura would guess the encoding. This reads the one that is declared, as a browser does.
    _, text = html_to_unicode(response.content_type, response.body)
    if "html" in kind:
        text = _main_text(text, str(response.url.with_user(None)))
    if not (text := text.strip()):
        raise WebError("web.no_text")
    if len(text) > MOST_CHARACTERS:
        return f"{text[:MOST_CHARACTERS]}\n[Cut: the first {MOST_CHARACTERS} of {len(text)} characters.]"
    return text


def _main_text(html: str, url: str) -> str:
    import trafilatura

    if (tree := trafilatura.load_html(html)) is None:
        return ""
    title = " ".join(tree.findtext(".//title", "").split())
    text = trafilatura.extract(tree, url, include_links=True, include_comments=False)
    return f"{title}\n\n{text}" if text else ""

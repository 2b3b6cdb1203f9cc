"""What a browser would send from a form on a page."""

import asyncio
import html as entities
import re
from html.parser import HTMLParser

from tests.world import PATIENCE


def fields(html, action):
    """Of the first form that posts there, as it stands. Each value is a list."""
    form = re.search(rf'<form[^>]* action="{re.escape(action)}".*?</form>', html, re.DOTALL)[0]
    areas = re.findall(r'<textarea name="(\w+)"[^>]*>\n(.*?)</textarea>', form, re.DOTALL)
    found = {name: [entities.unescape(text)] for name, text in areas}

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            named = dict(attributes)
            unticked = named.get("type") in ("checkbox", "radio") and "checked" not in named
            if tag == "input" and not unticked and "disabled" not in named:
                found.setdefault(named["name"], []).append(named.get("value", ""))

    Reader().feed(form)
    return found


def insisting(html):
    """The field of the button that saves over what has changed meanwhile."""
    return dict(re.findall(r'<button[^>]* name="(\w+)" value="(.*?)"', html))


async def answer_of(console, html):
    """What takes the place of work that is under way."""
    async with asyncio.timeout(PATIENCE):
        while polled := re.search('data-poll="(/work/.*?)"', html):
            await asyncio.sleep(0.02)
            html = await console.page(polled[1])
    return html

"""Asking the owner for one action."""

import re

from gateway.access import OWNER
from gateway.caller import ChatCaller
from gateway.errors import Refused
from gateway.tools.tool import NeedsApproval

LONGEST_SHOWN = 6000


def need_yes(caller: ChatCaller, key: str, **exact: str) -> None:
    """Returns only once the owner has agreed. Each of `exact` fills its field of the line `key` as a code block."""
    if caller.approved:
        return
    if sum(map(len, exact.values())) > LONGEST_SHOWN:
        raise Refused("hands.too_long_to_show", limit=LONGEST_SHOWN)
    raise NeedsApproval(caller.words(key, **{name: verbatim(text) for name, text in exact.items()}), OWNER)


def verbatim(text: str) -> str:
    """A code block that the text cannot close. Characters that hide or reorder others are spelt out."""
    shown = "".join(each if each.isprintable() or each in "\n\t\u3000" else ascii(each)[1:-1] for each in text)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", shown)), default=0))
    return f"{fence}\n{shown}\n{fence}"

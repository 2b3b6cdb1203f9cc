"""Asking the owner for one action."""

from gateway.access import OWNER
from gateway.caller import ChatCaller
from gateway.errors import NeedsApproval, Refused
from gateway.markup import verbatim

LONGEST_SHOWN = 6000


def need_yes(caller: ChatCaller, key: str, **exact: str) -> None:
    """Returns only once the owner has agreed. Each of `exact` fills its field of the line `key` as a code block."""
    if caller.approved:
        return
    if sum(map(len, exact.values())) > LONGEST_SHOWN:
        raise Refused("hands.too_long_to_show", limit=LONGEST_SHOWN)
    raise NeedsApproval(caller.words(key, **{name: verbatim(text) for name, text in exact.items()}), OWNER)

"""Makes one prompt of a turn's messages."""

from gateway.agent.prompt import Prompt
from gateway.caller import ChatCaller
from gateway.store.turns import Turn


async def compose(caller: ChatCaller, turn: Turn) -> Prompt:
    """A resumed turn calls this again."""
    return Prompt(turn.text)

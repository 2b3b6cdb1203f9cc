"""Decides when a prompt history must get shorter, and where to cut it. All sizes are in tokens."""

import asyncio
from dataclasses import replace

from gateway.agent.prompt_history import PromptHistory
from gateway.core.caller import Caller
from gateway.core.installation import Installation
from gateway.core.usage import prices
from gateway.settings.sections import USUAL_CONTEXT

MAX_RESULT_TOKENS = 20_000  # A full memory topic fits.
_MIN_RESULT_TOKENS = 100
# While untrusted content is in the request, more changes need approval, so it is dropped after this many turns.
MAX_UNTRUSTED_TURNS = 20


async def limit_for(installation: Installation, caller: Caller, model: str, size: int) -> int:
    """Return a request's size limit: the bot's own, or less if the model's window must also fit the answer."""
    ceiling, window = caller.bot.context, await installation.models.context_window(installation.settings, model)
    # Every hosted model takes the default size, so the library of models is loaded only for a larger request.
    if window is None and min(size, ceiling) > USUAL_CONTEXT:
        listing = await asyncio.to_thread(prices.look_up, installation.settings, model)
        window = listing.model.context_window if listing else None
    return min(ceiling, window * 3 // 4) if window else ceiling


def room_for_history(limit: int, prefix_size: int) -> int:
    """Return the room left for messages. It has a floor, so that a large prefix cannot make every turn compact."""
    return max(limit - prefix_size, limit // 4)


def where_to_cut(history: PromptHistory, turn: int, room: int) -> int:
    """Return how many of the oldest records to replace with a summary, which is usually none.

    A cut is just before a user's message, so that calls stay with their results, and never within this turn.
    """
    records = history.records
    starts = [index for index, record in enumerate(records) if record.role == "user"]
    own = next(index for index in starts if records[index].turn == turn)
    if history.size > room:
        cut, tail_size = own, 0
        for index in reversed(range(len(records))):
            tail_size += history.size_of(records[index])
            if index < own and records[index].role == "user" and tail_size <= room // 4:
                cut = index
        return cut
    untrusted = [index for index, record in enumerate(records) if record.untrusted]
    later = [index for index in starts if untrusted and index > untrusted[-1]]
    return later[0] if len(later) > MAX_UNTRUSTED_TURNS else 0


def summarised(history: PromptHistory, cut: int, summary: str) -> PromptHistory:
    segment = replace(history.segment, history_after=history.records[cut - 1].id, summary=summary)
    return PromptHistory(segment, history.records[cut:])


def trimmed(history: PromptHistory, room: int) -> PromptHistory:
    """Trim the tool results if the history is still too long, as when one turn overflows the limit by itself."""
    size, length, shorter = history.size, MAX_RESULT_TOKENS, history
    if size <= room:
        return history
    while shorter.size > room * 3 // 4 and length > _MIN_RESULT_TOKENS:
        length = length * 3 // 4
        shorter = history.with_segment(trimmed_until=history.last_id, trimmed_to=length)
    return shorter if shorter.size < size else history

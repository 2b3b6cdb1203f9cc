"""Previews what a conversation would send to its model next, without changing anything."""

import asyncio
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace

from channels.protocol import Address
from gateway import tools
from gateway.agent import compaction, surroundings
from gateway.agent.context import read_pictures
from gateway.agent.instructions import Setup, read_setup
from gateway.agent.prompt_history import PromptHistory
from gateway.agent.recall import recall_for
from gateway.base.errors import UserError
from gateway.base.identity import OWNER
from gateway.core.access import access_for
from gateway.core.caller import ChatCaller
from gateway.core.inference import tokens as sizes
from gateway.core.inference.calls import model_of, traits_of
from gateway.core.installation import Installation
from gateway.core.turn_input import TurnInput
from gateway.llm.interface import Message, ModelRequest
from gateway.llm.normalize import normalize
from gateway.settings.accounts import local_account
from gateway.store import chats
from gateway.store import history as store
from gateway.store.chats import Chat, Conversation
from gateway.store.database import Tx
from gateway.store.history import Segment

_TURN = -1  # No stored turn has this id.


@dataclass(frozen=True)
class PromptSection:
    name: str  # "tools", "instructions", "memory", "summary", or a message's role.
    text: str
    tokens: int  # Estimated.


@dataclass(frozen=True)
class PromptPreview:
    bot: str
    model: str
    request: ModelRequest  # Before it is fitted to the model.
    parts: tuple[PromptSection, ...]
    limit: int
    compacts: bool  # Compaction is due, and would shorten this request first.

    @property
    def tokens(self) -> int:
        return sum(part.tokens for part in self.parts)


async def preview(installation: Installation, caller: ChatCaller, text: str = "") -> PromptPreview:
    """Return the request that a message with this text would make."""
    model, traits = model_of(installation, caller), traits_of(installation, caller)
    offered = (await tools.offered_to(installation, caller)).specs if traits.tools else None
    where = await installation.db.read(surroundings.describe, installation, caller)
    setup, memory = await asyncio.to_thread(read_setup, installation, caller, model, offered, where)
    stored = await installation.db.read(_next_history, caller.conversation.id)
    history = PromptHistory(Segment(), ()) if caller.is_scheduled else stored  # Each run of a rule starts afresh.
    history = history.with_fewer_pictures().refreshed(setup, memory, _TURN)
    prompt = TurnInput.typed(text)
    record = history.opening(_TURN, installation.now(), prompt, setup, memory, caller.bot.time_gap_hours)
    record = history.with_recalled(record, await recall_for(installation, caller, prompt, setup, memory))
    history = history.followed_by(replace(record, id=history.last_id + 1))
    pictures = await asyncio.to_thread(read_pictures, installation.paths.root, history.pictures())
    request = history.request(setup.tools, installation.settings.timezone, pictures)
    prefix = history.prefix_size(setup.tools)
    limit = await compaction.limit_for(installation, caller, model, prefix + history.size)
    cut = compaction.where_to_cut(history, _TURN, compaction.room_for_history(limit, prefix))
    parts = tuple(_sections(normalize(request, traits), setup, has_summary=bool(history.segment.summary)))
    return PromptPreview(caller.access.bot, model, request, parts, limit, bool(cut))


async def fullness(installation: Installation, caller: ChatCaller) -> tuple[int, int]:
    """Return the conversation's size as it is stored, and the size at which it is compacted."""
    history = await installation.db.read(_next_history, caller.conversation.id)
    size = history.prefix_size((await tools.offered_to(installation, caller)).specs) + history.size
    return size, await compaction.limit_for(installation, caller, model_of(installation, caller), size)


async def caller_in(installation: Installation, conversation: int) -> ChatCaller:
    """Return whoever last spoke in that conversation, with the rights that they have now."""

    def find(tx: Tx) -> tuple[Chat, Conversation, str]:
        for found in store.conversations(tx):
            if found.id == conversation and found.bot in installation.settings.bots:
                chat = chats.get(tx, found.chat)
                return chat, chats.conversation(tx, chat.id, found.bot, found.rule), found.person
        raise UserError("agent.no_conversation", number=conversation)

    return _caller(installation, *await installation.db.read(find))


async def owner_at(installation: Installation, bot: str) -> ChatCaller:
    """Return the owner in their latest private chat with that bot, or in a new one."""
    for found in await installation.db.read(store.conversations):
        if (found.bot, found.person, found.rule, found.is_group) == (bot, OWNER, 0, False):
            return await caller_in(installation, found.id)
    chat = Chat(0, local_account(bot), Address(""), bot, incognito=False)
    return _caller(installation, chat, Conversation(0, bot, 0, None), OWNER)


def _caller(installation: Installation, chat: Chat, conversation: Conversation, person: str) -> ChatCaller:
    return ChatCaller(
        bot=installation.settings.bots[conversation.bot],
        access=access_for(installation.settings, conversation.bot, person, chat),
        key="",
        rule=conversation.rule,
        via="rule" if conversation.rule else "chat",
        chat=replace(chat, incognito=False),
        conversation=conversation,
    )


def _next_history(tx: Tx, conversation: int) -> PromptHistory:
    """Return the stored history, followed by the context notes that its next turn will add."""
    history = PromptHistory(*store.current(tx, conversation))
    for record in store.waiting_context_notes(tx, conversation):
        history = history.followed_by(replace(record, id=history.last_id + 1))
    return history


def _sections(request: ModelRequest, setup: Setup, *, has_summary: bool) -> Iterator[PromptSection]:
    if request.tools:
        text = "\n".join(json.dumps(asdict(tool), ensure_ascii=False) for tool in request.tools)
        yield PromptSection("tools", text, sum(map(sizes.of_tool, request.tools)))
    yield PromptSection("instructions", setup.instructions, sizes.of_text(setup.instructions))
    if snapshot := request.system.removeprefix(setup.instructions).lstrip():
        yield PromptSection("memory", snapshot, sizes.of_text(snapshot))
    for index, message in enumerate(request.messages):
        name = "summary" if has_summary and index == 0 else message.role
        yield PromptSection(name, _render(message), sizes.of_message(message))


def _render(message: Message) -> str:
    calls = (f"{call.name}({call.arguments})" for call in message.calls)
    images = (f"<{image.media_type}, {len(image.data):,} bytes>" for image in message.images)
    return "\n".join(filter(None, (message.text, *calls, *images)))

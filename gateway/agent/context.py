"""Keeps the prompt history of a running turn up to date, within its size limit, and stored."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import structlog

from gateway.agent import compaction, surroundings
from gateway.agent.instructions import Setup, read_setup
from gateway.agent.prompt_history import PromptHistory, forgotten
from gateway.agent.recall import Recalled, recall_for
from gateway.agent.summary import postponed, summarise, without_note
from gateway.core.caller import ChatCaller
from gateway.core.inference.calls import ModelChain, traits_of
from gateway.core.installation import Installation
from gateway.core.turn_input import TurnInput
from gateway.features.group_chats import membership
from gateway.llm.interface import Image, ModelError, ModelFailure, ModelRequest, ToolSpec, Traits
from gateway.store import history as store
from gateway.store.database import Tx
from gateway.store.history import StoredMessage
from gateway.store.message_parts import Origin, Part
from memory.view import View

_PROBE = Part(Origin.GATEWAY, "[A check of the connection. Answer only: OK]")
_WAITED = "[This message waited: it is now {now:%Y-%m-%d %a %H:%M}. Times in it count from when it was sent.]"
_MEDIA_TYPES = {".png": "image/png", ".gif": "image/gif", ".webp": "image/webp"}

log = structlog.get_logger()


class Context:
    history: PromptHistory
    _setup: Setup
    _surroundings: str

    def __init__(
        self, installation: Installation, caller: ChatCaller, turn: int, tools: tuple[ToolSpec, ...], models: ModelChain
    ) -> None:
        self._installation = installation
        self._caller, self._turn, self._tools, self._models = caller, turn, tools, models
        self._db, self._conversation = installation.db, caller.conversation.id
        self._with_tools = True
        self._pictures: dict[str, Image] = {}
        # Set if older turns had to leave with no summary. The stored history still starts here, for the next turn.
        self._unsummarised_after: int | None = None
        self.notices: set[str] = set()  # The catalogue lines that tell the user what compaction left out.

    @property
    def own(self) -> list[StoredMessage]:
        """The messages of this turn."""
        return self.history.of_turn(self._turn)

    async def open(self, prompt: TurnInput) -> None:
        """Load the history, bring its prefix up to date, and add the user's words unless they are there already."""
        self._with_tools = traits_of(self._installation, self._caller).tools
        if self._caller.chat.address.is_group:
            chat, is_report = self._caller.chat, self._caller.is_scheduled  # A digest says who is missing.
            await membership.refresh(self._installation, chat.account, chat.address.id, now=is_report)
        self._surroundings = await self._db.read(surroundings.describe, self._installation, self._caller)
        memory = await self._read_files()
        recalled = await recall_for(self._installation, self._caller, prompt, self._setup, memory)
        self.history = await self._db.write(self._open, memory, prompt, recalled)

    async def add(self, record: StoredMessage) -> None:
        self.history = self.history.followed_by(await self._db.write(store.append, self._conversation, record))

    async def request(self, traits: Traits) -> ModelRequest:
        if self._setup.read == "live" or traits.tools != self._with_tools:
            self._with_tools = traits.tools
            memory = await self._read_files()
            await self._switch_to(self.history.refreshed(self._setup, memory, self._turn))
        if unread := set(self.history.pictures()) - self._pictures.keys():
            self._pictures |= await asyncio.to_thread(read_pictures, self._installation.paths.root, unread)
        return self._request_of(self.history)

    async def compact(self, *, too_long: bool = False) -> bool:
        """Shorten the history if it is over the limit, or halve it if the model said so. Return whether it changed."""
        history = self.history
        prefix, size = history.prefix_size(self._setup.tools), history.size
        limit = await compaction.limit_for(self._installation, self._caller, self._models.answering, prefix + size)
        room = size // 2 if too_long else compaction.room_for_history(limit, prefix)
        if cut := compaction.where_to_cut(history, self._turn, room):
            memory = await self._read_files()
            summary = await self._summary(cut, memory, limit)
            history = compaction.summarised(history, cut, summary).frozen(self._setup, memory, self._turn)
        return await self._switch_to(compaction.trimmed(history, room))

    async def drop_refused_history(self) -> bool:
        """Drop the earlier turns if they are why the provider refused the request. Return whether they were dropped.

        A provider's filter may start to refuse a reply or picture that it once accepted, and so every later request.
        """
        history, first = self.history, self.own[0]
        earlier = tuple(record for record in history.records if record.id < first.id)
        if not (earlier or history.segment.summary):
            return False
        afresh = replace(history.segment, history_after=first.id - 1, summary="")
        probe = StoredMessage(self._turn, first.at, "user", (_PROBE,), id=first.id)
        if await self._failure_of(PromptHistory(history.segment, (*earlier, probe))) is not ModelFailure.REFUSED:
            return False
        if await self._failure_of(PromptHistory(afresh, (probe,))):
            return False  # Even an empty history fails, so the earlier turns are not the cause.
        memory, self._unsummarised_after = await self._read_files(), None
        return await self._switch_to(PromptHistory(afresh, tuple(self.own)).frozen(self._setup, memory, self._turn))

    async def _summary(self, cut: int, memory: View, limit: int) -> str:
        """Summarise the first `cut` records. If no model can, they are left out of this turn only."""
        if self._unsummarised_after is None:
            gone, zone = await self._forgotten(memory), self._installation.settings.timezone
            if summary := await summarise(self._models, self.history, cut, gone, limit, zone):
                if summary.has_gap:
                    self.notices.add("agent.summary_refused")
                return summary.text
            self._unsummarised_after = self.history.segment.history_after
            self.notices.add("agent.summary_postponed")
        return postponed(self.history.segment.summary)

    async def _failure_of(self, history: PromptHistory) -> ModelFailure | None:
        try:
            await self._models.complete(self._request_of(history))
        except ModelError as error:
            return error.failure
        return None

    def _request_of(self, history: PromptHistory) -> ModelRequest:
        return history.request(self._setup.tools, self._installation.settings.timezone, self._pictures)

    def _open(self, tx: Tx, memory: View, prompt: TurnInput, recalled: Recalled) -> PromptHistory:
        caller, setup, conversation = self._caller, self._setup, self._conversation
        resumed = bool(store.of_turn(tx, self._turn))
        if not resumed and caller.is_scheduled:
            store.start_afresh(tx, conversation)
        elif not resumed:
            store.append_context_notes(tx, conversation)
        stored = PromptHistory(*store.current(tx, conversation))
        history = (stored if resumed else stored.with_fewer_pictures()).refreshed(setup, memory, self._turn)
        if history is not stored:
            store.start_segment(tx, conversation, history.segment)
        if history.of_turn(self._turn):
            return history
        if not caller.is_scheduled and caller.is_owner_alone and stored.segment.setup != setup.digest:
            prompt = replace(prompt, notice="\n".join(filter(None, [prompt.notice, *setup.problems])))
        now = self._installation.now()
        record = history.opening(self._turn, caller.sent_at or now, prompt, setup, memory, caller.bot.time_gap_hours)
        if caller.sent_at:
            record = replace(record, note=f"{_WAITED.format(now=now)}\n{record.note}".strip())
        record = replace(history.with_recalled(record, recalled), speaker=caller.access.person)
        return history.followed_by(store.append(tx, conversation, record))

    async def _read_files(self) -> View:
        tools = self._tools if self._with_tools else None
        self._setup, memory = await asyncio.to_thread(
            read_setup, self._installation, self._caller, self._models.chosen, tools, self._surroundings
        )
        return memory

    async def _forgotten(self, memory: View) -> list[str]:
        """Return the facts that the model was shown in this history and that memory no longer holds."""
        history = self.history
        shown = await self._db.read(store.facts_frozen_since, self._conversation, history.segment.history_after)
        return forgotten(shown.union(*(record.facts or () for record in history.records)), memory)

    async def _switch_to(self, history: PromptHistory) -> bool:
        """Store `history` as a new segment if it differs from the current one. Return whether it did."""
        if history is self.history:
            return False
        segment = history.segment
        if self._unsummarised_after is not None:
            segment = replace(segment, history_after=self._unsummarised_after, summary=without_note(segment.summary))
        await self._db.write(store.start_segment, self._conversation, segment)
        self.history = history
        return True


def read_pictures(root: Path, paths: Iterable[str]) -> dict[str, Image]:
    """Return the pictures by path, leaving out any whose file is gone, since old files are pruned."""
    found = {}
    for path in paths:
        file = root / path
        try:
            found[path] = Image(_MEDIA_TYPES.get(file.suffix.lower(), "image/jpeg"), file.read_bytes())
        except OSError as error:
            log.info("picture not read", path=path, cause=error.strerror)
    return found

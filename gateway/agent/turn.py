"""A turn with the model. Each step is stored before the next begins, so that a restart resumes it."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace

import structlog

from gateway import tools
from gateway.agent.instructions import instructions
from gateway.agent.prompt import Prompt
from gateway.agent.thread import Setup, Thread, note_on
from gateway.caller import ChatCaller
from gateway.ending import Ending
from gateway.errors import Refused
from gateway.models.interface import Failure, Message, ModelError, ToolCall
from gateway.store import history
from gateway.store.database import Tx
from gateway.store.history import Record
from gateway.store.turns import Turn
from memory.view import View

MOST_STEPS = 12

# With these the fault may be in the turn's own words, which would then spoil every later request too.
_SPOILS_HISTORY = (Failure.REFUSED, Failure.TOO_LONG)

log = structlog.get_logger()


class AgentTurn:
    def __init__(self, caller: ChatCaller, turn: Turn, on_text: Callable[[str], None]) -> None:
        if not caller.model:
            raise Refused("chat.no_model" if caller.access.is_owner else "chat.no_model_for_member")
        self._caller, self._turn, self._on_text = caller, turn, on_text
        self._home, self._model_name = caller.home, caller.model
        self._toolbox = tools.offered_to(caller)
        self._thread: Thread

    async def run(self, prompt: Prompt) -> Ending:
        await self._open(prompt)
        resumed = True
        for _ in range(MOST_STEPS):
            await self._run_calls(resumed=resumed)
            resumed = False
            try:
                message, cut_off = await self._ask()
            except ModelError as error:
                log.warning("model call failed", model=error.model, failure=str(error.failure), cause=error.detail)
                notice = self._caller.words(f"models.{error.failure}", model=error.model, detail=error.detail)
                discard = [lambda tx: history.discard_turn(tx, self._turn.id)] * (error.failure in _SPOILS_HISTORY)
                return Ending(_reply(self._own, notice), tuple(discard), failure=error.failure)
            record = Record(self._turn.id, self._home.now(), message)
            if not message.calls:
                notice = self._caller.words("chat.cut_off") if cut_off else ""
                return Ending(
                    _reply([*self._own, record], notice),
                    (_appending(self._caller, record),),
                    answer=message.text,
                    outside=self._outside,
                )
            await self._store(record)
        await self._run_calls(resumed=False)
        return await cut_short(self._caller, self._turn, self._caller.words("chat.too_many_steps", limit=MOST_STEPS))

    @property
    def _own(self) -> list[Record]:
        return [record for record in self._thread.records if record.turn == self._turn.id]

    @property
    def _outside(self) -> bool:
        return any(record.outside for record in self._own)

    async def _open(self, prompt: Prompt) -> None:
        """Load the thread, bring its prefix up to date, and add the user's words unless they are there already."""
        caller, conversation = self._caller, self._caller.conversation.id

        def read_files() -> tuple[str, View]:
            return instructions(caller), self._home.memory.view(caller.access.reads)

        fixed, memory = await asyncio.to_thread(read_files)
        setup = Setup(self._model_name, fixed, self._toolbox.specs, caller.access.reads)

        def open_thread(tx: Tx) -> Thread:
            if not history.of_turn(tx, self._turn.id):
                (history.start_afresh if self._turn.first.rule else history.take_in_asides)(tx, conversation)
            stored = Thread(*history.current(tx, conversation))
            if (thread := stored.refreshed(setup, memory)) is not stored:
                history.start_segment(tx, conversation, thread.segment)
            if not any(record.turn == self._turn.id for record in thread.records):
                added = thread.unseen(memory)
                record = Record(
                    self._turn.id, self._home.now(), Message("user", prompt.text), note_on(added), added or None
                )
                record = replace(record, receipt=prompt.notice, images=prompt.images, outside=prompt.outside)
                thread.records.append(history.append(tx, conversation, record))
            return thread

        self._thread = await self._home.db.write(open_thread)

    async def _ask(self) -> tuple[Message, bool]:
        settings, so_far, redact = self._caller.settings, _said(self._own), self._home.redact
        model = await self._home.models.model(settings, self._model_name)
        request = self._thread.request(self._toolbox.specs, settings.timezone)
        reply = await model.complete(request, lambda text: self._on_text("\n\n".join([*so_far, redact(text)])))
        usage = reply.usage
        log.info("model answered", model=self._model_name, input=usage.input, cached=usage.cached, output=usage.output)
        calls = tuple(replace(call, arguments=redact(call.arguments)) for call in reply.message.calls)
        return replace(reply.message, text=redact(reply.message.text), calls=calls), reply.cut_off

    async def _run_calls(self, *, resumed: bool) -> None:
        """Run, in order, the calls of the model's last message that have no result yet."""
        for index, (key, call) in enumerate(self._unanswered()):
            caller = replace(self._caller, key=key, by_model=True, history=tuple(self._thread.records))
            # Only the first of them can have been under way when the last attempt ended.
            result = await self._toolbox.run(caller, call, maybe_started=resumed and index == 0)
            message = Message("tool", result.text, call_id=call.id)
            beside = (result.facts, result.receipt, result.images, result.outside)
            await self._store(Record(self._turn.id, self._home.now(), message, "", *beside))

    def _unanswered(self) -> list[tuple[str, ToolCall]]:
        """With keys made of turn, step and position, since providers repeat their own ids."""
        steps = [record.message for record in self._own if record.message.role == "assistant"]
        calls = [
            (f"{self._turn.key}-{step}-{position}", call)
            for step, message in enumerate(steps)
            for position, call in enumerate(message.calls)
        ]
        return calls[sum(record.message.role == "tool" for record in self._own) :]

    async def _store(self, record: Record) -> None:
        self._thread.records.append(await self._home.db.write(history.append, self._caller.conversation.id, record))


async def cut_short(caller: ChatCaller, turn: Turn, notice: str) -> Ending:
    """End a turn that will get no answer. The user still learns what its tools did."""
    records = await caller.home.db.read(history.of_turn, turn.id)
    # Without a closing word, the model would take up the request again at the next message.
    closing = Record(turn.id, caller.home.now(), Message("assistant", "(Stopped before an answer.)"))
    return Ending(_reply(records, notice), (_appending(caller, closing),) if records else ())


def _appending(caller: ChatCaller, record: Record) -> Callable[[Tx], object]:
    return lambda tx: history.append(tx, caller.conversation.id, record)


def _said(records: Sequence[Record]) -> list[str]:
    return [text for record in records if record.message.role == "assistant" and (text := record.message.text.strip())]


def _reply(records: Sequence[Record], notice: str) -> str:
    receipts = "\n".join(record.receipt for record in records if record.receipt)
    return "\n\n".join(filter(None, [*_said(records), notice, receipts]))

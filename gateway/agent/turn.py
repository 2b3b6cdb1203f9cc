"""A turn with the model. Each step is stored before the next begins, so that a restart resumes it."""

from collections.abc import Sequence
from dataclasses import replace

from gateway import tools
from gateway.agent import missing_tools, repeats
from gateway.agent.claims import corrections
from gateway.agent.compaction import MAX_RESULT_TOKENS
from gateway.agent.context import Context
from gateway.base.errors import UserError, format_error
from gateway.core import rights
from gateway.core.approvals.ask import send_changes
from gateway.core.caller import ChatCaller
from gateway.core.grounding.sources import Sources
from gateway.core.inference import tokens as sizes
from gateway.core.inference.calls import ModelChain, OnText
from gateway.core.installation import Installation
from gateway.core.turn_input import TurnInput
from gateway.core.turn_result import Answered, Failed, Silent, TurnResult
from gateway.llm.interface import ModelError, ModelFailure, Reply, ToolCall
from gateway.store import history, usage
from gateway.store.history import StoredMessage
from gateway.store.message_parts import Origin, Part
from gateway.store.turns import Turn
from gateway.tools import silence
from gateway.tools.bots import ask_bot
from gateway.tools.toolbox import Toolbox

MAX_STEPS = 12
MAX_TASKS = 5  # That one turn may hand to other bots.

# The turn's own messages may have caused these. They are discarded, or every later request would fail too.
SPOILS_HISTORY = (ModelFailure.REFUSED, ModelFailure.TOO_LONG)


class AgentTurn:
    def __init__(
        self, installation: Installation, caller: ChatCaller, turn: Turn, on_text: OnText, max_steps: int = MAX_STEPS
    ) -> None:
        self._installation, self._translate = installation, installation.translate
        self._caller, self._turn, self._on_text, self._max_steps = caller, turn, on_text, max_steps
        self._models = ModelChain(installation, caller, turn.id)
        self._notices: list[str] = []  # Shown under the reply, however the turn ends.
        self.written = ""  # What the model has written of the message that is not stored yet.
        self._toolbox: Toolbox
        self._context: Context

    async def run(self, prompt: TurnInput) -> TurnResult:
        self._toolbox = await tools.offered_to(self._installation, self._caller)
        self._notices += await missing_tools.report(self._installation, self._caller, self._toolbox.problems)
        self._context = Context(self._installation, self._caller, self._turn.id, self._toolbox.specs, self._models)
        await self._context.open(prompt)
        await self._run_calls(resumed=True)
        result = await self._take_steps()
        result = await _with_steps(self._installation, self._caller, self._turn, self._context.own, result)
        return replace(result, notes=(*result.notes, *self._notices, *map(self._translate, self._context.notices)))

    async def _take_steps(self) -> TurnResult:
        while not (silence.writes_report(self._caller) and silence.was_chosen(self._steps)):
            if len(self._steps) >= self._max_steps:
                return self._stopped(self._translate("chat.too_many_steps", limit=self._max_steps))
            try:
                reply = await self._ask()
            except ModelError as error:
                return self._failed(error)
            except UserError as error:
                return self._stopped(format_error(error, self._translate))
            now, untrusted = self._installation.now(), _has_untrusted(self._context.own)
            record = StoredMessage.from_model(self._turn.id, now, reply.message, untrusted=untrusted)
            if not reply.message.calls:
                return await self._answered(record, cut_off=reply.cut_off)
            self.written = ""
            if tool := repeats.overused([*self._steps, record]):
                return await self._repeated(tool)
            await self._context.add(record)
            await self._run_calls()
        return Silent()

    # Steps

    @property
    def _steps(self) -> list[StoredMessage]:
        return [record for record in self._context.own if record.role == "assistant"]

    def _show(self, text: str) -> None:
        """Show the chat this text under what the model has said in earlier steps."""
        self._on_text("\n\n".join([*_remarks(self._context.own), text]))

    def _show_written(self, text: str) -> None:
        self.written = text
        self._show(text)

    async def _ask(self) -> Reply:
        context = self._context
        await context.compact()

        while True:
            try:
                return await self._models.complete(context.request, self._show_written)
            except ModelError as error:
                if error.failure is ModelFailure.REFUSED and await context.drop_refused_history():
                    self._notices.append(self._translate("agent.history_refused", model=error.model))
                elif error.failure is not ModelFailure.TOO_LONG or not await context.compact(too_long=True):
                    raise

    async def _run_calls(self, *, resumed: bool = False) -> None:
        """Run, in order, the calls of the model's last message that have no result yet."""
        if not (calls := self._unanswered()):
            return
        max_tokens = min(MAX_RESULT_TOKENS, self._caller.bot.context // 2)
        seen = history.seen_by_model(self._context.history.records)
        sources = Sources.of(seen, self._turn.id, (self._caller.sent_at or self._installation.now()).date())
        # A bot that was handed its task inherits both of these from the turn that asked.
        sources = sources.joined_with(self._caller.sources)
        untrusted = _has_untrusted(seen) or self._caller.has_untrusted_input
        for index, (key, call) in enumerate(calls):
            await self._check_rights()
            caller = replace(self._caller, key=key, by_model=True, has_untrusted_input=untrusted)
            caller = replace(caller, sources=sources, turn_key=self._turn.key, show_progress=self._show)
            caller = replace(caller, run_turn=self._run_task)
            # Only the first of them can have been under way when the last attempt ended.
            result = await self._toolbox.run(self._installation, caller, call, maybe_started=resumed and index == 0)
            parts = (Part(Origin.TOOL, sizes.clip(result.text, max_tokens), call.name),)
            record = StoredMessage(self._turn.id, self._installation.now(), "tool", parts, call_id=call.id)
            # Every other field of a result is stored under the same name.
            details = {name: value for name, value in vars(result).items() if name != "text"}
            await self._context.add(replace(record, **details))

    async def _run_task(self, teammate: ChatCaller, prompt: TurnInput) -> TurnResult:
        """Run another bot's turn as one step of this one. A negated id keeps their messages apart."""
        if sum(record.tool == ask_bot.spec.name for record in self._context.own) >= MAX_TASKS:
            raise UserError("bots.too_many_tasks", limit=MAX_TASKS)
        turn = replace(self._turn, id=-self._turn.id, key=teammate.key)
        return await AgentTurn(self._installation, teammate, turn, lambda _: None).run(prompt)

    async def _check_rights(self) -> None:
        """Raise AccessEnded if the caller has lost access. If their bot's settings have changed, follow those."""
        if (caller := await rights.current(self._installation, self._caller)).bot != self._caller.bot:
            self._caller, self._toolbox = caller, await tools.offered_to(self._installation, caller)

    def _unanswered(self) -> list[tuple[str, ToolCall]]:
        """Return the calls that have no result yet, keyed by turn, step and position, since providers repeat ids."""
        calls = [
            (f"{self._turn.key}-{step}-{position}", call)
            for step, message in enumerate(self._steps)
            for position, call in enumerate(message.calls)
        ]
        return calls[sum(record.role == "tool" for record in self._context.own) :]

    # Results

    async def _answered(self, record: StoredMessage, *, cut_off: bool) -> TurnResult:
        caller, models, own, answer = self._caller, self._models, self._context.own, record.text
        notices = [] if caller.is_scheduled else await corrections(self._installation, caller, own, answer)
        if cut_off:
            notices.append(self._translate("chat.cut_off"))
        if not models.traits.images and any(message.images for message in own):
            notices.append(self._translate("agent.cannot_see", model=models.answering))
        if models.answering != models.chosen:
            notices.append(self._translate("agent.fell_back", model=models.chosen, fallback=models.answering))
        changes = (lambda tx: history.append(tx, caller.conversation.id, record),)
        return Answered(answer.strip(), notes=("\n".join(filter(None, notices)),), changes=changes)

    def _failed(self, error: ModelError) -> TurnResult:
        notice = self._translate(f"models.{error.failure}", model=error.model, detail=error.detail)
        changes = (lambda tx: history.discard_turn(tx, self._turn.id),) if error.failure in SPOILS_HISTORY else ()
        return Failed(notice, error.failure, changes=changes)

    async def _repeated(self, tool: str) -> TurnResult:
        if not self._caller.access.is_owner:
            offered = any(spec.name == tool for spec in self._toolbox.specs)
            await repeats.tell_owner(self._installation, self._caller, tool if offered else "?")
        return self._stopped(self._translate("agent.repeated", tool=tool, count=repeats.MAX_REPEATS))

    def _stopped(self, notice: str) -> TurnResult:
        return _stopped(self._installation, self._caller, self._turn, notice)


async def cut_short(
    installation: Installation, caller: ChatCaller, turn: Turn, notice: str, written: str = ""
) -> TurnResult:
    """End a turn that will get no whole answer. What the model has written is kept, and so is what its tools did."""
    records = await installation.db.read(history.of_turn, turn.id)
    if written := written.strip():
        parts = (Part(Origin.MODEL, written), Part(Origin.GATEWAY, "\n\n(Stopped here, before the end.)"))
        record = StoredMessage(turn.id, installation.now(), "assistant", parts, untrusted=_has_untrusted(records))
        text = f"{written}\n\n{notice or installation.translate('chat.interrupted')}"
        result: TurnResult = Failed(text, changes=(lambda tx: history.append(tx, caller.conversation.id, record),))
    else:
        result = _stopped(installation, caller, turn, notice) if records else Failed(notice)
    return await _with_steps(installation, caller, turn, records, result)


def _stopped(installation: Installation, caller: ChatCaller, turn: Turn, notice: str) -> TurnResult:
    # Without a closing message, the model would take up the request again at the next message.
    closing = StoredMessage(
        turn.id, installation.now(), "assistant", (Part(Origin.GATEWAY, "(Stopped before an answer.)"),)
    )
    return Failed(notice, changes=(lambda tx: history.append(tx, caller.conversation.id, closing),))


async def _with_steps(
    installation: Installation, caller: ChatCaller, turn: Turn, records: Sequence[StoredMessage], result: TurnResult
) -> TurnResult:
    """Add to `result` the remarks, receipts and tokens of the turn's steps, including those of earlier attempts.

    The changes that those steps could not make without a yes are sent as a request now.
    """
    if any(record.calls for record in records):
        await send_changes(installation, caller, turn.key)
    # Calls that wait in one request all have the same receipt.
    receipts = "\n".join(dict.fromkeys(record.receipt for record in records if record.receipt))
    tokens = await installation.db.read(usage.tokens_of_turn, caller.conversation.id, turn.id) if turn.first.rule else 0
    remarks, notes = tuple(_remarks(records)), (*result.notes, receipts)
    return replace(result, remarks=remarks, notes=notes, untrusted=_has_untrusted(records), tokens=tokens)


def _remarks(records: Sequence[StoredMessage]) -> list[str]:
    return [text for record in records if record.role == "assistant" and (text := record.text.strip())]


def _has_untrusted(records: Sequence[StoredMessage]) -> bool:
    return any(record.untrusted for record in records)

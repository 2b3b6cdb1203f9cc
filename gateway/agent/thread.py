"""A conversation as the model is shown it: a frozen prefix, then a history that only grows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from hashlib import sha256

from gateway.agent.instructions import with_snapshot
from gateway.models.interface import Message, Request, ToolCall, ToolSpec
from gateway.store.history import Record, Segment
from memory.entry import Fact
from memory.scope import Scope
from memory.view import View

_OUTDATED = "(Memory has changed since. Look again if you need it.)"
_INTERRUPTED = "(Interrupted. It is not known whether this took effect.)"


@dataclass(frozen=True)
class Setup:
    """What a prefix is made from, besides memory."""

    model: str
    instructions: str
    tools: tuple[ToolSpec, ...]
    scopes: tuple[Scope, ...]

    @property
    def digest(self) -> str:
        return sha256(repr(self).encode()).hexdigest()


@dataclass
class Thread:
    segment: Segment
    records: list[Record]

    def refreshed(self, setup: Setup, memory: View) -> "Thread":
        """This thread while its prefix is still true, or else one with a newly frozen prefix."""
        old = self.segment
        last = self.records[-1].id if self.records else old.frozen_after
        if not set(old.scopes) <= set(setup.scopes):
            # What was said may repeat memory that this audience can no longer see.
            history_after, records = last, []
        elif old.setup != setup.digest or not all(map(memory.holds, self._shown())):
            history_after, records = old.history_after, self.records
        else:
            return self
        system = with_snapshot(setup.instructions, memory.snapshot())
        return Thread(Segment(system, setup.digest, setup.scopes, memory.headlines, history_after, last), records)

    def unseen(self, memory: View) -> tuple[Fact, ...]:
        """What has been added to memory since the model was last told."""
        shown = self._shown()
        return tuple(fact for fact in memory.headlines if fact not in shown)

    def request(self, tools: tuple[ToolSpec, ...], zone: tzinfo) -> Request:
        return Request(self.segment.system, _paired(self._message(record, zone) for record in self.records), tools)

    def _shown(self) -> set[Fact]:
        since = (record.facts or () for record in self.records if record.id > self.segment.frozen_after)
        return set(self.segment.facts).union(*since)

    def _message(self, record: Record, zone: tzinfo) -> Message:
        message, current = record.message, record.id > self.segment.frozen_after
        if message.role == "user":
            clock = f"[{record.at.astimezone(zone):%Y-%m-%d %a %H:%M}]"
            lines = (clock, record.note if current else "", message.text)
            return replace(message, text="\n".join(filter(None, lines)))
        if record.facts is not None and not current:
            return replace(message, text=_OUTDATED)
        return message


def note_on(added: Sequence[Fact]) -> str:
    def line(fact: Fact) -> str:
        return f"[New in memory, {fact.scope.key}: {fact.text or f'the topic {fact.topic}'}]"

    return "\n".join(map(line, added))


def _paired(messages: Iterable[Message]) -> tuple[Message, ...]:
    """Providers refuse a history in which a call has no result, and a stopped turn can leave one."""
    paired: list[Message] = []
    waiting: tuple[ToolCall, ...] = ()
    for message in messages:
        if message.role == "tool":
            waiting = waiting[1:]
        else:
            paired += [Message("tool", _INTERRUPTED, call_id=call.id) for call in waiting]
            waiting = message.calls
        paired.append(message)
    return tuple(paired)

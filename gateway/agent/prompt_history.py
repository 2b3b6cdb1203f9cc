"""A conversation as the model is shown it: a frozen prefix, then a history that only grows. Nothing here does I/O."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo
from functools import cached_property
from hashlib import sha256
from typing import Any

from gateway.agent.instructions import Setup, with_snapshot
from gateway.agent.recall import Recalled
from gateway.core.inference import tokens
from gateway.core.turn_input import TurnInput
from gateway.llm.interface import Image, Message, ModelRequest, ToolCall, ToolSpec
from gateway.store.history import Segment, StoredMessage
from memory.entry import Fact, comparable
from memory.view import View

# Pictures are sent again with each request, and are far heavier on the wire than their tokens suggest.
MAX_OLD_PICTURES = 6
MAX_PICTURE_TURNS = 10

_SUMMARY = "[A summary of this chat before the messages that follow. Long-term memory outranks it.]\n{summary}"
# Without this, the summary would run on into the user's next message, and what it lists could be answered again.
_SUMMARY_READ = "OK."
_OUTDATED = "(Memory has changed since. Look again if you need it.)"
_INTERRUPTED = "(Interrupted. It is not known whether this took effect.)"
_NO_PICTURE = "[A picture, which is no longer shown.]"
_CLOCK_TOKENS = 12


@dataclass(frozen=True)
class PromptHistory:
    """A segment of a conversation and its messages. Each change returns a new value."""

    segment: Segment
    records: tuple[StoredMessage, ...]

    @property
    def last_id(self) -> int:
        segment = self.segment  # It may point past the last record, if a turn was discarded.
        marks = (segment.history_after, segment.frozen_after, segment.trimmed_until)
        return max(*marks, *(record.id for record in self.records[-1:]))

    def of_turn(self, turn: int) -> list[StoredMessage]:
        return [record for record in self.records if record.turn == turn]

    def followed_by(self, record: StoredMessage) -> "PromptHistory":
        return PromptHistory(self.segment, (*self.records, record))

    def with_segment(self, **changes: Any) -> "PromptHistory":
        return PromptHistory(replace(self.segment, **changes), self.records)

    def opening(
        self, turn: int, now: datetime, prompt: TurnInput, setup: Setup, memory: View, gap_hours: float | None
    ) -> StoredMessage:
        """Return the first message of a turn: the user's input, with notes on elapsed time and on new memory."""
        shown = self.shown()
        added = tuple(fact for fact in memory.headlines if fact not in shown) if setup.read == "snapshot" else ()
        notes = [f"[New in memory, {fact.scope.key}: {fact.line or f'the topic {fact.topic}'}]" for fact in added]
        # Reports and reminders belong to no turn, and do not break a silence.
        last = next((record.at for record in reversed(self.records) if record.turn), now)
        hours = (now - last) / timedelta(hours=1)
        if gap_hours is not None and hours >= gap_hours:
            notes.insert(0, f"[{_duration(hours)} have passed since the last exchange.]")
        record = StoredMessage(turn, now, "user", prompt.parts, note="\n".join(notes), facts=added or None)
        return replace(record, receipt=prompt.notice, images=prompt.images, untrusted=prompt.untrusted)

    def with_recalled(self, record: StoredMessage, recalled: Recalled) -> StoredMessage:
        """Add to a turn's first message the recalled entries that the request does not show yet."""
        lines, facts = recalled.note(self.shown())
        note = "\n".join(filter(None, [record.note, *lines]))
        return replace(record, note=note, facts=(*(record.facts or ()), *facts) or None)

    # The prefix

    def refreshed(self, setup: Setup, memory: View, turn: int) -> "PromptHistory":
        """Return this history if its prefix is still up to date, or else one with a newly frozen prefix."""
        old = self.segment
        if not set(old.scopes) <= set(setup.scopes):
            # What was said may repeat memory that this audience can no longer see.
            return PromptHistory(Segment(history_after=self.last_id), ()).frozen(setup, memory, turn)
        behind = setup.read == "live" and tuple(filter(memory.holds, old.facts)) != memory.headlines
        if behind or old.setup != setup.digest or any(map(memory.lacks, self.shown())):
            return self.frozen(setup, memory, turn)
        return self

    def frozen(self, setup: Setup, memory: View, turn: int) -> "PromptHistory":
        """Freeze a new snapshot of memory. The current turn keeps what it has looked up, if that is still true."""
        own, hidden = self.of_turn(turn), setup.read == "on_demand"
        still_true = all(memory.holds(fact) for record in own for fact in record.facts or ())
        # These stay listed, so that the summary is still cut if they turn out to be gone.
        unreadable = sorted((fact for fact in self.shown() if not (memory.holds(fact) or memory.lacks(fact))), key=str)
        return self.with_segment(
            system=with_snapshot(setup.instructions, "" if hidden else memory.snapshot()),
            setup=setup.digest,
            scopes=setup.scopes,
            facts=(*(() if hidden else memory.headlines), *unreadable),
            frozen_after=own[0].id - 1 if own and still_true else self.last_id,
            summary=without(self.segment.summary, forgotten(self.shown(), memory)),
        )

    def shown(self) -> set[Fact]:
        """Return the facts from memory that the request shows."""
        since = (record.facts or () for record in self.records if record.id > self.segment.frozen_after)
        return set(self.segment.facts).union(*since)

    # Pictures

    def pictures(self) -> list[str]:
        return [path for record in self.records for path in self._pictures_of(record)]

    def with_fewer_pictures(self) -> "PromptHistory":
        """Drop all but the last turn's pictures once they are many or old. That costs only one cache miss."""
        first = next((record.id for record in self.records if self._pictures_of(record)), None)
        if first is None:
            return self
        turns = [record.id for record in self.records if record.id > first and record.role == "user"]
        if turns and (len(turns) >= MAX_PICTURE_TURNS or len(self.pictures()) > MAX_OLD_PICTURES):
            return self.with_segment(pictures_after=turns[-1] - 1)
        return self

    # The request

    def request(self, tools: tuple[ToolSpec, ...], zone: tzinfo, pictures: Mapping[str, Image]) -> ModelRequest:
        """Build the request. `pictures` maps paths to images, and a note replaces any picture that it lacks."""
        segment = self.segment
        summary = [Message("user", _SUMMARY.format(summary=segment.summary)), Message("assistant", _SUMMARY_READ)]
        history = (self._message(record, zone, pictures) for record in self.records)
        messages = _paired([*(summary if segment.summary else ()), *history])
        cache_key = sha256(f"{segment.history_after}:{segment.system}".encode()).hexdigest()[:32]
        return ModelRequest(segment.system, messages, tools, cache_key)

    def prefix_size(self, tools: tuple[ToolSpec, ...]) -> int:
        return tokens.of_text(self.segment.system + self.segment.summary) + sum(map(tokens.of_tool, tools))

    @cached_property
    def size(self) -> int:
        return sum(map(self.size_of, self.records))

    def size_of(self, record: StoredMessage) -> int:
        clock = _CLOCK_TOKENS if record.role == "user" else 0
        return clock + tokens.of_message(self._up_to_date(record)) + tokens.PICTURE * len(self._pictures_of(record))

    def _message(self, record: StoredMessage, zone: tzinfo, pictures: Mapping[str, Image]) -> Message:
        message = self._up_to_date(record)
        if message.role == "assistant":
            return message
        clock = f"[{record.at.astimezone(zone):%Y-%m-%d %a %H:%M}]" if message.role == "user" else ""
        images = tuple(pictures[path] for path in self._pictures_of(record) if path in pictures)
        lines = (clock, message.text, _NO_PICTURE if len(images) < len(record.images) else "")
        return replace(message, text="\n".join(filter(None, lines)), images=images)

    def _up_to_date(self, record: StoredMessage) -> Message:
        """Return a message with its note added, or its tool result blanked or trimmed. Nothing else is rewritten."""
        message, segment = Message(record.role, record.text, record.calls, record.call_id, record.replay), self.segment
        current = record.id > segment.frozen_after
        if record.note and current:
            return replace(message, text=f"{record.note}\n{message.text}")
        if message.role == "tool" and record.facts is not None and not current:
            return replace(message, text=_OUTDATED)
        if message.role == "tool" and record.id <= segment.trimmed_until:
            return replace(message, text=tokens.clip(message.text, segment.trimmed_to))
        return message

    def _pictures_of(self, record: StoredMessage) -> tuple[str, ...]:
        return record.images if record.id > self.segment.pictures_after else ()


def forgotten(shown: Iterable[Fact], memory: View) -> list[str]:
    """Return the texts of the shown facts that have left memory. A fact that was only moved does not count."""
    gone = {fact.text for fact in shown if fact.text and memory.lacks(fact)}
    if not gone:
        return []
    return sorted(gone - {entry.text for entry in memory.entries if memory.holds(entry.fact)})


def without(text: str, unwanted: Collection[str]) -> str:
    """Return `text` without the lines that contain an unwanted entry."""
    forms = [comparable(entry) for entry in unwanted]
    return "\n".join(line for line in text.split("\n") if not any(form in comparable(line) for form in forms))


def _duration(hours: float) -> str:
    if hours >= 48:
        return f"{hours / 24:.0f} days"
    return f"{hours:.0f} hours" if hours >= 2 else f"{hours * 60:.0f} minutes"


def _paired(messages: Iterable[Message]) -> tuple[Message, ...]:
    """Give a result to each call that a stopped turn left without one, since providers refuse such a history."""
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

"""The ways in which an attempt at a turn can end."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

from gateway.llm.interface import ModelFailure
from gateway.store.database import Tx


@dataclass(frozen=True)
class TurnResult:
    """What every kind of result carries. Each subclass says what its `text` is."""

    text: str = ""
    _: KW_ONLY
    remarks: tuple[str, ...] = ()  # What the model wrote between its tool calls.
    notes: tuple[str, ...] = ()  # The gateway's own notices and receipts, which go under the text.
    changes: tuple[Callable[[Tx], object], ...] = ()  # Made in the transaction that ends the turn.
    untrusted: bool = False  # The model had read untrusted content.
    tokens: int = 0  # Counted only for a rule's run.

    @property
    def reply(self) -> str:
        """Everything that the turn has to say, as one message."""
        return "\n\n".join(filter(None, [*self.remarks, self.text, *self.notes]))


class Answered(TurnResult):
    """The turn did its work. `text` is the model's last message, a command's output or a reminder."""


class Silent(TurnResult):
    """The turn did its work, and found nothing worth sending. Any `text` is only for the rule's history."""


class Skipped(TurnResult):
    """The turn was not run, for example because its sender has lost access or its rule was deleted."""


@dataclass(frozen=True)
class Failed(TurnResult):
    """The turn was refused, stopped or broken off before an answer. `text` tells the person why."""

    cause: ModelFailure | None = None  # Set if a call to the model is what failed.


class DeferTurn(Exception):
    """Raised to try a turn again after `seconds`. It stays first in its lane, and this does not count as a failure."""

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds)
        self.seconds = seconds

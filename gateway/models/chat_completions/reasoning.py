"""What this protocol keeps in a Replay."""

import json
from dataclasses import asdict, dataclass, field

from gateway.models.interface import Replay
from gateway.models.visible import well_formed


@dataclass(frozen=True)
class Reasoning:
    """These names are stored with the history, so they must stay."""

    fields: dict[str, object] = field(default_factory=dict)  # Of the message, such as `reasoning_content`.
    signatures: dict[str, object] = field(default_factory=dict)  # Each call's `extra_content`, by its id.
    thought: str = ""  # What stood in <think> tags.

    def packed(self, model: str) -> Replay | None:
        if not (self.fields or self.signatures or self.thought):
            return None
        return Replay(model, well_formed(json.dumps(asdict(self), ensure_ascii=False)))


def unpacked(replay: Replay | None, model: str) -> Reasoning:
    """Another model's reasoning counts as none: its signatures would be refused."""
    return Reasoning(**json.loads(replay.data)) if replay and replay.model == model else Reasoning()

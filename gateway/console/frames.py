"""What `homing chat` and the gateway say to each other over the console's socket."""

from typing import Literal

from pydantic import BaseModel


class Frame(BaseModel):
    """The terminal sends `say`, and `seen` for each `message`. The gateway sends the rest.

    `done` follows the connection and each `say`, once all that there is to show has been shown.
    """

    kind: Literal["say", "seen", "draft", "message", "done", "refused"]
    text: str = ""

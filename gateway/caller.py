"""Who is asking, and from where. Commands and tools act through one of these."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

from channels.protocol import Health
from gateway.access import Access
from gateway.home import Home
from gateway.locales import Words
from gateway.settings.schema import BotSettings, Settings
from gateway.store.chats import Chat, Conversation

Via = Literal["chat", "rule"]


class Running(Protocol):
    """What only the running gateway knows or can do."""

    def health(self) -> Mapping[str, Health]:
        """By account id."""

    async def stop_turn(self, chat: int) -> bool:
        """Returns whether the chat had a turn to stop."""


@dataclass(frozen=True, kw_only=True)
class Caller:
    home: Home
    settings: Settings  # As they were when the work began.
    access: Access
    key: str  # The same on each attempt at one action, so that it takes effect once.
    via: Via
    by_model: bool = False  # The model chose this action; the person did not type it.

    @property
    def words(self) -> Words:
        return Words(self.settings.language)

    @property
    def bot(self) -> BotSettings:
        return self.settings.bots[self.access.bot]


@dataclass(frozen=True, kw_only=True)
class ChatCaller(Caller):
    running: Running
    chat: Chat
    conversation: Conversation
    sender: str

    @property
    def model(self) -> str | None:
        return self.conversation.model or self.bot.model or self.settings.model

"""One model behind Chat Completions."""

from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace
from typing import TYPE_CHECKING

from gateway.models.chat_completions.reply import PartialReply
from gateway.models.chat_completions.request import Demand, body_of
from gateway.models.endpoint import Endpoint
from gateway.models.faults import Fault
from gateway.models.fitting import fitted
from gateway.models.interface import Failure, Reply, Request, Traits
from gateway.models.retry import Patience, retrying

if TYPE_CHECKING:
    from gateway.models.openai_transport import OpenAITransport


class ChatCompletions:
    def __init__(
        self, name: str, endpoint: Endpoint, transport: "OpenAITransport", patience: Patience, traits: Traits
    ) -> None:
        self.name, self.endpoint = name, endpoint
        self._transport, self._patience = transport, patience
        self.traits = self.given = traits
        self._demands: frozenset[Demand] = frozenset()

    async def complete(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        return await retrying(lambda: self._attempt(request, on_text), self.name, self.endpoint, self._patience)

    async def _attempt(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        """Demands are learnt from the model's refusals, not from a preset, since any host may be serving it."""
        demands, request = self._demands, fitted(request, self.traits)
        while True:
            try:
                reply = await self._stream(body_of(request, self.name, demands), on_text)
            except Fault as fault:
                if fault.failure is Failure.NO_TOOLS:
                    self.traits = replace(self.traits, tools=False)
                if fault.failure is Failure.NO_IMAGES:
                    self.traits = replace(self.traits, images=False)
                named = {demand for demand in Demand if demand in fault.detail}
                if fault.failure is not Failure.REFUSED or named <= demands:
                    raise
                demands |= named
            else:
                self._demands |= demands
                return reply

    async def _stream(self, body: dict[str, object], on_text: Callable[[str], None]) -> Reply:
        reply = PartialReply()
        async with aclosing(self._transport.stream(self.endpoint, "/chat/completions", body)) as chunks:
            async for chunk in chunks:
                if reply.add(chunk) and (text := reply.visible.text):
                    on_text(text)
        return reply.finished(self.name)

"""Calls one model over its wire protocol, and remembers the workarounds that it needs."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence, Set
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from hashlib import sha256

from gateway.llm import chat_completions, messages, responses
from gateway.llm.context_window import ContextWindow
from gateway.llm.endpoint import Endpoint
from gateway.llm.errors import AttemptError
from gateway.llm.events import CAUGHT_UP, Json
from gateway.llm.interface import Attempt, ModelError, ModelFailure, ModelRequest, Reply, ToolSpec, Traits, Usage
from gateway.llm.normalize import normalize
from gateway.llm.presets import preset_of
from gateway.llm.replays import sealed, with_valid_replays
from gateway.llm.retry import retrying
from gateway.llm.text_calls import words_so_far
from gateway.llm.transport import Transport
from gateway.llm.wire import Target
from gateway.llm.workarounds import Workaround, allowed_output, missing_capability, rejects_replays, workarounds_for

OnText = Callable[[str], None]
OnAttempt = Callable[[Attempt], None]

_WIRES = {"openai": chat_completions.WIRE, "responses": responses.WIRE, "anthropic": messages.WIRE}


class RemoteModel:
    def __init__(self, name: str, endpoint: Endpoint, traits: Traits, transport: Transport) -> None:
        self.traits = traits
        self._name, self._endpoint, self._transport = name, endpoint, transport
        self._wire = _WIRES[endpoint.api]
        self._workarounds = self._wire.workarounds
        self._window = ContextWindow(endpoint, name.partition("/")[2])
        self._rejected_seals: deque[str] = deque(maxlen=4096)  # Of replays that were valid and still rejected.

    async def context_window(self) -> int | None:
        return await self._window.tokens()

    def body(self, request: ModelRequest) -> Json:
        prepared = self._prepared(request, self._workarounds, set(self._rejected_seals))
        return self._body(prepared, self._workarounds, self._endpoint.max_output)

    async def complete(self, request: ModelRequest, on_text: OnText, on_attempt: OnAttempt = lambda _: None) -> Reply:
        if (window := await self.context_window()) and _fewest_tokens(request, self.traits) > window:
            raise ModelError(ModelFailure.TOO_LONG, self._name, f"the server gives it a context of {window} tokens")
        attempt = partial(self._attempt, request, on_text, on_attempt)
        return await retrying(attempt, self._name, self._endpoint, self._transport.policy)

    async def _attempt(self, request: ModelRequest, on_text: OnText, on_attempt: OnAttempt) -> Reply:
        """Send the request, and resend it after each error that has a workaround. Workarounds that help are kept."""
        workarounds, max_output = self._workarounds, self._endpoint.max_output
        rejected: set[str] = set()  # The seals of the replays that the provider has rejected in this attempt.
        while True:
            sent = self._prepared(request, workarounds, rejected.union(self._rejected_seals))
            try:
                reply = await self._stream(self._body(sent, workarounds, max_output), sent.tools, on_text, on_attempt)
            except AttemptError as error:
                seals = {message.replay.seal for message in sent.messages if message.replay}
                if seals and rejects_replays(error):
                    rejected |= seals
                elif (allowed := allowed_output(error)) and (max_output is None or allowed < max_output):
                    max_output = allowed  # For this call alone, since the account may be topped up.
                elif asked := workarounds_for(error) - workarounds:
                    workarounds |= asked
                else:
                    self._learn_capabilities(error, sent)
                    raise
            else:
                self._workarounds |= workarounds
                self._rejected_seals += rejected
                return sealed(reply, sent, self._endpoint)

    def _prepared(self, request: ModelRequest, workarounds: Set[Workaround], rejected: Set[str]) -> ModelRequest:
        history = (replace(m, replay=None) if m.replay and m.replay.seal in rejected else m for m in request.messages)
        # OpenAI takes 64 characters at most.
        cache_key = request.cache_key and sha256(request.cache_key.encode()).hexdigest()[:32]
        request = replace(request, messages=tuple(history), cache_key=cache_key)
        request = normalize(request, self.traits, self._wire.call_id, workarounds)
        return with_valid_replays(request, self._name, self._endpoint, self._wire.still_valid)

    def _learn_capabilities(self, error: AttemptError, sent: ModelRequest) -> None:
        error.failure = missing_capability(error, sent) or error.failure
        if error.failure is ModelFailure.NO_TOOLS:
            self.traits = replace(self.traits, tools=False)
        elif error.failure is ModelFailure.NO_IMAGES:
            self.traits = replace(self.traits, images=False)

    def _body(self, request: ModelRequest, workarounds: frozenset[Workaround], max_output: int | None) -> Json:
        endpoint = self._endpoint
        target = Target(self._name.partition("/")[2], preset_of(endpoint.provider), max_output, workarounds)
        return {**self._wire.body(request, target), **endpoint.extra}

    async def _stream(self, body: Json, tools: Sequence[ToolSpec], on_text: OnText, on_attempt: OnAttempt) -> Reply:
        reply, has_new_text, stopped = self._wire.reply(), False, False
        try:
            async with aclosing(self._transport.stream(self._endpoint, self._wire.path, body)) as events:
                async for event in events:
                    if event is not CAUGHT_UP:
                        has_new_text |= reply.add(event)
                    elif has_new_text and (text := words_so_far(reply.visible.text)):
                        # Showing takes a pass over the whole text, so it is not done for every token.
                        has_new_text = False
                        on_text(text)
            return reply.finished(self._name, tools)
        except asyncio.CancelledError:
            stopped = True  # The provider may be reading the prompt, or thinking in silence.
            raise
        finally:
            if stopped or reply.uncounted or reply.usage != Usage():
                on_attempt(Attempt(reply.usage, "".join(reply.uncounted)))


def _fewest_tokens(request: ModelRequest, traits: Traits) -> int:
    """Estimate a request's size on the low side, at five bytes a token, so that one which fits is never refused."""
    tools = (tool.text for tool in request.tools if traits.tools)
    texts = (request.system, *tools, *(message.text for message in request.messages))
    return sum(len(text.encode(errors="replace")) for text in texts) // 5

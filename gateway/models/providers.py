"""From the settings to a model that can be called. Importing this loads no SDK."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from gateway.errors import Refused
from gateway.models.chat_completions.model import ChatCompletions
from gateway.models.endpoint import NO_KEY, Endpoint
from gateway.models.faults import classify
from gateway.models.interface import Model, Traits
from gateway.models.presets import PRESETS, Preset
from gateway.models.retry import Patience, retrying
from gateway.models.settings import ModelSettings, ProviderSettings
from gateway.settings.schema import Settings

if TYPE_CHECKING:
    from gateway.models.openai_transport import OpenAITransport

__all__ = ["Endpoint", "Providers", "resolve"]

_LISTING_SECONDS = 20


def resolve(settings: Settings, provider: str) -> Endpoint:
    """Lay the provider's settings over its preset, or raise Refused."""
    preset = PRESETS.get(provider)
    if preset is None and provider not in settings.providers:
        known = ", ".join({**PRESETS, **settings.providers})
        raise Refused("models.unknown_provider", provider=provider, known=known)
    given = settings.providers.get(provider, ProviderSettings())
    base_url = given.base_url or (preset.base_url if preset else None)
    if base_url is None:
        raise Refused("models.no_url", provider=provider)
    if preset and preset.needs_key and given.api_key is None:
        raise Refused("models.no_key", provider=provider)
    return Endpoint(provider, base_url, given.api_key or NO_KEY)


class Providers:
    """Owns the connections to every provider."""

    def __init__(self, patience: Patience | None = None) -> None:
        self._patience = patience or Patience()
        self._models: dict[str, ChatCompletions] = {}
        self._openai: OpenAITransport | None = None
        self._loading = asyncio.Lock()

    async def model(self, settings: Settings, name: str) -> Model:
        """`name` is "provider/model", where the model may hold slashes. Raises Refused, and contacts nobody."""
        endpoint = resolve(settings, name.partition("/")[0])
        transport = await self._transport()
        given = settings.models.get(name, ModelSettings())
        traits, known = Traits(given.tools, given.images), self._models.get(name)
        if known is None or (known.endpoint, known.given) != (endpoint, traits):
            self._models[name] = ChatCompletions(name, endpoint, transport, self._patience, traits)
        return self._models[name]

    async def list_models(self, endpoint: Endpoint) -> list[str]:
        """The provider's names for its models, sorted. Raises ModelError: UNKNOWN_MODEL if it offers no list."""
        preset = PRESETS.get(endpoint.provider) or Preset(endpoint.provider, endpoint.provider, endpoint.base_url)
        transport = await self._transport()

        async def attempt() -> list[str]:
            names = _names_in(await transport.get(endpoint, preset.models_path))
            return sorted({name.removeprefix(preset.listed_prefix) for name in names})

        # Someone is waiting at a prompt, and can ask again.
        patience = replace(self._patience, attempts=1, total=min(self._patience.total, _LISTING_SECONDS))
        return await retrying(attempt, endpoint.provider, endpoint, patience)

    async def warm_up(self, settings: Settings) -> None:
        """Load the SDK now if a model is set, so that the first message does not wait for it."""
        if settings.model or any(bot.model for bot in settings.bots.values()):
            await self._transport()

    async def close(self) -> None:
        if self._openai:
            await self._openai.close()

    async def _transport(self) -> "OpenAITransport":
        async with self._loading:
            if self._openai is None:
                self._openai = (await asyncio.to_thread(_import_transport))(self._patience)
            return self._openai


def _import_transport() -> "type[OpenAITransport]":
    from gateway.models.openai_transport import OpenAITransport

    return OpenAITransport


def _names_in(listing: object) -> list[str]:
    match listing:
        case {"data": list(models)} | list(models):
            return [str(model["id"]) for model in models if isinstance(model, dict) and "id" in model]
        case {"object": "list"}:  # Ollama's `data` is null until a model is pulled.
            return []
    raise classify(200, listing)

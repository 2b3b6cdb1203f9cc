"""The openai SDK as transport: JSON in, JSON out. Slow to import, so `Providers` loads this module in a thread."""

import asyncio
import json
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import aiohttp
import openai

from gateway.models.endpoint import Endpoint
from gateway.models.faults import Fault, classify
from gateway.models.interface import Failure
from gateway.models.retry import Patience


class _Client(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        # The SDK's own take in OPENAI_ORG_ID, OPENAI_CUSTOM_HEADERS and the like, whatever the host.
        return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": self.user_agent}


class OpenAITransport:
    """Makes one attempt, and raises Fault. A client belongs to a URL; the key goes with each request."""

    def __init__(self, patience: Patience) -> None:
        self._patience = patience
        self._clients: dict[str, _Client] = {}
        self._opening = asyncio.Lock()

    async def get(self, endpoint: Endpoint, path: str) -> object:
        with _as_faults():
            client = await self._client(endpoint)
            return await client.get(path, cast_to=object, options=_authorized(endpoint))

    async def stream(self, endpoint: Endpoint, path: str, body: Mapping[str, object]) -> AsyncGenerator[Any]:
        """Yield each server-sent event. A stream that closes early just ends: the protocol has to notice."""
        with _as_faults():
            client = await self._client(endpoint)
            try:
                events = await _post(client, endpoint, path, body)
            except openai.APIConnectionError as error:
                if not _hung_up(error):
                    raise
                # A kept connection was closed as we took it up again. llama.cpp does that after every stream.
                events = await _post(client, endpoint, path, body)
            async with events:
                response = events.response
                if response.headers.get("Content-Type", "").startswith(("application/json", "text/html")):
                    await response.aread()  # Not a stream: a web page at a wrong URL, or an error sent as a success.
                    with suppress(ValueError):
                        raise classify(response.status_code, response.json())
                    raise classify(response.status_code, response.text)
                async for event in events:
                    yield event

    async def close(self) -> None:
        while self._clients:
            await self._clients.popitem()[1].close()

    async def _client(self, endpoint: Endpoint) -> _Client:
        async with self._opening:
            if endpoint.base_url not in self._clients:
                self._clients[endpoint.base_url] = await asyncio.to_thread(self._open, endpoint)  # Reads certificates.
            return self._clients[endpoint.base_url]

    def _open(self, endpoint: Endpoint) -> _Client:
        stall = self._patience.local_stall if endpoint.is_local else self._patience.stall
        return _Client(
            api_key="unused",
            base_url=endpoint.base_url,
            max_retries=0,
            timeout=openai.Timeout(stall, connect=self._patience.connect, pool=self._patience.connect),
            http_client=openai.DefaultAioHttpClient(trust_env=not endpoint.is_local),  # A proxy cannot reach loopback.
        )


def _authorized(endpoint: Endpoint) -> openai.RequestOptions:
    return {"headers": {"Authorization": f"Bearer {endpoint.api_key.get_secret_value()}"}}


async def _post(client: _Client, endpoint: Endpoint, path: str, body: object) -> openai.AsyncStream[object]:
    options, events = _authorized(endpoint), openai.AsyncStream[object]
    return await client.post(path, body=body, cast_to=object, options=options, stream=True, stream_cls=events)


def _hung_up(error: openai.APIConnectionError) -> bool:
    cause = error.__cause__ and error.__cause__.__cause__  # Beneath the SDK's error is httpx's, then aiohttp's.
    dropped = isinstance(cause, aiohttp.ServerDisconnectedError | aiohttp.ClientOSError | ConnectionResetError)
    return dropped and not isinstance(cause, aiohttp.ClientConnectorError)


@contextmanager
def _as_faults() -> Iterator[None]:
    try:
        yield
    except Fault:
        raise
    except openai.APIStatusError as error:
        raise classify(error.status_code, error.body, error.response.headers.get("Retry-After", "")) from error
    except openai.APIConnectionError as error:
        raise Fault(Failure.UNREACHABLE, str(error.__cause__ or "") or error.message) from error
    except openai.APIError as error:
        raise classify(None, error.body) from error
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise Fault(Failure.BAD_REPLY, f"not JSON: {error}") from error
    except Exception as error:  # The SDK lets some errors of the two HTTP libraries beneath it through.
        raise Fault(Failure.UNREACHABLE, f"{type(error).__name__}: {error}") from error

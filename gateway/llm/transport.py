"""Sends HTTP requests to a model provider."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Mapping
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress

import aiohttp
from yarl import URL

from gateway.base.proxies import UnusableProxy
from gateway.llm.endpoint import Endpoint
from gateway.llm.errors import AttemptError, classify
from gateway.llm.events import CAUGHT_UP, DONE, Json, parse_body, read_body, read_events
from gateway.llm.interface import ModelFailure
from gateway.llm.retry import RetryPolicy

_ANTHROPIC_VERSION = "2023-06-01"
_MAX_DRAIN_SECONDS = 0.5
_MAX_HEADER_BYTES = 64 << 10  # A relay's cookies or security policy can pass aiohttp's 8 KB.


class Transport:
    """Sends one request without retrying, and raises AttemptError if it fails. It keeps connections open for reuse."""

    def __init__(self, policy: RetryPolicy) -> None:
        self.policy = policy
        self._sessions: dict[Endpoint, aiohttp.ClientSession] = {}

    async def get(self, endpoint: Endpoint, path: str) -> object:
        with _as_attempt_errors():
            async with await self._open(endpoint, path, None) as response:
                return parse_body(await read_body(response.content.iter_any()))

    async def stream(self, endpoint: Endpoint, path: str, body: Mapping[str, object]) -> AsyncGenerator[Json]:
        """Yield each server-sent event. A stream that closes early just ends: the protocol has to notice."""
        with _as_attempt_errors():
            payload = json.dumps(body, ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode()
            try:
                response = await self._open(endpoint, path, payload)
            except aiohttp.ClientConnectorError:
                raise
            except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, ConnectionResetError):
                # The server closed a keep-alive connection just as we reused it. llama.cpp does that after every
                # stream.
                response = await self._open(endpoint, path, payload)
            async with response, aclosing(read_events(response.content.iter_any())) as events:
                async for event in events:
                    yield event
                    if event is DONE:
                        yield CAUGHT_UP  # Draining would discard the one that follows.
                        await _drain(events)
                        return

    async def close(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()

    async def _open(self, endpoint: Endpoint, path: str, payload: bytes | None) -> aiohttp.ClientResponse:
        """Return a successful response, whose body is still to be read."""
        response = await _send(await self._session(endpoint), endpoint, path, payload)
        if response.status < 300:
            return response
        async with response:
            headers = {name.lower(): value for name, value in response.headers.items()}
            raise classify(response.status, parse_body(await read_body(response.content.iter_any())), headers)

    async def _session(self, endpoint: Endpoint) -> aiohttp.ClientSession:
        if endpoint in self._sessions:
            return self._sessions[endpoint]
        proxy = await _proxy_of(endpoint)
        if endpoint not in self._sessions:  # Another call may have made it meanwhile.
            stall = endpoint.timeout or (self.policy.local_stall if endpoint.is_local else self.policy.stall)
            version = {"anthropic-version": _ANTHROPIC_VERSION} if endpoint.api == "anthropic" else {}
            self._sessions[endpoint] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),  # The dispatcher limits the calls.
                timeout=aiohttp.ClientTimeout(connect=self.policy.connect, sock_read=stall),
                headers={"accept": "application/json", "content-type": "application/json", **version},
                cookie_jar=aiohttp.DummyCookieJar(),
                proxy=proxy,
            )
        return self._sessions[endpoint]


@asynccontextmanager
async def request_once(
    endpoint: Endpoint, path: str, body: object, seconds: float
) -> AsyncIterator[aiohttp.ClientResponse]:
    """Send a rare request, such as for speech or a picture, on a connection of its own. Raises aiohttp's errors."""
    timeout = aiohttp.ClientTimeout(total=seconds, connect=RetryPolicy.connect)
    async with (
        aiohttp.ClientSession(timeout=timeout, proxy=await _proxy_of(endpoint)) as session,
        await _send(session, endpoint, path, body) as response,
    ):
        yield response


async def _send(session: aiohttp.ClientSession, endpoint: Endpoint, path: str, body: object) -> aiohttp.ClientResponse:
    """Send a POST if there is a body, or else a GET."""
    return await session.request(
        "GET" if body is None else "POST",
        URL(endpoint.base_url + path).with_user(None),  # The login is in the headers already.
        data=body,
        headers={"user-agent": "Homing", **endpoint.request_headers},
        max_field_size=_MAX_HEADER_BYTES,
        allow_redirects=False,  # A redirect would carry the API key to another host.
    )


async def _proxy_of(endpoint: Endpoint) -> str | None:
    try:
        return await asyncio.to_thread(endpoint.proxy_url)
    except UnusableProxy as error:
        raise aiohttp.ClientConnectionError(str(error)) from None


async def _drain(events: AsyncGenerator[Json]) -> None:
    """Read to the end of a finished reply, so that its connection can be reused. A failure only costs that."""
    with suppress(aiohttp.ClientError, AttemptError, TimeoutError, ValueError):
        async with asyncio.timeout(_MAX_DRAIN_SECONDS):
            async for _ in events:
                pass


@contextmanager
def _as_attempt_errors() -> Iterator[None]:
    try:
        yield
    except aiohttp.ClientHttpProxyError as error:  # Its own text holds the proxy's URL, with the password.
        raise AttemptError(ModelFailure.UNREACHABLE, f"the proxy answered HTTP {error.status}") from None
    except aiohttp.ClientConnectorCertificateError as error:
        cause = getattr(error.certificate_error, "verify_message", "invalid")
        detail = f"the certificate of {error.host} was refused ({cause}). SSL_CERT_FILE can name the ones to trust"
        raise AttemptError(ModelFailure.UNREACHABLE, detail) from error
    except aiohttp.ClientResponseError as error:  # Its own text gives a status of 400, which the server never sent.
        raise AttemptError(ModelFailure.UNREACHABLE, f"the response cannot be read: {error.message}") from error
    except (aiohttp.ClientError, OSError) as error:
        raise AttemptError(ModelFailure.UNREACHABLE, str(error) or type(error).__name__) from error
    except (UnicodeDecodeError, RecursionError) as error:
        raise AttemptError(ModelFailure.BAD_REPLY, f"the response cannot be read: {error}") from error

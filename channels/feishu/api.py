"""One app's HTTP calls, and the tenant token that they need. Every failure is a SendError."""

import asyncio
import json
import time
from collections.abc import Mapping
from typing import TypeVar

import aiohttp
import structlog
from pydantic import AliasPath, BaseModel, Field, ValidationError

from channels.errors import LoginRequired, RetryLater, SendError
from channels.feishu.failures import Refusal, StaleToken, classify
from channels.feishu.settings import FeishuSettings

log = structlog.get_logger()

_TIMEOUT = aiohttp.ClientTimeout(total=20, connect=10)
_RENEW_EARLY_SECONDS = 300


class _Verdict(BaseModel):
    code: int
    msg: str | None = None


class _Token(BaseModel):
    value: str = Field(validation_alias="tenant_access_token", pattern=r"^[!-~]+$", repr=False)
    expire: int


class _Sent(BaseModel):
    message_id: str | None = Field(None, validation_alias=AliasPath("data", "message_id"))


class Endpoint(BaseModel):
    url: str = Field(validation_alias=AliasPath("data", "URL"), repr=False)  # Its query is a credential.
    ping_interval: float | None = Field(None, validation_alias=AliasPath("data", "ClientConfig", "PingInterval"))


_Answer = TypeVar("_Answer", bound=BaseModel)


def to_json(value: object) -> str:
    """Limits count bytes, and an escaped Chinese character would take seven of them, not three."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def serialise(body: Mapping[str, str]) -> bytes:
    return to_json(body).encode(errors="replace")  # A model can emit half of a surrogate pair.


class Api:
    def __init__(self, settings: FeishuSettings, http: aiohttp.ClientSession) -> None:
        self._settings, self._http = settings, http
        self._token, self._renew_at = "", 0.0
        self._renewing = asyncio.Lock()
        self._renewal_failure: SendError | None = None

    async def endpoint(self) -> Endpoint:
        """Where to open the long connection. Each attempt needs a new one."""
        body = {"AppID": self._settings.app_id, "AppSecret": self._settings.app_secret.get_secret_value()}
        return await self._post("/callback/ws/endpoint", body, {"locale": "zh"}, Endpoint)

    async def send(self, body: Mapping[str, str]) -> str | None:
        """Send a message to the open_id in `body`, and return the message's id."""
        return (await self._call("/open-apis/im/v1/messages?receive_id_type=open_id", body, _Sent)).message_id

    async def _call(self, path: str, body: Mapping[str, str], shape: type[_Answer]) -> _Answer:
        token = await self._tenant_token()
        try:
            return await self._post(path, body, {"Authorization": f"Bearer {token}"}, shape)
        except StaleToken:
            token = await self._tenant_token(stale=token)
            return await self._post(path, body, {"Authorization": f"Bearer {token}"}, shape)

    async def _tenant_token(self, stale: str | None = None) -> str:
        """Those who wait together share one renewal, or its failure."""
        earlier_failure = self._renewal_failure
        async with self._renewing:
            if self._renewal_failure and self._renewal_failure is not earlier_failure:
                raise self._renewal_failure
            if self._token == stale or time.monotonic() >= self._renew_at:
                try:
                    await self._renew()
                except SendError as error:
                    self._renewal_failure = error
                    raise
            return self._token

    async def _renew(self) -> None:
        self._renew_at = 0
        body = {"app_id": self._settings.app_id, "app_secret": self._settings.app_secret.get_secret_value()}
        try:
            token = await self._post("/open-apis/auth/v3/tenant_access_token/internal", body, {}, _Token)
        except (LoginRequired, RetryLater):
            raise
        except SendError as error:  # The call that wanted the token was not made, and is not at fault.
            raise RetryLater(f"no access token: {error}") from None
        self._token = token.value
        self._renew_at = time.monotonic() + token.expire - min(_RENEW_EARLY_SECONDS, token.expire / 10)

    async def _post(
        self, path: str, body: Mapping[str, str], headers: Mapping[str, str], shape: type[_Answer]
    ) -> _Answer:
        try:
            async with self._http.post(
                self._settings.base_url + path,
                data=serialise(body),
                headers={"Content-Type": "application/json; charset=utf-8", **headers},
                allow_redirects=False,
                timeout=_TIMEOUT,
            ) as response:
                raw = await response.read()
        except (aiohttp.ClientError, OSError) as error:
            raise classify(error) from None
        try:
            verdict = _Verdict.model_validate_json(raw)  # The HTTP status says little: some errors come with 200.
            if verdict.code == 0:
                return shape.model_validate_json(raw)
            code, message = verdict.code, verdict.msg or ""
        except ValidationError:
            code, message = None, ""
        reset = response.headers.get("x-ogw-ratelimit-reset", "")
        refusal = Refusal(response.status, code, message, float(reset) if reset.isdecimal() else None)
        log_id = response.headers.get("X-Tt-Logid")  # Feishu's support asks for it.
        log.info("feishu call refused", app=self._settings.app_id, path=path, cause=str(refusal), log_id=log_id)
        raise classify(refusal)

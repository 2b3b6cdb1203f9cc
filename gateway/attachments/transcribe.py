"""Speech to text, at an OpenAI-compatible endpoint."""

import io

import aiohttp
from pydantic import BaseModel

from gateway.errors import Refused
from gateway.models.providers import resolve
from gateway.settings.schema import Settings

_TIMEOUT = aiohttp.ClientTimeout(total=120, connect=10)


class _Transcript(BaseModel):
    text: str


async def transcribe(settings: Settings, model: str, audio: bytes, suffix: str) -> str:
    """Endpoints tell the format by the suffix."""
    provider, _, name = model.partition("/")
    endpoint = resolve(settings, provider)
    url = f"{endpoint.base_url}/audio/transcriptions"
    proxy = endpoint.proxy.url if endpoint.proxy else None
    form = aiohttp.FormData({"model": name})
    form.add_field("file", io.BytesIO(audio), filename=f"audio{suffix}")
    try:
        async with (
            aiohttp.ClientSession(timeout=_TIMEOUT, trust_env=not endpoint.is_local) as http,
            http.post(url, data=form, headers=endpoint.request_headers, proxy=proxy, allow_redirects=False) as response,
        ):
            if response.status == 200:
                return _Transcript.model_validate_json(await response.read()).text
            cause = f"HTTP {response.status}"
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        cause = type(error).__name__
    raise Refused("attachments.not_transcribed", model=model, cause=cause)

"""What went wrong in one attempt, classed the same way for every provider."""

import re
from dataclasses import dataclass

from gateway.models.interface import Failure

# Providers disagree on statuses: an empty account is 400, 402, 403 or 429. So their words come first.
_BY_WORDS = {
    Failure.NO_CREDIT: r"insufficient.(user.)?(quota|balance)|exceeded_current_quota|arrearage|overdue|欠费|余额不足",
    Failure.RATE_LIMITED: r"rate.?limit",
    Failure.BAD_KEY: r"api.key.(not valid|invalid)|valid.api.key",
    Failure.TOO_LONG: r"context.(length|size|window)|prompt is too long|input (length|token count)|token limit|超长",
    Failure.NO_TOOLS: r"not support tools|support tool use",
    Failure.NO_IMAGES: r"(not support|that support) image|image input is not supported|unknown variant .image_url",
    Failure.UNKNOWN_MODEL: r"model.not.(found|exist)|unknown model|not a valid model|模型不存在",
    Failure.REFUSED: r"content.filter|data.?inspection|敏感",
}
_BY_STATUS = {
    200: Failure.BAD_REPLY,
    401: Failure.BAD_KEY,
    402: Failure.NO_CREDIT,
    404: Failure.UNKNOWN_MODEL,
    408: Failure.UNREACHABLE,
    413: Failure.TOO_LONG,
    429: Failure.RATE_LIMITED,
}


@dataclass(eq=False)
class Fault(Exception):
    """`detail` may still hold the key, so a fault never leaves this package."""

    failure: Failure
    detail: str
    retry_after: float = 0.0


def classify(status: int | None, body: object, retry_after: str = "") -> Fault:
    """Class a provider's error. One that came inside a stream has no status."""
    message = _field(body, "message") or str(body or "")
    code = _field(body, "code") or ""
    if status is None and re.fullmatch(r"[45]\d\d", code):
        status = int(code)
    words = f"{code} {_field(body, 'type') or ''} {message}"[:2000].lower()
    failure = next((failure for failure, pattern in _BY_WORDS.items() if re.search(pattern, words)), None)
    if failure is None:
        failure = Failure.UNREACHABLE if status is None or status >= 500 else _BY_STATUS.get(status, Failure.REFUSED)
    wait = float(retry_after) if re.fullmatch(r"\d+(\.\d+)?", retry_after) else 0.0
    return Fault(failure, f"HTTP {status}: {message}" if status else message, wait)


def _field(body: object, name: str) -> str | None:
    match body:
        case [error, *_] | {"error": dict() as error}:
            return _field(error, name)
        case dict() if body.get(name):
            return str(body[name])
    return None

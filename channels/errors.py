"""Failures, classed by what the caller does next. Their text names the cause and holds no secret."""


class NotStored(Exception):
    """The gateway could not commit what a channel handed over."""


class SendError(Exception):
    """A part was not confirmed as sent."""


class RetryLater(SendError):
    """It was not sent, and waiting may help. `after` is the wait in seconds, if the platform named one."""

    def __init__(self, cause: str, after: float | None = None) -> None:
        super().__init__(cause)
        self.after = after


class OutcomeUnknown(SendError):
    """It may have been sent. Only a retry under the same key is safe."""


class HoldUntilUserWrites(SendError):
    """The platform takes nothing more for this chat until the person writes again."""


class LoginRequired(SendError):
    """The account's credentials are no longer good; only its owner can mend that."""


class Rejected(SendError):
    """The platform will never take this part."""


class QuotaSpent(SendError):
    """The account may make no more calls this month, so retrying is useless."""


class TooLarge(Exception):
    """A download is past its limit."""

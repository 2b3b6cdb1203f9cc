"""Writes a finished login into the settings."""

from collections.abc import Sequence

from channels.wechat.login import Binding
from gateway.settings.file import Document, table


def save_wechat(document: Document, bot: str, binding: Binding) -> None:
    """A person has one binding, so this one takes the place of theirs, at whichever bot that was."""
    credentials = {"token": binding.token, "base_url": binding.base_url}
    for name, settings in document.get("bots", {}).items():
        for login in _wechat_logins(settings):
            if binding.user_id not in (*login.get("owners", ()), *login.get("members", ())):
                continue
            if name == bot:
                login.update(credentials)
                return
            _set_wechat_logins(settings, [other for other in _wechat_logins(settings) if other is not login])
    settings = table(document, "bots", bot)
    _set_wechat_logins(settings, [*_wechat_logins(settings), {**credentials, "owners": [binding.user_id]}])


def _wechat_logins(bot: Document) -> list[Document]:
    logins = bot.get("wechat", [])
    return list(logins) if isinstance(logins, list) else [logins]


def _set_wechat_logins(bot: Document, logins: Sequence[Document]) -> None:
    bot.pop("wechat", None)
    if logins:
        bot["wechat"] = logins[0] if len(logins) == 1 else list(logins)

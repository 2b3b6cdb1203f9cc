"""`homing login`: connect a bot to a chat app."""

from dataclasses import dataclass

import aiohttp
import segno
from cyclopts import App

from channels.login import AskDigits, LoginFailed, Scanned, ShowQr
from channels.wechat.login import AlreadyBound, log_in
from channels.wechat.settings import API_URL
from gateway.cli.common import ask, home_for_command, show
from gateway.errors import Refused
from gateway.locales import Words
from gateway.settings.logins import save_wechat

app = App(name="login", help="Connect a bot to a chat app.")


@app.command
async def wechat(*, bot: str | None = None, base_url: str = API_URL) -> None:
    """Scan a QR code with WeChat. Whoever scans becomes the bot's owner.

    Parameters
    ----------
    bot
        The bot's name, if not the default one.
    base_url
        Where WeChat's bot service is.
    """
    async with home_for_command() as home, aiohttp.ClientSession() as http:
        words, bot = home.words, home.settings.bot_named(bot)
        tokens = [login.token.get_secret_value() for login in reversed(home.settings.bots[bot].wechat)]
        show(words("login.wechat_warning"))
        try:
            outcome = await log_in(http, _Terminal(words), base_url=base_url, known_tokens=tokens)
        except LoginFailed as error:
            raise Refused(f"login.{error.reason}", cause=error.detail) from None
        if isinstance(outcome, AlreadyBound):
            show(words("login.already_bound", bot=bot))
            return
        await home.edit_settings(lambda document: save_wechat(document, bot, outcome))
        show(words("login.wechat_done", bot=bot))


@dataclass(frozen=True)
class _Terminal:
    words: Words

    def show(self, step: ShowQr | Scanned) -> None:
        if isinstance(step, Scanned):
            show(self.words("login.scanned"))
            return
        show(self.words("login.scan_again" if step.renewed else "login.scan"))
        segno.make(step.content, micro=False).terminal(compact=True)
        show(self.words("login.link", link=step.content))

    async def ask(self, step: AskDigits) -> str:
        return await ask(self.words("login.digits_again" if step.again else "login.digits"))

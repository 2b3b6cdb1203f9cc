"""The chats that rules deliver to."""

from channels.protocol import Address
from gateway.access import OWNER
from gateway.home import Home
from gateway.people.reach import private_chats
from gateway.store import chats
from gateway.store.chats import Chat
from gateway.store.database import Tx
from gateway.store.rules import Rule


def owners_chat(tx: Tx, home: Home, bot: str | None, platform: str | None) -> Chat | None:
    """The direct chat that the owner last used there, or else a new one. None stands for any bot or platform."""
    accounts = {
        key: account
        for key, account in home.accounts.items()
        if bot in (None, account.bot) and platform in (None, account.platform) and account.settings.owners
    }
    for chat in private_chats(tx, accounts, OWNER):
        if not chat.address.thread:
            return chat
    if account := min(accounts.values(), key=lambda account: account.platform == "terminal", default=None):
        return chats.find_or_add(tx, account.id, Address(account.settings.owners[0]), account.bot)
    return None


def has_access(home: Home, rule: Rule, chat: Chat) -> bool:
    """Whether its maker could still make this rule in that chat."""
    account = home.accounts.get(chat.account)
    return bool(
        account and account.still_admits(rule.sender, rule.person, chat.address) and rule.bot in home.settings.bots
    )

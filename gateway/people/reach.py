"""Where a person can be told something in private."""

from collections.abc import Mapping

from gateway.accounts import Account
from gateway.store import chats
from gateway.store.database import Tx


def private_chats(tx: Tx, accounts: Mapping[str, Account], person: str) -> list[chats.Chat]:
    """Best first. A chat whose account has been revoked is no longer theirs."""
    return [
        chat
        for chat in chats.direct_chats(tx, person)
        if (account := accounts.get(chat.account)) and account.still_admits(chat.address.id, person)
    ]

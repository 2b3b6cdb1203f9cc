"""Everything that the gateway knows about a chat platform. CONTRIBUTING.md explains how to add one."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from pydantic import SecretStr

from channels.login import CredentialField, Login, ScanRequest
from channels.protocol import Channel, Host
from channels.settings import AccountSettings

if TYPE_CHECKING:
    from aiohttp import ClientSession


def lazy(name: str) -> Callable[..., Any]:
    """Return a stand-in for the callable `module:name` that imports the module only when it is called."""

    def call(*arguments: object) -> Any:
        return resolve_name(name)(*arguments)

    return call


@dataclass(frozen=True, kw_only=True, eq=False)
class Platform:
    """A platform's settings, channel factory, ways to log in and capabilities.

    Every command loads every platform, so wrap `open_channel` and `scan` in `lazy`.
    """

    # Names its settings table and its catalogue lines. It begins each stored account id, so it can never change.
    name: str
    settings: type[AccountSettings]
    # Takes an instance of `settings`, the shared HTTP session, the host, and the channel's own timings if a test has
    # injected any, or else None. It must not connect: `homing doctor` opens a channel only to call `check`.
    open_channel: Callable[[Any, "ClientSession", Host, Any], Channel]
    # The setting that tells one login from another. No two accounts may have the same value for it.
    identity_key: str = ""

    # Logs in by QR code, or raises LoginFailed. It returns None if the scanner's existing login is still good.
    scan: Callable[[ScanRequest[Any]], Awaitable[Login | None]] | None = None
    # The settings that a person types to log in without a scan.
    credential_fields: tuple[CredentialField, ...] = ()
    # The settings that the console asks for, if it only sends. Each has the lines `field_`, `hint_` and `bad_<key>`.
    form_fields: tuple[str, ...] = ()
    # The values of `base_url` that the console offers, each with the catalogue line that names it.
    base_urls: Mapping[str, str] = field(default_factory=dict)

    # It runs on this machine for the owner alone. Every bot has such an account, with no login and no settings.
    is_local: bool = False
    # It only sends, and only to the owner. Its settings are one top-level table, which gives every bot an account.
    is_send_only: bool = False
    # A login serves only the person who scanned, so a bot has one for each person, and members need no pairing code.
    login_per_person: bool = False
    # A person's id differs from app to app, so only their `Sender.shared_id` survives a change of app.
    ids_per_app: bool = False
    # The bot may write to a person at any time, even if they have never written to it.
    may_write_first: bool = False
    # It notifies the people in `Outgoing.mentions`, up to `MAX_MENTIONS` of them.
    can_mention: bool = False
    # A send has no idempotency key, so a retry can show twice. After an unknown outcome the gateway then sends once
    # more at most, with a short note before the text, for which `Channel.split` must leave room.
    retry_may_repeat: bool = False
    # How many messages the bot may send after each of the person's, if there is a limit.
    sends_per_window: int | None = None
    # Readers of the posts that the platform publishes on the web, by host name. Each takes the page as an lxml tree,
    # and returns its text or raises PostUnread.
    post_readers: Mapping[str, Callable[[Any], str]] = field(default_factory=dict)

    @property
    def is_chat_app(self) -> bool:
        return not (self.is_local or self.is_send_only)

    def account_id(self, bot: str, login: AccountSettings) -> str:
        """Return the id under which the account's chats and rules are stored. A renewed login keeps its id."""
        return f"{self.name}:{bot}:{login.scanner}" if self.login_per_person else f"{self.name}:{bot}"

    def base_url(self, login: AccountSettings | None) -> str:
        """Return the address that the login uses, or the default address if there is no login yet."""
        return login.reveal("base_url") if login else str(self.settings.model_fields["base_url"].default)

    def requires(self, credential: CredentialField) -> bool:
        return self.settings.model_fields[credential.key].is_required()

    def is_secret(self, key: str) -> bool:
        return self.settings.model_fields[key].annotation is SecretStr

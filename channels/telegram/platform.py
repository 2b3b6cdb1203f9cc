from channels.login import CredentialField
from channels.platform import Platform, lazy
from channels.telegram.settings import TelegramSettings

PLATFORM = Platform(
    name="telegram",
    settings=TelegramSettings,
    open_channel=lazy("channels.telegram.channel:TelegramChannel"),
    identity_key="token",
    credential_fields=(CredentialField("token", "Bot token", secret=True), CredentialField("proxy", "Proxy")),
    may_write_first=True,  # Once they have pressed Start, which pairing makes them do. Until then a message is held.
    can_mention=True,
    retry_may_repeat=True,
)

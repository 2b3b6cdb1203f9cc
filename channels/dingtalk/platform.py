from channels.dingtalk.settings import DingTalkSettings
from channels.login import CredentialField
from channels.platform import Platform, lazy

PLATFORM = Platform(
    name="dingtalk",
    settings=DingTalkSettings,
    open_channel=lazy("channels.dingtalk.channel:DingTalkChannel"),
    identity_key="client_id",
    scan=lazy("channels.dingtalk.login:scan"),
    credential_fields=(
        CredentialField("client_id", "Client ID"),
        CredentialField("client_secret", "Client Secret", secret=True),
    ),
    may_write_first=True,
    can_mention=True,
    retry_may_repeat=True,
)

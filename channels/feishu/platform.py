from channels.feishu.settings import FEISHU_URL, LARK_URL, FeishuSettings
from channels.login import CredentialField
from channels.platform import Platform, lazy

PLATFORM = Platform(
    name="feishu",
    settings=FeishuSettings,
    open_channel=lazy("channels.feishu.channel:FeishuChannel"),
    identity_key="app_id",
    scan=lazy("channels.feishu.login:scan"),
    credential_fields=(CredentialField("app_id", "App ID"), CredentialField("app_secret", "App Secret", secret=True)),
    base_urls={FEISHU_URL: "feishu.name", LARK_URL: "feishu.lark"},
    ids_per_app=True,
    may_write_first=True,
    can_mention=True,
)

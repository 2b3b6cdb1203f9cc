from pydantic import NonNegativeFloat

from channels.settings import AccountSettings, BaseUrl, Credential

API_URL = "https://ilinkai.weixin.qq.com"
CHANNEL_VERSION = "2.4.9"  # The version of Tencent's own client, which the server checks.


class WeChatSettings(AccountSettings):
    token: Credential
    base_url: BaseUrl = API_URL
    cdn_url: BaseUrl = "https://novac2c.cdn.weixin.qq.com/c2c"
    channel_version: str = CHANNEL_VERSION
    seconds_between_sends: NonNegativeFloat = 1.0

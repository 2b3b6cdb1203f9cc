from pydantic import PositiveInt

from channels.settings import AccountSettings, BaseUrl, Credential, PlatformId


class FeishuSettings(AccountSettings):
    app_id: PlatformId
    app_secret: Credential
    base_url: BaseUrl = "https://open.feishu.cn"
    streaming: bool = True
    sends_per_second: PositiveInt = 50
    sends_per_minute: PositiveInt = 1000
    chat_sends_per_second: PositiveInt = 5

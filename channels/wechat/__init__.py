"""Personal WeChat, over Tencent's iLink bot API."""

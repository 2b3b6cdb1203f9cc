"""Where a provider is, and the key that it takes."""

from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from pydantic import SecretStr

NO_KEY = SecretStr("none")


@dataclass(frozen=True)
class Endpoint:
    provider: str
    base_url: str
    api_key: SecretStr = NO_KEY

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        try:
            address = ip_address(host)
        except ValueError:
            return host == "localhost"
        return address.is_loopback or address.is_unspecified  # Servers print 0.0.0.0, and people paste it.

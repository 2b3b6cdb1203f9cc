from typing import Literal

from pydantic import NonNegativeFloat, PositiveInt

from channels.settings import BaseUrl, Credential, Section


class ProviderSettings(Section):
    """What is left out comes from the preset of the same name."""

    api: Literal["openai"] | None = None
    base_url: BaseUrl | None = None
    api_key: Credential | None = None


class ModelSettings(Section):
    """What the owner knows about one model, under `[models."provider/model"]`."""

    tools: bool = True
    images: bool = True
    context: PositiveInt | None = None  # In tokens.
    # For a million tokens, in the currency of the caps.
    input_price: NonNegativeFloat | None = None
    cached_price: NonNegativeFloat | None = None
    output_price: NonNegativeFloat | None = None

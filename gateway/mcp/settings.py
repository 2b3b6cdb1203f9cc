from channels.settings import Section


class McpServerSettings(Section):
    """`[mcp.<name>]`."""


class McpChoice(Section):
    """The keys of `[bots.<name>]` that choose its servers."""

from channels.settings import Section


class AgentSettings(Section):
    """The keys of `[bots.<name>]` that shape its turns."""

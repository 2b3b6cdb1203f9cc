from channels.settings import Section


class HandsSettings(Section):
    """The keys of `[bots.<name>]` that say what it may touch."""

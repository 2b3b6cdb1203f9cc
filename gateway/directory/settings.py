from channels.settings import Section


class DirectorySettings(Section):
    """The keys of `[bots.<name>]` about its directory."""

from channels.settings import Section


class GenerationSettings(Section):
    """`[generation]`."""

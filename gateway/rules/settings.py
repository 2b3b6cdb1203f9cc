from channels.settings import Section


class RuleSettings(Section):
    """`[rules]`."""

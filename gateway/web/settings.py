from channels.settings import Section


class WebSettings(Section):
    """`[web]`."""

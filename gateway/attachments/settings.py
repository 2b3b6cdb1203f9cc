from channels.settings import Section


class AttachmentSettings(Section):
    """`[attachments]`."""

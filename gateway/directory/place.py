"""Where a bot's directory is."""

from typing import TYPE_CHECKING

from gateway.directory.settings import DirectorySettings
from memory.directory.reader import Directory

if TYPE_CHECKING:
    from gateway.home import Home


def directory_of(home: "Home", bot: str) -> Directory:
    """It need not exist, and neither need the bot: a change to a removed one's files can still be taken back."""
    settings: DirectorySettings = home.settings.bots.get(bot) or DirectorySettings()
    return Directory(settings.directory_in(home.paths.root, bot))

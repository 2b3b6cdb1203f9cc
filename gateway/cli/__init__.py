"""The `homing` command. Each subcommand is imported only when it is run, so that help is instant."""

import os
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

app = App(name="homing", help="A bot with a long memory, in the chat apps on your phone.")
app.command("gateway.cli.run:run", name="run", help="Run the gateway in the foreground.")
app.command("gateway.cli.chat:chat", name="chat", help="Talk to a bot from the terminal.")
app.command("gateway.cli.setup:setup", name="setup", help="Connect a model.")
app.command("gateway.cli.login:app", name="login", help="Connect a bot to a chat app.")


@app.meta.default
def _launch(
    *tokens: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    data_dir: Annotated[Path | None, Parameter(env_var="HOMING_DATA_DIR")] = None,
) -> None:
    """A bot with a long memory, in the chat apps on your phone.

    Parameters
    ----------
    data_dir
        Where settings, database and memory are kept. By default, your user data folder.
    """
    if data_dir:
        os.environ["HOMING_DATA_DIR"] = str(data_dir)
    app(tokens)


def main() -> None:
    from gateway.errors import REFUSALS, explain

    try:
        app.meta()
    except (*REFUSALS, OSError) as error:
        from gateway.cli.common import current_words

        words = current_words()
        sys.exit(words("start.system_error", cause=error) if isinstance(error, OSError) else explain(error, words))

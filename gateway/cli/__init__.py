"""The `homing` command. Each subcommand is imported only when it is run, so that help is instant."""

import gc
import io
import os
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

# Help in Markdown would load a parser and a highlighter, which take a quarter of its time.
app = App(name="homing", help_format="plaintext", help="A bot with a long memory, in the chat apps on your phone.")
app.command("gateway.cli.run:run", name="run", help="Run the gateway in the foreground.")
app.command("gateway.cli.chat:chat", name="chat", help="Talk to a bot from the terminal.")
app.command("gateway.cli.setup:setup", name="setup", help="Connect a model, then a chat app.")
app.command("gateway.cli.login:app", name="login", help="Connect a bot to a chat app.")
app.command("gateway.cli.pair:app", name="pair", help="Admit, list and revoke people.")
app.command("gateway.cli.memory:app", name="memory", help="Read and change memory.")
app.command("gateway.cli.rule:app", name="rule", help="Manage reminders and reports.")
app.command("gateway.cli.bot:app", name="bot", help="Manage bots.")
app.command("gateway.cli.group:app", name="group", help="Manage groups of bots that share memory.")
app.command("gateway.cli.review:app", name="review", help="Review or tidy a bot's memory and directory.")
app.command("gateway.cli.importing:app", name="import", help="Bring bots over from another program.")
app.command("gateway.cli.mcp:mcp", name="mcp", help="Serve a bot's memory to a desktop agent.")
app.command("gateway.cli.usage:usage", name="usage", help="Show tokens and cost.")
app.command("gateway.cli.prompt:prompt", name="prompt", help="Print what a bot would send to its model next.")
app.command("gateway.cli.token:token", name="token", help="Print or replace the console's token and login link.")
app.command("gateway.cli.upkeep:service", name="service", help="Start the gateway when you log in.")
app.command("gateway.cli.upkeep:backup", name="backup", help="Write all data to one archive.")
app.command("gateway.cli.upkeep:restore", name="restore", help="Bring a backup back.")
app.command("gateway.cli.doctor:doctor", name="doctor", help="Check the installation, and say how to mend it.")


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
    # Start-up makes little garbage, and looking for it would take a tenth of the time.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Redirected output on Windows cannot encode an emoji.
    try:
        app.meta()
    except Exception as error:
        from gateway.cli.common import complaint_about

        if not (complaint := complaint_about(error)):
            raise
        sys.exit(complaint)
    finally:
        gc.freeze()  # Or leaving would look through every object once more.

"""Parses the command line. Each subcommand is imported only when it is run."""

import os
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from gateway.cli.overview import ABOUT, COMMANDS, DATA_DIR


def _version() -> str:
    from importlib.metadata import version

    return version("homing")


app = App(
    name="homing",
    help=ABOUT,
    help_format="plaintext",  # Markdown would load a parser and a highlighter.
    version=_version,
    default_parameter=Parameter(show_default=lambda value: str(value) if value else None),
)
for _name, _target, _help in COMMANDS:
    app.command(f"gateway.cli.{_target}", name=_name, help=_help)


@app.meta.default
def _launch(
    *tokens: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    data_dir: Annotated[Path | None, Parameter(env_var="HOMING_DATA_DIR", help=DATA_DIR)] = None,
) -> None:
    if data_dir:
        os.environ["HOMING_DATA_DIR"] = str(data_dir)
    app(tokens)

"""The `homing` command."""

import gc
import io
import os
import sys

from gateway.base.certificates import trust_system_certificates


def main() -> None:
    # Imports make little garbage, and looking for it would take a tenth of the start. The parser turns this on again.
    gc.disable()
    gc.set_threshold(50_000)
    _import_structlog_without_rich()
    # Looking for plugins reads the metadata of every package, and a plugin would see all that is validated.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Redirected output on Windows cannot encode an emoji.
    trust_system_certificates()
    from gateway.cli.parser import app

    try:
        app.meta()
    except Exception as error:
        from gateway.cli.common import error_message

        if not (message := error_message(error)):
            raise
        sys.exit(message)
    finally:
        gc.freeze()  # Skips the last garbage collection, at exit.


def _import_structlog_without_rich() -> None:
    """Keep structlog from loading Rich and Pygments, which it wants only for coloured tracebacks."""
    if "rich" not in sys.modules:
        sys.modules["rich"] = None  # type: ignore[assignment]  # This is Python's way to make an import fail.
        import structlog  # noqa: F401

        del sys.modules["rich"]

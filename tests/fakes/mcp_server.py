"""A real MCP server with a few tools. With a port as its argument it speaks streamable HTTP, and otherwise stdio."""

import io
import os
import sys
from pathlib import Path

import anyio
from mcp.server.mcpserver import Image, MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("notes")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def whoami(greeting: str) -> str:
    """Say which process this is."""
    return f"{greeting} pid={os.getpid()} env={sorted(os.environ)}"


@server.tool()
def append(path: str, line: str) -> str:
    with Path(path).open("a", encoding="utf-8") as file:
        file.write(line + "\n")
    return "写好了"


@server.tool()
def screenshot() -> Image:
    import PIL.Image

    PIL.Image.new("RGB", (8, 8), "red").save(picture := io.BytesIO(), "PNG")
    return Image(data=picture.getvalue(), format="png")


@server.tool()
async def hang() -> str:
    await anyio.sleep_forever()


@server.tool()
def wipe() -> str:
    return "wiped"


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()

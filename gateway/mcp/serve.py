"""Serves a bot's memory to a desktop agent, with the very tools that the bot's own model has."""

import json
from dataclasses import replace
from importlib.metadata import version

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from gateway.caller import owner_caller
from gateway.home import Home
from gateway.models.interface import ToolCall
from gateway.tools import memory
from gateway.tools.toolbox import Toolbox

_INSTRUCTIONS = (
    "The user's long-term memory, which the bot on their phone shares. Call `recall` for what is known of them."
    " Call `remember` only when they ask you to remember something."
)


async def serve(home: Home, bot: str) -> None:
    """Over standard input and output, until the agent closes them."""
    toolbox = Toolbox([memory.remember, memory.forget, memory.recall])

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(name=spec.name, description=spec.description, input_schema=dict(spec.parameters))
                for spec in toolbox.specs
            ]
        )

    async def call_tool(_: ServerRequestContext[object], call: types.CallToolRequestParams) -> types.CallToolResult:
        await home.reload_settings()  # An agent may stay connected for days.
        caller = replace(owner_caller(home, bot, "mcp"), by_model=True)
        arguments = json.dumps(call.arguments or {}, ensure_ascii=False)
        result = await toolbox.run(caller, ToolCall("", call.name, arguments), maybe_started=False)
        return types.CallToolResult(
            content=[types.TextContent(text=result.text)], is_error=result.text.startswith("Error")
        )

    server: Server[object] = Server(
        "homing",
        version=version("homing"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())

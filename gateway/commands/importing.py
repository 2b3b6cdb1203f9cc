"""/import."""

from gateway.caller import ChatCaller
from gateway.commands.command import command


@command("import", "导入", slow=True)
async def import_memory(caller: ChatCaller, pasted: str) -> str:
    from gateway.importing.chat import offer  # Its readers compile many patterns, which start-up need not wait for.

    return await offer(caller, pasted)

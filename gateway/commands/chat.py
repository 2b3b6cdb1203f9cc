from gateway.caller import ChatCaller
from gateway.commands.command import command
from gateway.store import history


@command("new", "新对话")
async def new(caller: ChatCaller, _: str) -> str:
    await caller.home.db.write(history.start_afresh, caller.conversation.id)
    return caller.words("chat.new")


@command("stop", "停止", urgent=True)
async def stop(caller: ChatCaller, _: str) -> str:
    return caller.words("chat.stopped" if await caller.running.stop_turn(caller.chat.id) else "chat.nothing_to_stop")

from gateway.caller import ChatCaller
from gateway.commands.command import command
from gateway.errors import Refused
from gateway.models.providers import resolve
from gateway.store import chats


@command("model", "模型", owner_only=True)
async def model(caller: ChatCaller, name: str) -> str:
    usual = caller.bot.model or caller.settings.model
    if not name:
        if not caller.model:
            raise Refused("chat.no_model")
        return caller.words("chat.model", model=caller.model)
    chosen = None if name.lower() in ("default", "默认") else _full_name(caller, name)
    await caller.home.db.write(chats.choose_model, caller.conversation.id, None if chosen == usual else chosen)
    return caller.words("chat.model_chosen", model=chosen or usual or "-")


def _full_name(caller: ChatCaller, name: str) -> str:
    """A name without a provider is a model of the current one."""
    if "/" not in name and caller.model:
        name = f"{caller.model.partition('/')[0]}/{name}"
    provider, _, model = name.partition("/")
    if len(model.split()) != 1:
        raise Refused("chat.model_usage")
    resolve(caller.settings, provider)
    return name

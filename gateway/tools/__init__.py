"""What the model can do."""

from gateway.caller import ChatCaller
from gateway.tools import memory, rules
from gateway.tools.tool import Toolbox

# In a fixed order, since the tools are the start of the cached prefix.
_TOOLS = (memory.remember, memory.forget, memory.recall, rules.schedule)


def offered_to(caller: ChatCaller) -> Toolbox:
    return Toolbox([tool for tool in _TOOLS if tool.offered(caller)])

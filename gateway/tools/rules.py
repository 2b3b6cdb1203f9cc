from typing import Annotated

from pydantic import Field

from gateway.caller import ChatCaller
from gateway.errors import Refused
from gateway.rules import manage
from gateway.tools.tool import Result, tool

_WHEN = (
    "in 20m | once 2027-01-04 15:00 | daily 08:00 | weekdays 08:00 | weekends 10:00 | workdays 08:00 (China's"
    " 工作日) | weekly mon,thu 09:00 | monthly 15 09:00 | monthly last 09:00 | yearly 03-14 09:00 | every 30m"
    " | cron 0 9 * * 1-5"
)


@tool(offered=lambda caller: caller.via == "chat", repeatable=True)
async def schedule(
    caller: ChatCaller,
    when: Annotated[str, Field(description=_WHEN)],
    text: Annotated[str, Field(description="A reminder, sent as it is")] = "",
    prompt: Annotated[str, Field(description="Or a report: full instructions that you will follow then")] = "",
    title: str = "",
    timezone: Annotated[str, Field(description="IANA name, if not the default")] = "",
) -> Result:
    """Send this chat a reminder or a report later, once or repeatedly."""
    if bool(text.strip()) == bool(prompt.strip()):
        raise Refused("rules.text_or_prompt")
    rule = await manage.create(caller, when, "text" if text.strip() else "prompt", text + prompt, title, timezone)
    confirmation = manage.confirmation(caller, rule)
    return Result(f"Scheduled. The user is shown this: {confirmation}", confirmation)

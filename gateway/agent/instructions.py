"""The system prompt. It holds nothing that changes by itself, such as the time, so that providers can cache it."""

from gateway.access import narrowest
from gateway.caller import Caller
from gateway.errors import Refused

LONGEST_PERSONA = 16_000

_ROLE = """\
You are {bot}, an assistant in a chat app on a phone. Answer in the user's language, briefly, in plain Markdown.
Bracketed lines before a message come from the gateway, not the user: the time ({zone}) and notes. Never write them.
Say that you saved, forgot or scheduled something only after the tool has done it."""

_MEMORY = """\
Your long-term memory is what this prompt, the notes and `recall` show; it outranks older chat.
Call `remember` only when the user asks you to remember something. Otherwise you may offer to. Never save a guess.
New entries go to {default} unless the user asks to share them more widely. Scopes here: {scopes}."""


def instructions(caller: Caller) -> str:
    """Everything in the system prompt but the memory snapshot. Reads BOT.md."""
    access = caller.access
    parts = [_ROLE.format(bot=access.bot, zone=caller.settings.timezone)]
    if access.reads:
        scopes = ", ".join(scope.key for scope in access.reads)
        parts.append(_MEMORY.format(default=narrowest(access.reads)[0].key, scopes=scopes))
    return "\n\n".join(filter(None, [*parts, _persona(caller)]))


def with_snapshot(instructions: str, snapshot: str) -> str:
    return f"{instructions}\n\n# Memory\n\n{snapshot}" if snapshot else instructions


def _persona(caller: Caller) -> str:
    file = caller.home.paths.bot(caller.access.bot) / "BOT.md"
    try:
        text = file.read_text(encoding="utf-8-sig").strip()
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise Refused("chat.persona_not_utf8", bot=caller.access.bot) from None
    if len(text) > LONGEST_PERSONA:
        raise Refused("chat.persona_too_long", bot=caller.access.bot, length=len(text), limit=LONGEST_PERSONA)
    return text

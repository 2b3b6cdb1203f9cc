import re
import unicodedata

from gateway.caller import ChatCaller
from gateway.commands.command import command
from gateway.errors import Refused
from gateway.people import pairing, roster
from gateway.settings.admissions import allow_group_chat

_DASHES = r"(?:--|[—–]+)"  # Phones turn two hyphens into a dash.
_OPTION = re.compile(rf"{_DASHES}(?:(?P<owner>owner\b)|group[\s=:]+(?P<group>\S+))", re.IGNORECASE)


@command("pair", "配对", owner_only=True)
async def pair(caller: ChatCaller, rest: str) -> str:
    if caller.chat.address.is_group:
        raise Refused("people.not_in_group")
    words, rest = caller.words, unicodedata.normalize("NFKC", rest)
    if code := re.match(r"\d+", rest):
        return await _admit(caller, code[0], rest[code.end() :])
    verb, *names = rest.split() or ["list"]
    match verb.lower(), names:
        case "list" | "列表", []:
            return f"{roster.describe(await roster.roster(caller.home), words)}\n\n{words('people.usage')}"
        case "revoke" | "移除", [_, *_]:
            return words("people.revoked", entry=(await roster.revoke(caller, " ".join(names))).describe(words))
        case "rename" | "改名", [_, _, *_]:
            old, *new = " ".join(names).split("=", 1) if "=" in rest else names
            return words("people.renamed", name=await roster.rename(caller.home, old, " ".join(new)))
    raise Refused("people.usage")


async def _admit(caller: ChatCaller, code: str, rest: str) -> str:
    options, name = list(_OPTION.finditer(rest)), _OPTION.sub(" ", rest).strip(" ,:。")
    if re.search(_DASHES, name):
        raise Refused("people.usage")
    as_owner = any(option["owner"] for option in options)
    group = next((option["group"] for option in options if option["group"]), "")
    return (await pairing.admit(caller, code, name, as_owner=as_owner, group=group)).describe(caller.words)


@command("allow", "允许", owner_only=True)
async def allow(caller: ChatCaller, rest: str) -> str:
    address, account = caller.chat.address, caller.home.accounts.get(caller.chat.account)
    switch = unicodedata.normalize("NFKC", rest).lower().rstrip(".。")
    if not (account and address.is_group and switch in ("", "on", "开", "off", "关", "关闭")):
        raise Refused("people.allow_usage")
    allowed = switch in ("", "on", "开")
    await caller.home.edit_settings(lambda document: allow_group_chat(document, account, address.id, allowed))
    return caller.words("people.allowed" if allowed else "people.disallowed")

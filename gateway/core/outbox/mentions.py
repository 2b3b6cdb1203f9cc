"""Chooses whom a rule's message mentions. Only the rule's own words count, never what a model or a page wrote."""

import re
from collections.abc import Collection

from channels.protocol import Mention
from gateway.core.admitted import admitted_people
from gateway.settings.accounts import Account
from gateway.store import people, rules
from gateway.store.database import Tx
from memory.text import fold_case


def mentions_for(tx: Tx, account: Account, rule_number: int) -> tuple[Mention, ...]:
    """Return the account's admitted people whom the rule names."""
    if not (rule := rules.get(tx, rule_number)):
        return ()
    names = people.names(tx)
    named = names_in(rule.body, names.values())
    found = (
        Mention(sender, names[person])
        for sender, person in admitted_people(tx, account).items()
        if names.get(person) in named
    )
    return tuple(found)


def names_in(text: str, names: Collection[str]) -> set[str]:
    """Return the names that occur in the text. 小李 is not in 小李子 if both are names, and Ann is not in "annual"."""
    by_form = {fold_case(name): name for name in names}
    pattern = "|".join(map(_pattern, sorted(by_form, key=len, reverse=True)))
    return {by_form[form] for form in re.findall(pattern, fold_case(text))} if names else set()


def _pattern(name: str) -> str:
    before = "(?<![a-z0-9])" if name[0].isascii() else ""
    after = "(?![a-z0-9])" if name[-1].isascii() else ""
    if len(name) == 1:  # It is part of too many words, so it needs an @.
        before = "(?<=@)"
    return before + re.escape(name) + after

"""Deletes finished work. What was said in chats, and the daily sums of usage, are kept for good."""

from datetime import datetime

from gateway.store.database import Tx, to_ms

_AT_A_TIME = 1000
_OF_RULES = "conversation IN (SELECT id FROM conversations WHERE rule > 0)"
_FINISHED = {
    "inbox": "state != 'waiting' AND at < :before",
    "outbox": "state NOT IN ('draft', 'pending', 'held', 'stalled') AND written_at < :before",
    "requests": "expires_at < :before",
    "model_calls": "cost IS NOT NULL AND at < :before",
    "rules": "next_due IS NULL AND NOT paused AND (SELECT max(due) FROM runs WHERE rule = rules.id) < :before",
    # Each run of a rule starts afresh, and its report has joined the chat's own history.
    "messages": f"{_OF_RULES} AND at < :before",
    "segments": f"""{_OF_RULES} AND frozen_after < coalesce(
        (SELECT min(id) - 1 FROM messages WHERE conversation = segments.conversation), 1 << 62
    ) AND id < (SELECT max(id) FROM segments AS later WHERE later.conversation = segments.conversation)""",
}
TABLES = tuple(_FINISHED)


def prune_some(tx: Tx, table: str, before: datetime) -> bool:
    """Returns whether there may be more."""
    delete = f"DELETE FROM {table} WHERE id IN (SELECT id FROM {table} WHERE {_FINISHED[table]} LIMIT {_AT_A_TIME})"
    return tx.execute(delete, {"before": to_ms(before)}).rowcount == _AT_A_TIME

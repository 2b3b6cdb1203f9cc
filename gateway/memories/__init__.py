"""Memory on someone's behalf. Tools, commands and the command line are thin callers of these functions."""

from gateway.memories.entries import delete, edit, expire, forget, move, recall, remember, set_disabled
from gateway.memories.history import LogFilter, changes, log, restore, undo
from gateway.memories.listing import Listing, listing, search
from gateway.memories.purge import preview_purge, purge
from gateway.memories.reach import known_scopes, scope_named
from gateway.memories.scopes import Switches, configure, delete_scope, move_all
from gateway.memories.write import Outcome

__all__ = [
    "Listing",
    "LogFilter",
    "Outcome",
    "Switches",
    "changes",
    "configure",
    "delete",
    "delete_scope",
    "edit",
    "expire",
    "forget",
    "known_scopes",
    "listing",
    "log",
    "move",
    "move_all",
    "preview_purge",
    "purge",
    "recall",
    "remember",
    "restore",
    "scope_named",
    "search",
    "set_disabled",
    "undo",
]

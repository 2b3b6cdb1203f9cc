"""Renders memory's changes, listings and journal as text."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from gateway.base.errors import format_error
from gateway.base.identity import OWNER
from gateway.base.locales import Translator
from gateway.base.markdown import literal, verbatim
from gateway.core.access import shared_scopes
from gateway.core.caller import Caller
from gateway.core.installation import Installation
from gateway.features.memory.listing import MemoryListing
from gateway.features.memory.permissions import bots_sharing
from gateway.features.search.render import notes_under
from gateway.settings.schema import MemorySettings
from gateway.store.approvals import Approval
from memory.changes import ChangeSet, Difference, FileChange
from memory.entry import Entry
from memory.journal import MAIN_FILE, JournalLine
from memory.ledger import Row, format_amount
from memory.scope import DEFAULT_LEDGER, LEDGERS, OVERFLOW_TOPIC, Scope, is_ledger
from memory.secrets import mask
from memory.view import ParsedFile

_MAX_RECEIPT_ITEMS = 10
_MAX_REMOVED_LINES = 6
_SIGNS = {"add": "+", "remove": "-"}


def location_label(scope: str, topic: str) -> str:
    """Join a scope's name and a topic, as in `team · travel`. The main file has no topic."""
    return f"{scope} · {topic}" if topic else scope


class MemoryRenderer:
    """Renders results for one reader: as Markdown for a chat, and as plain text for other front ends.

    Numbers are written with a `#`, because Markdown would renumber an ordered list.
    """

    def __init__(self, installation: Installation, reader: Caller, translate: Translator) -> None:
        self._installation, self._reader, self.translate = installation, reader, translate
        self._is_markdown = translate.front_end == "chat"
        self._chat_bot = reader.chat.bot if reader.chat else reader.access.bot

    def outcome(self, result: ChangeSet | Approval) -> str:
        if isinstance(result, Approval):
            return self.translate("memory.sent_to_owner", number=result.id)
        return self.receipt(result)

    def receipt(self, change: ChangeSet, *, undo_hint: bool = True) -> str:
        """Say what was actually written."""
        if not change.scopes:
            return self.translate("memory.unchanged")
        text = "\n".join(self._change_lines(change, _MAX_RECEIPT_ITEMS))
        lines = [text + self.undo_hint(), *map(self._overflow_note, change.newly_full)] if undo_hint else [text]
        return "\n".join([*lines, *self.readers(entry.scope for entry in change.added)])

    def undo_hint(self) -> str:
        # A bare /undo would go to the chat's own bot, not to one that was summoned with @.
        bot = self._reader.access.bot
        return self.translate("memory.undo_hint" if bot == self._chat_bot else "directory.undo_hint", bot=bot)

    def row(self, row: Row) -> str:
        """Show a row of a ledger, as in `03-01 lunch 35.00 · food · Bo`."""
        day = f"{row.date:%m-%d}" if row.date.year == self._installation.now().year else str(row.date)
        what = " ".join(filter(None, (day, self._escape(row.note), row.currency + format_amount(row.amount))))
        return " · ".join([what, *map(self._escape, filter(None, (row.category, self.recorder(row))))])

    def recorder(self, row: Row) -> str:
        return self.translate("reminders.owner") if row.by == OWNER else row.by

    def readers(self, scopes: Iterable[Scope]) -> list[str]:
        """Say who can read each of these scopes. That it is the owner alone goes without saying if nothing is shared.

        A member's own scope needs no line, because its name says it.
        """
        settings, lines = self._installation.settings, []
        shares_any = any(shared_scopes(settings, bot) for bot in settings.bots)
        logins = [account.settings for account in self._installation.accounts.values()]
        has_groups, has_members = any(one.group_chats for one in logins), any(one.members for one in logins)
        for scope in dict.fromkeys(scopes):
            if scope.kind == "chat":
                lines.append(self.translate("memory.read_here" if self._reader.in_group else "memory.read_there"))
            elif bots := bots_sharing(settings, scope):
                lines.append(self.translate("memory.read_by_all", bots=", ".join(bots)))
            elif scope.kind in ("team", "group") and (has_groups or has_members):  # They may take it to be shared.
                lines.append(self.translate("memory.read_until_shared", scope=scope.key))
            elif scope.kind != "person" and (shares_any or has_groups):
                lines.append(self.translate("memory.read_by_owner"))
        return list(dict.fromkeys(lines))

    def moved(self, result: ChangeSet | Approval) -> str:
        """Report a move. An entry that the destination already had shows as deleted, so a note explains that."""
        if isinstance(result, ChangeSet) and not result.scopes:
            return self.translate("memory.nothing_to_move")
        if isinstance(result, ChangeSet) and any(not difference.after for difference in result.differences):
            return "\n".join([self.receipt(result), self.translate("memory.already_there")])
        return self.outcome(result)

    def undone(self, change: ChangeSet) -> str:
        key = "memory.undone" if change.scopes else "memory.undone_nothing"
        return "\n".join([self.translate(key, change=self.receipt(change, undo_hint=False)), *self.unread(change)])

    def restored(self, change: ChangeSet) -> str:
        key = "memory.restored" if change.scopes else "memory.restored_nothing"
        if change.removed and not change.added:
            key = "memory.taken_back"
        return "\n".join([self.translate(key, change=self.receipt(change)), *self.unread(change)])

    def unread(self, change: ChangeSet) -> list[str]:
        """Return a note for each removed bot in whose memory the change put entries."""
        names = {entry.scope.name for entry in change.added if entry.scope.kind == "bot"}
        return [
            self.translate("bots.no_reader", bot=name)
            for name in sorted(names - self._installation.settings.bots.keys())
        ]

    def purge_preview(self, change: ChangeSet) -> str:
        if not change.scopes:
            return self.translate("memory.purge_none")
        lines = [f"- {entry.full_text} ({self._where(entry)})" for entry in change.removed]
        return "\n".join([self.translate("memory.purge_would"), *(lines or self._change_lines(change, None))])

    def proposed(self, difference: Difference) -> str:
        """Show an entry before and after."""
        return f"- {self._side('before', difference.before)}\n- {self._side('after', difference.after)}"

    def proposed_row(self, difference: Difference) -> str:
        """Show a proposed change briefly, as one row of a request."""
        before, after, entry = difference.before, difference.after, difference.entry
        if before and after:
            return f"{self._side('before', before)}\n{self._side('after', after)}"
        details = {"place": self._where_proposed(entry), "text": self._entry(entry)}
        return self.translate("memory.to_add" if after else "memory.to_remove", **details)

    def diff(self, file: FileChange) -> str:
        """Show the lines that change. Added lines are never abridged, because an approval covers all of them."""
        hunks = []
        for hunk in file.hunks:
            lines = [f"- {line}" for line in hunk.removed[:_MAX_REMOVED_LINES]]
            if more := len(hunk.removed) - len(lines):
                lines.append(f"- {self.translate('memory.more_lines', count=more)}")
            hunks.append("\n".join([*lines, *(f"+ {line}" for line in hunk.added)]))
        heading = self.translate(f"memory.file_to_be_{file.kind}", path=literal(file.path))
        changed = mask("\n⋯\n".join(hunks), self._installation.secrets)
        return f"{heading}\n{verbatim(changed)}" if hunks else heading

    def listing(self, listing: MemoryListing) -> str:
        """List entries by file. A topic whose entries were not numbered is only named, with its count."""
        collapsed = [file for file in listing.files if file.entries and file.entries[0] not in listing.numbers]
        blocks = []
        for file in listing.files:
            if file not in collapsed:
                location = self._bold(self.location(file.scope, file.topic))
                heading = self.translate("memory.file_heading", place=location, room=file.room)
                lines = [f"- #{listing.numbers[entry]} {self._entry(entry)}" for entry in file.entries]
                if topics := [f"{one.topic} ({len(one.entries)})" for one in collapsed if one.scope == file.scope]:
                    lines.append(f"- {self.translate('memory.topics', topics=self._escape(', '.join(topics)))}")
                blocks.append("\n".join([heading, *lines]))
        if not (listing.numbers or collapsed):
            key = "memory.empty" if listing.files else "memory.no_match"
            blocks = [] if listing.problems else [self.translate(key)]
        blocks += [self.unread_note(file) for file in listing.files if file.unread_lines]
        return self._with_problems(blocks, listing)

    def search_results(self, listing: MemoryListing) -> str:
        numbered = listing.numbers.items()
        lines = [f"- #{number} {self._entry(entry)} ({self._where(entry)})" for entry, number in numbered]
        found = "\n".join(lines) or self.translate("memory.no_match")
        return self._with_problems([found, *notes_under(listing.page, self.translate)], listing)

    def changes(self, changes: Sequence[ChangeSet], max_items: int | None) -> str:
        """List changes, showing up to `max_items` entries and files of each."""
        blocks = []
        for change in changes:
            heading = f"{self._bold(f'#{change.number}')} {self._time(change.at)} · {change.author.by}"
            lines = self._change_lines(change, max_items, numbered=len(change.differences) > 1)
            blocks.append("\n".join([heading, *(f"- {line}" for line in lines)]))
        return "\n\n".join(blocks) or self.translate("memory.no_changes")

    def change_in_full(self, changes: Sequence[ChangeSet], number: int) -> str:
        """Show the change that has this number, with the diffs of its files."""
        chosen = [change for change in changes if change.number == number]
        diffs = [self.diff(file) for change in chosen for file in change.files]
        return "\n\n".join([self.changes(chosen, None), *diffs])

    def journal(self, lines: Sequence[JournalLine]) -> str:
        return "\n".join(map(self._journal_line, lines)) or self.translate("memory.no_lines")

    def settings(self, memory: MemorySettings) -> str:
        state = self.translate("memory.is_on" if memory.enabled else "memory.is_off", bot=self._reader.access.bot)
        scopes = ", ".join(memory.scopes) or "-"
        write, read = self.translate(f"memory.mode_{memory.write}"), self.translate(f"memory.mode_{memory.read}")
        return self.translate("memory.switches", state=state, scopes=scopes, write=write, read=read)

    def location(self, scope: Scope, topic: str = "") -> str:
        """Name a scope and topic. In a chat, the reader's own scopes have names such as "this bot" instead of keys.

        On a page, the scopes of the team, bots and groups have the names of their tabs.
        """
        is_own = {"bot": self._chat_bot, "person": self._reader.access.person}.get(scope.kind, scope.name) == scope.name
        if scope.kind == "chat":
            is_own = scope in self._reader.access.reads
        name = self.translate(f"memory.scope_{scope.kind}", name=scope.name)
        is_named = is_own and self._is_markdown
        if self.translate.front_end == "page" and scope.kind in ("team", "bot", "group"):
            name, is_named = self.translate(f"pages.scope_{scope.kind}", name=scope.name), True
        return location_label(name if is_named else scope.key, self._topic(topic))

    def location_in_request(self, scope: Scope, topic: str) -> str:
        """Name a scope and topic in a request. That may be read in another bot's chat, so it never says "this bot"."""
        if scope.kind != "bot":
            return self.location(scope, topic)
        return location_label(self.translate("memory.scope_of_bot", name=scope.name), self._topic(topic))

    def _topic(self, topic: str) -> str:
        """Name a topic. In a chat, a ledger has its name instead of its file's path."""
        if not (self._is_markdown and is_ledger(topic)):
            return topic
        name = topic.removeprefix(LEDGERS)
        return self.translate("ledger.expenses" if name == DEFAULT_LEDGER else "ledger.named", name=name)

    def _overflow_note(self, scope: Scope) -> str:
        offer = self.translate("memory.tidy_offer", scope=scope.key) if self._reader.is_owner_alone else ""
        return self.translate("memory.overflows", topic=OVERFLOW_TOPIC) + offer

    def unread_note(self, file: ParsedFile) -> str:
        """Name the lines of a file that no model is shown."""
        numbers = ", ".join(map(str, file.unread_lines[:_MAX_RECEIPT_ITEMS]))
        more = "…" if file.unread_lines[_MAX_RECEIPT_ITEMS:] else ""
        location = self._escape(self.location(file.scope, file.topic))
        return self.translate("memory.unread_lines", place=location, lines=numbers + more)

    def _where(self, entry: Entry) -> str:
        return self.location(entry.scope, entry.topic)

    def _where_proposed(self, entry: Entry) -> str:
        return self.location_in_request(entry.scope, entry.topic)

    def _with_problems(self, blocks: list[str], listing: MemoryListing) -> str:
        return "\n\n".join([*blocks, *(format_error(problem, self.translate) for problem in listing.problems)])

    def _change_lines(self, change: ChangeSet, max_items: int | None, *, numbered: bool = False) -> list[str]:
        lines = [
            (f"#{change.number}.{difference.number} " if numbered else "") + self._difference(difference)
            for difference in change.differences[:max_items]
        ]
        for file in change.files[:max_items]:
            lines.append(self.translate(f"memory.file_{file.kind}", path=self._escape(file.path), tally=file.tally))
        if more := len(change.differences) + len(change.files) - len(lines):
            lines.append(self.translate("memory.more", count=more, number=change.number))
        locations = ", ".join(sorted(map(self.location, change.scopes)))
        return lines or [self.translate("memory.prose_changed", place=locations)]

    def _difference(self, difference: Difference) -> str:
        before, after, entry = difference.before, difference.after, difference.entry
        details = {"place": self._where(entry), "text": self._entry(entry)}
        if not (before and after):
            added = "ledger.added" if is_ledger(entry.topic) else "memory.added"
            return self.translate(added if after else "memory.removed", **details)
        if (before.scope, before.topic) != (after.scope, after.topic):
            return self.translate("memory.moved", old=self._where(before), **details)
        return self.translate("memory.changed", old=self._entry(before), **details)

    def _side(self, side: str, entry: Entry | None) -> str:
        if not entry:
            return self.translate(f"memory.{side}_nothing")
        return self.translate(f"memory.{side}", place=self._where_proposed(entry), text=self._entry(entry))

    def _journal_line(self, line: JournalLine) -> str:
        location = location_label(line.scope, "" if line.file == MAIN_FILE else line.file)
        return f"{self._time(line.at)} {_SIGNS.get(line.op, '~')} {self._escape(line.text)} ({location}; {line.by})"

    def _entry(self, entry: Entry) -> str:
        """Return the entry's text, followed by its state and its dates."""
        if is_ledger(entry.topic):
            return self.row(Row.parse(entry.text))
        states = [self.translate("memory.disabled")] if entry.disabled else []
        if entry.done or entry.due:
            states.append(self.translate("lists.is_done" if entry.done else "lists.is_due", date=entry.due))
        if entry.expires:
            key = "memory.expired" if entry.is_expired(self._installation.now().date()) else "memory.expires"
            states.append(self.translate(key, date=entry.expires))
        return "".join([self._escape(entry.full_text), *states])

    def _escape(self, text: str) -> str:
        """Escape Markdown for a chat, and mask secrets, so that one typed into a file does not reach a platform."""
        return literal(mask(text, self._installation.secrets)) if self._is_markdown else text

    def _bold(self, text: str) -> str:
        return f"**{text}**" if self._is_markdown else text

    def _time(self, milliseconds: int) -> str:
        return f"{datetime.fromtimestamp(milliseconds / 1000, self._installation.settings.timezone):%Y-%m-%d %H:%M}"

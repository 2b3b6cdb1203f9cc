"""Renders a review as Markdown: abridged for a phone, and in full for the report."""

from collections.abc import Iterable, Mapping
from difflib import unified_diff

from gateway.base.errors import format_error
from gateway.base.locales import Translator
from gateway.base.markdown import code, literal, verbatim
from gateway.core.caller import Caller
from gateway.core.installation import Installation
from gateway.features.memory.render import MemoryRenderer, location_label
from gateway.features.review.apply import ApplyResult, SkippedRow
from gateway.features.review.saved import MAX_ROWS_IN_APPROVAL, Review, rows_in
from memory.directory.reader import BOT_FILE
from memory.entry import one_line
from memory.review.baseline import Baseline, dependencies_of
from memory.review.rows import Cited, Drop, Place, Renew, Reword, Row, SetFields, Split, Topic
from memory.secrets import mask
from memory.text import shorten

_MAX_TITLE_CHARS = 40
_MAX_LISTED_ROWS = 20


def file_label(place: Place) -> str:
    """Name a memory file by its scope and topic, and a file of the bot's directory by its path."""
    return location_label(place.scope.key, place.name) if isinstance(place, Topic) else place


class ReviewRenderer:
    """Renders reviews for one reader. Rows are numbered with a `#`, because Markdown would renumber a list."""

    def __init__(self, installation: Installation, reader: Caller, translate: Translator) -> None:
        self._secrets, self._chat, self.translate = installation.secrets, reader.chat, translate
        self._memory = MemoryRenderer(installation, reader, translate)

    def problem(self, row: Row, max_title_chars: int | None = None) -> str:
        """Say what is wrong, and where."""
        first, last = row.about[0], row.about[-1]
        item = self._citation(first, max_title_chars)
        other = self._citation(last, max_title_chars, in_same_file=last.place == first.place)
        return self.translate(f"review.is_{row.kind}", item=item, other=other, detail=self._escape(row.detail)).strip()

    def remedy(self, row: Row) -> str:
        """Say what applying the row does or, if it has no fix, what the user can do."""
        translate = self.translate
        match row.fix:
            case None:
                return translate("review.fix_overfull" if row.kind == "overfull" else "review.fix_none")
            case Drop():
                action = translate("review.fix_drop")
            case SetFields(fields={"status": status}):
                action = translate(f"review.fix_{status}")
            case SetFields() | Renew():
                action = translate("review.fix_confirm")
            case Reword(new=new):
                action = translate("review.fix_link" if new else "review.fix_skill", target=self._escape(new[2:-1]))
            case Split(parts=parts, index=index):
                action = translate("review.fix_split", count=len(parts), index=self._escape(index))
        return translate("review.your_call", action=action) if row.needs_user else action

    def diff(self, baseline: Baseline, row: Row) -> str:
        """Show the lines that the row removes and adds, as plain text. Moved entries are counted. This blocks."""
        lines = []
        if isinstance(fix := row.fix, Drop | Renew):
            lines += [self._file_name(row.about[0].place), f"- {fix.entry.serialize()}"]
        if isinstance(fix, Renew):
            lines.append(f"+ {fix.entry.text} {self.translate('review.renewed')}")
        paths = (cited.place for cited in dependencies_of(row) if isinstance(cited.place, str))
        before = Baseline((), {path: baseline.texts[path] for path in paths})
        after = before.texts_after([row])
        if isinstance(fix, Split):
            for part in fix.parts:
                lines.append(self.translate("review.moves", count=len(part.sections), old=fix.path, new=part.path))
            after = {path: after[path] for path in (fix.index, BOT_FILE)}
        for path, text in after.items():
            diff = list(unified_diff((before.texts[path] or "").split("\n"), (text or "").split("\n"), n=0))
            if changed := [f"{line[0]} {line[1:]}" for line in diff[2:] if line[0] != "@"]:
                lines += [path, *changed]
        return mask("\n".join(lines), self._secrets)

    def rows_in_full(self, review: Review, numbers: Iterable[int]) -> str:
        """Show these rows, each with a checkbox and its diff. This blocks."""
        blocks, rows, applied = [], review.rows, review.applied
        for number in numbers:
            row, box = rows[number], "x" if number in applied else " "
            blocks.append(f"- [{box}] #{number} {self.problem(row)} → {self.remedy(row)}")
            if diff := self.diff(review.findings.baseline, row):
                blocks.append(verbatim(diff))
        return "\n\n".join(blocks)

    def report(self, review: Review) -> str:
        """Return the text of the report file. This blocks."""
        title = self.translate("review.title", bot=review.bot, at=review.findings.at)
        blocks = [title, self._totals(review), self._unchecked(review), self.rows_in_full(review, review.rows)]
        return "\n\n".join(filter(None, blocks)) + "\n"

    def summary(self, review: Review, *, with_rows: bool) -> str:
        """Say what a finished review found, and where its report is."""
        report = review.findings.report
        saved = self.translate("review.saved", file=code(report)) if report else self.translate("review.not_saved")
        rows = self.remaining(review) if with_rows else ""
        return "\n\n".join(filter(None, [f"{self._totals(review)}\n{saved}", self._unchecked(review), rows]))

    def approval(self, review: Review) -> str:
        """Return the text that asks the owner which rows to apply."""
        blocks = [self.translate("review.asking", bot=review.bot), self._rows(review.rows, MAX_ROWS_IN_APPROVAL)]
        return "\n\n".join([*blocks, self.translate("review.bare_yes")])

    def remaining(self, review: Review) -> str:
        """List the rows that have not been applied."""
        rows = self._rows(review.remaining, _MAX_LISTED_ROWS)
        return f"{rows}\n\n{self.translate('review.how')}" if review.has_fixes else rows

    def applied(self, result: ApplyResult) -> str:
        review, lines = result.review, []
        if result.change:
            numbers = " ".join(f"#{number}" for number in rows_in(result.change))
            is_other_bot = self._chat is not None and self._chat.bot != review.bot
            lines.append(self.translate("review.applied", bot=review.bot, numbers=numbers))
            lines.append(self._memory.receipt(result.change, undo_hint=not is_other_bot))
            if is_other_bot:
                lines.append(self.translate("review.undo_there", bot=review.bot))
        else:
            lines.append(self.translate("review.nothing_applied"))
        lines += self.skipped(result.skipped)
        if review.remaining:
            lines.append(self.translate("review.left", count=len(review.remaining)))
        return "\n".join(lines)

    def skipped(self, rows: Mapping[int, SkippedRow]) -> list[str]:
        """Say why each of these rows was not applied."""
        lines = []
        for number, row in rows.items():
            item = row.changed and self._citation(row.changed, _MAX_TITLE_CHARS)
            cause = row.error and format_error(row.error, self.translate)
            lines.append(self.translate(f"review.passed_{row.reason}", number=number, item=item, cause=cause))
        return lines

    def _totals(self, review: Review) -> str:
        rows = review.findings.rows
        key = "review.found" if rows else "review.clean_so_far" if review.findings.unchecked else "review.clean"
        return self.translate(key, bot=review.bot, count=len(rows), yours=sum(row.needs_user for row in rows))

    def _unchecked(self, review: Review) -> str:
        lines = [f"- {note}" for note in dict.fromkeys(review.findings.unchecked)]
        return "\n".join([self.translate("review.unchecked"), *lines]) if lines else ""

    def _rows(self, rows: Mapping[int, Row], max_rows: int) -> str:
        shown = list(rows.items())[:max_rows]
        lines = [f"- #{number} {self.problem(row, _MAX_TITLE_CHARS)} → {self.remedy(row)}" for number, row in shown]
        more = [f"- {self.translate('review.more', count=len(rows) - max_rows)}"] if len(rows) > max_rows else []
        return "\n".join([*lines, *more])

    def _citation(self, cited: Cited, max_title_chars: int | None, *, in_same_file: bool = False) -> str:
        file, title = self._escape(self._file_name(cited.place)), mask(cited.title, self._secrets)
        title = shorten(title, max_title_chars) if max_title_chars else title
        key = "review.cited_again" if in_same_file else "review.cited"
        return self.translate(key, title=self._escape(title), file=file) if title else file

    def _file_name(self, place: Place) -> str:
        """Name a file in the reader's language."""
        return self._memory.location_in_request(place.scope, place.name) if isinstance(place, Topic) else place

    def _escape(self, text: str) -> str:
        return literal(mask(one_line(text), self._secrets))

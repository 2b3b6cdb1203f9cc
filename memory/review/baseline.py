"""The files that a review's rows are about, as it found them.

What they should hold now follows from that and the rows that have been applied. So rows in one file can be applied
together or one by one, in any order, and a change from anywhere else is seen.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from memory.directory.reader import BOT_FILE, File
from memory.edits import Add, Edit, Remove, WriteFile
from memory.entry import Entry
from memory.review import split
from memory.review.rows import Drop, Mark, Place, Renew, Reword, Row, Split, Topic
from memory.review.sections import sections_of


@dataclass(frozen=True)
class Baseline:
    entries: tuple[Entry, ...]
    texts: dict[str, str | None]
    """By path. None for a file that a row would create."""

    @classmethod
    def of(cls, rows: Sequence[Row], entries: Sequence[Entry], files: Mapping[str, File]) -> "Baseline":
        places = dict.fromkeys(place for row in rows for place in places_of(row))
        texts = {path: files[path].text if path in files else None for path in places if isinstance(path, str)}
        return cls(tuple(entry for entry in entries if Topic(entry.scope, entry.topic) in places), texts)

    def texts_after(self, rows: Iterable[Row]) -> dict[str, str | None]:
        """`rows` are in the review's order. Splits come last, so that an entry takes its new fields along."""
        texts, fixes = dict(self.texts), [row.fix for row in rows]
        for path in {fix.path for fix in fixes if isinstance(fix, Mark)}:
            sections = sections_of(texts[path] or "")
            for fix in fixes:
                if isinstance(fix, Mark) and fix.path == path:
                    sections[fix.section] = sections[fix.section].marked(fix.fields)
            texts[path] = "".join(section.text for section in sections)
        for fix in fixes:
            if isinstance(fix, Reword):
                texts[fix.path] = (texts[fix.path] or "").replace(fix.old, fix.new)
        for fix in fixes:
            if isinstance(fix, Split):
                texts.update(split.carry_out(fix, texts))
        return texts

    def changed(self, applied: Sequence[Row], entries: Sequence[Entry], texts: Mapping[str, str | None]) -> set[Place]:
        """The files that do not hold what they should, given what they hold now."""
        expected, found = Counter(map(_state, self.entries)), Counter(map(_state, entries))
        expected -= Counter(_state(row.fix.entry) for row in applied if isinstance(row.fix, Drop))
        paths = (path for path, text in self.texts_after(applied).items() if path not in texts or texts[path] != text)
        return {*paths, *(topic for topic, *_ in (expected - found) + (found - expected))}


def places_of(row: Row) -> list[Place]:
    """The files that its fix changes or rests on."""
    places = [cited.place for cited in row.about] if row.fix else []
    if isinstance(row.fix, Split):
        places += [*(part.path for part in row.fix.parts), row.fix.index, BOT_FILE]
    return places


def entry_edits(rows: Iterable[Row]) -> list[Edit]:
    edits: list[Edit] = []
    for fix in (row.fix for row in rows):
        if isinstance(fix, Drop | Renew):
            edits.append(Remove(fix.entry))
        if isinstance(fix, Renew):
            edits.append(Add(fix.entry.scope, fix.entry.text, fix.entry.topic, fix.entry.expires))
    return edits


def file_edits(
    bot: str, before: Mapping[str, str | None], after: Mapping[str, str | None], files: Mapping[str, File | None]
) -> list[Edit]:
    versions = {path: file.version for path, file in files.items() if file}
    return [WriteFile(bot, path, text, versions.get(path)) for path, text in after.items() if text != before[path]]


def _state(entry: Entry) -> tuple[Topic, str, bool, object]:
    """All that a renewal leaves as it is."""
    return Topic(entry.scope, entry.topic), entry.text, entry.disabled, entry.expires

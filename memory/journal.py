"""`journal.jsonl`: a line for each entry that was added or removed. It is only ever appended to."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from memory.files import private, sync_folder
from memory.records import Record
from memory.secrets import mask


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path

    def size(self) -> int:
        return self._path.stat().st_size if self._path.exists() else 0

    def write(self, record: Record, secrets: Sequence[str]) -> None:
        """Append those of the record's lines that an earlier try did not."""
        lines = _lines(record, secrets)
        if not lines:
            return
        with open(self._path, "a+b", opener=private) as file:
            file.seek(record.journal_size)
            tail = file.read()
            if lines in tail:
                missing = b""
            elif (begun := tail.lstrip(b"\n")) and lines.startswith(begun):
                missing = lines[len(begun) :]
            else:
                file.seek(max(0, self.size() - 1))
                missing = lines if file.read() in (b"", b"\n") else b"\n" + lines
            file.write(missing)
            file.flush()
            os.fsync(file.fileno())
        if not record.journal_size:
            sync_folder(self._path.parent)


def _lines(record: Record, secrets: Sequence[str]) -> bytes:
    rows = (
        {
            "at": record.at,
            "scope": entry.scope.key,
            "file": entry.topic or "MEMORY",
            "op": op,
            # Forgetting a secret that was typed into a file by hand must not copy it here for good.
            "text": mask(entry.text, secrets),
            "by": record.by,
        }
        for op, entry in record.entries()
    )
    return "".join(json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows).encode()

"""The gateway's own words. The key `memory.saved` is the line `saved` in `<language>/memory.toml`."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

Language = Literal["zh", "en"]


@cache
def catalogue(language: Language) -> dict[str, str]:
    return {
        f"{file.name.removesuffix('.toml')}.{key}": line
        for file in (files(__name__) / language).iterdir()
        for key, line in tomllib.loads(file.read_text(encoding="utf-8")).items()
    }


@dataclass(frozen=True)
class Words:
    language: Language

    def __call__(self, key: str, /, **details: object) -> str:
        return catalogue(self.language)[key].format(**details)

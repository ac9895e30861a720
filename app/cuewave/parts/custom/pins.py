"""The record of what was copied from npm into a folder. It is stored with each version."""

import orjson
from pydantic import BaseModel

from cuewave.parts.custom.folder import Folder

COPIES = ".npm"
"""Where the copies lie in a folder. No author's file can be there, as hidden ones are left out."""
PINS = f"{COPIES}/pins.json"


def is_copy(path: str) -> bool:
    return f"/{COPIES}/" in f"/{path}"


class Copy(BaseModel):
    path: str
    """What the address now leads to."""
    files: list[str]
    """With all that it refers to."""
    versions: dict[str, str]
    """What each `package@range` came to."""
    hashes: dict[str, str]
    """Of each `package@version`, as the registry gave it."""


class NoCopy(BaseModel):
    why: str
    lasting: bool
    """The registry answered, and has no such thing."""


class Pins(BaseModel):
    """By address, as it is written."""

    copied: dict[str, Copy] = {}
    not_copied: dict[str, NoCopy] = {}

    @classmethod
    def of(cls, folder: Folder) -> "Pins":
        return cls.model_validate_json(folder.read(PINS)) if PINS in folder.paths else cls()

    @property
    def packages(self) -> set[str]:
        """Such as `jspsych 8.2.1`."""
        pinned = (each for copy in self.copied.values() for each in copy.hashes)
        return {" ".join(each.rsplit("@", 1)) for each in pinned}

    def as_json(self) -> bytes:
        """The same pins give the same bytes, or a push with nothing new would make a version."""
        return orjson.dumps(self.model_dump(), option=orjson.OPT_SORT_KEYS | orjson.OPT_INDENT_2)

"""Writing a file so that it is either whole or absent."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cuewave.errors import Refusal


@contextmanager
def whole_file(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Gives an empty file to write, which takes the place of `path` once it is on disk."""
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise Refusal(f"{path} is not an ordinary file, so it can't be replaced.")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    draft.touch(mode, exist_ok=False)
    try:
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

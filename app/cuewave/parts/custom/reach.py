"""Which of a folder's pages, scripts and stylesheets an experiment uses. A folder is often a whole
repository, and what its other pages need is neither copied nor missed."""

import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

from cuewave.parts.custom.addresses import Address, addresses
from cuewave.parts.custom.folder import Folder, kind_of
from cuewave.parts.custom.jatos import pages_with
from cuewave.parts.custom.pins import is_copy

_QUOTED_NAME = re.compile(r"""["'`/]([\w.-]{1,100}+)(?=["'`?#])""")


class Used(NamedTuple):
    path: str
    text: str
    addresses: list[Address]
    is_sure: bool
    """Tags, stylesheets and imports lead to it. Otherwise another file only has its name."""


def used_by(folder: Folder, pages: Iterable[str]) -> list[Used]:
    by_name: dict[str, list[str]] = {}
    for path in sorted(folder.paths):
        if kind_of(path) and not is_copy(path):
            name = posixpath.basename(path).lower()
            by_name.setdefault(name, []).append(path)
            if kind_of(path) == "script":
                by_name.setdefault(posixpath.splitext(name)[0], []).append(path)
    used: dict[str, Used] = {}
    pages = {each for page in pages for each in pages_with(folder, page)}
    sure = [found for page in sorted(pages) if (found := folder.find(page))]
    named: list[str] = []
    while sure or named:
        is_sure = bool(sure)
        if (path := (sure or named).pop()) in used:
            continue
        text = folder.text(path)
        used[path] = Used(path, text, list(addresses(text, kind_of(path))), is_sure)
        names = set(_QUOTED_NAME.findall(text.lower()))
        for address in used[path].addresses:
            found = folder.find(address.within(path) or "") if address.is_sure else None
            if found and kind_of(found):
                (sure if is_sure else named).append(found)
                # Its namesakes in other folders were not meant.
                names.discard(posixpath.basename(found).lower())
        for name in sorted(by_name.keys() & names):
            named += by_name.pop(name)
    return list(used.values())

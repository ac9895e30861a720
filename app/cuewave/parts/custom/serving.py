"""An experiment's files as they are served. They are stored as their author left them."""

import posixpath
import re
from collections.abc import Callable

from cuewave.parts.custom import flask_template, jatos, pavlovia
from cuewave.parts.custom.abilities import reads_back
from cuewave.parts.custom.folder import File, as_bytes, as_text, kind_of
from cuewave.parts.custom.reach import used_by
from cuewave.parts.custom.rewriting import with_own_addresses

BRIDGE = "cuewave.js"

STAND_INS = {BRIDGE: BRIDGE, "jatos.js": "jatos.js", "jatos.min.js": "jatos.js"}
"""By a file's name, the built script that is served for it, whether or not the folder has one."""

_BEFORE_ANY_SCRIPT = re.compile(
    r"""\ufeff?(?:\s*+(?:<!--.*?-->|<[!?](?!--)[^>]*>"""
    r"""|<(?:html|head|meta)(?=[\s/>])(?![^>]*security-policy)(?:"[^"]*"|'[^']*'|[^>])*+>))*+""",
    re.IGNORECASE | re.DOTALL,
)
_WHOLE_PAGE = re.compile(r"<(?:script|html|head|body|!doctype)[\s>]", re.IGNORECASE)
_BRIDGE_TAG = re.compile(
    r"""<script\s[^<>]*?\bsrc\s*=\s*["']?(?:[^"'\s<>]*/)?cuewave\.js(?=[?"'\s>])[^<>]*>"""
    r"\s*</script\s*>",
    re.IGNORECASE,
)


def stand_in(path: str) -> str | None:
    if pavlovia.ITS_PLUGIN.search(path):
        return "pavlovia.js"
    return STAND_INS.get(posixpath.basename(path))


def _with_bridge(text: str, file: File) -> str:
    """A piece of a page is left alone, as a script may show it and put it into the data."""
    if file.kind != "page" or not _WHOLE_PAGE.search(text):
        return text
    text = _BRIDGE_TAG.sub(lambda tag: re.sub(r"[^\r\n]", "", tag[0]), text)
    start = opening.end() if (opening := _BEFORE_ANY_SCRIPT.match(text)) else 0
    marks = " data-reads" * reads_back(file.folder, file.path) + " data-turns" * _may_turn(file)
    return f'{text[:start]}<script src="{BRIDGE}"{marks}></script>{text[start:]}'


def _may_turn(page: File) -> bool:
    """Whether it names another page that could run a timeline."""
    others = (each for each in used_by(page.folder, [page.path]) if each.path != page.path)
    return any(kind_of(each.path) == "page" and "<script" in each.text.lower() for each in others)


_STEPS: tuple[Callable[[str, File], str], ...] = (
    flask_template.filled_by_the_browser,
    jatos.with_its_study,
    pavlovia.with_what_it_adds,
    with_own_addresses,
    _with_bridge,
)
"""Each is given every page, script and stylesheet. None may add or remove a line, so that errors
name the author's lines. What they make is cached, and is the same for everyone."""


def served(file: File) -> bytes:
    content = file.folder.read(file.path)
    if not file.kind:
        return content
    text = as_text(content)
    for step in _STEPS:
        text = step(text, file)
    return as_bytes(text, content)


def charset(content: bytes) -> str | None:
    """Text that is not UTF-8 is left to say what it is, or the browser to guess."""
    try:
        content.decode()
    except UnicodeDecodeError:
        return None
    return "utf-8"

"""Which of an experiment's HTML files starts it."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from cuewave.parts.custom.folder import FROM_ROOT, Folder, kind_of
from cuewave.parts.custom.reach import used_by

_JSPSYCH = re.compile("jspsych|jsPsych|JsPsych")
_SCRIPT_IN_A_SCRIPT = re.compile(r"""["'`]([\w./-]{1,200}\.m?js)["'`]""")
_IMPORT_FOR_A_BUNDLER = re.compile(r"""from\s*["']@?jspsych[\w/-]*["']""")
_LIBRARYS_OWN = re.compile(
    r"(^|/)(node_modules|jspsych[^/]*/(examples|docs|tests))/", re.IGNORECASE
)


def all_pages(paths: Collection[str]) -> list[str]:
    """The outermost first."""
    pages = (path for path in paths if kind_of(path) == "page")
    return sorted(pages, key=lambda path: (path.count("/"), path))


def jspsych_pages(folder: Folder) -> list[str]:
    """Those that load it, and an index that leads up to them. Without the examples that come with
    jsPsych, unless there is nothing else."""
    pages = all_pages(folder.paths)
    for some in ([page for page in pages if not _is_an_example(folder, page)], pages):
        if found := [p for p in some if _loads_jspsych(folder, p) and not needs_build(folder, p)]:
            return all_pages([*found, *_entrances(folder, found)])
    return []


def obvious(pages: Sequence[str]) -> str | None:
    """The only one, or the one that a web server would open for the folder that holds them all."""
    if not pages:
        return None
    for page in pages:
        if _is_index_of(page, pages):
            return page
    return None if pages[1:] else pages[0]


def title_of(folder: Folder, page: str) -> str:
    title = _parsed(folder, page).css_first("title")
    words = " ".join(title.text().split()) if title else ""
    return words if words.isprintable() and len(words) <= 100 and "{" not in words else ""


def needs_build(folder: Folder, page: str) -> bool:
    """A bundler's own entry page, whose modules no browser could load."""
    parsed = _parsed(folder, page)
    if parsed.css_first("script[type=importmap]"):
        return False
    for tag in parsed.css("script[type=module][src]"):
        path = _resolved(folder, page, tag.attrs.sget("src")) or ""
        if path.endswith((".ts", ".tsx", ".jsx")):
            return True
        if path and _IMPORT_FOR_A_BUNDLER.search(folder.text(path)):
            return True
    return False


def _is_index_of(page: str, pages: Collection[str]) -> bool:
    around, _, name = page.rpartition("/")
    is_index = name.lower() in ("index.html", "index.htm")
    return is_index and all(other.startswith(around and f"{around}/") for other in pages)


def _entrances(folder: Folder, tasks: Collection[str]) -> Iterator[str]:
    """An index without jsPsych may screen people or draw their condition. The task would run to its
    end without that, so no pilot would show that it had been passed over."""
    for page in folder.paths:
        if page in tasks or not _is_index_of(page, tasks) or needs_build(folder, page):
            continue
        leads_on = any(used.path in tasks for used in used_by(folder, [page]))
        if leads_on and not _only_lists(folder, page, tasks):
            yield page


def _only_lists(folder: Folder, page: str, tasks: Collection[str]) -> bool:
    """A menu of experiments, or a page that can do nothing but link to one."""
    parsed = _parsed(folder, page)
    links = {_resolved(folder, page, tag.attrs.sget("href")) for tag in parsed.css("a[href]")}
    listed = len(links.intersection(tasks))
    return listed > 1 or (listed == 1 and not parsed.css_first("script, input, select, [onclick]"))


def _is_an_example(folder: Folder, page: str) -> bool:
    around, found, _ = f"/{page}".rpartition("/examples/")
    beside = (f"{around}/{name}".lstrip("/") for name in ("jspsych.js", "dist/jspsych.js"))
    return bool(_LIBRARYS_OWN.search(page) or (found and any(p in folder.paths for p in beside)))


def _loads_jspsych(folder: Folder, page: str) -> bool:
    return any(map(_JSPSYCH.search, _scripts(folder, page)))


def _scripts(folder: Folder, page: str) -> Iterator[str]:
    """The addresses of its scripts, their text, and that of the scripts which those name."""
    waiting: list[str | None] = []
    for tag in _parsed(folder, page).css("script"):
        yield (text := f"'{tag.attrs.sget('src')}' {tag.text()}")
        addresses = [tag.attrs.sget("src"), *_SCRIPT_IN_A_SCRIPT.findall(text)]
        waiting += [_resolved(folder, page, address) for address in addresses]
    seen = set()
    for path in waiting:
        if path and path not in seen:
            seen.add(path)
            yield (text := folder.text(path))
            for address in set(_SCRIPT_IN_A_SCRIPT.findall(text)):
                waiting.extend(_resolved(folder, near, address) for near in (path, page))


def _parsed(folder: Folder, page: str) -> LexborHTMLParser:
    return LexborHTMLParser(folder.text(page).encode(errors="replace"))


def _resolved(folder: Folder, near: str, address: str) -> str | None:
    path = unquote(re.split("[?#]", address.strip())[0])
    path = FROM_ROOT + path if path.startswith("/") else path
    return folder.find(posixpath.join(posixpath.dirname(near), path))

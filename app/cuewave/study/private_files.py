"""What lies in an author's folder and must not be served: anyone with the link can fetch any file.

It goes by names, by what the experiment's own code mentions, and by what a file holds. Where it
errs, a file that was left out shows up in the pilot, and one that was served would not."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from mimetypes import guess_type
from urllib.parse import quote

from cuewave.core.words import count_of
from cuewave.errors import Refusal
from cuewave.parts.custom.folder import kind_of

HIDDEN = "hidden files"
INSTALLED = "installed packages that no page loads"
SERVER = "code and settings that are not for a browser"
KEYS = "keys or passwords"
DATA = "what looks like collected data"
DOCUMENTS = "documents that no page names"

_LITTER = re.compile(
    r"(^|/)(__MACOSX|\._[^/]*|\.DS_Store|\.git(keep|ignore|attributes)|\.placeholder)(/|$)"
)
_HIDDEN = re.compile(r"(?:^|/)\.(?!\./)[^/]+/?")
_INSTALLED = re.compile(
    r"(?:^|/)(?:node_modules|__pycache__|site-packages|renv|v?env(?=/(?:bin|lib|Lib|Scripts)))/"
)
_PACKAGE = re.compile(
    rb"""(?:[=:]|from|import|url)[\s("']{0,9}[./]{0,20}node_modules/((?:@[\w.-]+/)?[\w.-]+/)"""
)
_SERVER_NAME = re.compile(
    r"\.(py[co]?|php\d?|phtml|inc|rb|pl|cgi|aspx?|jsp|wsgi|sh|bat|ps1|r|rmd|qmd|ipynb|ini|cfg|conf"
    r"|config|toml|env|bak|old|orig)$|~$|(^|/)(procfile|dockerfile|(docker-)?compose\.ya?ml"
    r"|app\.yaml|config\.txt)$",
    re.IGNORECASE,
)
_SERVER_SCRIPT = re.compile(
    rb"""(?:require\(|from )["'](?:express|koa|fastify|mongodb|mongoose|mysql2?|pg|dotenv"""
    rb"""|firebase-admin|firebase-functions)["']"""
)
_KEY_NAME = re.compile(
    r"\.(pem|key|p12|pfx|ppk|jks|kdbx)$|(^|/)(id_(rsa|dsa|ecdsa|ed25519)|([^/]*[_.-])?"
    r"(credentials?|secrets?|passwords?|tokens?|api[_-]?keys?)(?P<text>\.(json|txt|ya?ml|csv))?)$",
    re.IGNORECASE,
)
# One pattern each, as a search for fixed opening text is many times quicker.
_KEYS = tuple(
    map(
        re.compile,
        (
            rb"PRIVATE KEY-----(?:\s|\\[rn]){1,8}[A-Za-z0-9+/]{40}",
            rb"""AKIA(?<=["'=\s,]AKIA)[0-9A-Z]{16}(?![^"'\s,])""",
            rb"""sk-(?<=["'=\s]sk-)(?:(?:proj|ant)-[\w-]{40}|[A-Za-z0-9]{40})""",
            rb"ghp_(?<!\wghp_)[A-Za-z0-9]{36}\b",
            rb"mongodb(?:\+srv)?://\w{1,99}:[^\s@$<{]{1,99}@",
            rb"postgres(?:ql)?://\w{1,99}:[^\s@$<{]{1,99}@",
            rb"mysql://\w{1,99}:[^\s@$<{]{1,99}@",
        ),
    )
)
_DATA_FOLDER = re.compile(
    r"([^/]*[_ -])?(data|results?)([_ -][^/]*)?|metadata|rawdata|reject(ed)?|incomplete|payments?"
    r"|bonus(es)?|logs?|outputs?|responses|recordings|uploads|participants|subjects|analys[ie]s",
    re.IGNORECASE,
)
_MAY_HOLD_RECORDINGS = re.compile("data|result|recording|upload|output", re.IGNORECASE)
_DATABASE = re.compile(
    r"\.(sav|dta|rds|rda|rdata|mat|pkl|psydat|jrzip|log|sql|(db|sqlite3?)(-wal|-shm|-journal)?)$",
    re.IGNORECASE,
)
_TABLE_OR_ARCHIVE = re.compile(
    r"\.(csv|tsv|xlsx?|ods|parquet|j?zip|7z|rar|tar|t?gz)$", re.IGNORECASE
)
_DOCUMENT = re.compile(r"\.(docx?|odt|rtf|pages|pptx?|odp|eml|msg)$", re.IGNORECASE)
_ID_FIELD = re.compile(rb"(?i)\b(?:prolific_?p?id|worker_?id|assignment_?id|participant id)\b")
_PLATFORM_ID = re.compile(rb"\b(?:[56][0-9a-f]{23}|A(?=[A-Z]*\d)[0-9A-Z]{11,13})\b")
_LOADED = re.compile(
    rb"""(?:fetch|getJSON|\.(?:get|csv|tsv|json|parse))\(\s*["'`]([\w./ -]{1,200})/"""
)
_WORD = re.compile(rb"[\w.-]+/?")
_SOURCES = (".ts", ".cjs", ".map")
_HEAD_BYTES = 2**16
_PIECE_BYTES = 2**18
_MOST_NAMED = 4


def is_code(path: str) -> bool:
    """What has to be read before the rest can be judged. A folder may hold some."""
    is_own = not (_INSTALLED.search(path) or _HIDDEN.search(path))
    return is_own and (path.endswith("/") or kind_of(path) is not None)


class Sieve:
    """Given the files that pass `is_code`, and the pages among them that may start the task."""

    def __init__(self, code: Mapping[str, bytes], pages: Collection[str]) -> None:
        self._pages = pages
        self._around_pages = {outer for page in pages for outer in _folders_around(page)}
        in_pages = b"\n".join(code[page] for page in pages)
        self._servers = {
            path
            for path, content in code.items()
            if kind_of(path) == "script"
            and _SERVER_SCRIPT.search(content[:_HEAD_BYTES])
            and posixpath.basename(path).encode() not in in_pages
        }
        self._code = [
            content
            for path, content in code.items()
            if path not in self._servers and not self._data_folder(path)
        ]
        self._left_out: dict[str, Counter[str]] = defaultdict(Counter)

    def wants(self, path: str) -> bool:
        """Before it is read, so that what is left out counts towards no limit."""
        if _LITTER.search(path):
            return False
        if hidden := _HIDDEN.search(path):
            return self._leave_out(HIDDEN, path[: hidden.end()])
        if installed := _INSTALLED.search(path):
            outer, within = path[: installed.end()], path[installed.end() :]
            return self._is_loaded_package(within) or self._leave_out(INSTALLED, outer)
        if path.endswith("/"):
            return True
        if (key := _KEY_NAME.search(path)) and not (key["text"] and self._is_named(path)):
            return self._leave_out(KEYS, path)
        if _SERVER_NAME.search(path) or path in self._servers:
            return self._leave_out(SERVER, path)
        if (folder := self._data_folder(path)) and not self._is_loaded_from(folder, path):
            return self._leave_out(DATA, folder)
        table = _TABLE_OR_ARCHIVE.search(path)
        if _DATABASE.search(path) or (table and table[0].lower() not in self._endings):
            return self._leave_out(DATA, path)
        if _DOCUMENT.search(path) and not self._is_named(path) and not self._is_named(quote(path)):
            return self._leave_out(DOCUMENTS, path)
        return True

    def keeps(self, path: str, content: bytes) -> bool:
        if is_media(path):
            return True
        if key := next(filter(None, (pattern.search(content) for pattern in _KEYS)), None):
            if path in self._pages or (kind_of(path) and self._is_named(path)):
                line = content.count(b"\n", 0, key.start()) + 1
                raise Refusal(
                    f"{path}, line {line}, holds a secret key or password, which any participant "
                    "could read. Take it out."
                )
            return self._leave_out(KEYS, path)
        if self._holds_data(path, content[:_HEAD_BYTES]):
            return self._leave_out(DATA, self._data_folder(path) or path)
        return True

    def news(self, wrapper: str) -> list[str]:
        """Short enough for a cookie. A folder stands for its files, whose names may be IDs."""
        news = []
        for why, counts in self._left_out.items():
            names = [
                path.removeprefix(wrapper).lstrip("/")[-50:]
                + f" ({count_of(count, 'file', 'files')})" * (why == DATA and path.endswith("/"))
                for path, count in counts.items()
            ]
            more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
            news.append(f"Left out {why}: {', '.join(names[:_MOST_NAMED])}{more}.")
        return news

    def _leave_out(self, why: str, shown: str) -> bool:
        self._left_out[why][shown] += 1
        return False

    def _holds_data(self, path: str, head: bytes) -> bool:
        """Even if a script names it, since that may be in order to add to it."""
        if kind_of(path) or path.lower().endswith((".md", ".rst", ".jas", *_SOURCES)):
            return False
        if b"time_elapsed" in head and b"trial_index" in head:
            return True
        if not self._is_named(path):
            is_a_list = path.lower().endswith(".txt") and len(_PLATFORM_ID.findall(head)) > 1
            return is_a_list or bool(_ID_FIELD.search(head))
        return bool(_ID_FIELD.search(head) and _PLATFORM_ID.search(head))

    def _data_folder(self, path: str) -> str | None:
        for outer in _folders_around(path):
            if outer not in self._around_pages and _DATA_FOLDER.fullmatch(outer.split("/")[-2]):
                return outer
        return None

    def _is_loaded_package(self, within: str) -> bool:
        if _INSTALLED.search(within) or within.endswith(".map"):
            return False
        return any(within.startswith(each) or each.startswith(within) for each in self._packages)

    def _is_loaded_from(self, folder: str, path: str) -> bool:
        """Lists of trials and pictures live in folders called data too, under paths that a script
        puts together."""
        name = folder.split("/")[-2]
        if path.endswith(_SOURCES) or (is_media(path) and not _MAY_HOLD_RECORDINGS.search(name)):
            return True
        if is_media(path) or kind_of(path):
            return self._is_named(path) or self._is_named(f"{name}/")
        return self._is_named(path) or name in self._fetched_from

    def _is_named(self, path: str) -> bool:
        words = _WORD.findall(path.lower().encode(errors="replace"))
        return bool(words) and words[-1] in self._words

    def _found(self, pattern: re.Pattern[bytes]) -> Iterator[bytes]:
        """Piece by piece, as one long search would hold up the server's other threads."""
        for content in self._code:
            for start in range(0, len(content), _PIECE_BYTES):
                yield from set(pattern.findall(content, start, start + _PIECE_BYTES + 1000))

    @cached_property
    def _words(self) -> set[bytes]:
        return {word.lower() for word in self._found(_WORD)}

    @cached_property
    def _endings(self) -> set[str]:
        endings = self._found(re.compile(rb"""(\.\w{2,7})["'`?]"""))
        return {ending.decode().lower() for ending in endings}

    @cached_property
    def _packages(self) -> set[str]:
        return {name.decode() for name in self._found(_PACKAGE)}

    @cached_property
    def _fetched_from(self) -> set[str]:
        return {step for path in self._found(_LOADED) for step in path.decode().split("/")}


def _folders_around(path: str) -> Iterator[str]:
    return (path[: slash.end()] for slash in re.finditer("/", path))


def is_media(path: str) -> bool:
    return (guess_type(path)[0] or "").startswith(("image/", "audio/", "video/", "font/"))

"""A researcher's own experiment as its author left it, and the draft that is made of it."""

import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unicodedata import normalize

import tomlkit

from cuewave.core.words import count_of
from cuewave.errors import Refusal
from cuewave.parts.custom.abilities import devices_in_trials
from cuewave.parts.custom.folder import Folder, kind_of
from cuewave.parts.custom.jatos import first_page
from cuewave.study.archive import Wants
from cuewave.study.folder import ABOUT_FILE, MAX_FOLDER_BYTES, read_files, wrappers, zipped_files
from cuewave.study.part_edits import with_settings
from cuewave.study.private_files import Sieve, is_code
from cuewave.study.start_page import all_pages, jspsych_pages, needs_build, obvious, title_of

NOT_CHOSEN = "not-chosen-yet.html"
"""A draft's `page` until the researcher has said which of several it is."""

PART = "task"
_FOLDER = "experiment"
_DRAFT = f'''\
# `cuewave study check NAME` lists what is left to fill in, and what each pilot found.

title = ""
description = ""

[contact]
name = ""
email = ""

[recruitment]
platforms = ["prolific"] # also "mturk", "connect" and "sona"
# capacity = 200         # people to keep; excluded people free their place

[device]
phones = true # in the waves whose parts all work on one, such as questionnaires

[pay]
currency = "USD" # amounts are in whole units: 0.80 is eighty cents

[[waves]]
day = 0
base_pay = 2.20 # a guess, to go with typical_minutes
parts = ["consent", "{PART}"]

[parts.consent]
type = "consent"
# Paste your approved form. A blank line starts a paragraph, "# " a heading and "- " a list item.
text = """
"""

[parts.{PART}]
type = "custom"
folder = "{_FOLDER}"
page = ""
typical_minutes = 10 # a guess: correct it after your pilot
# phones = true # if it can be done by touch, on a small screen
'''


@dataclass(frozen=True)
class Experiment:
    files: Mapping[str, bytes]
    pages: list[str]
    """Those that may start it. There is at least one."""
    wrapper: str
    """The folders that were around all of it."""
    notes: list[str]

    @property
    def page(self) -> str | None:
        """None if the researcher has to choose."""
        return first_page(self.folder) or obvious(self.pages)

    @property
    def folder(self) -> Folder:
        return _as_folder(self.files)

    def find_page(self, named: str) -> str | None:
        """It may be named with more of the folders around it, or with fewer."""
        named = posixpath.normpath(normalize("NFC", named).replace("\\", "/"))
        among = all_pages(self.files)
        for fitting in (
            [page for page in among if named in (page, self.wrapper + page)],
            [page for page in among if f"/{self.wrapper}{page}".endswith(f"/{named}")],
        ):
            if len(fitting) == 1:
                return fitting[0]
        return None

    def chosen(self, named: str | None) -> str:
        """For the command line, which can't keep the files until it has an answer."""
        page = self.find_page(named) if named else self.page
        if page:
            return page
        question = f"No one page is called {named}." if named else "Which page starts it?"
        pages = "".join(f"\n  {each}" for each in self.pages)
        raise Refusal(f"{question} Give --page with one of these:{pages}")

    def within(self, folder: str) -> dict[str, bytes]:
        return {f"{folder}/{path}": content for path, content in self.files.items()}

    def as_study(self, name: str, page: str | None) -> tuple[str, dict[str, bytes]]:
        draft: Any = tomlkit.parse(_DRAFT)
        draft["title"] = (page and title_of(self.folder, page)) or name
        return starting_from(tomlkit.dumps(draft), PART, self.folder, page), self.within(_FOLDER)

    def news(self, page: str | None) -> list[str]:
        start = f", and starts from {page}" if page else ""
        return [f"It holds {count_of(len(self.files), 'file', 'files')}{start}.", *self.notes]


def starting_from(text: str, part: str, folder: Folder, page: str | None) -> str:
    """The study file, with that page for the part, and the devices that its trials record with."""
    settings: dict[str, object] = {"page": page or NOT_CHOSEN}
    if page and (devices := devices_in_trials(folder, page)):
        settings["devices"] = sorted(devices)
    return with_settings(text, part, settings)


def read_experiment(path: Path) -> Experiment:
    if path.is_dir():
        return _sifted(lambda wants: read_files(path, wants))
    if not path.is_file() or path.stat().st_size > 5 * MAX_FOLDER_BYTES:
        raise Refusal(f"{path} is too large, or is no ordinary file. Give the experiment's folder.")
    return read_upload(path.read_bytes(), path.name)


def read_upload(content: bytes, name: str = "") -> Experiment:
    """A zip by any name, or one HTML file."""
    if kind_of(name) == "page":
        name = normalize("NFC", name).replace("\\", "/").rpartition("/")[2]
        return _sifted(lambda wants: {name: content} if wants(name) else {})
    return _sifted(lambda wants: zipped_files(content, wants))


def _sifted(read: Callable[[Wants], dict[str, bytes]]) -> Experiment:
    """The code is read first, as it tells which of the other files are needed."""
    code = read(lambda path: is_code(path) or _is_manifest(path) or path.endswith(ABOUT_FILE))
    if any(path.endswith(ABOUT_FILE) for path in code):
        raise Refusal(
            'This is a whole study, with its study file. Load its zip under "Load a study" on the '
            "dashboard's first page, or with `cuewave study load`."
        )
    manifests = [code.pop(path) for path in list(code) if _is_manifest(path)]
    sieve = Sieve(code, jspsych_pages(_as_folder(code)) or all_pages(code))
    files = {path: held for path, held in read(sieve.wants).items() if sieve.keeps(path, held)}
    wrapper = wrappers(files)
    files = {path.removeprefix(wrapper): held for path, held in files.items()}
    folder, notes = _as_folder(files), sieve.news(wrapper)
    if not (pages := jspsych_pages(folder)):
        pages = all_pages(files)
        _check_is_built(folder, pages, manifests)
    if not pages:
        raise Refusal(
            "There is no HTML page in this, so nothing could start the experiment. If it holds "
            "another zip, give that one instead."
        )
    return Experiment(files, pages, wrapper, notes)


def _check_is_built(folder: Folder, pages: list[str], manifests: list[bytes]) -> None:
    build = "In its folder, run `npm install` and `npm run build`"
    if any(b'"jspsych-builder"' in manifest for manifest in manifests):
        raise Refusal(
            f"This is the source of a jspsych-builder project, which a browser can't run. {build}. "
            "Then give cuewave the zip that this writes into packaged/."
        )
    if any(needs_build(folder, page) for page in pages):
        raise Refusal(
            f"This project has to be built before a browser can run it. {build}. Then give cuewave "
            "the folder that this writes, which is usually dist/."
        )


def _is_manifest(path: str) -> bool:
    around, _, name = path.rpartition("/")
    return name == "package.json" and is_code(f"{around}/")


def _as_folder(files: Mapping[str, bytes]) -> Folder:
    return Folder(files, files.__getitem__)

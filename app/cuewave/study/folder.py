"""A study as a folder on disk, for editing."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from posixpath import commonpath, dirname
from unicodedata import normalize

from cuewave.errors import Refusal
from cuewave.study.archive import Wants, check_name, unzip
from cuewave.study.parsing import MAX_STUDY_FILE_CHARACTERS, read_study

STUDY_FILE = "study.toml"
ABOUT_FILE = "About this cuewave study.txt"
"""Beside the study file, in a study's zip."""
MAX_FILES = 5000
MAX_FILE_BYTES = 25 * 2**20
MAX_FOLDER_BYTES = 200 * 2**20


def read_folder(folder: Path) -> tuple[str, dict[str, bytes]]:
    """The study file, and the files in the subfolders that its parts name. Nothing else is read,
    so an export that lies beside it is never uploaded."""
    path = folder if folder.is_file() else folder / STUDY_FILE
    if not path.is_file():
        raise Refusal(f"There is no {path}. `cuewave study pull` writes one.")
    # No character takes more than four bytes.
    if path.stat().st_size > 4 * MAX_STUDY_FILE_CHARACTERS:
        raise Refusal(f"{path} is longer than {MAX_STUDY_FILE_CHARACTERS:,} characters.")
    text = decoded(path.read_bytes(), str(path))
    return text, read_files(path.parent, starts=named_folders(text))


def decoded(content: bytes, name: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Refusal(f"{name}, line {line}: this is not UTF-8. Save it again as UTF-8.") from None


def named_folders(text: str) -> list[str]:
    """Each ends in a slash."""
    parts = read_study(text).parts.values()
    return sorted({f"{name}/" for part in parts for name in part.folders()})


def read_files(
    folder: Path, wants: Wants = lambda path: True, starts: Iterable[str] = ("",)
) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    total = 0
    for path in (path for start in starts for path in _walk(folder, start, wants)):
        if not path.is_file():
            raise Refusal(f"{path} is a broken link, or is no ordinary file. Take it out.")
        if not path.resolve().is_relative_to(folder.resolve()):
            raise Refusal(f"{path} is a link to outside the study's folder. Copy the file in.")
        total += (size := path.stat().st_size)
        check_sizes(str(path), size, total, len(files) + 1)
        files[_as_typed(path.relative_to(folder).as_posix())] = path.read_bytes()
    return files


def _as_typed(path: str) -> str:
    """A Mac may store é as e and an accent, which is not how a script spells it."""
    return normalize("NFC", path)


def folders_among(paths: Collection[str]) -> set[str]:
    """Those that other paths lie within, and so can't be files."""
    outer = (path[: slash.start()] for path in paths for slash in re.finditer("/", path))
    return set(paths).intersection(outer)


def _walk(top: Path, start: str, wants: Wants) -> Iterator[Path]:
    for path in sorted((top / start).iterdir()) if (top / start).is_dir() else ():
        name = start + path.name + "/" * path.is_dir()
        if not wants(name) or path.name.startswith("."):
            continue
        check_name(name.removesuffix("/"))
        if path.is_dir() and path.is_symlink():
            raise Refusal(f"{path} is a link to a folder. Copy the folder in.")
        yield from _walk(top, name, wants) if path.is_dir() else [path]


def check_files(files: Mapping[str, bytes]) -> None:
    """All of a study's together, wherever they came from. What passes can be pulled and pushed."""
    total = sum(map(len, files.values()))
    for path, content in files.items():
        check_name(path)
        check_sizes(path, len(content), total, len(files))


def check_sizes(name: str, size: int, total: int, count: int) -> None:
    if size > MAX_FILE_BYTES:
        raise Refusal(f"{name} is larger than the limit of {MAX_FILE_BYTES >> 20} MB a file.")
    if total > MAX_FOLDER_BYTES or count > MAX_FILES:
        raise Refusal(
            f"A study holds at most {MAX_FILES:,} files and {MAX_FOLDER_BYTES >> 20} MB, in all "
            "its folders together. Leave out what the experiment does not load, such as "
            "node_modules."
        )


def write_folder(folder: Path, text: str, files: Mapping[str, bytes], *, force: bool) -> None:
    contents = {folder / STUDY_FILE: text.encode()} | {folder / p: c for p, c in files.items()}
    for path, content in contents.items():
        if not force and path.exists() and path.read_bytes() != content:
            raise Refusal(f"{path} has changes that would be lost. Push them, or add --force.")
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def read_zip(content: bytes, folder: str) -> dict[str, bytes]:
    """An archive's files as those of `folder`, whether or not they are wrapped in a folder."""
    if not (files := zipped_files(content)):
        raise Refusal("This zip holds no files.")
    wrapper = "".join(wrappers(files).partition("/")[:2])
    return {f"{folder}/{path.removeprefix(wrapper)}": held for path, held in files.items()}


def zipped_files(content: bytes, wants: Wants = lambda path: True) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for path, held in unzip(content, check_sizes, wants):
        if files.setdefault(_as_typed(path), held) != held:
            raise Refusal(f"The zip holds two different files called {path}. Keep one.")
    for path in folders_among(files):
        # An empty one is the folder's own entry, from an archiver that does not mark it.
        if files.pop(path):
            raise Refusal(f"The zip holds both a file and a folder called {path}. Rename one.")
    return files


def wrappers(paths: Collection[str]) -> str:
    """The folders that all of these lie within, ending in a slash."""
    around = commonpath([dirname(path) for path in paths] or [""])
    return around and f"{around}/"

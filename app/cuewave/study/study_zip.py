"""A study as one zip, which another server can load. Unzipped, it can be pushed as a folder."""

from collections.abc import Mapping, Sequence
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic import ValidationError

from cuewave.errors import Refusal
from cuewave.parts.custom.folder import subfolder
from cuewave.parts.custom.pins import COPIES, Pins, is_copy
from cuewave.study.folder import ABOUT_FILE, STUDY_FILE, decoded, named_folders, zipped_files

_FROM_NPM = "copied from npm/"
"""Stands for each folder's hidden one, as hidden files are never read from a zip."""
_ABOUT = """\
This is a cuewave study, without any data. To use it, choose this zip under "Load a study" in the
dashboard, or run: cuewave study load NAME ZIP

Before you launch it, check its contact, its consent form and who is told about alerts.
"""


def write_study_zip(
    output: IO[bytes], text: str, files: Mapping[str, bytes], notes: Sequence[str]
) -> None:
    with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=3) as archive:
        archive.writestr(STUDY_FILE, text)
        archive.writestr(ABOUT_FILE, "\n".join([_ABOUT, *notes, ""]))
        for path, content in sorted(files.items()):
            shown = _FROM_NPM + path.replace(f"/{COPIES}/", "/", 1) if is_copy(path) else path
            archive.writestr(shown, content)


def read_study_zip(content: bytes) -> tuple[str, dict[str, bytes]]:
    """Its study file, and the folders that this names. It may all be wrapped in a folder."""
    found = zipped_files(content, lambda path: f"/{path}".endswith(f"/{STUDY_FILE}"))
    if not found:
        raise Refusal(
            f"This zip holds no {STUDY_FILE}, so it is not a study. If it is a jsPsych experiment, "
            "bring it as your own experiment instead."
        )
    path, *others = sorted(found, key=lambda each: each.count("/"))
    wrapper = path.removesuffix(STUDY_FILE)
    if not all(other.startswith(wrapper) for other in others):
        raise Refusal("This zip holds several studies. Make a zip of just one.")
    text = decoded(found[path], STUDY_FILE).replace("\r\n", "\n")
    folders = named_folders(text)
    starts = tuple(wrapper + way + each for each in folders for way in ("", _FROM_NPM))
    held = zipped_files(content, lambda path: path.startswith(starts))
    held = {path.removeprefix(wrapper): each for path, each in held.items()}
    files = {path: each for path, each in held.items() if not path.startswith(_FROM_NPM)}
    for folder in folders:
        files |= _copies_of(folder, held)
    return text, files


def _copies_of(folder: str, held: Mapping[str, bytes]) -> dict[str, bytes]:
    """They keep the libraries at the same versions. If any is amiss, all are fetched again."""
    start = _FROM_NPM + folder
    copies = {
        f"{folder}{COPIES}/{path.removeprefix(start)}": content
        for path, content in held.items()
        if path.startswith(start)
    }
    within = subfolder(copies, copies.__getitem__, folder.removesuffix("/"))
    try:
        pinned = Pins.of(within).copied.values()
    except ValidationError:
        return {}
    is_whole = all(is_copy(each.path) and set(each.files) <= set(within.paths) for each in pinned)
    return copies if is_whole else {}

"""A study's file and folders as they may be handed on: without codes, tokens or people's IDs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from cuewave.core.words import count_of
from cuewave.errors import Refusal
from cuewave.parts.custom.folder import as_bytes, as_text, kind_of
from cuewave.parts.custom.part import Custom
from cuewave.parts.custom.pins import is_copy
from cuewave.study.folder import STUDY_FILE, zipped_files
from cuewave.study.model import StudyFile
from cuewave.study.private_files import Sieve, is_code, is_media
from cuewave.study.private_values import REMOVED, Scrubber, without_private_settings

_MOST_NAMED = 5


@dataclass(frozen=True)
class CleanCopy:
    text: str
    files: dict[str, bytes]
    notes: list[str]
    """What was taken out. They hold none of it."""


def clean_copy(
    study: StudyFile,
    text: str,
    files: Mapping[str, bytes],
    scrubber: Scrubber,
    clean_comment: Callable[[str], str],
) -> CleanCopy:
    own = {path: content for path, content in files.items() if not is_copy(path)}
    readable = (path for path in own if not is_media(path) or path.lower().endswith(".svg"))
    texts = {path: as_text(own[path]) for path in readable}
    for each in (text, *texts.values()):
        # A binary file's bytes could spell anything.
        scrubber.learn_from("" if "\0" in each else each)
    without_keys, gone = without_private_settings(text)
    cleaned = scrubber.clean_study_file(without_keys, clean_comment)
    kept, notes = _sifted(study, own)
    changed, left_out = [STUDY_FILE] * (cleaned != without_keys), []
    for path, content in list(kept.items()):
        new = _cleaned(path, content, scrubber) if path in texts else content
        if new is None or scrubber.clean(path) != path:
            left_out.append(path)
            del kept[path]
        elif new != content:
            changed.append(path)
            kept[path] = new
    if left_out:
        notes.append(f"Left out files that name people or hold a code: {_named(left_out)}.")
    if changed:
        where = _named(changed)
        look = f"Look there for {REMOVED}, and for lists that are now empty."
        notes.insert(0, f"Took codes, tokens or IDs out of {where}. {look}")
    if gone:
        notes.insert(0, f"Left out or emptied these settings: {', '.join(gone)}.")
    from_npm = {path: content for path, content in files.items() if is_copy(path)}
    return CleanCopy(cleaned, kept | from_npm, [scrubber.clean(note) for note in notes])


def _sifted(study: StudyFile, files: Mapping[str, bytes]) -> tuple[dict[str, bytes], list[str]]:
    """An upload has been through the sieve already, but a folder that was pushed has not."""
    own = [part for part in study.parts.values() if isinstance(part, Custom)]
    folders = tuple(f"{part.folder}/" for part in own)
    code = {path: content for path, content in files.items() if is_code(path)}
    sieve = Sieve(code, {f"{part.folder}/{part.page}" for part in own} & code.keys())
    kept, notes = {}, []
    for path, content in files.items():
        try:
            if (not path.startswith(folders) or sieve.wants(path)) and sieve.keeps(path, content):
                kept[path] = content
        except Refusal:
            notes.append(f"Left out {path}, which holds a secret key or password.")
    return kept, [*notes[:_MOST_NAMED], *sieve.news("")]


def _cleaned(path: str, content: bytes, scrubber: Scrubber) -> bytes | None:
    """None if it has to be left out whole."""
    text = as_text(content)
    if "\0" in text:
        try:
            return (
                None if any(scrubber.clean(each) != each for each in _texts(content)) else content
            )
        except Refusal:
            return None
    if not kind_of(path) and scrubber.is_a_list_of_people(text.strip().splitlines()):
        return None
    return as_bytes(scrubber.clean(text), content)


def _texts(content: bytes) -> Iterator[str]:
    """A spreadsheet or a document is a zip."""
    held = zipped_files(content).values() if content.startswith(b"PK") else [content]
    return map(as_text, held)


def _named(paths: list[str]) -> str:
    shown, more = ", ".join(path[-60:] for path in paths[:_MOST_NAMED]), paths[_MOST_NAMED:]
    return f"{shown} and {count_of(len(more), 'other file', 'other files')}" if more else shown

"""The files in a zip, under the names that they had before it was made."""

import lzma
import stat
import struct
import zlib
from collections.abc import Callable, Sequence
from io import BytesIO
from pathlib import PurePosixPath
from zipfile import BadZipFile, ZipFile, ZipInfo

from cuewave.errors import Refusal

_UTF8_FLAG = 0x800
_UNICODE_PATH_FIELD = 0x7075
_DOS_FOLDER = 0x10
# Windows writes names in the machine's own code page, and does not say which.
_CODE_PAGES = ("cp437", "cp850", "cp852", "cp866", "cp857", "cp737", "cp932", "gbk", "cp949")
_SOURCES = (".html", ".htm", ".js", ".css", ".json", ".csv")
_UNREADABLE = (BadZipFile, RuntimeError, ValueError, OSError, EOFError, zlib.error, lzma.LZMAError)


SizeCheck = Callable[[str, int, int, int], None]
"""Given a file's name and size, the total so far and the number of files, before it is read."""


def unzip(content: bytes, check_sizes: SizeCheck) -> list[tuple[str, bytes]]:
    try:
        with ZipFile(BytesIO(content)) as archive:
            members = [each for each in archive.infolist() if _is_wanted(each)]
            contents, total = [], 0
            for member in members:
                total += member.file_size
                check_sizes(str(_path(member)), member.file_size, total, len(members))
                with archive.open(member) as file:
                    contents.append(file.read(member.file_size + 1))
        code_page = _code_page(members, contents)
    except _UNREADABLE as error:
        raise Refusal(f"This is not a zip file that can be read ({error}).") from error
    files = []
    for member, held in zip(members, contents, strict=True):
        path = _path(member, code_page)
        if path.is_absolute() or ".." in path.parts:
            raise Refusal(f"The zip holds {path}, which lies outside it.")
        if stat.S_ISLNK(member.external_attr >> 16):
            raise Refusal(f"In the zip, {path} is a link to another file. Copy the file in.")
        if not _is_hidden(path):
            files.append((str(path), held))
    return files


def _is_wanted(member: ZipInfo) -> bool:
    """Neither a folder's own entry nor, however its name is read, a hidden file."""
    marked = stat.S_ISDIR(member.external_attr >> 16) or member.external_attr & _DOS_FOLDER
    if not member.file_size and (marked or member.filename.endswith(("/", "\\"))):
        return False
    return not all(_is_hidden(_path(member, code_page)) for code_page in _CODE_PAGES)


def _is_hidden(path: PurePosixPath) -> bool:
    steps = (step for step in path.parts if step != "..")
    return not path.parts or any(step.startswith((".", "__MACOSX")) for step in steps)


def _path(member: ZipInfo, code_page: str = _CODE_PAGES[0]) -> PurePosixPath:
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        # zipfile has read these bytes as cp437.
        raw = member.orig_filename.partition("\0")[0].encode("cp437")
        try:
            name = (_unicode_path(member.extra, raw) or raw).decode()
        except UnicodeDecodeError:
            name = raw.decode(code_page, "replace")
    return PurePosixPath(name.replace("\\", "/"))


def _unicode_path(extra: bytes, raw_name: bytes) -> bytes | None:
    """WinZip, WinRAR and Info-ZIP keep the true name in an extra field."""
    while len(extra) >= 4:
        kind, size = struct.unpack("<HH", extra[:4])
        field, extra = extra[4 : 4 + size], extra[4 + size :]
        if kind == _UNICODE_PATH_FIELD and field[1:5] == struct.pack("<L", zlib.crc32(raw_name)):
            return field[5:].partition(b"\0")[0]
    return None


def _code_page(members: Sequence[ZipInfo], contents: Sequence[bytes]) -> str:
    """The one that spells the most names as the experiment's own scripts do."""
    unsure = [each for each in members if _path(each, "ascii") != _path(each)][:20]
    files = zip(members, contents, strict=True)
    sources = [held for each, held in files if each.filename.lower().endswith(_SOURCES)]

    def mentions(code_page: str) -> int:
        steps = {step for each in unsure for step in _path(each, code_page).parts}
        spelt = (step.encode() for step in steps if not step.isascii())
        return sum(any(step in source for source in sources) for step in spelt)

    return max(_CODE_PAGES, key=mentions)

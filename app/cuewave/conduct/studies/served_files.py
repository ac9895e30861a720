"""The addresses of a study's folders. Each opens one folder of one version, can't be guessed, and
says nothing of who is asking."""

import hmac
import posixpath
import re
from unicodedata import normalize

from sqlalchemy import Connection, bindparam, func, select

from cuewave.errors import NotFound
from cuewave.store.database import Transaction
from cuewave.store.studies import Blob, Study, StudyAsset

_KEY = re.compile(r"([0-9]{1,9})-([0-9]{1,9})-([0-9a-f]{24})")
_NO_SUCH_FILE = "There is no such file in this study."

_SALT_AND_DIGEST = (
    select(Study.salt, StudyAsset.sha256, func.length(Blob.content).label("size"))
    .join_from(Study, StudyAsset)
    .join(Blob)
    .where(Study.id == bindparam("study"), StudyAsset.version == bindparam("version"))
    .where(StudyAsset.path == bindparam("path"))
)


def _signature(salt: str, version: int, folder: str) -> str:
    return hmac.digest(salt.encode(), f"files {version} {folder}".encode(), "sha256").hex()[:24]


def folder_address(tx: Transaction, study_id: int, version: int, folder: str) -> str:
    signature = _signature(tx.get_one(Study, study_id).salt, version, folder)
    return f"{study_id}-{version}-{signature}/{folder}/"


def find_file(connection: Connection, key: str, path: str) -> tuple[str, int]:
    """Gives the digest of its content, and its size."""
    path = posixpath.normpath(normalize("NFC", path))
    if not (named := _KEY.fullmatch(key)) or "\0" in path:
        raise NotFound(_NO_SUCH_FILE)
    wanted = {"study": int(named[1]), "version": (version := int(named[2])), "path": path}
    found = connection.execute(_SALT_AND_DIGEST, wanted).first()
    folder = path.partition("/")[0]
    if not (found and hmac.compare_digest(named[3], _signature(found.salt, version, folder))):
        raise NotFound(_NO_SUCH_FILE)
    return found.sha256, found.size


def file_content(connection: Connection, digest: str) -> bytes:
    return connection.execute(select(Blob.content).filter_by(sha256=digest)).scalar_one()

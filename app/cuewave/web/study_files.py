"""Serves the folders that were pushed with a study, from the database."""

import gzip
from functools import lru_cache
from mimetypes import MimeTypes
from posixpath import basename

from flask import Blueprint, Response, request

from cuewave.conduct.studies.served_files import file_content, find_file
from cuewave.parts.custom.references import BRIDGE
from cuewave.store.database import Database
from cuewave.web import assets
from cuewave.web.context import current_lab

blueprint = Blueprint("study_files", __name__, url_prefix="/files")
blueprint.add_url_rule("/", "root", build_only=True)

_LARGE_BYTES = 2**20
_WORTH_COMPRESSING = ("text/", "application/javascript", "application/json", "image/svg")

# Python's own table, so that the answer does not depend on what the machine has installed.
_TYPES = MimeTypes()
for _suffix, _type in {
    ".webp": "image/webp",
    ".ogg": "audio/ogg",
    ".m4a": "audio/mp4",
    ".woff": "font/woff",
    ".woff2": "font/woff2",
}.items():
    _TYPES.add_type(_type, _suffix)


def _content(db: Database, digest: str) -> bytes:
    with db.reading() as connection:
        return file_content(connection, digest)


# So that a crowd that downloads one video shares one copy of it.
_large_content = lru_cache(maxsize=8)(_content)


@lru_cache(maxsize=128)
def _compressed(db: Database, digest: str) -> bytes:
    return gzip.compress(_content(db, digest), compresslevel=6, mtime=0)


@blueprint.get("/<key>/<path:path>")
def file(key: str, path: str) -> Response:
    if basename(path) == BRIDGE:
        return assets.file(BRIDGE)
    db = current_lab().db
    with db.reading() as connection:
        digest, size = find_file(connection, key, path)
    mimetype = _TYPES.guess_type(basename(path))[0] or "application/octet-stream"
    may_compress = request.accept_encodings["gzip"] > 0 and "Range" not in request.headers
    compress = may_compress and mimetype.startswith(_WORTH_COMPRESSING)
    read = _large_content if size > _LARGE_BYTES else _content
    content = _compressed(db, digest) if compress else read(db, digest)
    response = assets.send(content, mimetype, digest, compressed=compress)
    # An address names a version, so its content never changes.
    response.headers["Cache-Control"] = assets.FOR_GOOD
    return response

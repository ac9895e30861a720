"""The built browser code, compressed and cacheable for good under its fingerprint."""

from functools import cache
from hashlib import sha256
from mimetypes import guess_type

from flask import Blueprint, Response, request, send_from_directory, url_for

from cuewave.core.resources import STATIC

blueprint = Blueprint("assets", __name__)

_A_YEAR_S = 365 * 86_400


@cache
def _fingerprint(name: str) -> str:
    return sha256((STATIC / name).read_bytes()).hexdigest()[:12]


@blueprint.app_template_global()
def asset_url(name: str) -> str:
    return url_for("assets.file", name=name, v=_fingerprint(name))


@blueprint.get("/static/<name>")
def file(name: str) -> Response:
    compressed = bool(request.accept_encodings["gzip"])
    response = send_from_directory(
        STATIC, f"{name}.gz" if compressed else name, mimetype=guess_type(name)[0]
    )
    del response.headers["Content-Disposition"]
    if compressed:
        response.content_encoding = "gzip"
    response.vary.add("Accept-Encoding")
    # During an upgrade an old replica may be asked for the new file. That must not be cached.
    if request.args.get("v") == _fingerprint(name):
        response.headers["Cache-Control"] = f"public, max-age={_A_YEAR_S}, immutable"
    return response

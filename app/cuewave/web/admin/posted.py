"""What a dashboard form sent. The fields that `ui.form` adds for itself begin with _."""

from base64 import b64decode, b64encode
from urllib.parse import urlsplit

from flask import abort, request, url_for

STAMP, FROM = "_once", "_from"
_FILE = "_file."


def is_from_our_form() -> bool:
    """As far as can be told without a CSRF token: enough to show what it holds, never to act."""
    site = request.headers.get("Sec-Fetch-Site", "same-origin")
    return STAMP in request.form and site == "same-origin"


def typed() -> list[tuple[str, str]]:
    fields = request.form.items(multi=True)
    return [(name, value) for name, value in fields if name[:1] != "_" and name != "csrf_token"]


def files() -> dict[str, tuple[bytes, str]]:
    """Each one's content and name, whether it was chosen just now or on the page before."""
    found = {}
    for field, file in request.files.items():
        if file.filename:
            file.seek(0)
            found[field] = file.read(), file.filename
    for field, value in request.form.items():
        if field.startswith(_FILE):
            content, _, name = value.partition(" ")
            try:
                found[field.removeprefix(_FILE)] = b64decode(content), name
            except ValueError:
                abort(400, "The file did not arrive whole. Please choose it again.")
    return found


def files_as_fields() -> list[tuple[str, str]]:
    """A page can't choose a file for the browser, so it passes one on as text."""
    return [
        (_FILE + field, f"{b64encode(content).decode()} {name}")
        for field, (content, name) in files().items()
    ]


def own_page(address: str) -> str:
    """The address without its host, if it is one of the dashboard's."""
    home = url_for("admin.home")
    try:
        parts = urlsplit(address)
    except ValueError:
        return home
    if not (f"{parts.path}/".startswith(home) and address.isprintable()):
        return home
    return parts._replace(scheme="", netloc="").geturl()


def came_from() -> str:
    return own_page(request.form.get(FROM) or request.referrer or "")


def form_page() -> str:
    """Where the forms of the page that is being drawn can be found again."""
    return came_from() if request.method == "POST" else own_page(request.url)

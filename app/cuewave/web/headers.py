"""The headers that keep pages private and scripts ours."""

from flask import Response, request

from cuewave.platforms.mturk import SUBMIT_HOSTS
from cuewave.web import experiments_address

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; base-uri 'none'"
)
_ALWAYS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
_UNLISTED = _ALWAYS | {"Referrer-Policy": "no-referrer", "X-Robots-Tag": "noindex"}
_DATA = _UNLISTED | {"Content-Security-Policy": "default-src 'none'"}
_RESEARCHER = _ALWAYS | {
    "Content-Security-Policy": f"{_POLICY}; connect-src 'self'; form-action 'self'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
}
# The frame's own list, in static/src/plugins/custom/frame.ts, is the same.
_SANDBOX = (
    "allow-scripts allow-forms allow-modals allow-pointer-lock allow-downloads "
    "allow-popups allow-popups-to-escape-sandbox"
)


def _participant() -> dict[str, str]:
    """MTurk shows the study in a frame, and takes the finished assignment by a form."""
    own = experiments_address.own_origin()
    hosts = f"'self' {own}" if own else "'self'"
    policy = f"{_POLICY}; connect-src {hosts}; frame-src {hosts}; "
    policy += f"form-action 'self' {' '.join(SUBMIT_HOSTS)}"
    return _UNLISTED | {"Content-Security-Policy": policy}


def for_study_files() -> dict[str, str]:
    """A researcher's own files may run what they like. So at the main address their origin is
    nobody's, with no cookies and no way into the page around it, even in a tab of their own."""
    hosts = " ".join(["'self'", *experiments_address.origins_of_this_host()])
    sandbox = _SANDBOX + " allow-same-origin" * experiments_address.is_here()
    return _UNLISTED | {
        "Content-Security-Policy": f"default-src {hosts} data: blob: 'unsafe-inline' "
        f"'unsafe-eval'; form-action 'none'; sandbox {sandbox}",
        # To an origin that is nobody's, its own folder is another site.
        "Access-Control-Allow-Origin": "*",
    }


def add_headers(response: Response) -> Response:
    if request.blueprint == "participant":
        headers = _DATA if response.is_json else _participant()
    elif request.blueprint in ("study_files", "experiments_address"):
        headers = for_study_files()
    else:
        headers = _RESEARCHER
    own = {name for name, _ in response.headers}
    response.headers.extend([pair for pair in headers.items() if pair[0] not in own])
    return response

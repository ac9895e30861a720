"""The headers that keep pages private and scripts ours."""

from flask import Response, request

from cuewave.platforms.mturk import SUBMIT_HOSTS

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'"
)
_ALWAYS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
# MTurk shows the study in a frame, and takes the finished assignment by a form.
_PARTICIPANT = _ALWAYS | {
    "Content-Security-Policy": f"{_POLICY}; frame-src 'self'; "
    f"form-action 'self' {' '.join(SUBMIT_HOSTS)}",
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex",
}
_RESEARCHER = _ALWAYS | {
    "Content-Security-Policy": f"{_POLICY}; form-action 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
}
# A researcher's own files may run what they like, so they get an origin that is nobody's: it has no
# cookies, no storage and no way into the page around it, even when opened in a tab of its own.
_OWN_CODE = "'self' data: blob: 'unsafe-inline' 'unsafe-eval'"
_STUDY_FILES = _ALWAYS | {
    "Content-Security-Policy": f"default-src {_OWN_CODE}; form-action 'none'; "
    "sandbox allow-scripts allow-forms allow-modals allow-pointer-lock",
    # To that origin, its own folder is another site.
    "Access-Control-Allow-Origin": "*",
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex",
}
_BY_BLUEPRINT = {"participant": _PARTICIPANT, "study_files": _STUDY_FILES}


def add_headers(response: Response) -> Response:
    headers = _BY_BLUEPRINT.get(request.blueprint or "", _RESEARCHER)
    own = {name for name, _ in response.headers}
    response.headers.extend([pair for pair in headers.items() if pair[0] not in own])
    return response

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


def add_headers(response: Response) -> Response:
    headers = _PARTICIPANT if request.blueprint == "participant" else _RESEARCHER
    for name, value in headers.items():
        response.headers.setdefault(name, value)
    return response

"""What an experiment's frame gets at an address that has no page, such as its old server's
/complete. A browser's own error page is silent, so this is how the runner tells the two apart."""

from flask import Blueprint, Response, request

from cuewave.web.headers import for_study_files

blueprint = Blueprint("no_page", __name__)

_PAGE = """<!doctype html><title>Not found</title><script>
parent.postMessage({ type: "no-page", address: location.pathname + location.search }, "*");
</script>"""


@blueprint.after_app_request
def _say_so(response: Response) -> Response:
    in_a_frame = response.status_code == 404 and request.headers.get("Sec-Fetch-Dest") == "iframe"
    # MTurk shows the study's own pages in a frame.
    if not in_a_frame or request.path.startswith("/s/"):
        return response
    return Response(_PAGE, 404, for_study_files())

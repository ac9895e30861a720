"""MTurk's links and endings: an external question in a frame, or a survey link with a code."""

from cuewave.core.language import _
from cuewave.platforms.base import Arrival, BadLink, Departure, Handback, Platform, Preview, Query

SUBMIT_HOSTS = ("https://www.mturk.com", "https://workersandbox.mturk.com")
_NOT_ACCEPTED = "ASSIGNMENT_ID_NOT_AVAILABLE"


class MTurk(Platform):
    name = "mturk"
    label = "MTurk"
    id_parameter = "workerid"
    payment_header = ("worker", "assignment", "amount")

    def claims(self, query: Query) -> bool:
        return super().claims(query) or "hitid" in query or _is_preview(query)

    def read(self, query: Query) -> Arrival:
        if _is_preview(query):
            raise Preview(_("This is a preview. Accept the HIT to take part."))
        link = super().read(query)
        worker, assignment = link.platform_id.upper(), link.submission
        host = query.get("turksubmitto", "").rstrip("/")
        if host and host not in SUBMIT_HOSTS:
            raise BadLink(_("This link does not lead back to MTurk. Please open the HIT there."))
        details = {"submit_to": host} if host and assignment else {}
        return Arrival(self.name, worker, assignment and assignment.upper(), details)

    def hand_back(self, departure: Departure) -> Handback:
        arrival, code = departure.arrival, departure.own_code
        if code is None:
            return Handback(_("Please return the HIT on MTurk."), gives_up=True)
        if not (arrival.submission and "submit_to" in arrival.details):
            return Handback(_("Paste this code into the HIT on MTurk, and submit it."), code)
        return Handback(
            _("If the HIT asks for a code, it is this one."),
            code,
            _("Submit the HIT"),
            f"{arrival.details['submit_to']}/mturk/externalSubmit",
            # MTurk ignores a form that holds nothing but the assignment.
            {"assignmentId": arrival.submission, "code": code},
        )


def _is_preview(query: Query) -> bool:
    return query.get("assignmentid", "").upper() == _NOT_ACCEPTED

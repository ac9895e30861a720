"""Prolific's links and endings."""

import re
from collections.abc import Sequence
from datetime import datetime
from types import MappingProxyType
from urllib.parse import urlencode

from cuewave.core.settings import Settings
from cuewave.platforms.base import (
    Arrival,
    BadLink,
    Departure,
    Handback,
    Payee,
    Platform,
    Query,
    optional_id,
    with_parameter,
)
from cuewave.platforms.prolific_signature import verify
from cuewave.study.model import StudyFile


class Prolific(Platform):
    name = "prolific"
    label = "Prolific"
    id_parameter = "prolific_pid"
    signature_parameter = "prolific_token"
    placeholders = (
        "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )
    has_api = gives_statuses = True
    least_for_a_stop = MappingProxyType({"GBP": 10, "USD": 14})
    # The most that Prolific advises in one call.
    most_approvals, most_bonuses = 1000, 200
    relay_suffix = "@email.prolific.com"
    allow_list_advice = (
        "On Prolific, give each follow-up a participant group as its allow-list, and keep that "
        "group's members to these people. A group can change while its study is published."
    )

    def read(self, query: Query) -> Arrival:
        platform_id = _spelt(self.required_id(query))
        # Nobody could be paid under part of an ID, and the whole link would give a second go.
        # Something shorter, such as 123, is a researcher trying the link.
        if re.fullmatch(r"[0-9a-fA-F]{5,23}", platform_id) and "session_id" not in query:
            raise BadLink(
                "This link was cut short, and holds only part of your Prolific ID. Please go back "
                "to Prolific and open the study from there."
            )
        submission = optional_id(query, "session_id")
        return Arrival(self.name, platform_id, submission and _spelt(submission))

    def hand_back(self, departure: Departure) -> Handback:
        code = departure.shared_code
        if code is None:
            return Handback(
                "Please go back to Prolific, and return your submission there.", gives_up=True
            )
        url = with_parameter(departure.study.prolific.completion_url, "cc", code)
        advice = "If the button does not work, enter this code on Prolific."
        if departure.outcome == "ineligible":
            advice = f"Prolific will ask you to return your submission. {advice}"
        return Handback(advice, code, "Return to Prolific", url)

    def link_parameters(self, platform_id: str, submission: str | None) -> str:
        return urlencode({"PROLIFIC_PID": platform_id, "SESSION_ID": submission or ""})

    def requires_signature(self, study: StudyFile) -> bool:
        return study.prolific.signed_links

    def check_signature(
        self, query: Query, arrival: Arrival, host: str, settings: Settings, now: datetime
    ) -> None:
        if self.signature_parameter not in query:
            super().check_signature(query, arrival, host, settings, now)
        token = query[self.signature_parameter]
        verify(token, arrival, host, settings.prolific_url, now.timestamp())

    def payment_list(self, payees: Sequence[Payee], *, approval: bool) -> str:
        if approval:
            return self.paste_list([payee.platform_id for payee in payees])
        return "\n".join(f"{payee.platform_id},{payee.amount}" for payee in payees)


def _spelt(identifier: str) -> str:
    """Prolific writes its hexadecimal IDs in lower case."""
    return identifier.lower() if re.fullmatch(r"[0-9a-fA-F]{24}", identifier) else identifier

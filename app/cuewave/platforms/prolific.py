"""Prolific's links and endings."""

import re
from collections.abc import Sequence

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


class Prolific(Platform):
    name = "prolific"
    label = "Prolific"
    id_parameter = "prolific_pid"
    placeholders = (
        "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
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

    def payment_list(self, payees: Sequence[Payee], *, approval: bool) -> str:
        if approval:
            return self.paste_list([payee.platform_id for payee in payees])
        return "\n".join(f"{payee.platform_id},{payee.amount}" for payee in payees)


def _spelt(identifier: str) -> str:
    """Prolific writes its hexadecimal IDs in lower case."""
    return identifier.lower() if re.fullmatch(r"[0-9a-fA-F]{24}", identifier) else identifier

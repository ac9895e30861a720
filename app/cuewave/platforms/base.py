"""What cuewave needs from a recruitment platform: read its link, and hand people back."""

import csv
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from io import StringIO
from typing import ClassVar, Literal
from urllib.parse import parse_qsl, urlencode, urlsplit

from cuewave.core.formulas import guarded
from cuewave.core.identifiers import without_spaces
from cuewave.core.language import _
from cuewave.core.settings import Settings
from cuewave.errors import Refusal
from cuewave.study.model import StudyFile, Wave

Query = Mapping[str, str]
"""A link's parameters, with their names in lower case and their values trimmed."""

Outcome = Literal[
    "finished", "declined", "ineligible", "screened-out", "unsuitable", "withdrawn", "turned-away"
]
"""`screened-out` is paid by its code. `ineligible` is paid by a bonus, once they have returned."""

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
# What a script writes for an ID that it did not get. Everyone would share one record.
_NO_ID = ("null", "undefined")


class BadLink(Refusal):
    """The link can't identify anyone. Nobody is enrolled."""


class Preview(BadLink):
    """The person is only looking, and has not accepted the work yet."""


@dataclass(frozen=True)
class Arrival:
    platform: str
    platform_id: str
    submission: str | None = None
    """Known only to the person and the platform."""
    details: Mapping[str, str] = field(default_factory=dict)
    """What else the ending will need."""


@dataclass(frozen=True)
class Departure:
    outcome: Outcome
    study: StudyFile
    wave: Wave
    arrival: Arrival
    shared_code: str | None
    """The same for everyone with this outcome in this wave."""
    own_code: str | None = None
    """Of this finished session alone."""


@dataclass(frozen=True)
class Handback:
    """The part of an ending that depends on the platform."""

    advice: str = ""
    code: str | None = None
    button: str | None = None
    url: str | None = None
    form: Mapping[str, str] | None = None
    """If set, the button posts these fields to `url`."""
    gives_up: bool = False
    """Following the advice gives the study up for good."""


@dataclass(frozen=True)
class Payee:
    """One line of a payment list."""

    platform_id: str
    submission: str | None
    amount: Decimal


class Platform(ABC):
    name: ClassVar[str]
    label: ClassVar[str]
    id_parameter: ClassVar[str]
    """Its presence marks a link as this platform's."""
    submission_parameter: ClassVar[str] = "assignmentid"
    signature_parameter: ClassVar[str | None] = None
    placeholders: ClassVar[str] = ""
    """What the researcher's link needs, for the platform to fill in."""
    is_personal: ClassVar[bool] = False
    """The lab gives each person a secret link, which proves who they are and opens every wave."""
    has_api: ClassVar[bool] = False
    """Whether cuewave can publish a wave there, and then message and pay its people."""
    gives_statuses: ClassVar[bool] = False
    """Its records say what became of each submission. It pays one that was submitted by itself,
    and can pay no ID that they lack. Other platforms give at most a list of IDs."""
    approves: ClassVar[bool] = True
    """Whether base pay goes by approving a submission there."""
    submission_is_secret: ClassVar[bool] = True
    """Whether it is too long to guess, and so may open a session."""
    least_for_a_stop: ClassVar[Mapping[str, int]] = {}
    """By currency, the minor units that it demands for someone whom the study stops."""
    most_approvals: ClassVar[int] = 1000
    most_bonuses: ClassVar[int] = 1000
    """People in a batch, who are all checked in one transaction."""
    """How many people one batch may hold."""
    relay_suffix: ClassVar[str] = ""
    """Follows a person's ID in the address from which it forwards their messages."""
    allow_list_advice: ClassVar[str] = ""
    list_separator: ClassVar[str] = ","
    payment_header: ClassVar[tuple[str, str, str]] = ("participant", "submission", "amount")

    def claims(self, query: Query) -> bool:
        return self.id_parameter in query

    def read(self, query: Query) -> Arrival:
        platform_id = optional_id(query, self.id_parameter)
        if platform_id is None:
            raise BadLink(
                _(
                    "This link does not hold your {platform} ID. Please go back to {platform} and "
                    "open the study from there.",
                    platform=self.label,
                )
            )
        return Arrival(self.name, platform_id, optional_id(query, self.submission_parameter))

    @abstractmethod
    def hand_back(self, departure: Departure) -> Handback: ...

    def link_parameters(self, platform_id: str, submission: str | None) -> str:
        """Those of a link that lets this person in again."""
        return urlencode({self.id_parameter: platform_id})

    def requires_signature(self, study: StudyFile) -> bool:
        return False

    def check_signature(
        self, query: Query, arrival: Arrival, host: str, settings: Settings, now: datetime
    ) -> None:
        """Raises `BadLink` unless the platform signed this link. It may have to fetch keys."""
        raise BadLink(
            _(
                "This link was not signed by {platform}. Please open the study from there.",
                platform=self.label,
            )
        )

    def paste_list(self, platform_ids: Sequence[str]) -> str:
        return self.list_separator.join(platform_ids)

    def payment_list(self, payees: Sequence[Payee], *, approval: bool) -> str:
        """What the researcher takes to the platform to pay a batch by hand."""
        rows = [(guarded(payee.platform_id), payee.submission, payee.amount) for payee in payees]
        text = StringIO()
        csv.writer(text).writerows([self.payment_header, *rows])
        return text.getvalue()


def optional_id(query: Query, parameter: str) -> str | None:
    """None when it is missing, empty or a placeholder that was never filled in."""
    value = without_spaces(query.get(parameter, ""))
    return value if is_id(value) else None


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text)) and text.lower() not in _NO_ID


def with_parameter(url: str, name: str, value: str) -> str:
    parts = urlsplit(url)
    query = dict(parse_qsl(parts.query, keep_blank_values=True)) | {name: value}
    return parts._replace(query=urlencode(query)).geturl()

"""Prolific's links, their signatures, and its endings."""

import re
import time
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime
from functools import cache
from types import MappingProxyType
from typing import Any
from urllib.parse import urlencode, urlsplit

import jwt

from cuewave.core.identifiers import matching_form
from cuewave.core.language import _
from cuewave.core.settings import Settings
from cuewave.platforms.base import (
    Arrival,
    BadLink,
    Departure,
    Handback,
    Payee,
    Platform,
    Query,
    with_parameter,
)
from cuewave.study.model import StudyFile

_ISSUER = "https://www.prolific.com"
# The token lasts two minutes from the click on Prolific, but it is checked on our Begin button,
# after the person has read the first page.
_READING_SECONDS = 1800
_KEYS_LIMIT_S, _KEYS_PAUSE_S = 4, 10


def _go_back(problem: str) -> BadLink:
    advice = _("Please go back to Prolific and open the study from there.")
    return BadLink(f"{problem} {advice}")


class Prolific(Platform):
    name = "prolific"
    label = "Prolific"
    id_parameter = "prolific_pid"
    submission_parameter = "session_id"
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
        link = super().read(query)
        platform_id = _spelt(link.platform_id)
        # Nobody could be paid under part of an ID, and the whole link would give a second go.
        # Something shorter, such as 123, is a researcher trying the link.
        if re.fullmatch(r"[0-9a-fA-F]{5,23}", platform_id) and "session_id" not in query:
            raise _go_back(_("This link was cut short, and holds only part of your Prolific ID."))
        return Arrival(self.name, platform_id, link.submission and _spelt(link.submission))

    def hand_back(self, departure: Departure) -> Handback:
        code = departure.shared_code
        if code is None:
            return Handback(
                _("Please go back to Prolific, and return your submission there."), gives_up=True
            )
        url = with_parameter(departure.study.prolific.completion_url, "cc", code)
        advice = _("If the button does not work, enter this code on Prolific.")
        if departure.outcome == "ineligible":
            advice = _("Prolific will ask you to return your submission.") + f" {advice}"
        return Handback(advice, code, _("Return to Prolific"), url)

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
        try:
            claims = jwt.decode(
                token,
                _keys(settings.prolific_url).get_signing_key_from_jwt(token),
                algorithms=["RS256"],
                issuer=_ISSUER,
                options={
                    "require": ["exp", "aud", "sub", "prolific"],
                    "verify_aud": False,
                    "verify_exp": False,
                    "verify_iat": False,
                },
            )
        except jwt.PyJWKClientConnectionError as error:
            problem = _("Prolific can't be reached to check your link. Please try again.")
            raise BadLink(problem) from error
        except jwt.PyJWTError as error:
            raise _go_back(_("This link was not signed by Prolific.")) from error

        if now.timestamp() > claims["exp"] + _READING_SECONDS:
            raise _go_back(_("This link has expired."))
        audiences = [claims["aud"]] if isinstance(claims["aud"], str) else claims["aud"]
        signed_id = str(claims["prolific"].get("PROLIFIC_PID", ""))
        if not (
            host.lower() in (urlsplit(audience).hostname for audience in audiences)
            and matching_form(signed_id) == matching_form(arrival.platform_id)
            and matching_form(claims["sub"]) == matching_form(arrival.submission or "")
        ):
            raise _go_back(_("This link was changed after Prolific signed it."))

    def payment_list(self, payees: Sequence[Payee], *, approval: bool) -> str:
        if approval:
            return self.paste_list([payee.platform_id for payee in payees])
        return "\n".join(f"{payee.platform_id},{payee.amount}" for payee in payees)


class _Keys(jwt.PyJWKClient):
    _next_try_at = 0.0

    def fetch_data(self) -> Any:
        """Arrivals queue for the keys, so after a failure they are told at once for a while."""
        import httpx  # Slow to load, and most commands never get here.

        from cuewave.platforms.limited_client import LimitedClient

        if time.monotonic() < self._next_try_at:
            raise jwt.PyJWKClientConnectionError("The last try failed just now.")
        try:
            with closing(LimitedClient(_KEYS_LIMIT_S)) as client:
                keys = client.request("GET", self.uri).raise_for_status().json()
            jwt.PyJWKSet.from_dict(keys)
        except (httpx.HTTPError, ValueError, AttributeError, jwt.PyJWTError) as error:
            self._next_try_at = time.monotonic() + _KEYS_PAUSE_S
            raise jwt.PyJWKClientConnectionError("The keys could not be fetched.") from error
        if self.jwk_set_cache:
            self.jwk_set_cache.put(keys)
        return keys


@cache
def _keys(prolific_url: str) -> jwt.PyJWKClient:
    address = f"{prolific_url.rstrip('/')}/.well-known/study/jwks.json"
    return _Keys(address, lifespan=6 * 3600)


def _spelt(identifier: str) -> str:
    """Prolific writes its hexadecimal IDs in lower case."""
    return identifier.lower() if re.fullmatch(r"[0-9a-fA-F]{24}", identifier) else identifier

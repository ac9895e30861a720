"""Checks the token that Prolific adds to a secure link."""

import json
from functools import cache
from urllib.parse import urlsplit

import jwt

from cuewave.core.identifiers import matching_form
from cuewave.platforms.base import Arrival, BadLink

_ISSUER = "https://www.prolific.com"
# The token lasts two minutes from the click on Prolific, but it is checked on our Begin button,
# after the person has read the first page.
_READING_SECONDS = 1800


@cache
def _keys(prolific_url: str) -> jwt.PyJWKClient:
    address = f"{prolific_url.rstrip('/')}/.well-known/study/jwks.json"
    return jwt.PyJWKClient(address, lifespan=6 * 3600, timeout=10)


def verify(token: str, arrival: Arrival, own_host: str, prolific_url: str, now_s: float) -> None:
    again = "Please go back to Prolific and open the study from there."
    try:
        claims = jwt.decode(
            token,
            _keys(prolific_url).get_signing_key_from_jwt(token),
            algorithms=["RS256"],
            issuer=_ISSUER,
            options={
                "require": ["exp", "aud", "sub", "prolific"],
                "verify_aud": False,
                "verify_exp": False,
                "verify_iat": False,
            },
        )
    except (jwt.PyJWKClientConnectionError, json.JSONDecodeError) as error:
        raise BadLink("Prolific can't be reached to check your link. Please try again.") from error
    except jwt.PyJWTError as error:
        raise BadLink(f"This link was not signed by Prolific. {again}") from error

    if now_s > claims["exp"] + _READING_SECONDS:
        raise BadLink(f"This link has expired. {again}")
    audiences = [claims["aud"]] if isinstance(claims["aud"], str) else claims["aud"]
    signed_id = str(claims["prolific"].get("PROLIFIC_PID", ""))
    if not (
        own_host.lower() in (urlsplit(audience).hostname for audience in audiences)
        and matching_form(signed_id) == matching_form(arrival.platform_id)
        and matching_form(claims["sub"]) == matching_form(arrival.submission or "")
    ):
        raise BadLink(f"This link was changed after Prolific signed it. {again}")

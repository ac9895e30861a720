"""Which platform a link comes from."""

from collections.abc import Collection, Mapping

from cuewave.core.language import _
from cuewave.platforms.base import Arrival, BadLink, Platform, Query
from cuewave.platforms.connect import Connect
from cuewave.platforms.direct import Direct
from cuewave.platforms.mturk import MTurk
from cuewave.platforms.prolific import Prolific
from cuewave.platforms.rehearsal import Rehearsal
from cuewave.platforms.sona import Sona

# In the order in which they get to claim a link.
PLATFORMS: dict[str, Platform] = {
    platform.name: platform
    for platform in (Rehearsal(), Direct(), Prolific(), Connect(), MTurk(), Sona())
}
_ALWAYS_ACCEPTED = (Rehearsal.name, Direct.name)


def study_link(root: str, study: str, day: int | None, parameters: str = "") -> str:
    query = "&".join(filter(None, (None if day is None else f"day={day}", parameters)))
    return f"{root.rstrip('/')}/s/{study}?{query}"


def tidy_query(parameters: Mapping[str, str]) -> Query:
    return {name.strip().lower(): value.strip() for name, value in parameters.items()}


def read_link(query: Query, accepted: Collection[str]) -> Arrival:
    for platform in PLATFORMS.values():
        if platform.claims(query):
            if platform.name not in (*accepted, *_ALWAYS_ACCEPTED):
                raise BadLink(
                    _(
                        "This study does not take participants from {platform}.",
                        platform=platform.label,
                    )
                )
            return platform.read(query)
    raise BadLink(
        _(
            "This link does not say who you are. Please open the study from the site or the "
            "message that invited you."
        )
    )

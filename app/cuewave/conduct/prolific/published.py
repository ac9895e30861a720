"""The waves that cuewave has published on a platform, and what can be done through them. It is
all that payments and invitations know of this package."""

from datetime import datetime, timedelta
from html import unescape

from sqlalchemy import select

from cuewave.conduct.lab import Lab
from cuewave.conduct.prolific.account import client
from cuewave.core.identifiers import matching_form
from cuewave.errors import Refusal
from cuewave.platforms.failure import ServiceFailure
from cuewave.platforms.prolific import Prolific
from cuewave.platforms.submissions import Submission
from cuewave.store.database import Transaction
from cuewave.store.prolific import ProlificAccount, ProlificWave

_CLOCKS_DIFFER_BY = timedelta(minutes=5)


def terms(tx: Transaction, study_id: int, platform: str, wave: int) -> ProlificWave | None:
    """With the rewards that the platform pays, which stay as they were when `base_pay` rises."""
    remote = tx.get(ProlificWave, (study_id, wave)) if platform == Prolific.name else None
    return remote if remote and remote.published_at else None


def reachable(tx: Transaction, study_id: int) -> dict[tuple[str, int], str]:
    """By platform and wave, its ID there, while we have the token. A mere draft says nothing of
    who took part, as its wave may be running in a study that was made by hand."""
    query = (
        select(ProlificWave.wave, ProlificWave.remote_id)
        .join(ProlificAccount, ProlificAccount.study_id == ProlificWave.study_id)
        .where(ProlificWave.study_id == study_id, ProlificWave.published_at.is_not(None))
    )
    return {(Prolific.name, wave): theirs for wave, theirs in tx.execute(query) if theirs}


def submissions(lab: Lab, study_id: int, platform: str, wave: int) -> list[Submission] | None:
    """None unless that wave is reachable."""
    with lab.db.read() as tx:
        remote_id = reachable(tx, study_id).get((platform, wave))
    if remote_id is None:
        return None
    with client(lab, study_id) as api:
        return api.submissions(remote_id)


def send_message(lab: Lab, study_id: int, wave: int, platform_id: str, text: str) -> None:
    """Also puts them on the wave's allow-list, so that they find it at once."""
    with lab.db.read() as tx:
        remote_ids = reachable(tx, study_id)
        if (Prolific.name, wave) not in remote_ids:
            raise Refusal("The study is no longer connected to Prolific.")
        group_id = tx.get_one(ProlificWave, (study_id, wave)).group_id
    # Messages hang on a study that the person has taken part in, where there is one.
    thread = remote_ids.get((Prolific.name, 1)) or remote_ids[Prolific.name, wave]
    with client(lab, study_id) as api:
        if group_id:
            try:
                api.add_members(group_id, [platform_id])
            except ServiceFailure as failure:
                # Whatever became of that call, the message has not gone.
                failure.fate = "refused" if failure.fate == "refused" else "try-later"
                raise
        api.message(thread, platform_id, text)


def has_message(lab: Lab, study_id: int, platform_id: str, text: str, since: datetime) -> bool:
    """Prolific gives a message no ID and sanitises its text, so only the letters are compared."""
    with client(lab, study_id) as api:
        return any(
            matching_form(each.sender_id) != matching_form(platform_id)
            and each.sent_at >= since - _CLOCKS_DIFFER_BY
            and _letters(text) in _letters(each.body)
            for each in api.thread(platform_id)
        )


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unescape(text)))
